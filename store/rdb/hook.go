package rdb

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// timeoutHook is a go-redis hook that applies the gate and the timeout to every command
// and pipeline, and maps outages to apierror.Unavailable.
type timeoutHook struct {
	client  *Client
	outages outageLog
	observe func(duration time.Duration, isAvailable bool)
}

func (h *timeoutHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h *timeoutHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if err := h.client.gate.check(ctx); err != nil {
			return err
		}
		return h.runWithTimeout(ctx, func(ctx context.Context) error { return next(ctx, cmd) })
	}
}

func (h *timeoutHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if err := h.client.gate.check(ctx); err != nil {
			for _, cmd := range cmds {
				cmd.SetErr(err)
			}
			return err
		}
		return h.runWithTimeout(ctx, func(ctx context.Context) error {
			err := next(ctx, cmds)
			// Exec returns only one command's error, and a nil reply must not mask an outage.
			for _, cmd := range cmds {
				if cmdErr := wrapUnavailable(cmd.Err()); cmdErr != nil && apierror.HasCode(cmdErr, apierror.Unavailable) {
					cmd.SetErr(cmdErr)
					err = cmdErr
				}
			}
			return err
		})
	}
}

func (h *timeoutHook) runWithTimeout(ctx context.Context, send func(context.Context) error) error {
	// The call has passed the gate. The handshake of a new connection also runs this hook, and must not be rejected.
	ctx = BypassGate(ctx)
	start := time.Now()
	if deadline, hasDeadline := ctx.Deadline(); !hasDeadline || deadline.Sub(start) > h.client.timeout {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, h.client.timeout)
		defer cancel()
	}
	err := wrapUnavailable(send(ctx))
	if errors.Is(err, context.Canceled) {
		return err // Cancellation by the caller is not an outage.
	}
	isAvailable := !apierror.HasCode(err, apierror.Unavailable)
	if h.observe != nil {
		h.observe(time.Since(start), isAvailable)
	}
	if isAvailable {
		h.outages.recordSuccess()
	} else {
		h.outages.recordFailure(err)
		// go-redis alone would look for the successor of an unresponsive master only once a minute.
		h.client.reloadClusterTopology(ctx)
	}
	return err
}
