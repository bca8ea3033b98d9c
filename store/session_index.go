package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// Two sharded sorted sets index the sessions of all users: sessionLRUKey by last activity, and
// sessionCreationKey by creation time. They may lag; the record in the user's slot is authoritative.

var indexSessionScript = loadScript("sessions/index", rdb.Keys("lruKey", "creationKey"), rdb.Strings("member"), rdb.Numbers("createdAt"))

func formatSessionMember(ref SessionRef) string { return string(ref.SessionID) + ref.UserID }

func parseSessionMember(member string) SessionRef {
	idLength := min(len(member), SessionIDSize)
	return SessionRef{UserID: member[idLength:], SessionID: SessionID(member[:idLength])}
}

func (s *Sessions) addToIndexes(ctx context.Context, ref SessionRef, createdAt time.Time) error {
	shard := getShard(ref.UserID)
	return checkInteger(s.db.Eval(ctx, indexSessionScript.NewCall().
		Key("lruKey", sessionLRUKey(shard)).
		Key("creationKey", sessionCreationKey(shard)).
		Arg("member", formatSessionMember(ref)).
		Arg("createdAt", createdAt)))
}

// queueLRUUpdate adds to pipe a command that advances a session in the LRU index, unless it has been removed.
func queueLRUUpdate(ctx context.Context, pipe redis.Pipeliner, ref SessionRef, lastSeenAt time.Time) {
	pipe.ZAddArgs(ctx, sessionLRUKey(getShard(ref.UserID)), redis.ZAddArgs{
		XX: true, GT: true,
		Members: []redis.Z{{Score: float64(lastSeenAt.UnixMilli()), Member: formatSessionMember(ref)}},
	})
}

// removeFromSessionIndexes adds the removal of sessions from both indexes to pipe, and executes it.
// It returns the number that were in the LRU index.
func removeFromSessionIndexes(ctx context.Context, pipe redis.Pipeliner, sessions []SessionRef) (removedCount int, err error) {
	var membersByShard [shardCount][]any
	for _, ref := range sessions {
		shard := getShard(ref.UserID)
		membersByShard[shard] = append(membersByShard[shard], formatSessionMember(ref))
	}
	var removals []*redis.IntCmd
	for shard, members := range membersByShard {
		if len(members) > 0 {
			removals = append(removals, pipe.ZRem(ctx, sessionLRUKey(shard), members...))
			pipe.ZRem(ctx, sessionCreationKey(shard), members...)
		}
	}
	_, err = pipe.Exec(ctx)
	for _, removal := range removals {
		removedCount += int(removal.Val())
	}
	return removedCount, err
}
