// Package logincode signs a user in with a six-digit code that is sent to their email.
//
// The client holds a random request ID. Its digest, the request key, locates a ticket that contains a random
// seed, and the code is the HMAC of that seed under the request key. So the code is never stored: the mail
// worker and the login each derive it, and a job that is redelivered sends the same code and writes nothing.
//
// Redis never has the request ID, and has the request key only while the mail job is queued. With --secret-key the
// seed is also encrypted. Without it, whoever can read Redis as it runs can derive the code of their own request.
//
// An email that has no enabled account gets a ticket, a job and counters too, so that no response reveals it.
package logincode

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/ticket"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

var errDisabled = apierror.New(apierror.Unavailable, "login codes are disabled on this server: start it with --email-login")

// Deps are the dependencies and settings of a Service.
type Deps struct {
	Users     *store.Users
	Tickets   *store.Tickets
	Counters  *store.RateLimits
	MailQueue *store.JobQueue
	Accounts  *account.Service
	Auth      *auth.Service
	Events    *event.Publisher
	Limiter   *ratelimit.Limiter
	Audit     *audit.Logger
	Keyring   secret.Keyring // may be empty
	IsEnabled bool
}

// Service sends and verifies login codes.
type Service struct {
	deps     Deps
	requests ticket.Issuer[request] // by request key
}

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service {
	return &Service{deps, ticket.Issuer[request]{Store: deps.Tickets, Kind: "login-code", TTL: requestTTL, ErrInvalid: errInvalidRequest}}
}

// IsEnabled reports whether RequestCode and Login are available.
func (s *Service) IsEnabled() bool { return s.deps.IsEnabled }

// RequestCode sends a code to email, if it belongs to an enabled account. Earlier requests remain valid.
func (s *Service) RequestCode(ctx context.Context, client auth.ClientInfo, email string) (requestID string, err error) {
	if err := s.admitClient(ctx, client); err != nil {
		return "", err
	}
	job, emailKey, err := s.deps.Accounts.PrepareMail(ctx, client, mail.LoginCode, email)
	if err != nil {
		return "", err
	}
	requestID = rand.Text()
	job.LoginCodeKey = hashText(requestID)
	req, err := newRequest(s.deps.Keyring, job, emailKey)
	if err != nil {
		return "", err
	}
	if err := s.requests.Put(ctx, job.LoginCodeKey, req); err != nil {
		return "", err
	}
	if err := s.deps.MailQueue.Enqueue(ctx, job); err != nil {
		return "", err
	}
	return requestID, nil
}

// GetCode returns the code for the mail of job, or "" if its request has expired or has been consumed.
// It does not depend on IsEnabled, because any server may dequeue the job.
func (s *Service) GetCode(ctx context.Context, job store.MailJob) (string, error) {
	switch req, err := s.requests.Get(ctx, job.LoginCodeKey); {
	case errors.Is(err, errInvalidRequest):
		return "", nil
	case err != nil:
		return "", err
	default:
		return req.deriveCode(s.deps.Keyring, job.LoginCodeKey)
	}
}

func (s *Service) admitClient(ctx context.Context, client auth.ClientInfo) error {
	if !s.deps.IsEnabled {
		return errDisabled
	}
	return s.deps.Auth.AdmitClient(ctx, client)
}
