package autocomplete

import (
	"context"
	"sync"
)

// taskGroup owns the background goroutines of a Service. Requests start tasks too, so it
// rejects a task before Service.Run has opened it and after Run has closed it.
type taskGroup struct {
	mu      sync.Mutex
	ctx     context.Context // nil unless the group is open
	running sync.WaitGroup
}

// open makes ctx the parent context of all tasks.
func (g *taskGroup) open(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ctx = ctx
}

// tryStart runs task in a new goroutine, and returns a function that cancels the
// task's context. If the group is not open, task is not called and ok is false.
func (g *taskGroup) tryStart(task func(context.Context)) (cancel context.CancelFunc, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx == nil {
		return nil, false
	}
	ctx, cancel := context.WithCancel(g.ctx)
	g.running.Go(func() {
		defer cancel()
		task(ctx)
	})
	return cancel, true
}

// closeAndWait rejects new tasks and waits for the running ones to return.
func (g *taskGroup) closeAndWait() {
	g.mu.Lock()
	g.ctx = nil
	g.mu.Unlock()
	g.running.Wait()
}

// waitForClose blocks until signal is closed or ctx is done.
func waitForClose(ctx context.Context, signal <-chan struct{}) error {
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
