package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
)

func (r accountResolver) SignInStatus(ctx context.Context, owner *model.Account) (*model.SignInStatus, error) {
	status, err := loadOnce(ctx, "signInStatus", owner.ID, func() (*account.SignInStatus, error) {
		return r.services.Accounts.GetSignInStatus(ctx, owner.ID)
	})
	if status == nil {
		return nil, err
	}
	return &model.SignInStatus{
		HasPassword:   status.HasPassword,
		LastLoginAt:   nilIfZero(status.LastLoginAt),
		LastFailureAt: nilIfZero(status.LastFailureAt),
		LockedUntil:   nilIfZero(status.LockedUntil),
	}, nil
}

func (r mutationResolver) CreateAccount(ctx context.Context, input model.CreateAccountInput) (*model.AccountPayload, error) {
	return newAccountPayload(r.services.Accounts.Create(ctx, account.Creation{
		Email:           input.Email,
		Username:        valueOrZero(input.Username),
		Roles:           input.Roles,
		Profile:         account.ProfileValues{"displayName": valueOrZero(input.DisplayName), "locale": valueOrZero(input.Locale)},
		SendsInvitation: input.SendInvitation,
	}))
}

func (r mutationResolver) UnlockAccount(ctx context.Context, id string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.Unlock(ctx, auth.TrustedUser(id)))
}

func (r mutationResolver) SendPasswordReset(ctx context.Context, id string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.SendPasswordReset(ctx, auth.TrustedUser(id)))
}

func (r mutationResolver) RevokeAccountSessions(ctx context.Context, id string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.RevokeSessions(ctx, auth.TrustedUser(id)))
}

func (r mutationResolver) RevokeAllSessions(ctx context.Context) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.RevokeAllSessions(ctx))
}

func (r mutationResolver) SetAccountDisabled(ctx context.Context, id string, disabled bool) (*model.AccountPayload, error) {
	return newAccountPayload(r.services.Accounts.SetDisabled(ctx, auth.TrustedUser(id), disabled))
}

func (r mutationResolver) PurgeAccount(ctx context.Context, id string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.Purge(ctx, auth.TrustedUser(id)))
}

func (r mutationResolver) ResetSecondFactors(ctx context.Context, id string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Factors.Reset(ctx, auth.TrustedUser(id)))
}
