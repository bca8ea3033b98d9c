// Package oidc signs users in with OpenID Connect providers, and links their identities to accounts.
//
// Both flows start with Service.Begin and end with Service.Finish. Every step between them consumes a ticket.
//
// In the browser flow, Foyer is the provider's client, and the app is Foyer's:
//
//  1. Begin stores the app's redirect URL and PKCE challenge, and returns a start URL.
//  2. The start URL sets a cookie, and redirects to the provider.
//  3. The callback requires that cookie, redeems the provider's code, and redirects to the app with a code of its own.
//  4. Finish takes that code and the app's PKCE verifier.
//
// In the native flow, Begin returns a nonce, and Finish takes it with an ID token that contains it.
//
// Only Finish reads or changes an account. An identity is an issuer and a subject: an email never selects an account.
package oidc

import (
	"context"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/factor"
	"github.com/foyer/foyer/internal/auth/ticket"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/store"
)

// Lifetimes of tickets.
const (
	handoffTTL     = time.Minute      // a start URL and a code, which clients use at once
	interactionTTL = 10 * time.Minute // a state and a nonce, while the user is at the provider
)

var (
	errUnknownProvider = &apierror.Error{Code: apierror.NotFound, Field: "provider", Message: "provider not found: see signInMethods"}
	errInvalidStart    = apierror.New(apierror.InvalidToken, "this sign-in link is invalid, already used or expired")
	errInvalidState    = apierror.New(apierror.InvalidToken, "this sign-in has expired, is already finished, or was started in another browser")
	errInvalidCode     = &apierror.Error{Code: apierror.InvalidToken, Field: "code", Message: "this code is invalid, already used or expired, or codeVerifier does not match it"}
	errInvalidNonce    = &apierror.Error{Code: apierror.InvalidToken, Field: "nonce", Message: "this nonce is invalid, already used or expired, or belongs to another provider"}
)

// Deps are the dependencies and settings of a Service.
type Deps struct {
	Users    *store.Users
	Tickets  *store.Tickets
	Now      func() time.Time
	Accounts *account.Service
	Auth     *auth.Service
	Factors  *factor.Service
	Audit    *audit.Logger
	Log      *slog.Logger

	Providers []ProviderConfig
	PublicURL *url.URL
	Redirects RedirectPolicy
}

// Service implements sign-in with providers.
type Service struct {
	deps      Deps
	providers []*provider
	cookies   flowCookies

	starts ticket.Issuer[browserRequest] // bound to the provider
	states ticket.Issuer[browserRequest] // bound to the provider and the browser's cookie
	codes  ticket.Issuer[grant]          // bound to the app's PKCE challenge
	nonces ticket.Issuer[intent]         // bound to the provider
}

// intent is what the caller of Begin asked for.
type intent struct {
	// LinkingSession is hashSession of the session whose user gets the identity. It is empty for a login.
	LinkingSession string
}

// grant is a verified identity that Finish has yet to act on.
type grant struct {
	Intent   intent
	Identity account.ProviderIdentity
}

// NewService returns a Service that uses deps. It contacts no provider.
func NewService(deps Deps) *Service {
	s := &Service{
		deps:    deps,
		cookies: flowCookies{isSecure: deps.PublicURL.Scheme == "https"},
		starts:  ticket.Issuer[browserRequest]{Store: deps.Tickets, Kind: "oidc-start", TTL: handoffTTL, ErrInvalid: errInvalidStart},
		states:  ticket.Issuer[browserRequest]{Store: deps.Tickets, Kind: "oidc-state", TTL: interactionTTL, ErrInvalid: errInvalidState},
		codes:   ticket.Issuer[grant]{Store: deps.Tickets, Kind: "oidc-code", TTL: handoffTTL, ErrInvalid: errInvalidCode},
		nonces:  ticket.Issuer[intent]{Store: deps.Tickets, Kind: "oidc-nonce", TTL: interactionTTL, ErrInvalid: errInvalidNonce},
	}
	for _, config := range deps.Providers {
		s.providers = append(s.providers, newProvider(config, deps.PublicURL, deps.Now, deps.Log))
	}
	return s
}

// ListProviders returns the configured providers, in their order.
func (s *Service) ListProviders() []ProviderConfig { return s.deps.Providers }

func (s *Service) findProvider(name string) (*provider, error) {
	if i := slices.IndexFunc(s.providers, func(p *provider) bool { return p.Name == name }); i >= 0 {
		return s.providers[i], nil
	}
	return nil, errUnknownProvider
}

// logFailure writes the reason why a sign-in was refused to the audit log.
func (s *Service) logFailure(ctx context.Context, err error) {
	s.deps.Audit.LogThrottled(ctx, "provider_login_failed", slog.String("reason", truncateError(err)))
}

// bindSecret returns the secret of a ticket that can be found only together with the values of bindings, none of which
// contains a space. A request with a wrong value thus neither learns of the ticket nor consumes it.
func bindSecret(secret string, bindings ...string) string {
	return strings.Join(append(bindings, secret), " ")
}
