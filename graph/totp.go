package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
)

func (r mutationResolver) CompleteLogin(ctx context.Context, input model.CompleteLoginInput) (*model.AuthPayload, error) {
	result, err := r.services.TOTP.CompleteLogin(ctx, auth.ClientInfoFromContext(ctx), input.Challenge, input.Code)
	return r.newAuthPayload(ctx, result, valueOrZero(input.UseCookie), err)
}

func (r mutationResolver) BeginTotpEnrollment(ctx context.Context) (*model.TotpEnrollmentPayload, error) {
	enrollment, err := r.services.TOTP.BeginEnrollment(ctx, auth.ClientInfoFromContext(ctx), getSession(ctx))
	userErrors, err := splitUserErrors(err)
	return &model.TotpEnrollmentPayload{
		Secret: nilIfZero(enrollment.Secret), URI: nilIfZero(enrollment.URI), QRCode: nilIfZero(enrollment.QRCode), Errors: userErrors,
	}, err
}

func (r mutationResolver) ConfirmTotpEnrollment(ctx context.Context, code string) (*model.RecoveryCodesPayload, error) {
	return newRecoveryCodesPayload(r.services.TOTP.ConfirmEnrollment(ctx, auth.ClientInfoFromContext(ctx), getSession(ctx), code))
}

func (r mutationResolver) RegenerateRecoveryCodes(ctx context.Context) (*model.RecoveryCodesPayload, error) {
	return newRecoveryCodesPayload(r.services.TOTP.RegenerateRecoveryCodes(ctx, getSession(ctx)))
}

func (r mutationResolver) DisableTotp(ctx context.Context) (*model.ResultPayload, error) {
	return newResultPayload(r.services.TOTP.Disable(ctx, getSession(ctx)))
}

func (r accountResolver) RecoveryCodeCount(_ context.Context, owner *model.Account) (*int, error) {
	if !owner.User.TOTP.IsEnabled() {
		return nil, nil
	}
	return new(len(owner.User.TOTP.RecoveryCodeDigests)), nil
}

func newRecoveryCodesPayload(recoveryCodes []string, err error) (*model.RecoveryCodesPayload, error) {
	userErrors, err := splitUserErrors(err)
	return &model.RecoveryCodesPayload{RecoveryCodes: recoveryCodes, Errors: userErrors}, err
}
