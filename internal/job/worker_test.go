package job_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/job"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

type payload struct {
	Name string `json:"name"`
}

// recorder is a job.Handler that records each attempt and returns the error configured for its name.
type recorder struct {
	mu       sync.Mutex
	attempts []string
	errs     map[string]error
}

func (r *recorder) HandleJob(_ context.Context, p payload) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attempts = append(r.attempts, p.Name)
	return r.errs[p.Name]
}

func (*recorder) DescribeJob(p payload) []any { return []any{"name", p.Name} }

func (r *recorder) listAttempts() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.attempts)
}

type fixture struct {
	store *store.Store
	clock *foyertest.Clock
}

var discardLog = slog.New(slog.DiscardHandler)

func newFixture(t *testing.T) fixture {
	t.Parallel()
	clock := foyertest.NewClock()
	stores, err := store.Open(t.Context(), store.Config{URL: redistest.StartNode(t).URL(), Timeout: foyertest.DefaultTimeout, Now: clock.Now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = stores.Close() })
	return fixture{stores, clock}
}

func (f fixture) startWorker(t *testing.T, queueName string, errs map[string]error) (*store.JobQueue, *recorder) {
	queue, handler := f.store.NewJobQueue(queueName), &recorder{errs: errs}
	var worker sync.WaitGroup
	worker.Go(func() { job.NewWorker(queue, handler, discardLog).Run(t.Context()) })
	t.Cleanup(worker.Wait)
	return queue, handler
}

// drainQueue advances the clock in steps until queue is empty.
func (f fixture) drainQueue(t *testing.T, queue *store.JobQueue, step time.Duration) {
	foyertest.WaitUntil(t, "the queue is empty", func() bool {
		count, err := queue.Count(t.Context())
		require.NoError(t, err)
		f.clock.Advance(step)
		queue.Wake()
		return count == 0
	})
}

func TestWorker_DoesNotRetrySuccessOrPermanentFailure(t *testing.T) {
	f := newFixture(t)
	queue, handler := f.startWorker(t, "test", map[string]error{"rejected": fmt.Errorf("%w: rejected", job.ErrPermanent)})
	require.NoError(t, queue.Enqueue(t.Context(), payload{"accepted"}))
	require.NoError(t, queue.Enqueue(t.Context(), payload{"rejected"}))
	require.NoError(t, queue.Enqueue(t.Context(), map[string]int{"name": 1}), "an undecodable payload")

	f.drainQueue(t, queue, 0)
	assert.ElementsMatch(t, []string{"accepted", "rejected"}, handler.listAttempts())
}

func TestWorker_RetriesFailureUntilMaxAge(t *testing.T) {
	f := newFixture(t)
	queue, handler := f.startWorker(t, "test", map[string]error{"failing": errors.New("transient")})
	enqueuedAt := f.clock.Now()
	require.NoError(t, queue.Enqueue(t.Context(), payload{"failing"}))
	foyertest.WaitUntil(t, "the first attempt", func() bool { return len(handler.listAttempts()) > 0 })

	f.drainQueue(t, queue, time.Hour)
	assert.Greater(t, len(handler.listAttempts()), 1)
	assert.Greater(t, f.clock.Now().Sub(enqueuedAt), job.DefaultPolicy.MaxAge)
}

func TestWorker_RunsEventJobsOnlyForCommittedChanges(t *testing.T) {
	f := newFixture(t)
	newPayload := func(_ context.Context, e event.Event) any { return payload{e.UserID} }
	firstQueue, firstHandler := f.startWorker(t, "first", nil)
	secondQueue, secondHandler := f.startWorker(t, "second", nil)
	publisher := event.NewPublisher(f.store.Events, audit.NewLogger(discardLog),
		event.Subscription{Queue: firstQueue, NewPayload: newPayload}, event.Subscription{Queue: secondQueue, NewPayload: newPayload})

	user := &store.User{ID: "committed", Username: "ann", UsernameKey: "ann", Email: "ann@example.com", EmailKey: "ann@example.com"}
	require.NoError(t, publisher.Commit(t.Context(), event.New(event.Registered, user), func(markers []store.CommitMarker) error {
		return f.store.Users.Create(t.Context(), user, markers...)
	}))
	f.drainQueue(t, firstQueue, time.Second)
	f.drainQueue(t, secondQueue, time.Second)

	errCrash := errors.New("crash before the write")
	err := publisher.Commit(t.Context(), event.Event{Type: event.Registered, UserID: "aborted"}, func([]store.CommitMarker) error { return errCrash })
	require.ErrorIs(t, err, errCrash)
	f.drainQueue(t, firstQueue, time.Minute)
	f.drainQueue(t, secondQueue, time.Minute)
	assert.Equal(t, []string{"committed"}, slices.Compact(firstHandler.listAttempts()))  // Advancing the clock can expire a lease.
	assert.Equal(t, []string{"committed"}, slices.Compact(secondHandler.listAttempts())) // Advancing the clock can expire a lease.
}
