package job

import (
	"context"
	"time"

	"github.com/foyer/foyer/store"
)

// RunWithRecovery calls run, and returns its error. Unless run succeeds, a Worker of queue
// later receives payload, also if this process crashes. So that job can complete or undo what run began.
func RunWithRecovery(ctx context.Context, queue *store.JobQueue, payload any, run func() error) error {
	job, err := queue.EnqueueLeased(ctx, payload, leaseTTL)
	if err != nil {
		return err
	}
	// After an error the lease is left to expire, so that the job follows any write that is still in flight.
	return runLeased(ctx, queue, job, run)
}

// RunUntil enqueues a job, and makes the first attempt at it until deadline. It returns when that attempt has
// succeeded, or else at deadline, and a Worker takes over the job. The error is that of enqueuing.
func RunUntil[P any](ctx context.Context, queue *store.JobQueue, handler Handler[P], payload P, deadline time.Time) error {
	job, err := queue.EnqueueLeased(ctx, payload, leaseTTL)
	if err != nil {
		return err
	}
	attemptCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if runLeased(ctx, queue, job, func() error { return handler.HandleJob(attemptCtx, payload) }) != nil {
		_ = queue.Reschedule(context.WithoutCancel(ctx), job, 0) // On failure, the lease expires.
		queue.Wake()
		<-attemptCtx.Done()
	}
	return nil
}

// runLeased calls run while it renews job's lease, and acknowledges job if run succeeds.
func runLeased(ctx context.Context, queue *store.JobQueue, job *store.Job, run func() error) error {
	stopRenewal := startLeaseRenewal(ctx, queue, job)
	defer stopRenewal()
	if err := run(); err != nil {
		return err
	}
	_ = queue.Ack(ctx, job) // On failure, the job runs again.
	return nil
}
