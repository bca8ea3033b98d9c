package store

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestTeamsListIDs_MergesShardsAndOmitsTeamBeingDeleted(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		// Most of these teams share a shard, which must then supply a whole page.
		teamIDs := []string{"acme", "b", "z"}
		for i := 0; len(teamIDs) < 12; i++ {
			if id := fmt.Sprint("team", i); GetTeamShard(id) == 7 {
				teamIDs = append(teamIDs, id)
			}
		}
		slices.Sort(teamIDs)
		for _, id := range teamIDs {
			mustSucceed(f.Teams.Put(ctx, id, OptionalUpdate{}))(t)
		}
		assert.Equal(t, teamIDs[2:8], mustSucceed(f.Teams.ListIDs(ctx, "b", 6))(t))

		require.NoError(t, f.addMembers("acme", commitDirectly, f.createUser(t).ID))
		require.ErrorIs(t, f.Teams.Delete(ctx, "acme", crashBeforeApply), errSimulatedCrash)
		_, err := f.Teams.Put(ctx, "acme", OptionalUpdate{})
		require.ErrorContains(t, err, "is being deleted")
		assert.Equal(t, teamIDs[1:], mustSucceed(f.Teams.ListIDs(ctx, "", 100))(t))

		require.NoError(t, f.Teams.Repair(ctx, "acme", commitDirectly))
		mustSucceed(f.Teams.Put(ctx, "acme", OptionalUpdate{}))(t)
		assert.Equal(t, teamIDs, mustSucceed(f.Teams.ListIDs(ctx, "", 100))(t))
	})
}

func TestTeamsListIDs_AgreesWithSortedListWithinReadBound(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	// The first 1,000 IDs are in 10 shards, which must be read again. The others fill every shard.
	var teamIDs []string
	pipe := f.Teams.db.Pipeline()
	for i := 0; len(teamIDs) < 5000; i++ {
		if id := fmt.Sprintf("%06d", i); len(teamIDs) >= 1000 || GetTeamShard(id) < 10 {
			teamIDs = append(teamIDs, id)
			pipe.Do(t.Context(), "zadd", teamIndexKey(GetTeamShard(id)), 0, id)
		}
	}
	mustSucceed(pipe.Exec(t.Context()))(t)
	getOutputBytes := func() int {
		stats := f.runRawCommand(t, "info", "stats")
		return mustSucceed(strconv.Atoi(regexp.MustCompile(`total_net_output_bytes:(\d+)`).FindStringSubmatch(fmt.Sprint(stats))[1]))(t)
	}
	for _, index := range []int{0, 500, 950, 2000, 4950, 4999} {
		for _, count := range []int{1, 4, 5, 30, 101} {
			const bytesPerID, overheadBytes = len("$6\r\n000000\r\n"), 8 << 10
			// The minimum excludes the replies to the store's background tasks.
			expected, minBytes := teamIDs[index+1:min(index+1+count, len(teamIDs))], math.MaxInt
			for range 3 {
				bytesBefore := getOutputBytes()
				actual := mustSucceed(f.Teams.ListIDs(t.Context(), teamIDs[index], count))(t)
				minBytes = min(minBytes, getOutputBytes()-bytesBefore)
				assert.True(t, slices.Equal(expected, actual), "index=%d count=%d: %v", index, count, actual)
			}
			assert.Less(t, minBytes, GetMaxTeamIDReads(count)*bytesPerID+overheadBytes, "index=%d count=%d", index, count)
		}
	}
}

// Every shard has over a page of teams.
func BenchmarkTeamsListIDs(b *testing.B) {
	f := newFixture(b, redistest.StartNode(b).URL())
	pipe := f.Teams.db.Pipeline()
	for i := range 50_000 {
		id := fmt.Sprint("workspace-", i)
		pipe.Do(b.Context(), "zadd", teamIndexKey(GetTeamShard(id)), 0, id)
	}
	_, err := pipe.Exec(b.Context())
	require.NoError(b, err)
	for b.Loop() {
		teamIDs, err := f.Teams.ListIDs(b.Context(), "", 101)
		require.NoError(b, err)
		require.Len(b, teamIDs, 101)
	}
}
