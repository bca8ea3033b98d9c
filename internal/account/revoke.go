package account

import (
	"context"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/store"
)

// RevokeSessions revokes all of an account's sessions.
func (s *Service) RevokeSessions(ctx context.Context, userID store.TrustedUser) error {
	user, err := s.deps.Users.GetExisting(ctx, userID)
	if err != nil {
		return err
	}
	return s.deps.Events.Commit(ctx, event.New(event.SessionsRevoked, user), func(markers []store.CommitMarker) error {
		return s.deps.Sessions.RevokeOthers(ctx, userID, markers...)
	})
}

// RevokeAllSessions revokes the sessions of all accounts.
func (s *Service) RevokeAllSessions(ctx context.Context) error {
	return s.deps.Events.Commit(ctx, event.Event{Type: event.AllSessionsRevoked}, func(markers []store.CommitMarker) error {
		return s.deps.Sessions.RevokeAll(ctx, markers...)
	})
}
