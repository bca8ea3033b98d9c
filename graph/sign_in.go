package graph

import (
	"context"

	"github.com/foyer/foyer/internal/auth/reauth"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
)

func (r queryResolver) SignInMethods(context.Context) (*model.SignInMethods, error) {
	return &model.SignInMethods{
		EmailCode: r.services.LoginCodes.IsEnabled(),

		Passkey: r.services.Passkeys.IsEnabled(),

		Totp: r.services.TOTP.CanEnroll(),

		Providers: toProviders(r.services.Providers.ListProviders()),
	}, nil
}

func (r mutationResolver) Reauthenticate(ctx context.Context, input model.ReauthenticateInput) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Reauth.Reauthenticate(ctx, auth.ClientInfoFromContext(ctx), getSession(ctx), reauth.Credentials{
		Password: valueOrZero(input.Password), Code: valueOrZero(input.Code), PasskeyJSON: valueOrZero(input.PasskeyCredentialJSON),
	}))
}
