package passkey

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/auth/ticket"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
)

const (
	// clientTimeout is the timeout in the options, and the interval at which a conditional sign-in renews them.
	clientTimeout = 5 * time.Minute
	// ceremonyTTL is longer, so that a credential that is signed just before the timeout is accepted.
	ceremonyTTL = 2 * clientTimeout

	// maxResponseBytes allows for an authenticator that sends attestation certificates although none are requested.
	maxResponseBytes = 32 << 10
)

var errUnavailable = apierror.New(apierror.Unavailable,
	"passkeys are unavailable: they require an https origin with a domain name; set --public-url, or --passkey-rp-id and --passkey-origins")

// ceremonyScope identifies the requests that can finish a ceremony. It is a prefix of the ticket's secret.
type ceremonyScope string

const loginScope ceremonyScope = "login:"

func newRegistrationScope(currentSession session.Ref) ceremonyScope {
	return ceremonyScope("registration:" + currentSession.UserID + ":" + session.FormatID(currentSession.SessionID) + ":")
}

// admitClient is the first step of both requests of a ceremony.
func (s *Service) admitClient(ctx context.Context, client auth.ClientInfo) error {
	if !s.IsEnabled() {
		return errUnavailable
	}
	return s.deps.Auth.AdmitClient(ctx, client)
}

func (s *Service) newIssuer(field string) ticket.Issuer[webauthn.SessionData] {
	return ticket.Issuer[webauthn.SessionData]{Store: s.deps.Tickets, Kind: "passkey", TTL: ceremonyTTL, ErrInvalid: &apierror.Error{
		Code: apierror.InvalidToken, Field: field, Message: "the challenge in " + field + " is invalid, already used or expired; request new options",
	}}
}

// suspendCeremony stores state until the second request, and returns options in JSON.
func (s *Service) suspendCeremony(ctx context.Context, scope ceremonyScope, state webauthn.SessionData, options any) (string, error) {
	secret := string(scope) + state.Challenge
	state.Challenge = "" // Only its digest is stored, in the key.
	if err := s.newIssuer("").Put(ctx, secret, state); err != nil {
		return "", err
	}
	optionsJSON, err := json.Marshal(options)
	return string(optionsJSON), err
}

// resumeCeremony checks the origin in clientData, and consumes the ticket of its challenge.
// The returned state makes the library accept only that challenge and that origin.
func (s *Service) resumeCeremony(ctx context.Context, scope ceremonyScope, field string, clientData protocol.CollectedClientData) (webauthn.SessionData, error) {
	if !s.deps.RelyingParty.AllowsOrigin(clientData.Origin) {
		s.logRejection(ctx, "", "origin is not allowed")
		return webauthn.SessionData{}, newCredentialError(field, "the origin %.200q is not allowed to use passkeys; see --passkey-origins", clientData.Origin)
	}
	state, err := s.newIssuer(field).Take(ctx, string(scope)+clientData.Challenge)
	state.Challenge, state.Origin = clientData.Challenge, clientData.Origin
	return state, err
}

// parseResponse decodes credentialJSON, the value of field, with one of the library's parsers.
func parseResponse[T any](field, credentialJSON string, parse func([]byte, ...protocol.ParseOption) (*T, error)) (*T, error) {
	if err := validate.ByteLength(field, credentialJSON, maxResponseBytes); err != nil {
		return nil, err
	}
	// Some authenticators do not sort the keys of CBOR maps.
	response, err := parse([]byte(credentialJSON), protocol.WithResponsePolicy(protocol.ResponsePolicy{AllowNonCanonicalKeyOrder: true}))
	if err != nil {
		return nil, apierror.InvalidField(field, "must be a PublicKeyCredential of this ceremony, in its JSON form: %.200s", err)
	}
	return response, nil
}

func newCredentialError(field, format string, args ...any) error {
	refusal := apierror.New(apierror.InvalidCredentials, format, args...)
	refusal.Field = field
	return refusal
}

func (s *Service) logRejection(ctx context.Context, userID, reason string) {
	_ = s.deps.Audit.LogWrite(ctx, "passkey_refused", userID, nil, "reason", reason)
}

// describeFailure returns the reason why a credential failed verification. The library
// states only the failed step in its message, and the cause in its debug information.
func describeFailure(err error) string {
	reason := err.Error()
	if protocolErr, ok := errors.AsType[*protocol.Error](err); ok && protocolErr.DevInfo != "" {
		reason += ": " + protocolErr.DevInfo
	}
	return fmt.Sprintf("%.200s", reason)
}
