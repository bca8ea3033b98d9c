package rdb

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// writeProbe writes nothing, but its shebang declares that it may, so Redis rejects it whenever
// it would reject a write: out of memory, out of disk space, or on a replica.
// It is sent with a key, because proxies and managed services route scripts by key.
const writeProbe = "#!lua\nreturn 1"

// CheckWritable returns apierror.Unavailable unless the client is enabled and every master accepts writes.
func (c *Client) CheckWritable(ctx context.Context) error {
	if err := c.gate.check(ctx); err != nil {
		return err
	}
	return wrapUnavailable(c.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		key, found := c.FindKeyOnMaster(ctx, master)
		if !found {
			return nil
		}
		if err := master.Eval(ctx, writeProbe, []string{key}).Err(); !isClusterRedirect(err) {
			return err
		}
		return nil
	}))
}
