package store

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// teamIndexKey is a sorted set of the IDs of one shard's teams, all with the score 0. It is in
// their slot, so the scripts that create a team and that begin its deletion update it atomically.

var teamIndexParams = rdb.Join(rdb.Keys("teamIndexKey"), rdb.Strings("teamID"))

// initialIDsPerShard usually covers a shard's part of a page, which has fewer IDs than there are shards.
const initialIDsPerShard = 4

// teamIDRange selects up to count of the IDs that follow afterID in one shard.
type teamIDRange struct {
	shard   int
	afterID string
	count   int
}

// GetMaxTeamIDReads returns an upper bound of the IDs that ListIDs reads to return count of them.
func GetMaxTeamIDReads(count int) int {
	// The nth shard to be read again has n*initialIDsPerShard or more IDs before its next one.
	return TeamShardCount*min(count, initialIDsPerShard) + count*count/(2*initialIDsPerShard)
}

// ListIDs returns up to count IDs of teams that follow afterID in bytewise order. It reads a few IDs
// of every shard, and then, in a second round trip, more of the shards that may have others in the result.
func (t *Teams) ListIDs(ctx context.Context, afterID string, count int) ([]string, error) {
	initialCount, ranges := min(count, initialIDsPerShard), make([]teamIDRange, TeamShardCount)
	for shard := range ranges {
		ranges[shard] = teamIDRange{shard, afterID, initialCount}
	}
	idsByShard, err := t.readIDRanges(ctx, ranges)
	if err != nil {
		return nil, err
	}
	teamIDs := slices.Concat(idsByShard...)
	slices.Sort(teamIDs)

	var refills []teamIDRange
	for shard, shardIDs := range idsByShard {
		if len(shardIDs) < initialCount {
			continue
		}
		lastID := shardIDs[initialCount-1]
		if index, _ := slices.BinarySearch(teamIDs, lastID); index+1 < count {
			refills = append(refills, teamIDRange{shard, lastID, count - (index + 1)})
		}
	}
	refilledIDs, err := t.readIDRanges(ctx, refills)
	if err != nil {
		return nil, err
	}
	teamIDs = append(teamIDs, slices.Concat(refilledIDs...)...)
	slices.Sort(teamIDs)
	return teamIDs[:min(count, len(teamIDs))], nil
}

// readIDRanges returns the IDs of each range, in at most one round trip.
func (t *Teams) readIDRanges(ctx context.Context, ranges []teamIDRange) ([][]string, error) {
	pipe, cmds := t.db.Pipeline(), make([]*redis.StringSliceCmd, len(ranges))
	for i, r := range ranges {
		cmds[i] = pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: teamIndexKey(r.shard), ByLex: true, Start: "(" + r.afterID, Stop: "+", Count: int64(r.count)})
	}
	_, err := pipe.Exec(ctx)
	idsByRange := make([][]string, len(cmds))
	for i, cmd := range cmds {
		idsByRange[i] = cmd.Val()
	}
	return idsByRange, err
}

// bindTeamIndex binds teamIndexParams.
func bindTeamIndex(call *rdb.Call, teamID string) *rdb.Call {
	return call.Key("teamIndexKey", teamIndexKey(GetTeamShard(teamID))).Arg("teamID", teamID)
}
