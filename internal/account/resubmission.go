package account

import (
	"context"
	"slices"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/emailtoken"
	"github.com/foyer/foyer/internal/mail"
)

// FindResubmittedToken detects a repeated form submission. It returns the consumed token with
// this text if it has one of kinds and its change is still in effect, and otherwise nil.
// For one of PasswordTokenKinds, newPassword must be the current password. It does not modify the account.
func (s *Service) FindResubmittedToken(ctx context.Context, client auth.ClientInfo, text, newPassword string, kinds ...mail.Kind) (*emailtoken.Token, error) {
	token, err := s.deps.EmailTokens.FindConsumed(ctx, text, kinds...)
	if token == nil || !slices.Contains(PasswordTokenKinds, token.Kind) {
		return token, err
	}
	if isMatch, err := s.deps.Passwords.MatchesResubmission(ctx, client, token.User, newPassword); !isMatch {
		return nil, err
	}
	return token, nil
}
