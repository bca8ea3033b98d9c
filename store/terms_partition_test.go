package store

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// createPartition returns the store and the name of a team's partition of the collection "docs".
func (f fixture) createPartition(t *testing.T, teamID string) (*Terms, string) {
	t.Helper()
	team := mustSucceed(f.Teams.Put(t.Context(), teamID, OptionalUpdate{}))(t)
	name := mustSucceed(f.Terms.CreateTeamCollection(t.Context(), "docs"))(t).PartitionName
	require.NoError(t, f.Terms.CreatePartition(t.Context(), team.TeamRef, name))
	return f.Terms.InTeam(team.TeamRef), name
}

func TestReplace_StagedTermsExpireUntilCommit(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		partition, name := f.createPartition(t, "acme")
		mustSucceed(partition.Replace(ctx, name, []TermChange{{ID: "a", Text: "A"}}, func(int) {
			assert.Positive(t, f.db.Direct().TTL(ctx, partition.keys.stagedTermsKey(name)).Val())
			assert.Positive(t, f.db.Direct().TTL(ctx, partition.keys.stagingOwnersKey()).Val())
		}))(t)
		assert.EqualValues(t, -1, f.db.Direct().TTL(ctx, partition.keys.termsKey(name)).Val())
	})
}

func TestDeletePartition_DeletesStagedTerms(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		partition, name := f.createPartition(t, "acme")
		_, err := partition.Replace(t.Context(), name, []TermChange{{ID: "a", Text: "A"}}, func(int) {
			assert.NoError(t, f.Terms.deletePartitionsOf(t.Context(), *partition.team))
			assert.Empty(t, f.listPersistentKeys(t, string(partition.keys)+"*"))
		})
		assert.ErrorIs(t, err, ErrSuperseded)
	})
}

func TestConfigureCollection_FailsIfPartitionIsWrittenAfterEmptinessCheck(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		partition, name := f.createPartition(t, "acme")
		for _, write := range []func(context.Context, string, []TermChange, func(int)) (TermCounts, error){partition.Put, partition.Replace} {
			check := mustSucceed(f.Terms.checkPartitionsEmpty(ctx, "docs"))(t)
			require.NotZero(t, check)
			mustSucceed(write(ctx, name, []TermChange{{ID: "a", Text: "A"}}, nil))(t)
			require.ErrorContains(t, f.Terms.commitConfiguration(ctx, "docs", SignedIn, nil, check), "is not empty")
			mustSucceed(partition.Remove(ctx, name, []string{"a"}))(t)
		}
		require.NoError(t, f.Terms.ConfigureCollection(ctx, "docs", SignedIn, nil))
		assert.Empty(t, f.listPersistentKeys(t, emptinessChecksKey(name)))
	})
}

func TestRecordPick_LimitsEachUserOverAllTeamsAndCollections(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		terms := make([]TermChange, MaxDailyPicks/2)
		for i := range terms {
			terms[i] = TermChange{ID: strconv.Itoa(i), Text: "Text"}
		}
		mustSucceed(f.Terms.Put(ctx, DefaultCollection, terms, nil))(t)
		require.ErrorIs(t, f.Terms.RecordPick(ctx, "ann", DefaultCollection, "missing"), ErrTermNotFound)
		for _, teamID := range []string{"acme", "side"} {
			partition, name := f.createPartition(t, teamID)
			mustSucceed(partition.Put(ctx, name, terms, nil))(t)
			for _, term := range append(terms, terms[0]) { // A repeated pick succeeds at the limit too.
				require.NoError(t, f.Terms.RecordTeamPick(ctx, "ann", Collection{PartitionName: name}, *partition.team, term.ID))
			}
		}
		assert.ErrorIs(t, f.Terms.RecordPick(ctx, "ann", DefaultCollection, "0"), ErrTooManyPicks)
		assert.NoError(t, f.Terms.RecordPick(ctx, "bob", DefaultCollection, "0"))
		f.advanceClock(dayLength)
		assert.NoError(t, f.Terms.RecordPick(ctx, "ann", DefaultCollection, "0"))
	})
}
