package account

import (
	"cmp"
	"context"
	"errors"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// Registration is the input of Register.
type Registration struct {
	Username string
	Email    string
	Password string
	Profile  ProfileValues
}

// Register creates an account and a session. With RequireVerifiedEmail it
// sends a verification link instead of creating a session, and the result is empty.
func (s *Service) Register(ctx context.Context, client auth.ClientInfo, registration Registration) (auth.LoginResult, error) {
	user, err := NewUser(registration.Username, registration.Email, registration.Profile)
	if err != nil {
		return auth.LoginResult{}, err
	}
	if user.Profile[store.LocaleField] == "" {
		user.Profile[store.LocaleField] = parsePreferredLocale(client.AcceptLanguage)
	}
	user.PasswordHash, err = s.deps.Passwords.HashNew(ctx, client, user, "password", registration.Password, func() error {
		return s.checkRegistrationAllowed(ctx, client, user)
	})
	if err != nil {
		return auth.LoginResult{}, err
	}
	if s.deps.RequireVerifiedEmail {
		user.KnownNetworkDigests = auth.PrependKnownNetwork(user, client.Addr)
		return auth.LoginResult{}, s.registerUnverified(ctx, user)
	}
	if err := s.createUser(ctx, event.Registered, user); err != nil {
		return auth.LoginResult{}, err
	}
	return s.deps.Auth.CompleteLogin(ctx, client, auth.Verification{UserID: user.ID, Methods: auth.MethodPassword})
}

// NewUser validates and normalizes the fields of a new account, and assigns it a random ID.
func NewUser(username, email string, profile ProfileValues) (*User, error) {
	user := &User{ID: store.NewUserID()}
	var usernameErr, emailErr, profileErr error
	user.Username, user.UsernameKey, usernameErr = parseUsername("username", username)
	user.Email, user.EmailKey, emailErr = parseEmail("email", email)
	user.Profile, profileErr = normalizeProfile(profile)
	if err := cmp.Or(usernameErr, emailErr, profileErr); err != nil {
		return nil, err
	}
	return user, nil
}

// checkRegistrationAllowed applies the rate limits, and rejects an email or username that is taken.
// store.Users.Create enforces uniqueness; checking here avoids hashing a password that would be discarded.
func (s *Service) checkRegistrationAllowed(ctx context.Context, client auth.ClientInfo, user *User) error {
	if err := s.deps.Limiter.Consume(ctx, ratelimit.Register.ForAddressPrefixes(client.Addr)...); err != nil {
		return err
	}
	if owner, err := s.deps.Users.GetByEmail(ctx, user.EmailKey); err != nil || owner != nil && !s.deps.RequireVerifiedEmail {
		return cmp.Or[error](err, store.ErrEmailTaken)
	}
	if owner, err := s.deps.Users.GetByUsername(ctx, user.UsernameKey); err != nil || owner != nil {
		return cmp.Or[error](err, store.ErrUsernameTaken)
	}
	if !s.deps.RequireVerifiedEmail {
		return nil
	}
	// Not the key of mail.VerifyEmail, which anyone can exhaust before the email is registered.
	return s.deps.Limiter.Consume(ctx, newRecipientAttempt(mail.AlreadyRegistered, user.EmailKey))
}

// registerUnverified reveals that user's email is taken only by a message to that address.
func (s *Service) registerUnverified(ctx context.Context, user *User) error {
	switch err := s.createUser(ctx, event.Registered, user); {
	case errors.Is(err, store.ErrEmailTaken):
		return s.enqueueMail(ctx, mail.AlreadyRegistered, user.EmailKey)
	case err != nil:
		return err
	}
	return s.enqueueMail(ctx, mail.VerifyEmail, user.EmailKey)
}

func (s *Service) createUser(ctx context.Context, eventType event.Type, user *User) error {
	return s.deps.Events.Commit(ctx, event.New(eventType, user), func(markers []store.CommitMarker) error {
		return s.deps.Users.Create(ctx, user, markers...)
	})
}

// IsUsernameAvailable reports whether no account has username. A malformed username is an error.
func (s *Service) IsUsernameAvailable(ctx context.Context, client auth.ClientInfo, username string) (bool, error) {
	_, key, err := parseUsername("username", username)
	if err != nil {
		return false, err
	}
	if err := s.deps.Limiter.Consume(ctx, ratelimit.NameCheck.ForAddressPrefixes(client.Addr)...); err != nil {
		return false, err
	}
	owner, err := s.deps.Users.GetByUsername(ctx, key)
	return owner == nil, err
}
