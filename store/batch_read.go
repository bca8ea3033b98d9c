package store

import (
	"context"
	"iter"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

const maxKeysPerCommand = 128

// chunkKeys splits keys of any slots into the groups that one command may name. On a cluster, each key is alone.
func chunkKeys(db *rdb.Client, keys []string) iter.Seq[[]string] {
	if db.IsCluster() {
		return slices.Chunk(keys, 1)
	}
	return slices.Chunk(keys, maxKeysPerCommand)
}

// getStrings returns the string at each of keys, in one pipeline. It is "" if the key is missing or, with an error, unread.
func getStrings(ctx context.Context, db *rdb.Client, keys []string) ([]string, error) {
	pipe := db.Pipeline()
	var cmds []*redis.SliceCmd
	for chunk := range chunkKeys(db, keys) {
		cmds = append(cmds, pipe.MGet(ctx, chunk...))
	}
	_, err := pipe.Exec(ctx)
	values, offset := make([]string, len(keys)), 0
	for _, cmd := range cmds {
		for i, value := range cmd.Val() {
			values[offset+i], _ = value.(string)
		}
		offset += len(cmd.Args()) - 1
	}
	return values, err
}

// scanHashFields passes the field names of the hash at key to visit, in batches of up to batchSize.
// It visits each field that exists throughout the scan at least once.
func scanHashFields(ctx context.Context, db *rdb.Client, key string, batchSize int, visit func(names []string) error) error {
	for cursor := uint64(0); ; {
		namesAndValues, nextCursor, err := db.Direct().HScan(ctx, key, cursor, "", int64(batchSize)).Result()
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(namesAndValues, 2*batchSize) {
			names := make([]string, len(batch)/2)
			for i := range names {
				names[i] = batch[2*i]
			}
			if err := visit(names); err != nil {
				return err
			}
		}
		if cursor = nextCursor; cursor == 0 {
			return nil
		}
	}
}

// readUsernameKeys returns each user's canonical username, or "" if the user does not exist.
func readUsernameKeys(ctx context.Context, db *rdb.Client, userIDs []string) ([]string, error) {
	pipe := db.Pipeline()
	return execSingleValueReads(ctx, pipe, queueUserFields(ctx, pipe, userIDs, usernameKeyField))
}

func queueUserFields(ctx context.Context, pipe redis.Pipeliner, userIDs []string, fields ...string) []*redis.SliceCmd {
	cmds := make([]*redis.SliceCmd, len(userIDs))
	for i, id := range userIDs {
		cmds[i] = pipe.HMGet(ctx, userKey(id), fields...)
	}
	return cmds
}

// execSingleValueReads executes pipe, and applies decodeSingleValue to each of cmds. The result has their length even with an error.
func execSingleValueReads(ctx context.Context, pipe redis.Pipeliner, cmds []*redis.SliceCmd) ([]string, error) {
	values := make([]string, len(cmds))
	_, err := pipe.Exec(ctx)
	for i := 0; i < len(cmds) && err == nil; i++ {
		values[i], err = decodeSingleValue(cmds[i])
	}
	return values, err
}

// decodeSingleValue returns the value of an HMGET or MGET of one field or key, or "" if that is missing.
func decodeSingleValue(cmd *redis.SliceCmd) (string, error) {
	reply := rdb.DecodeSlice(cmd).Tuple(1)
	return reply.At(0).OptionalText(), reply.Err()
}
