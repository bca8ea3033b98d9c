// Package job runs the jobs of a store.JobQueue: at least once each, under a lease, and with
// exponential backoff after a failure. Any number of servers may run a Worker on one queue.
package job

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/store"
)

const (
	pollInterval = time.Second
	// leaseTTL is the delay until the job of a crashed worker is redelivered.
	leaseTTL = 5 * time.Second
	// shutdownTimeout is how long running jobs may continue after shutdown, so that they are not run twice.
	shutdownTimeout = 3 * time.Second
)

// ErrPermanent prevents retries when it is wrapped in the error of a Handler.
var ErrPermanent = errors.New("permanent failure")

var errCommitPending = errors.New("the job's change has not committed yet")

// Handler executes jobs whose payload has the type P.
type Handler[P any] interface {
	// HandleJob makes one attempt. It may be called again for a job that has succeeded.
	HandleJob(ctx context.Context, payload P) error
	// DescribeJob returns the log attributes that identify a job.
	DescribeJob(payload P) []any
}

// Worker passes the jobs of one queue to a Handler.
type Worker[P any] struct {
	// Policy may be replaced before Run is called.
	Policy Policy

	queue   *store.JobQueue
	handler Handler[P]
	log     *slog.Logger
}

// NewWorker returns a Worker that logs failed attempts to log.
func NewWorker[P any](queue *store.JobQueue, handler Handler[P], log *slog.Logger) *Worker[P] {
	return &Worker[P]{Policy: DefaultPolicy, queue: queue, handler: handler, log: log.With("queue", queue.Name())}
}

// Run processes jobs until ctx is done, and then waits for the running ones.
func (w *Worker[P]) Run(ctx context.Context) {
	jobCtx, cancelJobs := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelJobs()
	context.AfterFunc(ctx, func() { time.AfterFunc(shutdownTimeout, cancelJobs) })
	var runningJobs sync.WaitGroup
	defer runningJobs.Wait()

	slots := make(chan struct{}, w.Policy.MaxConcurrentJobs)
	for ctx.Err() == nil {
		slots <- struct{}{} // Wait for a free slot. Only this goroutine takes any.
		<-slots
		freeCount := cap(slots) - len(slots)
		jobs, err := w.queue.Dequeue(ctx, freeCount, leaseTTL)
		for _, job := range jobs {
			slots <- struct{}{}
			runningJobs.Go(func() {
				w.processJob(jobCtx, job)
				<-slots
			})
		}
		if err != nil && !apierror.HasCode(err, apierror.Unavailable) {
			w.log.Error("cannot dequeue a job", "error", err)
		}
		if len(jobs) > 0 {
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		case <-w.queue.Wakeups():
		}
	}
}

// processJob makes one attempt, and then acknowledges or reschedules job.
// If that write fails, job is redelivered when its lease expires.
func (w *Worker[P]) processJob(ctx context.Context, job *store.Job) {
	var payload P
	err := json.Unmarshal(job.Payload, &payload)
	if err == nil {
		err = w.attemptJob(ctx, job, payload)
	} else {
		err = fmt.Errorf("%w: decode payload: %w", ErrPermanent, err)
	}

	ctx = context.WithoutCancel(ctx)
	logAttrs := append(w.handler.DescribeJob(payload), "error", err)
	switch {
	case err == nil:
	case errors.Is(err, ErrPermanent), w.queue.GetAge(job) > w.Policy.MaxAge:
		w.log.Error("job failed and was dropped", logAttrs...)
	default:
		if !errors.Is(err, errCommitPending) {
			w.log.Warn("job failed and will be retried", logAttrs...)
		}
		_ = w.queue.Retry(ctx, job, w.Policy.getRetryDelay(job.FailureCount))
		return
	}
	_ = w.queue.Ack(ctx, job)
}

// attemptJob calls the handler while it renews job's lease. It skips a job whose change was aborted.
func (w *Worker[P]) attemptJob(ctx context.Context, job *store.Job, payload P) error {
	stopRenewal := startLeaseRenewal(ctx, w.queue, job)
	defer stopRenewal()

	switch status, err := w.queue.GetCommitStatus(ctx, job); {
	case err != nil:
		return err
	case status == store.CommitPending:
		return errCommitPending
	case status == store.CommitAborted:
		return nil
	}
	return w.handler.HandleJob(ctx, payload)
}

func startLeaseRenewal(ctx context.Context, queue *store.JobQueue, job *store.Job) (stop func()) {
	return periodic.Start(ctx, leaseTTL/4, func(ctx context.Context) { _ = queue.Reschedule(ctx, job, leaseTTL) })
}
