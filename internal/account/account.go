// Package account implements registration, login by password, and changes to accounts.
package account

import (
	"context"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/emailtoken"
	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/auth/totp"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// User is an account.
type User = store.User

// Deps are the dependencies and settings of a Service.
type Deps struct {
	Users       *store.Users
	Sessions    *store.Sessions
	MailQueue   *store.JobQueue // nil if mail is disabled
	Auth        *auth.Service
	Passwords   *password.Service
	TOTP        *totp.Service
	EmailTokens *emailtoken.Service
	Events      *event.Publisher
	Updater     Updater
	Limiter     *ratelimit.Limiter
	Audit       *audit.Logger

	// RequireVerifiedEmail makes Register send a verification link instead of creating a session.
	// Responses then do not reveal whether an email is registered.
	RequireVerifiedEmail bool
}

// Service implements the operations on accounts.
type Service struct{ deps Deps }

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service { return &Service{deps} }

// GetBySession checks currentSession and returns its user, in one round trip.
func (s *Service) GetBySession(ctx context.Context, currentSession session.Ref) (*User, error) {
	return s.deps.Users.GetBySession(ctx, currentSession)
}

// GetByID returns the user with id, or nil.
func (s *Service) GetByID(ctx context.Context, id string) (*User, error) {
	if !store.IsValidUserID(id) {
		return nil, nil
	}
	return s.deps.Users.Get(ctx, id)
}

func (s *Service) updateUser(ctx context.Context, eventType event.Type, ref store.UserRef, update store.UserUpdate) (user *User, err error) {
	err = s.deps.Events.Commit(ctx, event.Event{Type: eventType, UserID: ref.GetUserID()}, func(markers []store.CommitMarker) (err error) {
		user, err = s.deps.Users.Update(ctx, ref, update, markers...)
		return err
	})
	return user, err
}
