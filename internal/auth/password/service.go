package password

import (
	"context"
	"errors"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/platform/semaphore"
	"github.com/foyer/foyer/store"
)

// ratelimit.ErrPending is retried for about one second before it is returned to the client.
const (
	maxPendingRetries = 20
	pendingRetryDelay = 50 * time.Millisecond
)

var errServerBusy = &apierror.Error{Code: apierror.RateLimited, Message: "the server is busy; try again", RetryAfter: time.Second}

// Service hashes and verifies the passwords of requests, under rate limits and a fair queue.
type Service struct {
	hasher    *Hasher
	users     *store.Users
	limiter   *ratelimit.Limiter
	audit     *audit.Logger
	hashQueue *semaphore.Semaphore
}

// NewService returns a Service that records incorrect passwords in users and in auditLog.
func NewService(hasher *Hasher, users *store.Users, limiter *ratelimit.Limiter, auditLog *audit.Logger) *Service {
	// With two queue slots per hashing slot, one request's Redis commands overlap another's hash.
	return &Service{hasher: hasher, users: users, limiter: limiter, audit: auditLog, hashQueue: semaphore.New(2 * GetMaxConcurrency())}
}

// HashNew validates newPassword, the value of the input field named field, as user's password, and returns
// its hash. precheck, if not nil, runs when the request leaves the queue; its error prevents the hashing.
func (s *Service) HashNew(ctx context.Context, client auth.ClientInfo, user *store.User, field, newPassword string, precheck func() error) (string, error) {
	if err := Validate(newPassword, user.Username, user.Email, user.Profile[store.DisplayNameField]); err != nil {
		return "", &apierror.Error{Code: apierror.WeakPassword, Field: field, Message: err.Error(), Cause: err}
	}
	return s.hashInQueue(ctx, client, newPassword, precheck)
}

func (s *Service) hashInQueue(ctx context.Context, client auth.ClientInfo, password string, precheck func() error) (hash string, err error) {
	err = s.runInHashQueue(ctx, client, func() (err error) {
		if precheck != nil {
			if err := precheck(); err != nil {
				return err
			}
		}
		hash, err = s.hasher.Hash(ctx, password)
		return err
	})
	return hash, err
}

// runInHashQueue calls task with a slot of s.hashQueue, which is shared fairly between
// client networks. It enqueues task again if task returns ratelimit.ErrPending.
//
// task must consume its own rate-limit attempts, so that a request that waits or
// times out in the queue counts against no limit.
func (s *Service) runInHashQueue(ctx context.Context, client auth.ClientInfo, task func() error) error {
	runOnce := func() error {
		if err := s.hashQueue.Acquire(ctx, ratelimit.ListPrefixes(client.Addr)...); err != nil {
			return err
		}
		defer s.hashQueue.Release()
		return task()
	}
	err := runOnce()
	for retryCount := 0; errors.Is(err, ratelimit.ErrPending) && retryCount < maxPendingRetries; retryCount++ {
		if periodic.Sleep(ctx, pendingRetryDelay) != nil {
			return err
		}
		err = runOnce()
	}
	if errors.Is(err, semaphore.ErrQueueTimeout) {
		return errServerBusy
	}
	return err
}
