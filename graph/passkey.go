package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
)

func (r mutationResolver) BeginPasskeyRegistration(ctx context.Context) (*model.PasskeyOptionsPayload, error) {
	request := auth.RequestFromContext(ctx)
	return newPasskeyOptionsPayload(r.services.Passkeys.BeginRegistration(ctx, request.Client, request.Principal.Session()))
}

func (r mutationResolver) FinishPasskeyRegistration(ctx context.Context, credentialJSON string, name *string) (*model.AccountPayload, error) {
	request := auth.RequestFromContext(ctx)
	return newAccountPayload(r.services.Passkeys.FinishRegistration(ctx, request.Client, request.Principal.Session(), credentialJSON, valueOrZero(name)))
}

func (r mutationResolver) RemovePasskey(ctx context.Context, id string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Passkeys.Remove(ctx, auth.PrincipalFromContext(ctx).Session(), id))
}

func (r mutationResolver) BeginPasskeyLogin(ctx context.Context) (*model.PasskeyOptionsPayload, error) {
	return newPasskeyOptionsPayload(r.services.Passkeys.BeginLogin(ctx, auth.ClientInfoFromContext(ctx)))
}

func (r mutationResolver) LoginWithPasskey(ctx context.Context, credentialJSON string, useCookie *bool) (*model.AuthPayload, error) {
	result, err := r.services.Passkeys.Login(ctx, auth.ClientInfoFromContext(ctx), credentialJSON)
	return r.newAuthPayload(ctx, result, valueOrZero(useCookie), err)
}

func (accountResolver) Passkeys(_ context.Context, account *model.Account) ([]model.Passkey, error) {
	passkeys := make([]model.Passkey, len(account.User.Passkeys))
	for i, passkey := range account.User.Passkeys {
		passkeys[i] = model.Passkey{ID: passkey.ID, Name: passkey.Name, CreatedAt: passkey.CreatedAt, LastUsedAt: nilIfZero(passkey.LastUsedAt)}
	}
	return passkeys, nil
}

func newPasskeyOptionsPayload(optionsJSON string, err error) (*model.PasskeyOptionsPayload, error) {
	userErrors, err := splitUserErrors(err)
	return &model.PasskeyOptionsPayload{OptionsJSON: nilIfZero(optionsJSON), Errors: userErrors}, err
}
