package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// commitRename runs step 1 of a rename to a random name.
func (f fixture) commitRename(t require.TestingT, userID string) {
	user, err := f.Users.Get(context.Background(), userID)
	require.NoError(t, err)
	require.NoError(t, getError(f.modifyUser(user, withUsername(rand.Text()))))
}

func (f fixture) renameUser(t require.TestingT, userID string) {
	f.commitRename(t, userID)
	require.NoError(t, f.Users.PropagateUsername(context.Background(), userID))
}

// listCurrentMembers returns the sorted list of userIDs under their current usernames.
func (f fixture) listCurrentMembers(t require.TestingT, userIDs ...string) []ListMember {
	usernameKeys, err := readUsernameKeys(context.Background(), f.db, userIDs)
	require.NoError(t, err)
	members := []ListMember{}
	for i, id := range userIDs {
		members = append(members, newListMember(usernameKeys[i], id))
	}
	slices.Sort(members)
	return members
}

// requireLists requires that the lists of userID contain exactly peerID, under its current username, in expectedList.
func (f fixture) requireLists(t require.TestingT, userID, peerID string, expectedList Relationship) {
	for list := Friend; list <= Blocked; list++ {
		pages, err := f.Relationships.ListPages(context.Background(), userID, []ListQuery{{List: list}})
		require.NoError(t, err)
		if list == expectedList {
			require.Equal(t, f.listCurrentMembers(t, peerID), pages[0].Members)
		} else {
			require.Empty(t, pages[0].Members)
		}
	}
}

// requireRoster requires that the member list of team, and cached after an update, contain exactly memberIDs under their current usernames.
func (f fixture) requireRoster(t require.TestingT, team TeamRef, cached Roster, memberIDs ...string) Roster {
	expected := f.listCurrentMembers(t, memberIDs...)
	page, err := f.Teams.ListMembers(context.Background(), team, "", len(memberIDs)+1)
	require.NoError(t, err)
	require.Equal(t, expected, page.Members)

	roster, _, err := f.Teams.UpdateRoster(context.Background(), team, cached)
	require.NoError(t, err)
	actual := []ListMember{}
	for _, member := range roster.Members {
		actual = append(actual, member.ListMember)
	}
	require.Equal(t, expected, actual)
	return roster
}

// A rename runs between any two steps of a transaction, which then crashes or continues.
func TestPropagateUsername_IsConsistentWithRelationshipAtAnyStep(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		userIDs, expected := []string{f.createUser(t).ID, f.createUser(t).ID}, noRelationship
		rapid.Check(t, func(t *rapid.T) {
			ctx := t.Context()
			if rapid.Bool().Draw(t, "startsWithoutRecords") {
				require.NoError(t, f.Relationships.Update(ctx, userIDs[0], userIDs[1], newConstantTransition(noRelationship)))
				expected = noRelationship
			}
			next := rapid.SampledFrom(sampleRelationships).Draw(t, "next")
			steps := f.Relationships.newTransaction(userIDs[0], userIDs[1], newConstantTransition(next), updateScripts).listSteps()
			completedStepCount, renamedID := rapid.IntRange(1, 4).Draw(t, "steps"), rapid.SampledFrom(userIDs).Draw(t, "renamed")
			commitIndex := rapid.IntRange(0, completedStepCount).Draw(t, "commitIndex")
			propagationIndex := rapid.IntRange(commitIndex, completedStepCount).Draw(t, "propagationIndex")

			var conflictErr error
			for i := range completedStepCount + 1 {
				if i == commitIndex {
					f.commitRename(t, renamedID)
				}
				if i == propagationIndex {
					require.NoError(t, f.Users.PropagateUsername(ctx, renamedID))
				}
				if i < completedStepCount && conflictErr == nil {
					conflictErr = steps[i](ctx)
				}
			}
			if conflictErr != nil {
				require.ErrorIs(t, conflictErr, errRelationshipConflict)
				require.NoError(t, f.Relationships.Update(ctx, userIDs[0], userIDs[1], newConstantTransition(next)))
			}
			if completedStepCount >= 3 {
				expected = next
			}
			f.requireLists(t, userIDs[0], userIDs[1], expected.Own)
			f.requireLists(t, userIDs[1], userIDs[0], expected.Peer)
		})
	})
}

func TestPropagateUsername_IsConsistentWithMembershipAtAnyStep(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		userID := f.createUser(t).ID
		team := mustSucceed(f.Teams.Put(t.Context(), "acme", OptionalUpdate{}))(t).TeamRef
		var cached Roster
		rapid.Check(t, func(t *rapid.T) {
			ctx, userIDs := t.Context(), []string{userID}
			renameIndex, stepIndex := rapid.IntRange(0, 2).Draw(t, "renameIndex"), 0
			renameIfDue := func() {
				if stepIndex++; stepIndex == renameIndex+1 {
					f.renameUser(t, userID)
				}
			}
			usernameKeys, err := f.Teams.getUsernameKeys(ctx, userIDs)
			require.NoError(t, err)
			renameIfDue()
			isMember := rapid.Bool().Draw(t, "isMember")
			if isMember {
				_, err = f.Teams.addToRoster(ctx, team, userIDs, usernameKeys, []string{unchangedText}, commitDirectly)
			} else {
				err = f.Teams.removeFromRoster(ctx, team, userIDs)
			}
			require.NoError(t, err)
			renameIfDue()
			cached, _, err = f.Teams.UpdateRoster(ctx, team, cached)
			require.NoError(t, err)
			require.NoError(t, f.Teams.Repair(ctx, team.ID, commitDirectly))
			renameIfDue()

			if !isMember {
				userIDs = nil
				for _, entry := range f.db.Direct().ZRange(ctx, rosterChangesKey(team), 0, -1).Val() {
					require.NotContains(t, entry, userID)
				}
			}
			cached = f.requireRoster(t, team, cached, userIDs...)
		})
	})
}

func TestPropagateUsername_ConcurrentWritesConvergeAndLeaveNoOrphan(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		team := mustSucceed(f.Teams.Put(ctx, "acme", OptionalUpdate{}))(t).TeamRef
		for round := range 20 {
			ann, bob := f.createUser(t), f.createUser(t)
			var writers sync.WaitGroup
			for _, id := range []string{ann.ID, bob.ID} {
				writers.Go(func() {
					for range 2 {
						f.commitRename(t, id)
						writers.Go(func() { assert.NoError(t, f.Users.PropagateUsername(ctx, id)) })
					}
				})
			}
			next := sampleRelationships[round%len(sampleRelationships)]
			writers.Go(func() { assert.NoError(t, f.Relationships.Update(ctx, ann.ID, bob.ID, newConstantTransition(next))) })
			writers.Go(func() { assert.NoError(t, f.addMembers("acme", commitDirectly, ann.ID, bob.ID)) })
			writers.Wait()
			f.requireLists(t, ann.ID, bob.ID, next.Own)
			f.requireLists(t, bob.ID, ann.ID, next.Peer)
			f.requireRoster(t, team, Roster{}, ann.ID, bob.ID)

			for _, user := range []*User{ann, bob} { // user has its first name, so each deletion has an outdated read.
				f.commitRename(t, user.ID)
				writers.Go(func() { assert.NoError(t, f.Users.PropagateUsername(ctx, user.ID)) })
				writers.Go(func() { assert.NoError(t, f.Users.Delete(ctx, user)) })
			}
			writers.Wait()
			f.requireRoster(t, team, Roster{})
			require.Empty(t, slices.DeleteFunc(f.listPersistentKeys(t, "*"), func(key string) bool {
				return key == teamIndexKey(GetTeamShard(team.ID)) || key == teamKey(team.ID) || key == rosterChangesKey(team) || strings.Contains(key, ":marker:")
			}))
		}
	})
}

func TestPropagateUsername_ReachesEveryPeerOfLargeList(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	require.NoError(t, f.db.Direct().ConfigSet(ctx, "hash-max-listpack-entries", "0").Err()) // HSCAN returns a listpack whole.
	ann := f.createUser(t).ID
	peerIDs := make([]string, 3*maxConcurrentUserWrites)
	for i := range peerIDs {
		peerIDs[i] = f.createUser(t).ID
		require.NoError(t, f.Relationships.Update(ctx, peerIDs[i], ann, newConstantTransition(RelationshipPair{Blocked, None})))
	}
	f.renameUser(t, ann)
	for _, id := range peerIDs {
		f.requireLists(t, id, ann, Blocked)
	}
}

func TestPutMembers_RejectionRevertsRenamedMember(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	ann, deleted := f.createUser(t), f.createUser(t)
	interfere := sync.OnceValue(func() error {
		return errors.Join(getError(f.modifyUser(ann, withUsername("anna"))), f.Users.Delete(t.Context(), deleted))
	})
	require.ErrorIs(t, f.addMembers("acme", func(_ context.Context, _ MembershipChange, write func([]CommitMarker) error) error {
		return errors.Join(interfere(), write(nil))
	}, ann.ID, deleted.ID), ErrUserNotFound)
	assert.Empty(t, f.requireMembers(t, ann.ID, deleted.ID))
}

func TestScanMembers_VisitsMemberWhoIsRenamedDuringScan(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	var lastUser *User
	var userIDs, visitedIDs []string
	for i := range memberBatchSize + 1 {
		lastUser = buildUser(fmt.Sprintf("user%03d", i), fmt.Sprint(i, "@example.com"))
		require.NoError(t, f.Users.Create(ctx, lastUser))
		userIDs = append(userIDs, lastUser.ID)
	}
	require.NoError(t, f.addMembers("acme", commitDirectly, userIDs...))
	rename := sync.OnceValue(func() error {
		return errors.Join(getError(f.modifyUser(lastUser, withUsername("a"))), f.Users.PropagateUsername(ctx, lastUser.ID))
	})
	require.NoError(t, f.Teams.ScanMembers(ctx, mustSucceed(f.Teams.Get(ctx, "acme"))(t).TeamRef, func(batch []string) error {
		visitedIDs = append(visitedIDs, batch...)
		return rename()
	}))
	assert.Subset(t, visitedIDs, userIDs)
}

func BenchmarkPropagateUsername(b *testing.B) {
	f := newFixture(b, redistest.StartNode(b).URL())
	userID := f.createUser(b).ID
	for range defaultListLimits[Friend] {
		require.NoError(b, f.Relationships.Update(b.Context(), userID, f.createUser(b).ID, newConstantTransition(friendship)))
	}
	for b.Loop() {
		f.renameUser(b, userID)
	}
}
