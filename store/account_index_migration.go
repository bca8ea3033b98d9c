package store

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

const entriesPerMigrationCall = 250

// indexAccountsMigration converts format 1 to format 2, which has the account index. It changes no existing key.
var indexAccountsMigration = migration{description: "index the accounts", runBatch: migrateKeys(userKeyPattern, indexAccounts)}

func indexAccounts(ctx context.Context, db *rdb.Client, userKeys []string) error {
	pipe, cmds := db.Pipeline(), make([]*redis.Cmd, len(userKeys))
	for i, key := range userKeys {
		cmds[i] = pipe.Do(ctx, append([]any{"hmget", key}, indexedFields...)...)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	entriesByShard := map[int][]string{}
	for i, key := range userKeys {
		userID := extractUserID(key)
		user, err := decodeIndexedFields(userID, rdb.Decode(cmds[i]))
		if err != nil {
			return err
		}
		shard := getShard(userID)
		entriesByShard[shard] = append(entriesByShard[shard], user.listSortedEntries()...)
	}

	var group errgroup.Group
	for shard, entries := range entriesByShard {
		for chunk := range slices.Chunk(entries, entriesPerMigrationCall) {
			group.Go(func() error { return updateIndexShard(ctx, db, updateIndexScript, shard, entryChanges{added: chunk}) })
		}
	}
	return group.Wait()
}
