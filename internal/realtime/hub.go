// Package realtime delivers events from Redis to the clients that are connected to this server,
// while their sessions are valid. It is independent of the transport and of GraphQL.
//
// A client either receives every event or is disconnected, with the reason as the cause of
// its connection's context.
package realtime

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/store"
)

// The reasons for rejecting or closing a connection, in addition to store.ErrUnauthenticated and other store errors.
var (
	ErrTooManyConnections = apierror.New(apierror.Unavailable, "the server has reached its limit of open sockets and event streams; try again later")
	ErrStopping           = apierror.New(apierror.Unavailable, "the server is stopping; reconnect and refetch")
	ErrEventsLost         = apierror.New(apierror.Unavailable, "events may have been lost; reconnect and refetch")
	ErrSlowConsumer       = apierror.New(apierror.Unavailable, "the client is reading events too slowly; reconnect and refetch")
)

// shutdownGracePeriod is how long a stopping server waits for its clients to disconnect.
const shutdownGracePeriod = 2 * time.Second

// Deps are the dependencies of a Hub.
type Deps struct {
	Sessions      *store.Sessions
	Notifications *store.Notifications
	Presence      *store.Presence
	Relationships *store.Relationships
	Teams         *store.Teams
	// Now is the clock by which a cached session check expires. If it is nil, time.Now is used.
	Now func() time.Time
}

// Notification is a change to a user's history, as passed to the callback of Conn.SubscribeHistory.
type Notification = store.Notification

// The kinds of Notification.
const (
	HistoryRecorded = store.HistoryRecorded
	HistoryUpdated  = store.HistoryUpdated
	HistoryRemoved  = store.HistoryRemoved
	HistoryCleared  = store.HistoryCleared
)

// Hub tracks the connections of one server and enforces their limits.
type Hub struct {
	// SlowConsumerCount and EventsLostCount count the connections closed with ErrSlowConsumer and ErrEventsLost.
	SlowConsumerCount, EventsLostCount atomic.Int64

	deps           Deps
	maxConnections int
	presence       *presenceRouter

	ctx      context.Context // the parent of every connection's context
	cancel   context.CancelCauseFunc
	unclosed sync.WaitGroup // connections whose Close has not been called

	mu              sync.Mutex
	connectionCount int
	usageByUser     map[string]*userUsage
	authenticated   map[*Conn]struct{}
	// Unauthenticated connections, oldest first.
	pending         list.List
	pendingByCaller map[quota.Key]*list.List
}

// NewHub returns a Hub that accepts at most maxConnections connections.
func NewHub(deps Deps, maxConnections int) *Hub {
	if deps.Now == nil {
		deps.Now = time.Now
	}
	h := &Hub{
		deps:            deps,
		maxConnections:  maxConnections,
		presence:        newPresenceRouter(deps),
		usageByUser:     map[string]*userUsage{},
		authenticated:   map[*Conn]struct{}{},
		pendingByCaller: map[quota.Key]*list.List{},
	}
	h.ctx, h.cancel = context.WithCancelCause(context.Background())
	return h
}

func (h *Hub) unregister(c *Conn) {
	switch cause := context.Cause(c.ctx); {
	case errors.Is(cause, ErrSlowConsumer):
		h.SlowConsumerCount.Add(1)
	case errors.Is(cause, ErrEventsLost):
		h.EventsLostCount.Add(1)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.releaseSlot(c)
	h.unclosed.Done()
}

// ConnectionCount returns the number of open connections.
func (h *Hub) ConnectionCount() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.connectionCount
}

// Stop cancels every connection and rejects new ones. It waits up to shutdownGracePeriod
// for the transports to notify their clients and close.
func (h *Hub) Stop() {
	h.mu.Lock()
	h.cancel(ErrStopping)
	h.mu.Unlock()

	allClosed := make(chan struct{})
	go func() {
		h.unclosed.Wait()
		close(allClosed)
	}()
	select {
	case <-allClosed:
	case <-time.After(shutdownGracePeriod):
	}
}
