// Package ratelimit implements fixed-window rate limits. The counters are in Redis, so all
// servers share them. It fails closed: if Redis is unavailable, the attempt is rejected.
package ratelimit

import (
	"context"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// Attempt is one operation to count, identified by its rule and subject.
type Attempt struct {
	rule    Rule
	subject string
	// multiplier scales the rule's count for this subject. Zero means 1.
	multiplier int
}

// ForKey returns an attempt that is counted against subject, such as a user id or a recipient.
func (r Rule) ForKey(subject string) Attempt { return Attempt{rule: r, subject: subject} }

// Limiter enforces a Rate for each Rule.
type Limiter struct {
	counters        *store.RateLimits
	rates           map[Rule]Rate
	onLimitExceeded func(context.Context, Rule)
}

// NewLimiter returns a Limiter that calls onLimitExceeded for each rejected attempt.
func NewLimiter(counters *store.RateLimits, rates map[Rule]Rate, onLimitExceeded func(context.Context, Rule)) *Limiter {
	return &Limiter{counters: counters, rates: rates, onLimitExceeded: onLimitExceeded}
}

// Consume counts attempts in order. It stops at the first that exceeds its limit,
// and returns an error with the code apierror.RateLimited.
func (l *Limiter) Consume(ctx context.Context, attempts ...Attempt) error {
	return l.countAttempts(ctx, attempts, l.counters.Increment)
}

// ConsumeDistinct is like Consume, for rules that limit the number of distinct items per window.
func (l *Limiter) ConsumeDistinct(ctx context.Context, items []string, attempts ...Attempt) error {
	return l.countAttempts(ctx, attempts, func(ctx context.Context, rule, subject string, limit int, window time.Duration) (time.Duration, error) {
		return l.counters.AddDistinctItems(ctx, rule, subject, items, limit, window)
	})
}

// GetBlockedUntil returns the time from which rule rejects none of subjects, or the zero time if it rejects none now.
func (l *Limiter) GetBlockedUntil(ctx context.Context, rule Rule, subjects []string) (time.Time, error) {
	if l.rates[rule].Count == 0 {
		return time.Time{}, nil
	}
	return l.counters.GetBlockedUntil(ctx, string(rule), subjects, l.rates[rule].Count)
}

func (l *Limiter) countAttempts(ctx context.Context, attempts []Attempt, count countFunc) error {
	for _, a := range attempts {
		if err := l.countAttempt(ctx, a, count); err != nil {
			return err
		}
	}
	return nil
}

// countFunc counts one attempt in Redis. retryAfter is zero if the attempt is within limit.
type countFunc func(ctx context.Context, rule, subject string, limit int, window time.Duration) (retryAfter time.Duration, err error)

func (l *Limiter) countAttempt(ctx context.Context, a Attempt, count countFunc) error {
	rate := l.rates[a.rule]
	if rate.Count == 0 {
		return nil
	}
	limit := max(rate.Count, rate.Count*a.multiplier)
	retryAfter, err := count(ctx, string(a.rule), a.subject, limit, rate.Window)
	if err != nil || retryAfter == 0 {
		return err
	}
	l.onLimitExceeded(ctx, a.rule)
	return &apierror.Error{Code: apierror.RateLimited, Message: "too many attempts; try again later", RetryAfter: retryAfter}
}
