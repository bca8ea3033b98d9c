// Package rdb is a Redis client that behaves alike on a single node, Sentinel and Cluster.
// It adds to go-redis:
//
//   - pipelines that concurrent callers share (pipeline.go)
//   - Lua scripts with named parameters and checked replies (script.go, call.go, reply.go)
//   - idempotent scripts (idempotency.go) and replica acknowledgement (replica.go)
//   - pub/sub that reports lost messages (pubsub.go)
//   - a timeout for every call, and apierror.Unavailable for every outage (hook.go, errors.go)
//   - Redis's clock (clock.go) and the status of each master (master_status.go)
//
// It defines no key names: the few keys that it needs come from Config.
package rdb

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/periodic"
)

// defaultTimeout lets a request fail within a second.
const defaultTimeout = 900 * time.Millisecond

// Config configures a Client. URL and Keys are required.
type Config struct {
	URL     string
	Keys    KeyScheme
	Timeout time.Duration // of one call, retries included
	Log     *slog.Logger

	// ShouldWaitForRedis makes Open retry transient errors until its context is done.
	ShouldWaitForRedis bool
	Persistence        PersistencePolicy
	// IsBuiltIn is true if package redisproc runs the Redis at URL.
	IsBuiltIn bool

	// Initialize runs as the last step of each connection attempt, and its error fails that attempt.
	// Errors of Redis reach it unwrapped.
	Initialize func(context.Context, *Client) error
	// ObserveCall receives the duration of each round trip, and whether Redis was available.
	ObserveCall func(duration time.Duration, isAvailable bool)
	// OnLowMemory is called when a master reaches lowMemoryPercent of maxmemory.
	OnLowMemory func(usedBytes, maxBytes int64)
}

// KeyScheme supplies the key names that a Client needs.
type KeyScheme struct {
	// ClockKey selects the master whose TIME is the shared clock. It is never read or written.
	ClockKey string
	// ProbeKey returns the candidates for FindKeyOnMaster, from index 0.
	ProbeKey func(index int) string
	// NewIdempotencyKey returns an unused key in the slot of key.
	NewIdempotencyKey func(key string) string
	// ReplicaBarrierKey returns a scratch key in the slot of key.
	ReplicaBarrierKey func(key string) string
}

// Client is a connection to a Redis deployment. It is safe for concurrent use.
type Client struct {
	redis       redis.UniversalClient
	keys        KeyScheme
	timeout     time.Duration
	log         *slog.Logger
	onLowMemory func(usedBytes, maxBytes int64)

	clock        clock
	masters      atomic.Pointer[[]*masterStatus]
	supportsWait bool
	queues       sync.Map // queueID -> *commandQueue
	flushers     flusherPool
	pubSub       pubSubPool
	gate         gate

	stopFlushers context.CancelFunc
	stopMonitors context.CancelFunc
	monitors     sync.WaitGroup
}

// Timeout returns the timeout of one call, retries included.
func (c *Client) Timeout() time.Duration { return c.timeout }

// Direct returns the go-redis client. Its commands have the same timeout and error mapping as
// those of Send, but take a pooled connection of their own, so a slow one blocks no shared pipeline.
func (c *Client) Direct() redis.UniversalClient { return c.redis }

// Pipeline returns a pipeline of Direct.
func (c *Client) Pipeline() redis.Pipeliner { return c.redis.Pipeline() }

// Database returns the number of the selected Redis database.
func (c *Client) Database() int {
	if node, ok := c.redis.(*redis.Client); ok {
		return node.Options().DB
	}
	return 0
}

// Close stops the background tasks, ends all subscriptions and disconnects.
func (c *Client) Close() error {
	c.stopFlushers()
	c.stopMonitors()
	c.monitors.Wait()
	c.pubSub.closeAll()
	return c.redis.Close()
}

func (c *Client) startMonitors(ctx context.Context) {
	ctx, c.stopMonitors = context.WithCancel(BypassGate(context.WithoutCancel(ctx)))
	start := func(interval time.Duration, monitor func(context.Context) error) {
		c.monitors.Go(func() {
			periodic.Run(ctx, interval, func(ctx context.Context) {
				// Monitors use the clients of single cluster nodes, which have no timeoutHook.
				ctx, cancel := context.WithTimeout(ctx, c.timeout)
				defer cancel()
				if err := monitor(ctx); err != nil {
					c.log.DebugContext(ctx, "Redis monitor failed", "error", err)
				}
			})
		})
	}
	start(time.Second, c.syncClock)
	start(time.Second, c.refreshMasters)
	start(fastPollInterval, c.pollMemory)
}
