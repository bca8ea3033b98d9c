package totp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

var (
	errInvalidCode    = &apierror.Error{Code: apierror.InvalidCode, Field: codeField, Message: "this code is incorrect, already used or expired"}
	errUnreadableSeed = &apierror.Error{Code: apierror.InvalidCode, Field: codeField,
		Message: "the server cannot decrypt this account's TOTP secret: use a recovery code, and then enroll again"}
)

// Verify consumes a TOTP code or a recovery code of user, who has TOTP and has presented a first factor, and returns its method.
func (s *Service) Verify(ctx context.Context, user *store.User, codeText string) (auth.Methods, error) {
	match, err := s.matchCode(ctx, user, codeText)
	if err != nil {
		return 0, err
	}
	return match.method, s.consumeCode(ctx, user, match)
}

// GetLockedUntil returns the end of the lockout of user's second factor, or the zero time if there is none.
func (s *Service) GetLockedUntil(ctx context.Context, user *store.User) (time.Time, error) {
	if !user.TOTP.IsEnabled() {
		return time.Time{}, nil
	}
	return s.deps.Limiter.GetBlockedUntil(ctx, ratelimit.SecondFactorFailure, []string{s.formatFailureKey(user)})
}

// matchedCode is a normalized code that was correct at time, and has not been consumed yet.
type matchedCode struct {
	code   string
	method auth.Methods
	time   time.Time
}

// matchCode checks codeText without changing user. The failure is reserved before the check, so concurrent guesses cannot exceed the limit.
func (s *Service) matchCode(ctx context.Context, user *store.User, codeText string) (matchedCode, error) {
	code, err := normalizeCode(codeText)
	if err != nil {
		return matchedCode{}, err
	}
	failure := ratelimit.SecondFactorFailure.ForKey(s.formatFailureKey(user))
	if err := s.deps.Limiter.Reserve(ctx, failure); err != nil {
		return matchedCode{}, err
	}
	match := matchedCode{code: code, method: auth.MethodRecoveryCode, time: s.deps.Now()}
	if len(code) == codeLength {
		match.method = auth.MethodTOTP
	}
	err = s.markUsed(ctx, user.Clone(), match)
	if errors.Is(err, errInvalidCode) {
		s.deps.Limiter.ConfirmAndRestartWindow(ctx, failure)
		s.deps.Audit.Log(ctx, "wrong_second_factor", user.ID)
	} else {
		s.deps.Limiter.Refund(ctx, failure)
	}
	return match, err
}

// consumeCode stores the use of match. It fails if a concurrent request has consumed the code, or has replaced the factor.
func (s *Service) consumeCode(ctx context.Context, user *store.User, match matchedCode) error {
	err := s.deps.Factors.RecordUse(ctx, user, func(current *store.User) error { return s.markUsed(ctx, current, match) })
	switch {
	case errors.Is(err, errInvalidCode):
		s.deps.Audit.Log(ctx, "wrong_second_factor", user.ID)
	case err == nil && match.method == auth.MethodRecoveryCode:
		s.deps.Audit.Log(ctx, "recovery_code_used", user.ID)
	}
	return err
}

// markUsed changes user, in memory, so that it no longer accepts match. It fails if user does not accept it now.
func (s *Service) markUsed(ctx context.Context, user *store.User, match matchedCode) error {
	switch {
	case !user.TOTP.IsEnabled():
		return errInvalidCode
	case match.method == auth.MethodRecoveryCode:
		if !removeRecoveryCode(&user.TOTP, match.code) {
			return errInvalidCode
		}
		return nil
	}
	seed, err := s.deps.Keyring.OpenSeed(user)
	if err != nil {
		s.deps.Audit.Log(ctx, "totp_secret_unreadable", user.ID)
		return errUnreadableSeed
	}
	step, isMatch := matchStep(seed, match.code, match.time, user.TOTP.LastStep)
	if !isMatch {
		return errInvalidCode
	}
	user.TOTP.LastStep = step
	return nil
}

// formatFailureKey returns the ratelimit.SecondFactorFailure key of user. An unlock or a new seed replaces the counter.
// A password reset does not, and neither does a re-encryption, because the key depends on the seed's plaintext.
func (s *Service) formatFailureKey(user *store.User) string {
	seed, _ := s.deps.Keyring.OpenSeed(user) // The recovery codes of an unreadable seed are counted under the empty one.
	return fmt.Sprintf("%s %s %x", user.ID, user.UnlockNonce, sha256.Sum256(seed))
}
