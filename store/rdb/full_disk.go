package rdb

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// fullDiskHook is a go-redis hook for the built-in Redis, which has no replicas and replies NOREPLICAS only while
// package redisproc has made it read-only on a full disk. The hook substitutes Redis's usual reply for a disk error.
type fullDiskHook struct{}

// fullDiskError implements redis.Error.
type fullDiskError struct{}

func (fullDiskError) Error() string { return "MISCONF the disk of the built-in Redis is full" }
func (fullDiskError) RedisError()   {}

func translateFullDiskError(err error) error {
	if err != nil && redis.HasErrorPrefix(err, "NOREPLICAS") {
		return fullDiskError{}
	}
	return err
}

func (fullDiskHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (fullDiskHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return translateFullDiskError(next(ctx, cmd)) }
}

func (fullDiskHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		if err != nil {
			for _, cmd := range cmds {
				cmd.SetErr(translateFullDiskError(cmd.Err()))
			}
		}
		return translateFullDiskError(err)
	}
}
