package ratelimit

import (
	"context"
	"errors"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// ErrPending is a provisional rejection: a limit is reached only if attempts in flight are confirmed.
var ErrPending = &apierror.Error{Code: apierror.RateLimited, Message: "too many attempts in flight; try again", RetryAfter: time.Second}

// Reserve counts all of attempts or none, before their outcome is known, so that
// concurrent requests cannot exceed a limit. After it succeeds, the caller must pass
// each attempt to Confirm or Refund. It rejects with ErrPending or with Consume's error.
func (l *Limiter) Reserve(ctx context.Context, attempts ...Attempt) error {
	for i, a := range attempts {
		if err := l.countAttempt(ctx, a, l.counters.Reserve); err != nil {
			if errors.Is(err, store.ErrAttemptsPending) {
				err = ErrPending
			}
			if !apierror.HasCode(err, apierror.Unavailable) { // Further commands would only delay that error.
				l.Refund(ctx, attempts[:i]...)
			}
			return err
		}
	}
	return nil
}

// Confirm leaves reserved attempts counted until their windows end.
func (l *Limiter) Confirm(ctx context.Context, attempts ...Attempt) {
	l.resolveReservations(ctx, attempts, l.counters.Confirm)
}

// ConfirmAndRestartWindow is Confirm for a lockout: the count expires one whole window after its latest attempt.
func (l *Limiter) ConfirmAndRestartWindow(ctx context.Context, attempt Attempt) {
	l.resolveReservations(ctx, []Attempt{attempt}, func(ctx context.Context, rule, subject string) error {
		if err := l.counters.RestartWindow(ctx, rule, subject, l.rates[attempt.rule].Window); err != nil {
			return err
		}
		return l.counters.Confirm(ctx, rule, subject)
	})
}

// Refund removes reserved attempts from their counts.
func (l *Limiter) Refund(ctx context.Context, attempts ...Attempt) {
	l.resolveReservations(ctx, attempts, l.counters.Refund)
}

func (l *Limiter) resolveReservations(ctx context.Context, attempts []Attempt, resolve func(ctx context.Context, rule, subject string) error) {
	for _, a := range attempts {
		if l.rates[a.rule].Count > 0 && resolve(context.WithoutCancel(ctx), string(a.rule), a.subject) != nil {
			return // The remaining attempts stay counted until their windows end.
		}
	}
}
