package rdb

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// Redis does not buffer messages for a disconnected subscriber, and go-redis would reconnect
// without reporting the gap. So a pubSubConn never reconnects: it notifies its subscribers
// that messages may be lost, and the next Subscribe opens a new connection.

const (
	heartbeatInterval = time.Second
	// topologyReloadDelay lets the cluster's topology load before a redirected subscription is retried.
	topologyReloadDelay = 50 * time.Millisecond
)

var (
	errChannelMoved = errors.New("the channel has moved to another node")
	errPubSubClosed = errors.New("the pub/sub connection was closed")
)

// pubSubPool contains one connection per master, which all of its subscribers share.
type pubSubPool struct {
	mu          sync.Mutex // also guards the channels and requests of every connection
	connsByAddr map[string]*pubSubConn
}

type pubSubConn struct {
	client   *Client
	addr     string
	pubSub   *redis.PubSub
	channels map[string]*channel
	requests []*channel    // whose SSUBSCRIBE or SUNSUBSCRIBE has not been sent yet
	wakeup   chan struct{} // signals that requests is not empty
	ctx      context.Context
	cancel   context.CancelCauseFunc
}

// channel has at most one command in flight, so each confirmation is unambiguous.
type channel struct {
	name        string
	state       channelState
	subscribers map[*subscriber]struct{}
}

type channelState int

const (
	subscribing channelState = iota
	subscribed
	unsubscribing
)

// The callbacks of a subscriber run with pubSubPool.mu locked.
type subscriber struct {
	onMessage    func(payload string)
	onDisconnect func()
	result       chan error // receives one value: the outcome of subscribing
}

// Subscribe returns once Redis has confirmed the subscription to a sharded channel. It then passes
// each non-empty message to onMessage until ctx is done. If messages may have been lost, it calls
// onDisconnect and ends the subscription. Neither callback may block or use the client.
func (c *Client) Subscribe(ctx context.Context, channelName string, onMessage func(payload string), onDisconnect func()) error {
	timeoutCtx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	for {
		if err := c.gate.check(ctx); err != nil {
			return err
		}
		master, err := c.getMaster(timeoutCtx, channelName)
		if err != nil {
			return wrapUnavailable(err)
		}
		s := &subscriber{onMessage: onMessage, onDisconnect: onDisconnect, result: make(chan error, 1)}
		unsubscribe := c.addSubscriber(master, channelName, s)
		select {
		case err = <-s.result:
		case <-timeoutCtx.Done():
			err = timeoutCtx.Err()
		}
		if err == nil {
			context.AfterFunc(ctx, unsubscribe)
			return nil
		}
		unsubscribe()
		if !errors.Is(err, errChannelMoved) {
			return wrapUnavailable(err)
		}
		time.Sleep(topologyReloadDelay)
	}
}

func (c *Client) addSubscriber(master *redis.Client, channelName string, s *subscriber) (unsubscribe func()) {
	c.pubSub.mu.Lock()
	defer c.pubSub.mu.Unlock()
	conn := c.getOrOpenPubSubConn(master)
	ch := conn.channels[channelName]
	if ch == nil {
		ch = conn.addChannel(channelName)
		conn.requestState(ch, subscribing)
	}
	ch.subscribers[s] = struct{}{}
	if ch.state == subscribed {
		s.result <- nil
	}
	return func() {
		c.pubSub.mu.Lock()
		defer c.pubSub.mu.Unlock()
		delete(ch.subscribers, s)
		if len(ch.subscribers) == 0 && ch.state == subscribed && conn.channels[channelName] == ch {
			conn.requestState(ch, unsubscribing)
		}
	}
}

func (c *Client) getOrOpenPubSubConn(master *redis.Client) *pubSubConn {
	addr := master.Options().Addr
	if conn := c.pubSub.connsByAddr[addr]; conn != nil {
		return conn
	}
	conn := &pubSubConn{client: c, addr: addr, channels: map[string]*channel{}, wakeup: make(chan struct{}, 1)}
	conn.ctx, conn.cancel = context.WithCancelCause(context.Background())
	conn.pubSub = master.SSubscribe(conn.ctx)
	if c.pubSub.connsByAddr == nil {
		c.pubSub.connsByAddr = map[string]*pubSubConn{}
	}
	c.pubSub.connsByAddr[addr] = conn
	context.AfterFunc(conn.ctx, conn.close)
	go func() { conn.cancel(conn.runWriter()) }()
	go func() { conn.cancel(conn.runReader()) }()
	return conn
}

func (p *pubSubPool) closeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.connsByAddr {
		conn.cancel(errPubSubClosed)
	}
}

func (c *pubSubConn) close() {
	pool, cause := &c.client.pubSub, context.Cause(c.ctx)
	pool.mu.Lock()
	if len(c.channels) > 0 && !errors.Is(cause, errPubSubClosed) {
		c.client.log.Warn("lost the pub/sub connection to Redis; its subscribers must reconnect", "error", cause)
	}
	delete(pool.connsByAddr, c.addr)
	for _, ch := range c.channels {
		c.removeChannel(ch, cause)
	}
	pool.mu.Unlock()
	_ = c.pubSub.Close()
}

func (c *pubSubConn) addChannel(name string) *channel {
	ch := &channel{name: name, subscribers: map[*subscriber]struct{}{}}
	c.channels[name] = ch
	return ch
}

// removeChannel deletes ch and notifies its subscribers.
func (c *pubSubConn) removeChannel(ch *channel, cause error) {
	delete(c.channels, ch.name)
	for s := range ch.subscribers {
		if ch.state == subscribed {
			s.onDisconnect()
		} else {
			s.result <- cause
		}
	}
}

// requestState queues the command for state, which is subscribing or unsubscribing.
func (c *pubSubConn) requestState(ch *channel, state channelState) {
	ch.state = state
	c.requests = append(c.requests, ch)
	select {
	case c.wakeup <- struct{}{}:
	default:
	}
}

func (c *pubSubConn) runWriter() error {
	for heartbeats := time.Tick(heartbeatInterval); ; {
		select {
		case <-c.ctx.Done():
			return nil
		case <-heartbeats:
			c.sendHeartbeat()
		case <-c.wakeup:
			if err := c.sendRequests(); err != nil {
				return err
			}
		}
	}
}

// sendRequests sends one command per channel, because a command cannot span slots.
func (c *pubSubConn) sendRequests() error {
	c.client.pubSub.mu.Lock()
	requests := make([]channel, len(c.requests))
	for i, ch := range c.requests {
		requests[i] = *ch
	}
	c.requests = nil
	c.client.pubSub.mu.Unlock()

	for _, ch := range requests {
		send := c.pubSub.SSubscribe
		if ch.state == unsubscribing {
			send = c.pubSub.SUnsubscribe
		}
		if err := send(c.ctx, ch.name); err != nil {
			return err
		}
	}
	return nil
}

// sendHeartbeat publishes an empty message to a subscribed channel. Unlike PING, that
// also detects a node that is running but is no longer the master.
func (c *pubSubConn) sendHeartbeat() {
	var channelName string
	c.client.pubSub.mu.Lock()
	for _, ch := range c.channels {
		if ch.state == subscribed {
			channelName = ch.name
			break
		}
	}
	c.client.pubSub.mu.Unlock()
	if channelName != "" {
		go c.client.Do(c.ctx, "spublish", channelName, "")
	} else if err := c.pubSub.Ping(c.ctx); err != nil {
		c.cancel(err)
	}
}

func (c *pubSubConn) runReader() error {
	readTimeout := 2*heartbeatInterval + c.client.timeout
	for {
		ctx, cancel := context.WithTimeout(c.ctx, readTimeout)
		message, err := c.pubSub.ReceiveTimeout(ctx, readTimeout)
		cancel()
		if err != nil && !redis.HasErrorPrefix(err, "MOVED") {
			return err
		}
		c.handleMessage(message)
	}
}

// handleMessage processes a push from Redis. message is nil for a MOVED reply.
func (c *pubSubConn) handleMessage(message any) {
	c.client.pubSub.mu.Lock()
	defer c.client.pubSub.mu.Unlock()
	switch message := message.(type) {
	case *redis.Message:
		if ch := c.channels[message.Channel]; ch != nil && ch.state == subscribed && message.Payload != "" {
			for s := range ch.subscribers {
				s.onMessage(message.Payload)
			}
		}
	case *redis.Subscription:
		c.handleConfirmation(message.Channel, message.Kind == "ssubscribe")
	case nil:
		// MOVED does not name the channel, so every channel with a command in flight is retried.
		for _, ch := range c.channels {
			if ch.state != subscribed {
				c.removeChannel(ch, errChannelMoved)
			}
		}
		c.client.reloadClusterTopology(c.ctx)
	}
}

func (c *pubSubConn) handleConfirmation(channelName string, isSubscribed bool) {
	ch := c.channels[channelName]
	if ch == nil && isSubscribed { // It was removed while its command was in flight.
		ch = c.addChannel(channelName)
	}
	switch {
	case ch == nil:
	case isSubscribed && ch.state == subscribing && len(ch.subscribers) == 0:
		c.requestState(ch, unsubscribing)
	case isSubscribed && ch.state == subscribing:
		ch.state = subscribed
		for s := range ch.subscribers {
			s.result <- nil
		}
	case !isSubscribed && ch.state == unsubscribing && len(ch.subscribers) > 0:
		c.requestState(ch, subscribing)
	case !isSubscribed && ch.state != subscribing: // If it is subscribed, its slot has moved.
		c.removeChannel(ch, errChannelMoved)
	}
}
