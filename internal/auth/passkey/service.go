// Package passkey registers WebAuthn credentials and signs users in with them.
//
// Each ceremony is two requests. The first stores a ticket under a random challenge, and returns the options
// for the authenticator. The second presents a credential whose signed client data contains that challenge.
//
// Credentials are discoverable and verify the user, so a passkey is both factors and needs no username.
// The user handle is the user ID: an assertion names its user, and credential IDs need no index.
package passkey

import (
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/factor"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/store"
)

// Deps are the dependencies and settings of a Service.
type Deps struct {
	Users   *store.Users
	Tickets *store.Tickets
	Now     func() time.Time
	Auth    *auth.Service
	Factors *factor.Service
	Audit   *audit.Logger
	// RelyingParty is nil if passkeys are unavailable. Only Remove works then.
	RelyingParty *RelyingParty
}

// Service runs the ceremonies of passkeys.
type Service struct {
	deps     Deps
	webAuthn *webauthn.WebAuthn
}

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service {
	if deps.RelyingParty == nil {
		return &Service{deps: deps}
	}
	// The library does not enforce this timeout: a ceremony expires with its ticket, by the store's clock.
	timeout := webauthn.TimeoutConfig{Timeout: clientTimeout}
	return &Service{deps, &webauthn.WebAuthn{Config: &webauthn.Config{
		RPID:          deps.RelyingParty.ID,
		RPDisplayName: deps.RelyingParty.ID,
		// The library requires one origin here. Every ceremony overrides it; see resumeCeremony.
		RPOrigins:             []string{"https://" + deps.RelyingParty.ID},
		AttestationPreference: protocol.PreferNoAttestation,
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey:        protocol.ResidentKeyRequirementRequired,
			RequireResidentKey: new(true),
			UserVerification:   protocol.VerificationRequired,
		},
		Timeouts: webauthn.TimeoutsConfig{Login: timeout, Registration: timeout},
		// Some password managers return extension outputs that were not requested. None is used.
		ExtensionsUnsolicitedOutputPolicy: protocol.UnsolicitedOutputPolicyIgnore,
	}}}
}

// IsEnabled reports whether passkeys can be registered and used.
func (s *Service) IsEnabled() bool { return s.deps.RelyingParty != nil }
