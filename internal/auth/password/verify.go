package password

import (
	"context"
	"errors"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// VerifyLogin verifies the password of a login. users are those whom identifierKey, a canonical email or username,
// names, best match first. If there is none, it yields the same error as an incorrect password, after the same work.
func (s *Service) VerifyLogin(ctx context.Context, client auth.ClientInfo, users []*store.User, identifierKey, password string) (auth.Verification, error) {
	if len(users) == 0 {
		users = []*store.User{{}}
	}
	candidates := make([]candidate, len(users))
	for i, user := range users {
		candidates[i] = candidate{user, getLoginFailureKey(user, identifierKey, client.Addr)}
	}
	user, needsRehash, err := s.verifyWithLimits(ctx, client, "password", password, candidates...)
	if err != nil {
		return auth.Verification{}, err
	}
	verification := auth.Verification{UserID: user.ID, CredentialVersion: user.CredentialVersion, Methods: auth.MethodPassword}
	if needsRehash {
		verification.NewPasswordHash, _ = s.hashInQueue(ctx, client, password, nil) // On failure, the next login retries.
	}
	return verification, nil
}

// Reauthenticate verifies the password of a signed-in user, given in the input field named field.
func (s *Service) Reauthenticate(ctx context.Context, client auth.ClientInfo, user *store.User, field, password string) error {
	_, _, err := s.verifyWithLimits(ctx, client, field, password, candidate{user, formatFailureKey(user.ID, user, "signed in")})
	if errors.Is(err, auth.ErrInvalidCredentials) {
		return NewIncorrectError(field)
	}
	return err
}

// NewIncorrectError returns the error for an incorrect password in the input field named field.
func NewIncorrectError(field string) error {
	return &apierror.Error{Code: apierror.InvalidCredentials, Field: field, Message: "incorrect password"}
}

// MatchesResubmission reports whether password, resubmitted with a consumed reset token, is user's password.
// Only the per-account limit applies: another site can make its visitor submit the form, which
// must not exhaust that visitor's per-address limits.
func (s *Service) MatchesResubmission(ctx context.Context, client auth.ClientInfo, user *store.User, password string) (isMatch bool, err error) {
	attempt := ratelimit.AccountFailure.ForKey(formatFailureKey(user.ID, user, "spent token"))
	err = s.runInHashQueue(ctx, client, func() (err error) {
		if err = s.limiter.Consume(ctx, attempt); err == nil {
			isMatch, _, err = s.hasher.Verify(ctx, password, user.PasswordHash)
		}
		if err == nil && !isMatch {
			s.audit.Log(ctx, "wrong_password", user.ID)
		}
		return err
	})
	return isMatch, err
}
