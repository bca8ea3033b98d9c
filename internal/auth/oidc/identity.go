package oidc

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

var (
	errProviderLinked    = apierror.New(apierror.InvalidInput, "this account has another identity at this provider: call unlinkProvider first")
	errTooManyIdentities = apierror.New(apierror.LimitReached, "an account can have at most %d identities", store.MaxIdentities)
	errIdentityNotFound  = &apierror.Error{Code: apierror.NotFound, Field: "provider", Message: "this account has no identity at this provider"}
)

// loginWithIdentity signs in the user who has identity, after creating one if there is none.
func (s *Service) loginWithIdentity(ctx context.Context, client auth.ClientInfo, identity account.ProviderIdentity) (auth.LoginResult, error) {
	user, err := s.deps.Users.GetByIdentity(ctx, identity.Issuer, identity.Subject)
	if user == nil && err == nil {
		user, err = s.deps.Accounts.RegisterIdentity(ctx, client, identity)
	}
	// The owner of the email or identity may be the user that a concurrent login of the same identity has created.
	if conflictErr := err; errors.Is(err, store.ErrEmailTaken) || errors.Is(err, store.ErrIdentityTaken) {
		if user, err = s.deps.Users.GetByIdentity(ctx, identity.Issuer, identity.Subject); user == nil {
			err = cmp.Or(err, conflictErr)
		}
	}
	if err != nil {
		return auth.LoginResult{}, err
	}
	return s.deps.Auth.CompleteLogin(ctx, client, auth.Verification{UserID: user.ID, CredentialVersion: user.CredentialVersion, Methods: auth.MethodProvider})
}

// linkIdentity adds identity to the user of currentSession. It is idempotent.
func (s *Service) linkIdentity(ctx context.Context, currentSession session.Ref, identity store.Identity) (*store.User, error) {
	return s.deps.Factors.Add(ctx, currentSession, event.IdentityLinked, func(user *store.User) error {
		switch i := slices.IndexFunc(user.Identities, func(linked store.Identity) bool { return linked.Issuer == identity.Issuer }); {
		case i >= 0 && user.Identities[i].Subject == identity.Subject:
			return nil
		case i >= 0:
			return errProviderLinked
		case len(user.Identities) >= store.MaxIdentities:
			return errTooManyIdentities
		}
		user.Identities = append(user.Identities, identity)
		return nil
	})
}

// Unlink removes every identity that ListIdentities shows under providerName from the user of currentSession.
// There are several only if the name has been reassigned to another issuer.
func (s *Service) Unlink(ctx context.Context, currentSession session.Ref, providerName string) error {
	_, err := s.deps.Factors.Modify(ctx, currentSession, event.IdentityUnlinked, func(user *store.User) error {
		hasName := func(identity store.Identity) bool { return s.getProviderName(identity) == providerName }
		if !slices.ContainsFunc(user.Identities, hasName) {
			return errIdentityNotFound
		}
		user.Identities = slices.DeleteFunc(user.Identities, hasName)
		return nil
	})
	return err
}

// ListIdentities returns user's identities, oldest first, each with the current name of its provider.
func (s *Service) ListIdentities(user *store.User) []store.Identity {
	identities := slices.Clone(user.Identities)
	for i, identity := range identities {
		identities[i].Provider = s.getProviderName(identity)
	}
	return identities
}

// getProviderName returns the name that is configured for identity's issuer, or else the name under which it was linked.
func (s *Service) getProviderName(identity store.Identity) string {
	for _, p := range s.providers {
		if p.Issuer == identity.Issuer {
			return p.Name
		}
	}
	return identity.Provider
}
