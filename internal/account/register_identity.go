package account

import (
	"context"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

var errProviderEmailNotVerified = apierror.New(apierror.EmailNotVerified, "a new account requires a verified email, which the provider did not give")

// ProviderIdentity is an identity, with what its provider states about the user.
type ProviderIdentity struct {
	store.Identity
	IsEmailVerified bool
	DisplayName     string
}

// RegisterIdentity creates an account that has identity, a generated username and no password. The user cannot correct
// what the provider states, so an invalid display name is omitted, and so is an email that is invalid or not verified.
func (s *Service) RegisterIdentity(ctx context.Context, client auth.ClientInfo, identity ProviderIdentity) (user *User, err error) {
	user = &User{ID: store.NewUserID(), Identities: []store.Identity{identity.Identity}}
	if user.Username, user.UsernameKey, err = parseUsername("username", generateUsername()); err != nil {
		return nil, err
	}
	if email, key, err := parseEmail("email", identity.Email); err == nil && identity.IsEmailVerified {
		user.Email, user.EmailKey, user.EmailVerified = email, key, true
	} else if s.deps.RequireVerifiedEmail {
		return nil, errProviderEmailNotVerified
	}
	if user.Profile, err = normalizeProfile(ProfileValues{store.DisplayNameField: identity.DisplayName}); err != nil {
		user.Profile = ProfileValues{}
	}
	user.Profile[store.LocaleField] = parsePreferredLocale(client.AcceptLanguage)

	if err := s.deps.Limiter.Consume(ctx, ratelimit.Register.ForAddressPrefixes(client.Addr)...); err != nil {
		return nil, err
	}
	if err := s.createUser(ctx, event.Registered, user); err != nil {
		return nil, err
	}
	return user, nil
}
