package webhook

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/job"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/store"
)

const (
	// pollInterval is the delay until an event of another process is enqueued.
	pollInterval = time.Second
	// minDispatchInterval lets the events of a busy server share batches.
	minDispatchInterval = 20 * time.Millisecond
	enqueueBatchSize    = 250
	// maxBatchesPerDispatch keeps one webhook's backlog from delaying the others.
	maxBatchesPerDispatch = 20
)

var deliveryPolicy = job.Policy{MaxConcurrentJobs: 32, MinRetryDelay: 5 * time.Second, MaxRetryDelay: time.Hour, MaxAge: 72 * time.Hour}

// dispatcher enqueues new events, and runs one job.Worker for each webhook.
type dispatcher struct {
	service     *Service
	workers     map[string]worker // by webhook ID
	workerGroup sync.WaitGroup
}

type worker struct {
	queue *store.JobQueue
	stop  context.CancelFunc
}

// Run delivers events until ctx is done.
func (s *Service) Run(ctx context.Context) {
	d := &dispatcher{service: s, workers: map[string]worker{}}
	defer d.workerGroup.Wait()
	for periodic.Sleep(ctx, minDispatchInterval) == nil {
		hasBacklog, err := d.dispatch(ctx)
		if err != nil {
			s.deps.Log.Log(ctx, apierror.GetLogLevel(ctx, err), "cannot enqueue webhook deliveries", "error", err)
		} else if hasBacklog {
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		case <-s.deps.Feed.Appends():
		}
	}
}

func (d *dispatcher) dispatch(ctx context.Context) (hasBacklog bool, err error) {
	webhooks, err := d.service.List(ctx)
	if err != nil {
		return false, err
	}
	d.reconcileWorkers(ctx, webhooks)
	for _, webhook := range webhooks {
		hasMore, err := d.enqueueEvents(ctx, webhook)
		if err != nil {
			return false, err
		}
		hasBacklog = hasBacklog || hasMore
	}
	return hasBacklog, nil
}

// reconcileWorkers starts a worker for each of webhooks that has none, and stops those of deleted webhooks.
func (d *dispatcher) reconcileWorkers(ctx context.Context, webhooks []Webhook) {
	for id, running := range d.workers {
		if !slices.ContainsFunc(webhooks, func(webhook Webhook) bool { return webhook.ID == id }) {
			running.stop()
			delete(d.workers, id)
		}
	}
	for _, webhook := range webhooks {
		if _, isRunning := d.workers[webhook.ID]; !isRunning {
			d.workers[webhook.ID] = d.startWorker(ctx, webhook)
		}
	}
}

func (d *dispatcher) startWorker(ctx context.Context, webhook Webhook) worker {
	ctx, stop := context.WithCancel(ctx)
	queue, sender := d.service.deps.Webhooks.NewQueue(webhook.ID), newSender(d.service, webhook)
	jobWorker := job.NewWorker(queue, sender, d.service.deps.Log)
	jobWorker.Policy = deliveryPolicy
	d.workerGroup.Go(func() {
		defer sender.client.CloseIdleConnections()
		jobWorker.Run(ctx)
	})
	return worker{queue, stop}
}

// enqueueEvents advances the cursor of webhook toward the end of the feed.
func (d *dispatcher) enqueueEvents(ctx context.Context, webhook Webhook) (hasMore bool, err error) {
	deps := d.service.deps
	for range maxBatchesPerDispatch {
		page, err := deps.Feed.Read(ctx, store.EventQuery{After: webhook.Cursor, Limit: enqueueBatchSize})
		if err != nil || len(page.Events) == 0 {
			return false, err
		}
		var sequences []int64
		for _, event := range page.Events {
			if isSubscribed(webhook, event) {
				sequences = append(sequences, event.Sequence)
			}
		}
		newCursor := page.Events[len(page.Events)-1].Sequence
		isAdvanced, err := deps.Webhooks.Enqueue(ctx, webhook, sequences, newCursor)
		d.workers[webhook.ID].queue.Wake()
		if webhook.Cursor = newCursor; !isAdvanced || newCursor == page.LastAppended {
			return newCursor < page.LastAppended, err
		}
	}
	return true, nil
}

// isSubscribed excludes the webhook's own creation, which would arrive before the endpoint has the secret.
func isSubscribed(webhook Webhook, event store.Event) bool {
	return event.ResourceID != webhook.ID && (webhook.EventTypes == nil || slices.Contains(webhook.EventTypes, event.Type))
}
