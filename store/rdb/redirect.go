package rdb

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// While a slot migrates, go-redis resends only those commands of a pipeline that were redirected,
// which then run after the others. redirectHook, a hook of each cluster node, detects that.
type redirectHook struct{}

type redirectFlagKey struct{}

// execAndDetectRedirect executes pipe, and reports whether any of its commands was redirected. Each command carries its own error.
func (c *Client) execAndDetectRedirect(ctx context.Context, pipe redis.Pipeliner) bool {
	if !c.IsCluster() {
		_, _ = pipe.Exec(ctx)
		return false
	}
	var wasRedirected atomic.Bool
	_, _ = pipe.Exec(context.WithValue(ctx, redirectFlagKey{}, &wasRedirected))
	return wasRedirected.Load()
}

func (redirectHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (redirectHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (redirectHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		if wasRedirected, ok := ctx.Value(redirectFlagKey{}).(*atomic.Bool); ok &&
			slices.ContainsFunc(cmds, func(cmd redis.Cmder) bool { return cmd.Err() != nil && isClusterRedirect(cmd.Err()) }) {
			wasRedirected.Store(true)
		}
		return err
	}
}
