package auth

import (
	"context"
	"errors"
	"time"

	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// MaxAuthenticationAge is how long after a login or a reauthentication a session can change how its user signs in.
const MaxAuthenticationAge = 10 * time.Minute

// ErrReauthenticationRequired means that a session's last authentication is too old, or lacks the user's second factor.
var ErrReauthenticationRequired = apierror.New(apierror.ReauthenticationRequired,
	"this change requires an authentication within the last 10 minutes: call reauthenticate, or sign in again")

// CheckRecentAuthentication returns ErrReauthenticationRequired unless currentSession,
// a session of user, has recently presented every factor that a login of user needs now.
func (s *Service) CheckRecentAuthentication(ctx context.Context, currentSession session.Ref, user *store.User) error {
	stored, err := s.deps.Sessions.Get(ctx, currentSession)
	if err != nil {
		return err
	}
	if last := stored.LastAuthentication; s.deps.Now().Sub(last.Time) > MaxAuthenticationAge || needsSecondFactor(user, last.Methods) {
		return ErrReauthenticationRequired
	}
	return nil
}

// RecordReauthentication records that currentSession has just presented methods. user is as it was read for their verification.
func (s *Service) RecordReauthentication(ctx context.Context, currentSession session.Ref, user *store.User, methods Methods) error {
	err := s.updateAuthentication(ctx, currentSession, user, func(last *store.Authentication) {
		*last = store.Authentication{Methods: methods, Time: s.deps.Now()}
	})
	return s.deps.Audit.LogWrite(ctx, "reauthenticated", user.ID, err)
}

// RecordEnrolledFactor adds a second factor that currentSession has just enrolled to its last authentication.
// The time is unchanged, so that repeated enrollments cannot keep an authentication recent.
func (s *Service) RecordEnrolledFactor(ctx context.Context, currentSession session.Ref, user *store.User, method Methods) error {
	return s.updateAuthentication(ctx, currentSession, user, func(last *store.Authentication) { last.Methods |= method })
}

func (s *Service) updateAuthentication(ctx context.Context, currentSession session.Ref, user *store.User, update func(*store.Authentication)) error {
	err := s.deps.Sessions.UpdateAuthentication(ctx, currentSession, user.CredentialVersion, update)
	if errors.Is(err, store.ErrCredentialsChanged) {
		return ErrReauthenticationRequired
	}
	return err
}
