// Package periodic runs a task at a fixed interval, and waits between the attempts of polling and retry loops.
package periodic

import (
	"context"
	"time"
)

// Run calls task once per interval until ctx is done. The first call is one interval
// after the start. Calls never overlap: ticks that occur during a call are coalesced.
func Run(ctx context.Context, interval time.Duration, task func(context.Context)) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			task(ctx)
		}
	}
}

// RunNow is Run with the first call made immediately.
func RunNow(ctx context.Context, interval time.Duration, task func(context.Context)) {
	task(ctx)
	Run(ctx, interval, task)
}

// Start is Run in a new goroutine. stop cancels the context of task and waits for it to return.
func Start(ctx context.Context, interval time.Duration, task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		Run(ctx, interval, task)
	}()
	return func() {
		cancel()
		<-done
	}
}

// Sleep waits for duration. If ctx is done first, it returns ctx.Err().
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
