// Package totp implements the second factor: time-based one-time passwords (RFC 6238) and recovery codes.
//
// An enrollment is a ticket until one of its codes is confirmed, so an abandoned one changes nothing.
// A verification first matches the code against the user as read, under the account's failure counter.
// It then consumes the code by a compare-and-set, which only one of several concurrent requests wins.
package totp

import (
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/factor"
	"github.com/foyer/foyer/internal/auth/ticket"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

// Deps are the dependencies and settings of a Service.
type Deps struct {
	Users   *store.Users
	Secrets *store.Secrets
	Tickets *store.Tickets
	Now     func() time.Time
	Keyring secret.Keyring
	Auth    *auth.Service
	Factors *factor.Service
	Limiter *ratelimit.Limiter
	Audit   *audit.Logger
	// Issuer is the name under which an authenticator app lists the account.
	Issuer string
}

// Service enrolls users in TOTP, and verifies their codes.
type Service struct {
	deps Deps
	// enrollments holds the sealed seed of each session's unconfirmed enrollment.
	enrollments ticket.Issuer[[]byte]
}

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service {
	return &Service{deps, ticket.Issuer[[]byte]{Store: deps.Tickets, Kind: "totp-enrollment", TTL: enrollmentTTL, ErrInvalid: errNoEnrollment}}
}

// CanEnroll reports whether the server has a key with which to seal seeds.
func (s *Service) CanEnroll() bool { return !s.deps.Keyring.IsEmpty() }
