package httpapi

import (
	"context"
	"sync"
	"time"
)

// deadlineContext is context.WithDeadline that creates its timer only when Done is called.
// Most requests only poll Err, and the timer would be 3% of their CPU time. It has no
// cancel function: net/http cancels the parent when the handler returns.
type deadlineContext struct {
	context.Context // the parent
	deadline        time.Time

	once         sync.Once
	timerContext context.Context
}

func (c *deadlineContext) getTimerContext() context.Context {
	c.once.Do(func() {
		var cancel context.CancelFunc
		c.timerContext, cancel = context.WithDeadline(c.Context, c.deadline)
		_ = cancel // Canceling the parent releases the timer.
	})
	return c.timerContext
}

func (c *deadlineContext) Deadline() (time.Time, bool) { return c.deadline, true }

func (c *deadlineContext) Done() <-chan struct{} { return c.getTimerContext().Done() }

func (c *deadlineContext) Err() error {
	if c.Context.Err() == nil && time.Until(c.deadline) > 0 {
		return nil
	}
	timerContext := c.getTimerContext()
	<-timerContext.Done() // Its timer may be about to fire.
	return timerContext.Err()
}
