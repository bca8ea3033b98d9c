package password

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// maxVerifiedBytes exceeds the size of any password that Foyer sets, because imported ones may be longer.
const maxVerifiedBytes = 4096

// candidate is a user whose password is to be verified, and the ratelimit.AccountFailure key of that attempt.
type candidate struct {
	user       *store.User
	failureKey string
}

// verifyWithLimits returns the user of the first of candidates that has password and is within its rate limits.
// If there is none, it counts a failure, and returns a rate-limit error or auth.ErrInvalidCredentials.
func (s *Service) verifyWithLimits(ctx context.Context, client auth.ClientInfo, field, password string, candidates ...candidate) (user *store.User, needsRehash bool, err error) {
	if err := validate.ByteLength(field, password, maxVerifiedBytes); err != nil {
		return nil, false, err
	}
	err = s.runInHashQueue(ctx, client, func() error {
		ordered, collisions, err := s.orderCandidates(ctx, candidates)
		if err == nil {
			user, needsRehash, err = s.findMatch(ctx, client, password, ordered)
		}
		matchIndex := slices.IndexFunc(ordered, func(c candidate) bool { return c.user == user })
		precedingCount := min(max(matchIndex, 0), len(collisions))
		s.limiter.Confirm(ctx, collisions[:precedingCount]...)
		s.limiter.Refund(ctx, collisions[precedingCount:]...)
		return err
	})
	return user, needsRehash, err
}

// orderCandidates bounds the guesses that one candidate's owner, whose logins count as no failure, can make at
// a preceding candidate by changing their own password. Such logins have a counter that refuses nothing: a
// candidate that has reached its limit moves to the end. collisions[i] is the reservation for ordered[i].
func (s *Service) orderCandidates(ctx context.Context, candidates []candidate) (ordered []candidate, collisions []ratelimit.Attempt, err error) {
	if len(candidates) == 1 {
		return candidates, nil, nil
	}
	var deferred []candidate
	for _, c := range candidates {
		collision := ratelimit.AccountFailure.ForKey(formatFailureKey(c.user.ID, c.user, "colliding login"))
		switch err := s.limiter.Reserve(ctx, collision); {
		case err == nil:
			ordered, collisions = append(ordered, c), append(collisions, collision)
		case isLimitReached(err):
			deferred = append(deferred, c)
		default:
			return nil, collisions, err
		}
	}
	return append(ordered, deferred...), collisions, nil
}

// findMatch is verifyWithLimits within the hash queue. It reserves every failure before it
// verifies any hash, so that a retry after ratelimit.ErrPending repeats no verification.
func (s *Service) findMatch(ctx context.Context, client auth.ClientInfo, password string, candidates []candidate) (*store.User, bool, error) {
	var failures []ratelimit.Attempt
	var users, mismatchedUsers []*store.User
	var firstErr error
	for _, c := range candidates {
		switch reserved, err := s.reserveFailures(ctx, client, c, failures); {
		case err == nil:
			users, failures = append(users, c.user), append(failures, reserved...)
		case isLimitReached(err):
			firstErr = cmp.Or(firstErr, err)
		default:
			s.limiter.Refund(ctx, failures...)
			return nil, false, err
		}
	}
	for _, user := range users {
		var isMatch, needsRehash bool
		err := s.limiter.Consume(ctx, auth.ListAddressAttempts(ratelimit.Password, user, client.Addr)...)
		if err == nil {
			isMatch, needsRehash, err = s.hasher.Verify(ctx, password, user.PasswordHash)
		}
		switch {
		case err != nil:
			firstErr = cmp.Or(firstErr, err)
		case isMatch:
			s.limiter.Refund(ctx, failures...)
			return user, needsRehash, nil
		default:
			mismatchedUsers = append(mismatchedUsers, user)
		}
	}
	if len(mismatchedUsers) == 0 {
		s.limiter.Refund(ctx, failures...)
		return nil, false, firstErr
	}
	s.limiter.Confirm(ctx, failures...)
	for _, user := range mismatchedUsers {
		s.audit.Log(ctx, "wrong_password", user.ID)
		_ = s.users.RecordFailure(context.WithoutCancel(ctx), user.ID) // The time is only informational.
	}
	return nil, false, cmp.Or[error](firstErr, auth.ErrInvalidCredentials)
}

// isLimitReached reports whether err is a rate-limit rejection that is not provisional.
func isLimitReached(err error) bool {
	return apierror.HasCode(err, apierror.RateLimited) && !errors.Is(err, ratelimit.ErrPending)
}

// reserveFailures reserves and returns the rate-limit attempts to count for an incorrect password, except those already
// reserved. After a recent reset of the user's password, an address that exceeds its limit is limited by c.failureKey only.
func (s *Service) reserveFailures(ctx context.Context, client auth.ClientInfo, c candidate, reserved []ratelimit.Attempt) ([]ratelimit.Attempt, error) {
	reserve := func(attempts ...ratelimit.Attempt) ([]ratelimit.Attempt, error) {
		attempts = slices.DeleteFunc(attempts, func(a ratelimit.Attempt) bool { return slices.Contains(reserved, a) })
		return attempts, s.limiter.Reserve(ctx, attempts...)
	}
	accountFailure := ratelimit.AccountFailure.ForKey(c.failureKey)
	failures, reserveErr := reserve(append(auth.ListAddressAttempts(ratelimit.AddressFailure, c.user, client.Addr), accountFailure)...)
	if !apierror.HasCode(reserveErr, apierror.RateLimited) {
		return failures, reserveErr
	}
	if isExempt, err := s.limiter.IsExempt(ctx, ratelimit.AddressFailure, c.user.ID); !isExempt {
		return nil, cmp.Or(err, reserveErr)
	}
	return reserve(accountFailure)
}
