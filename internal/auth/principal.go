// Package auth identifies the caller of a request and completes logins.
// Its subpackages implement sessions and each kind of credential.
package auth

import (
	"slices"

	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/store"
)

// Scope is a permission of an API key. Its values are those of the schema's Scope enum.
type Scope string

// The values of Scope.
const (
	ScopeAccountsRead  Scope = "ACCOUNTS_READ"
	ScopeAccountsWrite Scope = "ACCOUNTS_WRITE"
	ScopeHistoryWrite  Scope = "HISTORY_WRITE"
	ScopeTermsRead     Scope = "TERMS_READ"
	ScopeTermsWrite    Scope = "TERMS_WRITE"
	ScopeTeamsWrite    Scope = "TEAMS_WRITE"
	ScopeEventsRead    Scope = "EVENTS_READ"
	ScopeMetricsRead   Scope = "METRICS_READ"
	// ScopeAdmin implies every other scope.
	ScopeAdmin Scope = "ADMIN"
)

// Scopes lists the values of Scope.
var Scopes = []Scope{
	ScopeAccountsRead, ScopeAccountsWrite, ScopeHistoryWrite, ScopeTermsRead, ScopeTermsWrite,
	ScopeTeamsWrite, ScopeEventsRead, ScopeMetricsRead, ScopeAdmin,
}

// Types of the store that are part of this package's API.
type (
	// UserRef is a session.Ref or a TrustedUser.
	UserRef = store.UserRef
	// TrustedUser is the ID of a user on whose data the caller has already been authorized to operate.
	TrustedUser = store.TrustedUser
)

// Principal is the identity of a caller: a user's session, or an API key with scopes.
// The zero value is an anonymous caller.
type Principal struct {
	session  session.Ref
	scopes   []string
	apiKeyID string
}

var adminScopes = []string{string(ScopeAdmin)}

// NewAdminPrincipal returns the Principal of a caller who has presented the admin key.
func NewAdminPrincipal() Principal { return Principal{scopes: adminScopes} }

// NewAPIKeyPrincipal returns the Principal of a caller who has presented the API key with id.
func NewAPIKeyPrincipal(id string, scopes []string) Principal {
	return Principal{scopes: scopes, apiKeyID: id}
}

// APIKeyID returns the ID of the caller's API key. It is "" for the admin key.
func (p Principal) APIKeyID() string { return p.apiKeyID }

// WithSessionToken returns p with the session that token refers to, or with no session if token is malformed.
func (p Principal) WithSessionToken(token string) Principal {
	p.session = session.ParseToken(token)
	return p
}

// Session returns the caller's session, or the zero Ref. The session is unchecked: the
// store checks it in the same round trip as each operation that it is passed to.
func (p Principal) Session() session.Ref { return p.session }

// HasSession reports whether the caller has presented a well-formed session token.
func (p Principal) HasSession() bool { return p.session != session.Ref{} }

// HasAPIKey reports whether the caller has presented a valid API key, and is thus a backend and not a user.
func (p Principal) HasAPIKey() bool { return len(p.scopes) > 0 }

// HasScope reports whether the caller's API key grants scope.
func (p Principal) HasScope(scope Scope) bool {
	return slices.Contains(p.scopes, string(scope)) || slices.Contains(p.scopes, string(ScopeAdmin))
}

// IsExemptFromQuotas reports whether the caller is a backend, which makes requests for many users.
// A key that only reads metrics is widely distributed, and has the limits of an anonymous caller.
func (p Principal) IsExemptFromQuotas() bool {
	return slices.ContainsFunc(p.scopes, func(scope string) bool { return Scope(scope) != ScopeMetricsRead })
}
