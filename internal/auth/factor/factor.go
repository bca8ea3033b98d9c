// Package factor applies the rules that every change to a user's TOTP, passkeys and identities shares.
// Each change is a compare-and-set on the user, so a check and the write that depends on it are atomic.
package factor

import (
	"context"
	"errors"
	"slices"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

var (
	errEmailNotVerified = apierror.New(apierror.EmailNotVerified, "verify the account's email before adding TOTP, a passkey or a provider")
	errLastSignInMethod = apierror.New(apierror.InvalidInput, "this is the account's last way to sign in: set a password or add another method first")
)

// Policy describes the sign-in methods that the server is configured with.
type Policy struct {
	IsMailEnabled       bool
	IsEmailLoginEnabled bool
	ArePasskeysEnabled  bool
	Issuers             []string // of the OpenID Connect providers
}

// canSignIn reports whether user has a first factor that the server accepts.
func (p Policy) canSignIn(user *store.User) bool {
	return user.PasswordHash != "" ||
		p.IsEmailLoginEnabled && user.EmailVerified ||
		p.ArePasskeysEnabled && len(user.Passkeys) > 0 ||
		slices.ContainsFunc(user.Identities, func(identity store.Identity) bool { return slices.Contains(p.Issuers, identity.Issuer) })
}

// Deps are the dependencies and settings of a Service.
type Deps struct {
	Users   *store.Users
	Auth    *auth.Service
	Events  *event.Publisher
	Limiter *ratelimit.Limiter
	Policy  Policy
}

// Service changes the factors of users.
type Service struct{ deps Deps }

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service { return &Service{deps} }

// Change modifies a copy of the stored user, or returns the reason why it cannot.
// It is called again if the user has changed before the write.
type Change func(user *store.User) error

// AuthorizeEnrollment returns the user of currentSession, if that session may call Add.
func (s *Service) AuthorizeEnrollment(ctx context.Context, currentSession session.Ref) (*store.User, error) {
	user, err := s.authorize(ctx, currentSession)
	// Whoever registered an address that is not theirs must leave no factor behind when its owner proves it.
	if err == nil && s.deps.Policy.IsMailEnabled && user.Email != "" && !user.EmailVerified {
		return nil, errEmailNotVerified
	}
	return user, err
}

func (s *Service) authorize(ctx context.Context, currentSession session.Ref) (*store.User, error) {
	user, err := s.deps.Users.GetBySession(ctx, currentSession)
	if err != nil {
		return nil, err
	}
	return user, s.deps.Auth.CheckRecentAuthentication(ctx, currentSession, user)
}

// Add commits a change that adds a factor to the user of currentSession, with an event of eventType.
// It requires a recent authentication, and a verified email if one can be verified.
func (s *Service) Add(ctx context.Context, currentSession session.Ref, eventType event.Type, change Change) (*store.User, error) {
	return s.commit(ctx, currentSession, eventType, s.AuthorizeEnrollment, change)
}

// Modify commits a change that removes or replaces a factor of the user of currentSession, with an event of eventType.
// It requires a recent authentication, and refuses to remove the user's last way to sign in.
func (s *Service) Modify(ctx context.Context, currentSession session.Ref, eventType event.Type, change Change) (*store.User, error) {
	return s.commit(ctx, currentSession, eventType, s.authorize, func(user *store.User) error {
		couldSignIn := s.deps.Policy.canSignIn(user)
		if err := change(user); err != nil {
			return err
		}
		if couldSignIn && !s.deps.Policy.canSignIn(user) {
			return errLastSignInMethod
		}
		return nil
	})
}

func (s *Service) commit(ctx context.Context, currentSession session.Ref, eventType event.Type,
	authorize func(context.Context, session.Ref) (*store.User, error), change Change,
) (*store.User, error) {
	for isRetry := false; ; isRetry = true {
		before, err := authorize(ctx, currentSession)
		if err != nil {
			return nil, err
		}
		after := before.Clone()
		if err := change(after); err != nil {
			return nil, err
		}
		if after.Equal(before) {
			return before, nil
		}
		if !isRetry {
			if err := s.deps.Limiter.Consume(ctx, ratelimit.FactorChange.ForKey(before.ID)); err != nil {
				return nil, err
			}
		}
		err = s.deps.Events.Commit(ctx, event.New(eventType, before), func(markers []store.CommitMarker) (err error) {
			after, err = s.deps.Users.CompareAndSet(ctx, before, after, markers...)
			return err
		})
		if !errors.Is(err, store.ErrUserChanged) {
			return after, err
		}
	}
}

// RecordUse commits a change that a verification makes, such as a passkey's counter, and publishes no event. user is as it was read
// for that verification. It returns auth.ErrInvalidCredentials if the user has been deleted since, or has another credential version.
func (s *Service) RecordUse(ctx context.Context, user *store.User, change Change) error {
	for before := user; before != nil && before.CredentialVersion == user.CredentialVersion; {
		after := before.Clone()
		if err := change(after); err != nil {
			return err
		}
		_, err := s.deps.Users.CompareAndSet(ctx, before, after)
		switch {
		case errors.Is(err, store.ErrNotReplicated):
			return nil // A replica that is down must not prevent logins.
		case !errors.Is(err, store.ErrUserChanged):
			return err
		}
		if before, err = s.deps.Users.Get(ctx, user.ID); err != nil {
			return err
		}
	}
	return auth.ErrInvalidCredentials
}
