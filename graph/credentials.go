package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

func (r mutationResolver) RequestPasswordReset(ctx context.Context, email string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.RequestPasswordReset(ctx, auth.ClientInfoFromContext(ctx), email))
}

func (r queryResolver) ResetTokenValid(ctx context.Context, token string) (bool, error) {
	_, err := r.services.Accounts.ValidateEmailToken(ctx, token, account.PasswordTokenKinds...)
	if apierror.HasCode(err, apierror.InvalidToken) {
		return false, nil
	}
	return err == nil, err
}

func (r mutationResolver) ResetPassword(ctx context.Context, input model.ResetPasswordInput) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.ResetPassword(ctx, auth.ClientInfoFromContext(ctx), input.Token, input.NewPassword))
}

func (r mutationResolver) ChangePassword(ctx context.Context, input model.ChangePasswordInput) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.ChangePassword(ctx, auth.ClientInfoFromContext(ctx), getSession(ctx), input.CurrentPassword, input.NewPassword))
}

func (r mutationResolver) RequestEmailVerification(ctx context.Context, email string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.RequestEmailVerification(ctx, auth.ClientInfoFromContext(ctx), email))
}

func (r mutationResolver) ChangeEmail(ctx context.Context, input model.ChangeEmailInput) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Accounts.ChangeEmail(ctx, auth.ClientInfoFromContext(ctx), getSession(ctx), input.Password, input.NewEmail))
}

func (r mutationResolver) VerifyEmail(ctx context.Context, token string) (*model.AccountPayload, error) {
	userID, err := r.services.Accounts.VerifyEmail(ctx, token)
	currentSession := getSession(ctx)
	if err != nil || currentSession.UserID != userID {
		return newAccountPayload(nil, err)
	}
	// The token has been consumed, so the mutation succeeds even if the session is invalid.
	user, _ := r.services.Accounts.GetBySession(ctx, currentSession)
	return newAccountPayload(user, nil)
}
