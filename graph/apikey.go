package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth/apikey"
)

func (r adminResolver) APIKeys(ctx context.Context, _ *model.Admin) ([]model.APIKey, error) {
	keys, err := r.services.APIKeys.List(ctx)
	return mapSlice(keys, toAPIKey), err
}

func (r mutationResolver) CreateAPIKey(ctx context.Context, input model.CreateAPIKeyInput) (*model.APIKeyPayload, error) {
	key, secret, err := r.services.APIKeys.Create(ctx, input.Name, mapSlice(input.Scopes, model.Scope.String), input.ExpiresAt)
	if err != nil {
		userErrors, err := splitUserErrors(err)
		return &model.APIKeyPayload{Errors: userErrors}, err
	}
	return &model.APIKeyPayload{APIKey: new(toAPIKey(key)), Secret: &secret}, nil
}

func (r mutationResolver) RevokeAPIKey(ctx context.Context, id string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.APIKeys.Revoke(ctx, id))
}

func toAPIKey(key *apikey.Key) model.APIKey {
	return model.APIKey{
		ID:         key.ID,
		Name:       key.Name,
		Scopes:     mapSlice(key.Scopes, func(scope string) model.Scope { return model.Scope(scope) }),
		CreatedAt:  key.CreatedAt,
		ExpiresAt:  nilIfZero(key.ExpiresAt),
		LastUsedAt: nilIfZero(key.LastUsedAt),
	}
}
