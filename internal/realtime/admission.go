package realtime

import (
	"container/list"
	"context"

	"golang.org/x/time/rate"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/store"
)

const (
	// maxPendingPerCaller limits one address's unauthenticated connections.
	maxPendingPerCaller = 256

	// A user may have one connection for every freeSlotsPerConnection free slots, within
	// these bounds. The limit decreases with load, so a few accounts cannot exhaust the slots.
	minUserConnections     = 4
	maxUserConnections     = 64
	freeSlotsPerConnection = 8

	// Each subscription counts as the bytes that it retains, and at least minSubscriptionBytes.
	maxUserSubscriptionBytes = 16 << 20
	minSubscriptionBytes     = 64 << 10

	// One write can reach all of a user's subscriptions, so they share one outbound rate limit.
	outboundBytesPerSecond = 16 << 20
	outboundBurstBytes     = 1 << 20
	minMessageBytes        = 4 << 10
)

var (
	errEvicted              = apierror.New(apierror.Unavailable, "evicted because too many connections are unauthenticated; reconnect")
	errUserConnectionLimit  = apierror.New(apierror.Unavailable, "the user has too many open sockets and event streams; close one or try again later")
	errTooManySubscriptions = apierror.New(apierror.QueryTooComplex, "a user may have %d subscriptions open on a server, or fewer with large documents",
		maxUserSubscriptionBytes/minSubscriptionBytes)
)

// slot is a connection's admission state. It is guarded by Hub.mu.
type slot struct {
	caller quota.Key
	abort  func()
	// Its elements in Hub.pending and Hub.pendingByCaller, or nil after authentication or release.
	pending, pendingOfCaller *list.Element
	isReleased               bool
}

// userUsage is the resource usage of all connections of one user.
type userUsage struct {
	connectionCount, subscriptionBytes int // guarded by Hub.mu
	outboundLimiter                    *rate.Limiter
}

// Register returns an unauthenticated connection. The caller must Close it.
//
// Until it authenticates, a newer connection may evict it. Rejecting the newer one instead would
// let a client that never authenticates lock out all others at its address. On eviction, abort
// must close the transport immediately. It is called with Hub.mu held.
func (h *Hub) Register(caller quota.Key, abort func()) (*Conn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch pendingOfCaller := h.pendingByCaller[caller]; {
	case h.ctx.Err() != nil:
		return nil, ErrStopping
	case pendingOfCaller != nil && pendingOfCaller.Len() >= maxPendingPerCaller && !caller.IsProxy():
		h.evictOldest(pendingOfCaller)
	case h.connectionCount >= h.maxConnections && h.pending.Len() > 0:
		h.evictOldest(&h.pending)
	case h.connectionCount >= h.maxConnections:
		return nil, ErrTooManyConnections
	}
	h.connectionCount++
	h.unclosed.Add(1)
	c := &Conn{hub: h, slot: slot{caller: caller, abort: abort}}
	c.ctx, c.cancel = context.WithCancelCause(h.ctx)
	if h.pendingByCaller[caller] == nil {
		h.pendingByCaller[caller] = list.New()
	}
	c.slot.pending, c.slot.pendingOfCaller = h.pending.PushBack(c), h.pendingByCaller[caller].PushBack(c)
	return c, nil
}

func (h *Hub) evictOldest(pending *list.List) {
	oldest := pending.Front().Value.(*Conn)
	h.releaseSlot(oldest)
	oldest.Cancel(errEvicted)
	oldest.slot.abort()
}

// assignUser binds c to session, and counts it against that user's limit until c is closed.
func (h *Hub) assignUser(c *Conn, session store.SessionRef) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c.slot.isReleased {
		return context.Cause(c.ctx)
	}
	usage := h.usageByUser[session.UserID]
	if usage == nil {
		usage = &userUsage{outboundLimiter: rate.NewLimiter(outboundBytesPerSecond, outboundBurstBytes)}
	}
	freeSlots := h.maxConnections - h.connectionCount + h.pending.Len()
	if usage.connectionCount >= min(max(freeSlots/freeSlotsPerConnection, minUserConnections), maxUserConnections) {
		return errUserConnectionLimit
	}
	h.removePending(c)
	usage.connectionCount++
	h.authenticated[c] = struct{}{}
	h.usageByUser[session.UserID], c.usage, c.session = usage, usage, session
	return nil
}

func (h *Hub) removePending(c *Conn) {
	if c.slot.pending == nil {
		return
	}
	pendingOfCaller := h.pendingByCaller[c.slot.caller]
	h.pending.Remove(c.slot.pending)
	pendingOfCaller.Remove(c.slot.pendingOfCaller)
	c.slot.pending, c.slot.pendingOfCaller = nil, nil
	if pendingOfCaller.Len() == 0 {
		delete(h.pendingByCaller, c.slot.caller)
	}
}

// releaseSlot is idempotent. The caller must hold h.mu.
func (h *Hub) releaseSlot(c *Conn) {
	if c.slot.isReleased {
		return
	}
	c.slot.isReleased = true
	h.connectionCount--
	h.removePending(c)
	if c.usage != nil {
		delete(h.authenticated, c)
		if c.usage.connectionCount--; c.usage.connectionCount == 0 {
			delete(h.usageByUser, c.UserID())
		}
	}
}

// QuotaKey returns the key that the connection's work is charged to: its user's after
// authentication, and until then the one passed to Register.
func (c *Conn) QuotaKey() quota.Key {
	if c.usage != nil {
		return quota.ForUser(c.UserID())
	}
	return c.slot.caller
}

// ReserveSubscription charges the user for a subscription that retains retainedBytes, until
// release is called. An unauthenticated connection cannot subscribe, and is not charged.
func (c *Conn) ReserveSubscription(retainedBytes int) (release func(), err error) {
	if c.usage == nil {
		return func() {}, nil
	}
	retainedBytes = max(retainedBytes, minSubscriptionBytes)
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	if c.usage.subscriptionBytes+retainedBytes > maxUserSubscriptionBytes {
		return nil, errTooManySubscriptions
	}
	c.usage.subscriptionBytes += retainedBytes
	return func() {
		c.hub.mu.Lock()
		defer c.hub.mu.Unlock()
		c.usage.subscriptionBytes -= retainedBytes
	}, nil
}

// Throttle charges the user for a message of byteCount bytes, and blocks until the next may be
// sent or the connection is canceled. Meanwhile, events accumulate in the backlog.
func (c *Conn) Throttle(byteCount int) {
	_ = c.usage.outboundLimiter.WaitN(c.ctx, min(max(byteCount, minMessageBytes), outboundBurstBytes))
}
