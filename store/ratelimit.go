package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

const (
	// pendingAttemptTTL exceeds a request's timeout. After it, the attempts that a
	// crashed server left pending count as confirmed.
	pendingAttemptTTL = 15 * time.Second
	// attemptsPendingReply is the reply of ratelimits/reserve.lua for ErrAttemptsPending.
	attemptsPendingReply = -1
)

var (
	incrementLimitScript = loadScript("ratelimits/increment", rdb.Keys("counterKey"), rdb.Numbers("maxAttempts", "window"))
	reserveAttemptScript = loadScript("ratelimits/reserve", rdb.Keys("counterKey", "pendingKey"), rdb.Numbers("maxAttempts", "window"))
	resolveAttemptScript = loadScript("ratelimits/resolve", rdb.Keys("counterKey", "pendingKey"), rdb.Bools("isRefund"))
	addDistinctScript    = loadScript("ratelimits/add_distinct", rdb.Keys("setKey"), rdb.Numbers("maxItems", "window"), rdb.StringLists("items"))
)

// ErrAttemptsPending means that a limit is reached only if pending attempts are confirmed.
var ErrAttemptsPending = errors.New("rate limit is reached by pending attempts")

// RateLimits stores fixed-window counters, one per rule and subject.
type RateLimits struct {
	db          *rdb.Client
	now         func() time.Time
	readBatcher batcher[*counterRead]
}

func newRateLimits(db *rdb.Client, now func() time.Time) *RateLimits {
	r := &RateLimits{db: db, now: now}
	r.readBatcher = batcher[*counterRead]{maxSize: maxCounterReadsPerBatch, flush: r.readCounters}
	return r
}

// Increment counts an attempt and returns 0. If the window already has maxAttempts,
// it counts nothing and returns the time until the window ends.
func (r *RateLimits) Increment(ctx context.Context, rule, subject string, maxAttempts int, window time.Duration) (retryAfter time.Duration, err error) {
	return decodeRetryAfter(r.db.Eval(ctx, incrementLimitScript.NewCall().
		Key("counterKey", rateLimitKey(rule, subject)).
		Arg("maxAttempts", maxAttempts).
		Arg("window", window)))
}

// Reserve is Increment for an attempt that is pending until Confirm or Refund. It may return ErrAttemptsPending.
func (r *RateLimits) Reserve(ctx context.Context, rule, subject string, maxAttempts int, window time.Duration) (retryAfter time.Duration, err error) {
	reply := r.evalReservation(ctx, rule, subject, reserveAttemptScript.NewCall().Arg("maxAttempts", maxAttempts).Arg("window", window))
	if reply.Int64() == attemptsPendingReply {
		return 0, ErrAttemptsPending
	}
	return decodeRetryAfter(reply)
}

// Confirm keeps a reserved attempt counted until its window ends.
func (r *RateLimits) Confirm(ctx context.Context, rule, subject string) error {
	return checkOK(r.evalReservation(ctx, rule, subject, resolveAttemptScript.NewCall().Arg("isRefund", false)))
}

// Refund reverts one Reserve.
func (r *RateLimits) Refund(ctx context.Context, rule, subject string) error {
	return checkOK(r.evalReservation(ctx, rule, subject, resolveAttemptScript.NewCall().Arg("isRefund", true)))
}

// RestartWindow makes the current window of subject, if there is one, end after window. Its count is unchanged.
func (r *RateLimits) RestartWindow(ctx context.Context, rule, subject string, window time.Duration) error {
	return r.db.Do(ctx, "pexpire", rateLimitKey(rule, subject), window.Milliseconds()).Err()
}

func (r *RateLimits) evalReservation(ctx context.Context, rule, subject string, call *rdb.Call) rdb.Reply {
	return r.db.Eval(ctx, call.Key("counterKey", rateLimitKey(rule, subject)).Key("pendingKey", pendingAttemptsKey(rule, subject)))
}

// AddDistinctItems counts those of the 1 to 100 items that subject has not used in the current window.
// If that would exceed maxItems, it counts none and returns the time until the window ends.
func (r *RateLimits) AddDistinctItems(ctx context.Context, rule, subject string, items []string, maxItems int, window time.Duration) (retryAfter time.Duration, err error) {
	digests := slices.Compact(slices.Sorted(slices.Values(items)))
	for i, item := range digests {
		digests[i] = digest(item)
	}
	return decodeRetryAfter(r.db.Eval(ctx, addDistinctScript.NewCall().
		Key("setKey", rateLimitKey(rule, subject)).
		Arg("maxItems", maxItems).
		Arg("window", window).
		StringList("items", digests)))
}

// SetExemption exempts subject from rule for ttl.
func (r *RateLimits) SetExemption(ctx context.Context, rule, subject string, ttl time.Duration) error {
	return r.db.Do(ctx, "set", exemptionKey(rule, subject), 1, "px", ttl.Milliseconds()).Err()
}

// HasExemption reports whether subject has an unexpired exemption from rule.
func (r *RateLimits) HasExemption(ctx context.Context, rule, subject string) (bool, error) {
	return r.db.Do(ctx, "exists", exemptionKey(rule, subject)).Bool()
}

func decodeRetryAfter(reply rdb.Reply) (time.Duration, error) {
	return time.Duration(reply.Int64()) * time.Millisecond, reply.Err()
}
