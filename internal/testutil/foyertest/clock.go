package foyertest

import (
	"sync/atomic"
	"time"
)

// Clock is a simulated clock that moves only when Advance is called. Any number of servers,
// concurrent or successive, may share one. It is safe for concurrent use.
//
// It controls session expiry, presence deadlines, email token expiry, mail retry times and the
// day of a pick. It does not control Redis TTLs, such as rate-limit windows, or timers: background
// tasks still run in real time, so a test must poll for their effects after Advance.
type Clock struct {
	unixNanos atomic.Int64
}

// NewClock returns a Clock set to the current time, truncated to the millisecond precision of
// stored timestamps.
func NewClock() *Clock {
	clock := new(Clock)
	clock.unixNanos.Store(time.Now().Truncate(time.Millisecond).UnixNano())
	return clock
}

// Now returns the simulated time.
func (c *Clock) Now() time.Time { return time.Unix(0, c.unixNanos.Load()) }

// Advance adds duration to the simulated time.
func (c *Clock) Advance(duration time.Duration) { c.unixNanos.Add(int64(duration)) }
