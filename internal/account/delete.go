package account

import (
	"context"
	"errors"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/store"
)

// Delete deletes the account of currentSession after reauthenticating its user.
func (s *Service) Delete(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, password *string) error {
	user, err := s.reauthenticate(ctx, client, currentSession, "password", password)
	if err != nil {
		return err
	}
	return mapPasswordConflict("password", s.deleteUser(ctx, event.Deleted, user))
}

// Purge deletes an account without its password.
func (s *Service) Purge(ctx context.Context, userID store.TrustedUser) error {
	for {
		user, err := s.deps.Users.GetExisting(ctx, userID)
		if err != nil {
			return err
		}
		// A conflict means that the email may have changed, and its index entry must be deleted too.
		if err := s.deleteUser(ctx, event.Purged, user); !errors.Is(err, store.ErrCredentialsChanged) {
			return err
		}
	}
}

func (s *Service) deleteUser(ctx context.Context, eventType event.Type, user *User) error {
	return s.deps.Events.Commit(ctx, event.New(eventType, user), func(markers []store.CommitMarker) error {
		return s.deps.Users.Delete(ctx, user, markers...)
	})
}
