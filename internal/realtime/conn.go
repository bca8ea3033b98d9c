package realtime

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/foyer/foyer/store"
)

// Conn is one client's WebSocket or event stream. It has no goroutine while its queue is empty.
type Conn struct {
	hub     *Hub
	ctx     context.Context
	cancel  context.CancelCauseFunc
	session store.SessionRef
	slot    slot
	usage   *userUsage // nil before authentication

	mu                 sync.Mutex
	subscriptions      []*subscription // copy-on-write, so handlers run without the lock
	queue              []event
	backlogBytes       int
	isPaused           bool
	isDelivering       bool
	isRenewingPresence bool
	sessionCheckedAt   time.Time // by Deps.Now
	sessionCheckTimer  *time.Timer
}

type subscription struct {
	ctx    context.Context
	handle func(event)
}

// Context returns a context that is canceled when the transport must close. Its cause is the reason.
func (c *Conn) Context() context.Context { return c.ctx }

// UserID returns the id of the authenticated user, or "" before authentication.
func (c *Conn) UserID() string { return c.session.UserID }

// Cancel cancels the connection's context with cause. Only the first cause is recorded.
func (c *Conn) Cancel(cause error) { c.cancel(cause) }

// Close cancels the connection and releases its slot in the hub. Call it exactly once.
func (c *Conn) Close() {
	c.Cancel(nil)
	c.mu.Lock()
	if c.sessionCheckTimer != nil {
		c.sessionCheckTimer.Stop()
	}
	c.mu.Unlock()
	c.hub.unregister(c)
}

// SubscribeHistory calls handle for each change to the user's history, until ctx is done.
// The handlers of one connection run sequentially, and may block.
func (c *Conn) SubscribeHistory(ctx context.Context, handle func(Notification)) error {
	return c.addSubscription(ctx, func(e event) {
		switch e.Kind {
		case HistoryRecorded, HistoryUpdated, HistoryRemoved, HistoryCleared:
			handle(e.Notification)
		}
	})
}

// SubscribePresence is like SubscribeHistory. It calls handle when a friend comes online,
// goes offline or ceases to be a friend.
func (c *Conn) SubscribePresence(ctx context.Context, handle func(friend *store.Profile)) error {
	err := c.addSubscription(ctx, func(e event) {
		if e.loadProfile == nil {
			return
		}
		if friend, err := e.loadProfile(); err != nil {
			c.Cancel(ErrEventsLost)
		} else if friend != nil {
			handle(friend)
		}
	})
	if err != nil {
		return err
	}
	if err = c.hub.presence.addConn(c); err != nil {
		c.Cancel(err)
	}
	return err
}

func (c *Conn) addSubscription(ctx context.Context, handle func(event)) error {
	if c.UserID() == "" {
		return store.ErrUnauthenticated
	}
	s := &subscription{ctx: ctx, handle: handle}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscriptions = append(slices.Clip(c.subscriptions), s)
	if !c.isRenewingPresence {
		c.isRenewingPresence = true
		go c.renewPresenceLease()
	}
	context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.subscriptions = slices.DeleteFunc(slices.Clone(c.subscriptions), func(other *subscription) bool { return other == s })
	})
	return nil
}

// renewPresenceLease marks the user as online, and reschedules itself while c has a subscription.
// It uses a timer, not a loop, so that an idle connection needs no goroutine.
func (c *Conn) renewPresenceLease() {
	c.mu.Lock()
	shouldRenew := len(c.subscriptions) > 0 && c.ctx.Err() == nil
	c.isRenewingPresence = shouldRenew
	c.mu.Unlock()
	if shouldRenew {
		presence := c.hub.deps.Presence
		_ = presence.RenewLease(c.ctx, c.session) // The lease outlasts two failed renewals.
		time.AfterFunc(presence.RenewalInterval(), c.renewPresenceLease)
	}
}
