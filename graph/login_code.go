package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
)

func (r mutationResolver) RequestLoginCode(ctx context.Context, email string) (*model.LoginCodePayload, error) {
	requestID, err := r.services.LoginCodes.RequestCode(ctx, auth.ClientInfoFromContext(ctx), email)
	userErrors, err := splitUserErrors(err)
	return &model.LoginCodePayload{RequestID: nilIfZero(requestID), Errors: userErrors}, err
}

func (r mutationResolver) LoginWithCode(ctx context.Context, requestID string, code string, useCookie *bool) (*model.AuthPayload, error) {
	result, err := r.services.LoginCodes.Login(ctx, auth.ClientInfoFromContext(ctx), requestID, code)
	return r.newAuthPayload(ctx, result, valueOrZero(useCookie), err)
}
