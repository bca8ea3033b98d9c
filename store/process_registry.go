package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// A copy is mutually exclusive with servers and with commands that use the data.
// Each process subscribes to the channel of its kind, and then counts the other
// kind's subscribers, so of two that start concurrently, at least one detects the
// other. Unlike a key with a TTL, a subscription needs no writes and ends
// immediately when its process is killed.

type processKind string

const (
	serverProcess     processKind = "servers"
	copySourceProcess processKind = "copy-source"
	copyTargetProcess processKind = "copy-target"
)

// processRegistration makes countProcesses count this process until it is closed.
type processRegistration struct {
	db           *rdb.Client
	channel      string
	subscription *redis.PubSub
}

// registerProcess registers this process under kind. At maxmemory, it may not be counted until renew succeeds.
func registerProcess(ctx context.Context, db *rdb.Client, kind processKind) (*processRegistration, error) {
	channel := processChannel(db.Database(), kind)
	subscription := db.Direct().Subscribe(ctx, channel)
	if _, err := subscription.ReceiveTimeout(ctx, db.Timeout()); rdb.IgnoreOOM(err) != nil {
		_ = subscription.Close()
		return nil, err
	}
	subscription.Channel() // starts the goroutine that resubscribes after a disconnection
	return &processRegistration{db, channel, subscription}, nil
}

// renew subscribes again, in case Redis rejected the subscription at maxmemory.
func (r *processRegistration) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.db.Timeout())
	defer cancel()
	return r.subscription.Subscribe(ctx, r.channel)
}

// close accepts a nil receiver.
func (r *processRegistration) close() {
	if r != nil {
		_ = r.subscription.Close()
	}
}

func countProcesses(ctx context.Context, db *rdb.Client, kinds ...processKind) (int64, error) {
	channels := make([]string, len(kinds))
	for i, kind := range kinds {
		channels[i] = processChannel(db.Database(), kind)
	}
	var total atomic.Int64
	err := db.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		counts, err := master.PubSubNumSub(ctx, channels...).Result()
		for _, count := range counts {
			total.Add(count)
		}
		return err
	})
	return total.Load(), err
}

// registerServer fails if a copy is running, and prevents copies from starting.
// The registration is nil if the ACL does not allow it.
func registerServer(ctx context.Context, db *rdb.Client, log *slog.Logger) (*processRegistration, error) {
	var copyCount int64
	registration, err := registerProcess(ctx, db, serverProcess)
	if err == nil {
		copyCount, err = countProcesses(ctx, db, copySourceProcess, copyTargetProcess)
	}
	switch {
	case rdb.IsUnsupported(err):
		log.WarnContext(ctx, "foyer copy and this process cannot detect each other: allow SUBSCRIBE and PUBSUB in Redis, on the channels &foyer:*", "error", err)
		return registration, nil
	case err != nil:
		err = fmt.Errorf("subscribe in Redis: %w", err)
	case copyCount > 0:
		err = errors.New("foyer copy is running on this Redis: try again when it has finished")
	default:
		return registration, nil
	}
	registration.close()
	return nil, err
}

// registerCopy fails if a server is running, or if another copy is writing to the same Redis.
// kind is copySourceProcess or copyTargetProcess. The registration is nil if the ACL does not allow it.
func registerCopy(ctx context.Context, db *rdb.Client, log *slog.Logger, kind processKind) (*processRegistration, error) {
	registration, err := registerProcess(ctx, db, kind)
	if rdb.IsUnsupported(err) {
		log.WarnContext(ctx, "foyer copy cannot detect servers: allow SUBSCRIBE and PUBSUB in Redis, on the channels &foyer:*", "error", err)
		return nil, nil
	}
	if err != nil {
		return nil, rdb.AddRemediation(err)
	}
	serverCount, serverErr := countProcesses(ctx, db, serverProcess)
	writerCount, writerErr := countProcesses(ctx, db, copyTargetProcess)
	switch err = rdb.AddRemediation(errors.Join(serverErr, writerErr)); {
	case serverCount > 0:
		err = ErrServerRunning
	case writerCount > 1:
		err = errors.New("another foyer copy is writing to this Redis: try again when it has finished")
	case err == nil:
		return registration, nil
	}
	registration.close()
	return nil, err
}
