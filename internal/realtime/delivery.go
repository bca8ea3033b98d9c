package realtime

import "github.com/foyer/foyer/store"

const (
	// maxBacklogBytes bounds the queued events of one connection.
	maxBacklogBytes    = 4 << 20
	eventOverheadBytes = 256
)

// event is a notification for the connection's user, or a change of a friend's or a teammate's presence.
type event struct {
	store.Notification
	// loadProfile is set for a change of presence. It returns nil if the user may not see the change.
	loadProfile func() (*store.Profile, error)
	// team is set instead for a change among the members of a team.
	team *teamEvent
}

func (e event) estimateBytes() int {
	if e.team != nil {
		return e.team.memberCount * eventOverheadBytes
	}
	return e.Size() + eventOverheadBytes
}

// PauseDelivery queues events until resume is called. A transport pauses delivery while it
// processes a subscribe message, because the client expects every event after sending it.
func (c *Conn) PauseDelivery() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isPaused = true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.isPaused = false
		c.startDelivery()
	}
}

// handleNotification must not block: it runs on the pub/sub goroutine that all connections share.
func (c *Conn) handleNotification(n store.Notification) {
	switch n.Kind {
	case store.SessionEnded:
		if store.SessionID(n.Subject) == c.session.SessionID {
			c.Cancel(store.ErrUnauthenticated)
		}
	case store.FriendAddPending:
		c.hub.presence.addFriends(c, n.Subject)
	case store.FriendRemoved:
		c.hub.presence.removeFriend(c, store.ListMember(n.Subject))
	default:
		c.enqueueEvent(event{Notification: n})
	}
}

func (c *Conn) enqueueEvent(e event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.backlogBytes += e.estimateBytes(); c.backlogBytes > maxBacklogBytes {
		c.Cancel(ErrSlowConsumer)
		c.queue = nil
		return
	}
	c.queue = append(c.queue, e)
	c.startDelivery()
}

// startDelivery starts the delivery goroutine if it is needed and not running. The caller must hold c.mu.
func (c *Conn) startDelivery() {
	if len(c.queue) > 0 && !c.isDelivering {
		c.isDelivering = true
		go c.deliverEvents()
	}
}

func (c *Conn) deliverEvents() {
	for c.revalidateSession() == nil {
		e, subscriptions, ok := c.dequeueEvent()
		if !ok {
			return
		}
		for _, s := range subscriptions {
			if s.ctx.Err() == nil {
				s.handle(e)
			}
		}
	}
}

// dequeueEvent removes the oldest event, and returns it with the current subscriptions. If the
// queue is empty or delivery is paused, it clears c.isDelivering and returns false.
func (c *Conn) dequeueEvent() (event, []*subscription, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isPaused || len(c.queue) == 0 {
		c.isDelivering = false
		return event{}, nil, false
	}
	e := c.queue[0]
	if c.queue = c.queue[1:]; len(c.queue) == 0 {
		c.queue = nil
	}
	c.backlogBytes -= e.estimateBytes()
	return e, c.subscriptions, true
}
