package account

import (
	"context"
	"errors"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// reauthenticate guards the changes that a stolen session must not be sufficient for, and returns the user of
// currentSession. password, the value of the input field named field, is required if the user has one.
// Unless it is the only factor that a login needs, the session must also have a recent authentication.
func (s *Service) reauthenticate(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, field string, password *string) (*User, error) {
	user, err := s.GetBySession(ctx, currentSession)
	if err != nil {
		return nil, err
	}
	hasPassword := user.PasswordHash != ""
	if hasPassword && password == nil {
		return nil, apierror.InvalidField(field, "is required, because the account has a password")
	}
	if !hasPassword || user.TOTP.IsEnabled() {
		if err := s.deps.Auth.CheckRecentAuthentication(ctx, currentSession, user); err != nil {
			return nil, err
		}
	}
	// A form submits an empty field as "".
	if !hasPassword && (password == nil || *password == "") {
		return user, nil
	}
	return user, s.deps.Passwords.Reauthenticate(ctx, client, user, field, *password)
}

// mapPasswordConflict reports a credential change between reauthenticate and a write as an incorrect password.
func mapPasswordConflict(field string, writeErr error) error {
	if errors.Is(writeErr, store.ErrCredentialsChanged) {
		return password.NewIncorrectError(field)
	}
	return writeErr
}
