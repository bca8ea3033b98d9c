package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// fillHistory adds a user to the team "acme", and records entryCount documents, of which every teamInterval-th belongs to it.
func (f fixture) fillHistory(t require.TestingT, userID string, entryCount, teamInterval int, metadata OptionalUpdate) {
	require.NoError(t, f.History.SetLimit(context.Background(), MaxHistoryLimit))
	require.NoError(t, f.addMembers("acme", commitDirectly, userID))
	var writers errgroup.Group
	writers.SetLimit(maxConcurrentUserWrites)
	for i := range entryCount {
		operation := Operation{DocumentID: fmt.Sprint("doc-", i), Operation: "view", Title: newTextUpdate("Budget 2027"), Metadata: metadata}
		if i%teamInterval == 0 {
			operation.TeamID = new("acme")
		}
		writers.Go(func() error { return getError(f.History.Record(context.Background(), TrustedUser(userID), operation)) })
	}
	require.NoError(t, writers.Wait())
}

func TestRemoveMembers_DeletesEntriesInBatchesAndReportsEach(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, redistest.StartNode(t).URL()), t.Context()
	const entryCount = 2100
	for _, teamInterval := range []int{1, 2} {
		userID := f.createUser(t).ID
		f.fillHistory(t, userID, entryCount, teamInterval, newTextUpdate("{}"))
		entries := f.listEntries(t, userID)
		notifications := make(chan Notification, entryCount+1)
		require.NoError(t, f.Notifications.Subscribe(ctx, userID, func(n Notification) { notifications <- n }, func() {}))

		require.NoError(t, f.db.Direct().ConfigResetStat(ctx).Err())
		require.NoError(t, f.Teams.RemoveMembers(ctx, "acme", []string{userID}, commitDirectly))
		commandCount := mustSucceed(strconv.Atoi(f.db.Direct().InfoMap(ctx, "stats").Item("Stats", "total_commands_processed")))(t)
		assert.Less(t, commandCount, entryCount/10)

		for _, entry := range slices.Backward(entries) {
			if entry.TeamID != "" {
				require.Equal(t, Notification{Kind: HistoryRemoved, Subject: entry.DocumentID}, <-notifications)
			}
		}
		expected := slices.DeleteFunc(entries, func(entry HistoryEntry) bool { return entry.TeamID != "" })
		assert.Equal(t, expected, append([]HistoryEntry{}, f.listEntries(t, userID)...))
		assert.EqualValues(t, 2*len(expected), f.db.Direct().HLen(ctx, historyEntriesKey(userID)).Val())
	}
}

func TestPutMembers_CompletesInterruptedRemovalFirst(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		userID := f.createUser(t).ID
		f.fillHistory(t, userID, 1, 1, OptionalUpdate{})
		require.ErrorIs(t, f.Teams.RemoveMembers(t.Context(), "acme", []string{userID}, crashBeforeApply), errSimulatedCrash)
		require.NoError(t, f.addMembers("acme", commitDirectly, userID))
		assert.Equal(t, []string{userID}, f.requireMembers(t, userID))
		assert.Empty(t, f.listEntries(t, userID))
	})
}

func TestRemoveMembers_MatchesTeamIDLiterally(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, redistest.StartNode(t).URL()), t.Context()
	userID, teamIDs := f.createUser(t).ID, []string{"a.c", "abc", "a", "a b", "%d-[(", "团队", "团队$"}
	for _, teamID := range teamIDs {
		require.NoError(t, f.addMembers(teamID, commitDirectly, userID))
		mustSucceed(f.History.Record(ctx, TrustedUser(userID), Operation{DocumentID: teamID, Operation: "view", TeamID: &teamID}))(t)
	}
	for i, teamID := range teamIDs {
		require.NoError(t, f.Teams.RemoveMembers(ctx, teamID, []string{userID}, commitDirectly))
		require.Len(t, f.listEntries(t, userID), len(teamIDs)-i-1, teamID)
	}
}

// BenchmarkRemoveMembers reports as redis-ms/op the time that Redis spends in the scripts of one removal.
func BenchmarkRemoveMembers(b *testing.B) {
	f, ctx := newFixture(b, redistest.StartNode(b).URL()), b.Context()
	for _, entryCount := range []int{100, 1000, MaxHistoryLimit} {
		for _, teamInterval := range []int{1, 2} {
			b.Run(fmt.Sprintf("entries=%d/removed=%d", entryCount, entryCount/teamInterval), func(b *testing.B) {
				totalMicros := 0
				for b.Loop() {
					userID := f.createUser(b).ID
					f.fillHistory(b, userID, entryCount, teamInterval, OptionalUpdate{})
					require.NoError(b, f.db.Direct().ConfigResetStat(ctx).Err())
					require.NoError(b, f.Teams.RemoveMembers(ctx, "acme", []string{userID}, commitDirectly))
					var callCount, micros int
					_, err := fmt.Sscanf(f.db.Direct().InfoMap(ctx, "commandstats").Item("Commandstats", "cmdstat_evalsha"), "calls=%d,usec=%d", &callCount, &micros)
					require.NoError(b, err)
					totalMicros += micros
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(totalMicros)/1000/float64(b.N), "redis-ms/op")
			})
		}
	}
}
