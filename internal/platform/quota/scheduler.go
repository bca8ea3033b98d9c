package quota

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const (
	// MaxInFlight is the number of requests that one caller may have running or queued.
	MaxInFlight = 256

	// callerCapacity is the total weight of the requests that one caller runs concurrently.
	callerCapacity = 2 << 20
	// maxUnqueuedWeight is the weight up to which a request never waits. MaxInFlight
	// bounds such requests, and they are not delayed by their caller's expensive requests.
	maxUnqueuedWeight = 32 << 10
	// serverCapacity is the total ResponseBytes of the requests above callerCapacity
	// that the server runs concurrently.
	serverCapacity = 32 << 20
)

// ErrTooManyRequests rejects a request that exceeds MaxInFlight.
var ErrTooManyRequests = &apierror.Error{
	Code:       apierror.RateLimited,
	Message:    fmt.Sprintf("the caller has %d requests in flight on this server, which is the limit", MaxInFlight),
	RetryAfter: time.Second,
}

// Cost is an upper bound on the resources of one request.
type Cost struct {
	ResponseBytes int64
	// Work is time in Foyer and Redis, in units of the time to return one byte (about 8 ns).
	Work int64
}

// ExclusiveWork is the Work of a request that must run alone among its caller's queued requests.
const ExclusiveWork = callerCapacity

// Scheduler queues each caller's expensive requests, in FIFO order, so that the
// caller's concurrency does not multiply its share of the CPU and of Redis.
// It is safe for concurrent use.
type Scheduler struct {
	largeResponses *semaphore.Weighted

	mu      sync.Mutex
	callers map[Key]*callerQueue // only callers with a request in flight
}

type callerQueue struct {
	inFlightCount int // guarded by Scheduler.mu
	capacity      *semaphore.Weighted
}

// queuePool saves two allocations in the common case of a caller with one request in flight.
var queuePool = sync.Pool{New: func() any { return &callerQueue{capacity: semaphore.NewWeighted(callerCapacity)} }}

// NewScheduler returns a Scheduler with no request in flight.
func NewScheduler() *Scheduler {
	return &Scheduler{largeResponses: semaphore.NewWeighted(serverCapacity), callers: map[Key]*callerQueue{}}
}

// Ticket is one request in flight. It is not safe for concurrent use.
// The zero Ticket is exempt from all limits.
type Ticket struct {
	scheduler *Scheduler
	caller    Key
	queue     *callerQueue

	callerWeight, serverWeight int64 // currently reserved
}

// Admit counts a request against caller, or returns ErrTooManyRequests. After a success,
// the Ticket must be closed.
func (s *Scheduler) Admit(caller Key) (Ticket, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.callers[caller]
	if queue == nil {
		queue = queuePool.Get().(*callerQueue)
		s.callers[caller] = queue
	}
	if queue.inFlightCount >= MaxInFlight && !caller.isProxy {
		return Ticket{}, ErrTooManyRequests
	}
	queue.inFlightCount++
	return Ticket{scheduler: s, caller: caller, queue: queue}, nil
}

// Reserve waits until there is capacity for cost, which replaces any earlier reservation.
// Reducing a reservation does not wait. The error is context.Cause(ctx).
func (t *Ticket) Reserve(ctx context.Context, cost Cost) error {
	if t.scheduler == nil {
		return nil
	}
	var callerWeight, serverWeight int64
	if weight := cost.ResponseBytes + cost.Work; weight > maxUnqueuedWeight {
		callerWeight = min(weight, callerCapacity)
	}
	if cost.ResponseBytes > callerCapacity {
		serverWeight = min(cost.ResponseBytes, serverCapacity)
	}
	// This order ensures that a caller has at most one request in the server's queue.
	if err := resizeReservation(ctx, t.queue.capacity, &t.callerWeight, callerWeight); err != nil {
		return err
	}
	return resizeReservation(ctx, t.scheduler.largeResponses, &t.serverWeight, serverWeight)
}

// Release frees the reservation. The request stays in flight.
func (t *Ticket) Release() {
	if t.callerWeight > 0 {
		_ = t.Reserve(context.Background(), Cost{})
	}
}

// Close frees the reservation and ends the request.
func (t *Ticket) Close() {
	if t.scheduler == nil {
		return
	}
	t.Release()
	t.scheduler.mu.Lock()
	defer t.scheduler.mu.Unlock()
	if t.queue.inFlightCount--; t.queue.inFlightCount == 0 {
		delete(t.scheduler.callers, t.caller)
		queuePool.Put(t.queue)
	}
}

// resizeReservation changes *reserved to weight. It releases everything before it waits,
// since two requests that each waited with a partial reservation could deadlock.
func resizeReservation(ctx context.Context, capacity *semaphore.Weighted, reserved *int64, weight int64) error {
	switch {
	case weight < *reserved:
		capacity.Release(*reserved - weight)
	case weight > *reserved:
		capacity.Release(*reserved)
		*reserved = 0
		if !capacity.TryAcquire(weight) && capacity.Acquire(ctx, weight) != nil {
			return context.Cause(ctx)
		}
	}
	*reserved = weight
	return nil
}
