package passkey

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// MaxNameLength is the maximum number of characters in a passkey's name.
const MaxNameLength = 64

// credentialField is the argument of finishPasskeyRegistration and of loginWithPasskey.
const credentialField = "credentialJson"

var (
	errLimitReached      = apierror.New(apierror.LimitReached, "an account can have at most %d passkeys: remove one first", store.MaxPasskeys)
	errAlreadyRegistered = apierror.InvalidField(credentialField, "is already registered")
	errNotFound          = &apierror.Error{Code: apierror.NotFound, Field: "id", Message: "this account has no passkey with this id"}
)

// BeginRegistration returns the options, in JSON, with which an authenticator creates a passkey for the user of currentSession.
func (s *Service) BeginRegistration(ctx context.Context, client auth.ClientInfo, currentSession session.Ref) (string, error) {
	user, err := s.authorizeRegistration(ctx, client, currentSession)
	if err != nil {
		return "", err
	}
	if len(user.Passkeys) >= store.MaxPasskeys {
		return "", errLimitReached
	}
	excluded := make([]webauthn.Credential, len(user.Passkeys))
	for i, passkey := range user.Passkeys {
		if excluded[i], err = decodeCredential(passkey.Credential); err != nil {
			return "", err
		}
	}
	creation, state, err := s.webAuthn.BeginRegistration(owner{user, excluded}, webauthn.WithCredentialParameters(webauthn.CredentialParametersRecommendedL3()))
	if err != nil {
		return "", err
	}
	return s.suspendCeremony(ctx, newRegistrationScope(currentSession), *state, creation.Response)
}

// FinishRegistration adds the credential that was created for the options of the same session. A blank name selects the default.
// An invalid name, or an authentication that is no longer recent, does not consume the ceremony.
func (s *Service) FinishRegistration(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, credentialJSON, name string) (*store.User, error) {
	user, err := s.authorizeRegistration(ctx, client, currentSession)
	if err != nil {
		return nil, err
	}
	if err := validate.SingleLine("name", name, MaxNameLength); err != nil {
		return nil, err
	}
	passkey, err := s.verifyCreation(ctx, currentSession, user, credentialJSON)
	if err != nil {
		return nil, err
	}
	passkey.Name = cmp.Or(strings.TrimSpace(name), fmt.Sprintf("%.*s", MaxNameLength, session.FormatDevice(client.UserAgent)), "Passkey")
	return s.deps.Factors.Add(ctx, currentSession, event.PasskeyAdded, func(user *store.User) error {
		switch {
		case findPasskey(user, passkey.ID) >= 0:
			return errAlreadyRegistered
		case len(user.Passkeys) >= store.MaxPasskeys:
			return errLimitReached
		}
		user.Passkeys = append(user.Passkeys, passkey)
		return nil
	})
}

func (s *Service) authorizeRegistration(ctx context.Context, client auth.ClientInfo, currentSession session.Ref) (*store.User, error) {
	if err := s.admitClient(ctx, client); err != nil {
		return nil, err
	}
	return s.deps.Factors.AuthorizeEnrollment(ctx, currentSession)
}

// verifyCreation consumes the ceremony of credentialJSON, and returns its passkey without a name.
func (s *Service) verifyCreation(ctx context.Context, currentSession session.Ref, user *store.User, credentialJSON string) (store.Passkey, error) {
	response, err := parseResponse(credentialField, credentialJSON, protocol.ParseCredentialCreationResponseBytes)
	if err != nil {
		return store.Passkey{}, err
	}
	state, err := s.resumeCeremony(ctx, newRegistrationScope(currentSession), credentialField, response.Response.CollectedClientData)
	if err != nil {
		return store.Passkey{}, err
	}
	credential, err := s.webAuthn.CreateCredential(owner{user: user}, state, response)
	var encoded string
	if err == nil {
		encoded, err = encodeCredential(*credential)
	}
	if err != nil {
		reason := describeFailure(err)
		s.logRejection(ctx, user.ID, reason)
		return store.Passkey{}, newCredentialError(credentialField, "this passkey is not accepted: %s", reason)
	}
	return store.Passkey{ID: formatID(credential.ID), CreatedAt: s.deps.Now(), Credential: encoded}, nil
}

// Remove deletes the passkey with id of the user of currentSession.
func (s *Service) Remove(ctx context.Context, currentSession session.Ref, id string) error {
	_, err := s.deps.Factors.Modify(ctx, currentSession, event.PasskeyRemoved, func(user *store.User) error {
		index := findPasskey(user, id)
		if index < 0 {
			return errNotFound
		}
		user.Passkeys = slices.Delete(user.Passkeys, index, index+1)
		return nil
	})
	return err
}
