package store

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/platform/apierror"
)

var (
	friendship          = RelationshipPair{Friend, Friend}
	sampleRelationships = []RelationshipPair{noRelationship, friendship, {RequestSent, RequestReceived}, {Blocked, None}, {Blocked, RequestSent}}
)

func newConstantTransition(pair RelationshipPair) TransitionFunc {
	return func(RelationshipPair) (RelationshipPair, error) { return pair, nil }
}

// getRelationship returns a user's state toward a peer, and requires that the profile and the lists agree.
func (f fixture) getRelationship(t require.TestingT, userID, peerID string) Relationship {
	profiles, err := f.Relationships.GetProfiles(context.Background(), userID, []string{peerID})
	require.NoError(t, err)
	for list := Friend; list <= Blocked; list++ {
		pages, err := f.Relationships.ListPages(context.Background(), userID, []ListQuery{{List: list, Count: 10}})
		require.NoError(t, err)
		if list == profiles[0].Relationship {
			require.Contains(t, ExtractIDs(pages[0].Members), peerID)
		} else {
			require.NotContains(t, ExtractIDs(pages[0].Members), peerID)
		}
	}
	return profiles[0].Relationship
}

func TestUpdateRelationship_IsConsistentAfterCrashAtAnyStep(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		a, b, expected := f.createUser(t).ID, f.createUser(t).ID, noRelationship
		rapid.Check(t, func(t *rapid.T) {
			if rapid.Bool().Draw(t, "swap") {
				a, b, expected = b, a, expected.reverse()
			}
			next, completedStepCount := rapid.SampledFrom(sampleRelationships).Draw(t, "next"), rapid.IntRange(1, 4).Draw(t, "steps")
			for _, step := range f.Relationships.newTransaction(a, b, newConstantTransition(next), updateScripts).listSteps()[:completedStepCount] {
				require.NoError(t, step(t.Context()))
			}
			if completedStepCount >= 3 {
				expected = next
			}
			if rapid.Bool().Draw(t, "later") {
				f.advanceClock(time.Minute)
			}
			require.Equal(t, expected, RelationshipPair{f.getRelationship(t, a, b), f.getRelationship(t, b, a)})
		})
	})
}

func TestUpdateRelationship_IsConsistentAfterConcurrentUpdates(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		users := [2]string{f.createUser(t).ID, f.createUser(t).ID}
		random := rand.New(rand.NewPCG(1, 1))
		for range 20 {
			var writers sync.WaitGroup
			for i := range 4 {
				next := sampleRelationships[random.IntN(len(sampleRelationships))]
				writers.Go(func() {
					assert.NoError(t, f.Relationships.Update(t.Context(), users[i%2], users[1-i%2], newConstantTransition(next)))
				})
			}
			writers.Wait()
			actual := RelationshipPair{f.getRelationship(t, users[0], users[1]), f.getRelationship(t, users[1], users[0])}
			if actual.Peer == Blocked || actual.Own == RequestReceived {
				actual = actual.reverse()
			}
			require.Contains(t, sampleRelationships, actual)
		}
	})
}

func TestUpdateRelationship_ConcurrentUpdatesRespectListLimit(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		f.Relationships.listLimits = listLimits{Friend: 3}
		targetID := f.createUser(t).ID
		var requesters sync.WaitGroup
		addFriend := func(requesterID string) {
			if err := f.Relationships.Update(t.Context(), requesterID, targetID, newConstantTransition(friendship)); err != nil {
				assert.True(t, apierror.HasCode(err, apierror.LimitReached), err)
			}
		}
		for range 12 {
			requesterID := f.createUser(t).ID
			requesters.Go(func() { addFriend(requesterID) })
		}
		requesters.Wait()
		for range 3 { // The write intents of concurrent updates may have made all of them fail.
			addFriend(f.createUser(t).ID)
		}
		friends, err := f.Relationships.ListFriendIDs(t.Context(), targetID)
		require.NoError(t, err)
		assert.Len(t, friends, 3)
	})
}

func TestCompletePendingDeletions_CompletesInterruptedDeletion(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		deletedUser := f.createUser(t)
		for range 6 {
			require.NoError(t, f.Relationships.Update(t.Context(), deletedUser.ID, f.createUser(t).ID, newConstantTransition(friendship)))
		}
		require.NoError(t, f.Users.markPendingDeletion(t.Context(), deletedUser.ID))
		_, err := f.Users.commitDeletion(t.Context(), deletedUser, nil)
		require.NoError(t, err)

		require.NoError(t, f.openSecondStore(t).Users.CompletePendingDeletions(t.Context()))
		for _, pattern := range []string{"*:links:*", "*:friends:*", "*:marks:*", pendingDeletionsKey} {
			assert.Empty(t, f.listPersistentKeys(t, pattern))
		}
	})
}

func TestRelationships_LookUpNamesInBatches(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user := t.Context(), buildUser("ann", "ann@example.com")
		user.Profile = ProfileValues{DisplayNameField: "Ann"}
		require.NoError(t, f.Users.Create(ctx, user))
		assert.Equal(t, []string{"", user.ID}, mustSucceed(f.Relationships.GetUserIDsByUsername(ctx, []string{"missing", "ann"}))(t))
		assert.Equal(t, []string{"", "Ann"}, mustSucceed(f.Relationships.GetDisplayNames(ctx, []string{"missing", user.ID}))(t))
	})
}
