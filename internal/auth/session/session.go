// Package session parses session tokens, and lists, revokes and expires sessions.
// Sessions are created only by auth.Service.CompleteLogin.
package session

import (
	"cmp"
	"context"
	"errors"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/store"
)

// Types of the store that are part of this package's API.
type (
	// Session is one signed-in device.
	Session = store.Session
	// Claims is what Foyer tells other servers about a valid session.
	Claims = store.SessionClaims
	// ID is the digest of a session token.
	ID = store.SessionID
	// Ref identifies a session that has not been checked yet.
	Ref = store.SessionRef
)

// ErrUnauthenticated is returned for a session that is missing, expired or revoked.
var ErrUnauthenticated = store.ErrUnauthenticated

var errNotFound = &apierror.Error{Code: apierror.NotFound, Field: "id", Message: "session not found"}

// Service operates on existing sessions.
type Service struct {
	store *store.Sessions
	audit *audit.Logger
}

// NewService returns a Service that logs revocations to auditLog.
func NewService(sessions *store.Sessions, auditLog *audit.Logger) *Service {
	return &Service{store: sessions, audit: auditLog}
}

// Check returns ErrUnauthenticated unless currentSession is valid.
func (s *Service) Check(ctx context.Context, currentSession Ref) error {
	return s.store.Check(ctx, currentSession)
}

// List returns a user's unexpired sessions, the most recently used first.
func (s *Service) List(ctx context.Context, userID string) ([]Session, error) {
	return s.store.List(ctx, userID)
}

// Count returns the number of sessions on all servers.
func (s *Service) Count(ctx context.Context) (int, error) { return s.store.Count(ctx) }

// Logout revokes currentSession. It is idempotent: an invalid session is not an error.
func (s *Service) Logout(ctx context.Context, currentSession Ref) error {
	_, err := s.store.Revoke(ctx, currentSession, currentSession.SessionID)
	if errors.Is(err, ErrUnauthenticated) {
		return nil
	}
	return s.audit.LogWrite(ctx, "logout", currentSession.UserID, err)
}

// Revoke revokes the session with id, which must belong to the same user as currentSession.
func (s *Service) Revoke(ctx context.Context, currentSession Ref, id ID) error {
	isFound, err := s.store.Revoke(ctx, currentSession, id)
	if !isFound {
		return cmp.Or[error](err, errNotFound)
	}
	return s.audit.LogWrite(ctx, "session_revoked", currentSession.UserID, err)
}

// RevokeOthers revokes all of the user's sessions except currentSession.
func (s *Service) RevokeOthers(ctx context.Context, currentSession Ref) error {
	return s.audit.LogWrite(ctx, "other_sessions_revoked", currentSession.UserID, s.store.RevokeOthers(ctx, currentSession))
}
