package totp

import (
	"context"
	"errors"

	"github.com/foyer/foyer/internal/auth"
)

const maxChallengeBytes = 128

// CompleteLogin exchanges a challenge and a TOTP code or recovery code for a session. An incorrect code does not consume the challenge.
func (s *Service) CompleteLogin(ctx context.Context, client auth.ClientInfo, challenge, codeText string) (auth.LoginResult, error) {
	if err := s.deps.Auth.AdmitClient(ctx, client); err != nil {
		return auth.LoginResult{}, err
	}
	if len(challenge) > maxChallengeBytes {
		return auth.LoginResult{}, auth.ErrInvalidChallenge
	}
	verification, err := s.deps.Auth.Challenges.Get(ctx, challenge)
	if err != nil {
		return auth.LoginResult{}, err
	}
	user, err := s.deps.Users.Get(ctx, verification.UserID)
	switch {
	case err != nil:
		return auth.LoginResult{}, err
	case user == nil || user.CredentialVersion != verification.CredentialVersion || !user.TOTP.IsEnabled():
		return auth.LoginResult{}, auth.ErrInvalidChallenge
	}
	if err := s.deps.Auth.CheckEligibility(ctx, user); err != nil {
		return auth.LoginResult{}, err
	}

	match, err := s.matchCode(ctx, user, codeText)
	if err != nil {
		return auth.LoginResult{}, err
	}
	// The challenge is consumed first: a request that loses it to a concurrent one must not consume a recovery code.
	if err := s.deps.Auth.Challenges.Consume(ctx, challenge); err != nil {
		return auth.LoginResult{}, err
	}
	var result auth.LoginResult
	if err = s.consumeCode(ctx, user, match); err == nil {
		verification.Methods |= match.method
		result, err = s.deps.Auth.CompleteLogin(ctx, client, verification)
	}
	if errors.Is(err, auth.ErrInvalidCredentials) {
		err = auth.ErrInvalidChallenge // The first factor has changed meanwhile.
	}
	return result, err
}
