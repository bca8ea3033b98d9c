package rdb

import (
	"context"
	_ "embed"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// A failover must not undo a write that revokes access, so the pipeline of such a write ends
// with WAIT. WAIT blocks its connection, so these writes have a separate queue on each master.
// One replica is enough, because a failover prefers the replica with the highest offset.

//go:embed replica_barrier.lua
var replicaBarrierSource string

var replicaBarrierScript = NewScript("replica_barrier", replicaBarrierSource, nil, Keys("barrierKey"), Numbers("ttl"))

// ErrNotReplicated means that a script ran on the master, but no replica acknowledged it in time.
// The Reply can still be decoded, so that the caller can complete the change.
var ErrNotReplicated = apierror.New(apierror.Unavailable, "the request was processed, but no replica has acknowledged it, so a failover could undo it")

// errNilNotReplicated replaces ErrNotReplicated for a nil reply. The script changed nothing,
// so there is nothing to complete, but an earlier attempt may be unreplicated.
var errNilNotReplicated = apierror.New(apierror.Unavailable, "%s", ErrNotReplicated.Message)

// canWaitForReplica reports whether the master of key may have a replica. One that has not been polled yet may.
func (c *Client) canWaitForReplica(ctx context.Context, key string) bool {
	master, _ := c.getMaster(ctx, key) // dispatch reports the error
	status := c.findStatus(master)
	return c.supportsWait && (status == nil || status.hasReplica.Load())
}

func (c *Client) evalReplicated(ctx context.Context, call *Call) *redis.Cmd {
	// Sending the source avoids a second WAIT after NOSCRIPT.
	cmd, key := call.newEvalCommand(ctx), call.getRoutingKey()
	_ = c.dispatch(ctx, key, &pendingCommand{cmd: cmd, barrierKey: c.keys.ReplicaBarrierKey(key)})
	return cmd
}

// execReplicated sends batch, and then WAIT, on one connection to master.
func (c *Client) execReplicated(ctx context.Context, master *redis.Client, batch []*pendingCommand) {
	pipe := master.Pipeline()
	barriers := make([]*redis.Cmd, len(batch))
	for i, command := range batch {
		barriers[i] = replicaBarrierScript.NewCall().Key("barrierKey", command.barrierKey).Arg("ttl", c.IdempotencyTTL()).newEvalCommand(ctx)
		_ = pipe.Process(ctx, command.cmd)
		_ = pipe.Process(ctx, barriers[i])
	}
	// Redis checks WAIT's timeout only about every 100 ms, and its reply must meet the deadline. 0 would disable the timeout.
	replicaCount := pipe.Do(ctx, "wait", 1, max(1, time.Until(batch[0].deadline).Milliseconds()/2))
	_, _ = pipe.Exec(ctx) // Each command carries its own error.

	isAcknowledged, _ := replicaCount.Bool()
	for i, command := range batch {
		switch err := command.cmd.Err(); {
		case IgnoreNil(err) != nil:
			// The client of one cluster node has no timeoutHook, and follows no redirects.
			command.cmd.SetErr(wrapUnavailable(err))
			c.reloadClusterTopology(ctx)
		case isAcknowledged && barriers[i].Err() == nil:
		case IsNil(err):
			command.cmd.SetErr(errNilNotReplicated)
		default:
			command.cmd.SetErr(ErrNotReplicated)
		}
	}
}

// detectWaitSupport tests for WAIT, which some managed services disable.
func (c *Client) detectWaitSupport(ctx context.Context) error {
	master, err := c.getMaster(ctx, c.keys.ClockKey)
	if err != nil {
		return err
	}
	err = master.Do(ctx, "wait", 0, 1).Err()
	if c.supportsWait = err == nil; IsUnsupported(err) {
		c.log.WarnContext(ctx, "a failover can undo a logout or a password change: allow WAIT in Redis", "error", err)
		return nil
	}
	return err
}
