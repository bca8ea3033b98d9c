package passkey

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/store"
)

// assertion is an authenticator's response, with the state of the ceremony that it has consumed. Its signature is not yet verified.
type assertion struct {
	*protocol.ParsedCredentialAssertionData
	state webauthn.SessionData
	field string // the argument that contained it
}

// BeginLogin returns the options, in JSON, with which an authenticator signs one assertion for Login or VerifyForUser.
func (s *Service) BeginLogin(ctx context.Context, client auth.ClientInfo) (string, error) {
	if err := s.admitClient(ctx, client); err != nil {
		return "", err
	}
	request, state, err := s.webAuthn.BeginDiscoverableLogin()
	if err != nil {
		return "", err
	}
	return s.suspendCeremony(ctx, loginScope, *state, request.Response)
}

// Login verifies an assertion, and creates a session for the user that it names.
func (s *Service) Login(ctx context.Context, client auth.ClientInfo, credentialJSON string) (auth.LoginResult, error) {
	presented, err := s.receiveAssertion(ctx, client, credentialField, credentialJSON)
	if err != nil {
		return auth.LoginResult{}, err
	}
	var user *store.User
	if userID := string(presented.Response.UserHandle); store.IsValidUserID(userID) {
		if user, err = s.deps.Users.Get(ctx, userID); err != nil {
			return auth.LoginResult{}, err
		}
	}
	if user == nil {
		return auth.LoginResult{}, s.refuseAssertion(ctx, presented, "", errors.New("user handle matches no user"))
	}
	if err := s.recordAssertion(ctx, user, presented); err != nil {
		return auth.LoginResult{}, err
	}
	return s.deps.Auth.CompleteLogin(ctx, client, auth.Verification{UserID: user.ID, CredentialVersion: user.CredentialVersion, Methods: auth.MethodPasskey})
}

// VerifyForUser verifies an assertion as Login does, and requires that its passkey is one of user's.
// It consumes the SignIn rate limit. field is the name of credentialJSON in errors.
func (s *Service) VerifyForUser(ctx context.Context, client auth.ClientInfo, user *store.User, field, credentialJSON string) error {
	presented, err := s.receiveAssertion(ctx, client, field, credentialJSON)
	if err != nil {
		return err
	}
	return s.recordAssertion(ctx, user, presented)
}

func (s *Service) receiveAssertion(ctx context.Context, client auth.ClientInfo, field, credentialJSON string) (assertion, error) {
	if err := s.admitClient(ctx, client); err != nil {
		return assertion{}, err
	}
	response, err := parseResponse(field, credentialJSON, protocol.ParseCredentialRequestResponseBytes)
	if err != nil {
		return assertion{}, err
	}
	state, err := s.resumeCeremony(ctx, loginScope, field, response.Response.CollectedClientData)
	return assertion{response, state, field}, err
}

// recordAssertion verifies presented inside the compare-and-set that stores its counter, so that no counter is accepted twice.
func (s *Service) recordAssertion(ctx context.Context, user *store.User, presented assertion) error {
	return s.deps.Factors.RecordUse(ctx, user, func(user *store.User) error {
		if err := s.applyAssertion(user, presented); err != nil {
			return s.refuseAssertion(ctx, presented, user.ID, err)
		}
		return nil
	})
}

// applyAssertion verifies presented with user's passkey, and updates that passkey's counter, flags and time of last use.
func (s *Service) applyAssertion(user *store.User, presented assertion) error {
	index := findPasskey(user, formatID(presented.RawID))
	if index < 0 {
		return errors.New("credential is not one of the user's passkeys")
	}
	passkey, signed := &user.Passkeys[index], presented.Response.AuthenticatorData
	stored, err := decodeCredential(passkey.Credential)
	if err != nil {
		return err
	}
	// The library refuses a change of backup eligibility, which happens when a provider
	// starts to sync its passkeys. No rule depends on the flag, so the signed value is stored.
	stored.Flags.BackupEligible = signed.Flags.HasBackupEligible()
	getOwner := func(_, _ []byte) (webauthn.User, error) { return owner{user, []webauthn.Credential{stored}}, nil }
	updated, err := s.webAuthn.ValidateDiscoverableLogin(getOwner, presented.state, presented.ParsedCredentialAssertionData)
	if err != nil {
		return err
	}
	if updated.Authenticator.CloneWarning {
		return fmt.Errorf("signature counter did not increase (stored=%d, signed=%d)", stored.Authenticator.SignCount, signed.Counter)
	}
	passkey.LastUsedAt = s.deps.Now()
	passkey.Credential, err = encodeCredential(*updated)
	return err
}

// refuseAssertion logs cause, and returns an error that does not reveal it, nor whether the user exists.
func (s *Service) refuseAssertion(ctx context.Context, presented assertion, userID string, cause error) error {
	s.logRejection(ctx, userID, describeFailure(cause))
	return newCredentialError(presented.field, "this passkey is not accepted")
}
