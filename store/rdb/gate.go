package rdb

import (
	"context"
	"sync/atomic"
)

// gate rejects calls locally while the client is disabled. It costs an enabled client one atomic load per call.
type gate struct{ rejection atomic.Pointer[error] }

type bypassKey struct{}

// Disable makes every call fail with err, without reaching Redis, and disconnects all
// subscribers. Commands that are already queued still run.
func (c *Client) Disable(err error) {
	c.gate.rejection.Store(&err)
	c.pubSub.closeAll()
}

// Enable reverts Disable.
func (c *Client) Enable() { c.gate.rejection.Store(nil) }

// BypassGate returns a context whose calls also run on a disabled Client.
func BypassGate(ctx context.Context) context.Context {
	return context.WithValue(ctx, bypassKey{}, true)
}

func (g *gate) check(ctx context.Context) error {
	if err := g.rejection.Load(); err != nil && ctx.Value(bypassKey{}) == nil {
		return *err
	}
	return nil
}
