package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
)

func (r mutationResolver) CreateAccessToken(ctx context.Context, audience, teamID *string) (*model.AccessTokenPayload, error) {
	token, err := r.services.AccessTokens.CreateAccessToken(ctx, getSession(ctx), audience, teamID)
	if err != nil {
		userErrors, err := splitUserErrors(err)
		return &model.AccessTokenPayload{Errors: userErrors}, err
	}
	return &model.AccessTokenPayload{AccessToken: &token.Text, ExpiresAt: &token.ExpiresAt}, nil
}
