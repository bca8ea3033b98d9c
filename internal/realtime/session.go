package realtime

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store"
)

// A SessionEnded notification closes a connection immediately. In case it is lost, the session is
// also checked periodically, and before an event is delivered unless a recent check is cached.
const (
	sessionCheckInterval = 5 * time.Second
	sessionCacheTTL      = time.Second
	sessionRetryDelay    = time.Second
	// Periodic checks are aligned to multiples of sessionCheckAlignment, so that they share Redis pipelines.
	sessionCheckAlignment = 100 * time.Millisecond
)

// Authenticate binds the connection to session. Call it at most once. It also subscribes to the
// user's notifications, so that SubscribeHistory needs no Redis round trip.
func (c *Conn) Authenticate(session store.SessionRef) error {
	if err := c.hub.deps.Sessions.Check(c.ctx, session); err != nil {
		return err
	}
	if err := c.hub.assignUser(c, session); err != nil {
		return err
	}
	onDisconnect := func() { c.Cancel(ErrEventsLost) }
	if err := c.hub.deps.Notifications.Subscribe(c.ctx, session.UserID, c.handleNotification, onDisconnect); err != nil {
		return err
	}
	return c.checkSession() // The session may have ended before Subscribe took effect.
}

// checkSession reads the session from Redis, and schedules the next check.
func (c *Conn) checkSession() error {
	checkedAt := c.hub.deps.Now()
	nextCheckAt := time.Now().Add(sessionCheckInterval).Truncate(sessionCheckAlignment) // Timers use real time.
	ttl, err := c.hub.deps.Sessions.GetTTL(c.ctx, c.session)

	c.mu.Lock()
	defer c.mu.Unlock()
	delay := sessionRetryDelay
	if err == nil {
		c.sessionCheckedAt, delay = checkedAt, min(time.Until(nextCheckAt), ttl)
	}
	switch {
	case c.ctx.Err() != nil:
	case c.sessionCheckTimer != nil:
		c.sessionCheckTimer.Reset(delay)
	default:
		c.sessionCheckTimer = time.AfterFunc(delay, c.cancelIfSessionEnded)
	}
	return err
}

// cancelIfSessionEnded leaves other errors to the next check. The pub/sub heartbeat detects a Redis outage.
func (c *Conn) cancelIfSessionEnded() {
	if err := c.checkSession(); errors.Is(err, store.ErrUnauthenticated) {
		c.Cancel(err)
	}
}

// WatchRevocations checks the session of every connection after each store.Sessions.RevokeAll, until ctx is done.
func (h *Hub) WatchRevocations(ctx context.Context) {
	const maxConcurrentChecks = 512
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.deps.Sessions.GlobalRevocations():
		}
		h.mu.Lock()
		conns := slices.Collect(maps.Keys(h.authenticated))
		h.mu.Unlock()
		var checks errgroup.Group
		checks.SetLimit(maxConcurrentChecks)
		for _, c := range conns {
			checks.Go(func() error {
				c.cancelIfSessionEnded()
				return nil
			})
		}
		_ = checks.Wait()
	}
}

// revalidateSession checks the session if the cached check has expired, and cancels c if
// that fails. It returns an error if c is canceled for any reason.
func (c *Conn) revalidateSession() error {
	c.mu.Lock()
	isExpired := c.hub.deps.Now().Sub(c.sessionCheckedAt) > sessionCacheTTL
	c.mu.Unlock()
	if isExpired {
		if err := c.checkSession(); err != nil {
			c.Cancel(err)
		}
	}
	return c.ctx.Err()
}
