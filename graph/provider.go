package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/oidc"
)

func (r mutationResolver) BeginProviderLogin(ctx context.Context, input model.BeginProviderLoginInput) (*model.ProviderLoginPayload, error) {
	start, err := r.services.Providers.Begin(ctx, auth.ClientInfoFromContext(ctx), getSession(ctx), oidc.Request{
		Provider:      input.Provider,
		RedirectURL:   valueOrZero(input.RedirectURL),
		CodeChallenge: valueOrZero(input.CodeChallenge),
		IsLink:        input.Link,
	})
	userErrors, err := splitUserErrors(err)
	return &model.ProviderLoginPayload{URL: nilIfZero(start.URL), Nonce: nilIfZero(start.Nonce), Errors: userErrors}, err
}

func (r mutationResolver) LoginWithProvider(ctx context.Context, input model.ProviderLoginInput) (*model.AuthPayload, error) {
	result, err := r.services.Providers.Finish(ctx, auth.ClientInfoFromContext(ctx), getSession(ctx), oidc.Proof{
		Code:         valueOrZero(input.Code),
		CodeVerifier: valueOrZero(input.CodeVerifier),
		Provider:     valueOrZero(input.Provider),
		IDToken:      valueOrZero(input.IDToken),
		Nonce:        valueOrZero(input.Nonce),
	})
	return r.newAuthPayload(ctx, result, valueOrZero(input.UseCookie), err)
}

func (r mutationResolver) UnlinkProvider(ctx context.Context, provider string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Providers.Unlink(ctx, getSession(ctx), provider))
}

func (r accountResolver) Identities(_ context.Context, obj *model.Account) ([]model.Identity, error) {
	identities := []model.Identity{}
	for _, identity := range r.services.Providers.ListIdentities(obj.User) {
		identities = append(identities, model.Identity{Provider: identity.Provider, Email: nilIfZero(identity.Email), LinkedAt: identity.LinkedAt})
	}
	return identities, nil
}

func toProviders(configs []oidc.ProviderConfig) []model.Provider {
	providers := make([]model.Provider, len(configs))
	for i, config := range configs {
		providers[i] = model.Provider{Name: config.Name, DisplayName: config.DisplayName}
	}
	return providers
}
