package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

var errSimulatedCrash = errors.New("simulated crash")

func commitDirectly(_ context.Context, _ MembershipChange, write func([]CommitMarker) error) error {
	return write(nil)
}

// crashBeforeApply is a CommitFunc that stops a write between its steps 1 and 2.
func crashBeforeApply(context.Context, MembershipChange, func([]CommitMarker) error) error {
	return errSimulatedCrash
}

func (f fixture) addMembers(teamID string, commit CommitFunc, userIDs ...string) error {
	updates := make([]MemberUpdate, len(userIDs))
	for i, id := range userIDs {
		updates[i].UserID = id
	}
	return f.Teams.PutMembers(context.Background(), teamID, updates, commit)
}

// requireMembers requires that the roster of the team "acme" and the memberships of userIDs agree, and returns those that are members.
func (f fixture) requireMembers(t *testing.T, userIDs ...string) (memberIDs []string) {
	t.Helper()
	team := mustSucceed(f.Teams.Get(t.Context(), "acme"))(t)
	for _, id := range userIDs {
		if slices.Contains(mustSucceed(f.Teams.listTeams(t.Context(), id))(t), team.TeamRef) {
			memberIDs = append(memberIDs, id)
		}
	}
	require.ElementsMatch(t, memberIDs, ExtractIDs(mustSucceed(f.Teams.ListMembers(t.Context(), team.TeamRef, "", 100))(t).Members))
	require.Empty(t, f.listPersistentKeys(t, pendingMembersKey(team.TeamRef)))
	return memberIDs
}

func TestRepair_CompletesInterruptedWrites(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, ann, bob := t.Context(), f.createUser(t).ID, f.createUser(t).ID
		require.ErrorIs(t, f.addMembers("acme", crashBeforeApply, ann, bob), errSimulatedCrash)
		require.NoError(t, f.Teams.Repair(ctx, "acme", commitDirectly))
		assert.Equal(t, []string{ann, bob}, f.requireMembers(t, ann, bob))

		require.ErrorIs(t, f.Teams.RemoveMembers(ctx, "acme", []string{ann}, crashBeforeApply), errSimulatedCrash)
		require.NoError(t, f.Teams.Repair(ctx, "acme", commitDirectly))
		assert.Equal(t, []string{bob}, f.requireMembers(t, ann, bob))

		// The deletion also finds a member whose removal was interrupted.
		require.NoError(t, f.addMembers("acme", commitDirectly, ann))
		require.ErrorIs(t, f.Teams.RemoveMembers(ctx, "acme", []string{ann}, crashBeforeApply), errSimulatedCrash)
		require.ErrorIs(t, f.Teams.Delete(ctx, "acme", crashBeforeApply), errSimulatedCrash)
		assert.ErrorIs(t, getError(f.Teams.Get(ctx, "acme")), ErrTeamNotFound)
		assert.True(t, apierror.HasCode(f.addMembers("acme", commitDirectly, ann), apierror.Unavailable))
		require.NoError(t, f.Teams.Repair(ctx, "acme", commitDirectly))
		assert.Empty(t, f.listPersistentKeys(t, "*team*"))
	})
}

func TestPutMembers_StalledWriteCannotUndoRemovalOrDeletion(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ann := f.createUser(t).ID
		for name, revoke := range map[string]func() error{
			"removal":  func() error { return f.Teams.RemoveMembers(t.Context(), "acme", []string{ann}, commitDirectly) },
			"deletion": func() error { return f.Teams.Delete(t.Context(), "acme", commitDirectly) },
		} {
			require.NoError(t, f.addMembers("acme", func(_ context.Context, _ MembershipChange, write func([]CommitMarker) error) error {
				return errors.Join(revoke(), write(nil))
			}, ann), name)
			assert.Empty(t, mustSucceed(f.Teams.listTeams(t.Context(), ann))(t), name)
		}
	})
}

func TestPutMembers_RemovesUserThatIsRejectedAfterTheCheck(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		f.Teams.maxTeamsPerUser = 1
		busy, deleted, ann := f.createUser(t), f.createUser(t), f.createUser(t)
		interfere := sync.OnceValue(func() error {
			return errors.Join(f.addMembers("other", commitDirectly, busy.ID), f.Users.Delete(t.Context(), deleted))
		})
		err := f.addMembers("acme", func(_ context.Context, _ MembershipChange, write func([]CommitMarker) error) error {
			return errors.Join(interfere(), write(nil))
		}, busy.ID, deleted.ID, ann.ID)
		assert.True(t, apierror.HasCode(err, apierror.LimitReached), err)
		assert.Empty(t, f.requireMembers(t, busy.ID, deleted.ID, ann.ID))
	})
}

func TestPutMembers_RejectionRevertsEveryBatchButNoConcurrentWrite(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		for limit, setLimit := range map[string]func(){
			"user": func() { f.Teams.maxTeamsPerUser, f.Teams.maxMembers = 1, MaxTeamMembers },
			"team": func() { f.Teams.maxTeamsPerUser, f.Teams.maxMembers = MaxTeamsPerUser, memberBatchSize+1 },
		} {
			setLimit()
			ctx, outsider := t.Context(), f.createUser(t).ID
			var userIDs []string
			var updates []MemberUpdate
			for i := range memberBatchSize + 1 {
				userIDs = append(userIDs, f.createUser(t).ID)
				updates = append(updates, MemberUpdate{userIDs[i], newTextUpdate("owner")})
			}
			require.NoError(t, f.Teams.PutMembers(ctx, "acme", []MemberUpdate{{userIDs[0], newTextUpdate("viewer")}}, commitDirectly))
			interfere := sync.OnceValue(func() error {
				return errors.Join(
					f.addMembers("other", commitDirectly, userIDs[memberBatchSize]),
					f.addMembers("acme", commitDirectly, userIDs[1]),
					f.addMembers("acme", commitDirectly, outsider),
				)
			})
			err := f.Teams.PutMembers(ctx, "acme", updates, func(_ context.Context, _ MembershipChange, write func([]CommitMarker) error) error {
				return errors.Join(interfere(), write(nil))
			})
			assert.True(t, apierror.HasCode(err, apierror.LimitReached), err)
			assert.Equal(t, []string{userIDs[0], userIDs[1], outsider}, f.requireMembers(t, append(userIDs, outsider)...), limit)
			assert.Equal(t, new("viewer"), mustSucceed(f.Teams.ReadAccess(ctx, TrustedUser(userIDs[0]), ""))(t).Memberships[0].Role, limit)
			require.NoError(t, f.Teams.Delete(ctx, "acme", commitDirectly))
		}
	})
}

func TestPutMembers_ConcurrentWritesConvergeWithinMemberLimit(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		f.Teams.maxMembers = 4
		var userIDs []string
		for range 6 {
			userIDs = append(userIDs, f.createUser(t).ID)
		}
		assert.True(t, apierror.HasCode(f.addMembers("acme", commitDirectly, userIDs...), apierror.LimitReached))
		assert.Empty(t, f.listPersistentKeys(t, "*team*"))

		require.NoError(t, f.addMembers("acme", commitDirectly))
		for range 20 {
			var writers sync.WaitGroup
			for i, id := range userIDs {
				writers.Go(func() {
					err := f.addMembers("acme", commitDirectly, id)
					assert.True(t, err == nil || apierror.HasCode(err, apierror.LimitReached), err)
				})
				if i%2 == 0 {
					writers.Go(func() { assert.NoError(t, f.Teams.RemoveMembers(t.Context(), "acme", []string{id}, commitDirectly)) })
				}
			}
			writers.Wait()
			assert.LessOrEqual(t, len(f.requireMembers(t, userIDs...)), f.Teams.maxMembers)
		}
	})
}

func TestCreate_InheritsNoMembershipOfDeletedUserWithSameID(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	ann := f.createUser(t)
	require.NoError(t, f.addMembers("acme", commitDirectly, ann.ID))
	mustSucceed(f.Users.commitDeletion(t.Context(), ann, nil))(t) // The server crashes here.
	successor := buildUser("successor", "successor@example.com")
	successor.ID = ann.ID
	require.NoError(t, f.Users.Create(t.Context(), successor))
	assert.Empty(t, mustSucceed(f.Teams.ReadAccess(t.Context(), TrustedUser(ann.ID), ""))(t).Memberships)
}

func TestUpdateRoster_EqualsFullLoadAlsoAfterLogIsTrimmed(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, redistest.StartNode(t).URL()), t.Context()
	var userIDs []string
	for range 2200 {
		userIDs = append(userIDs, f.createUser(t).ID)
	}
	require.NoError(t, f.addMembers("acme", commitDirectly, userIDs[:3]...))
	team := mustSucceed(f.Teams.Get(ctx, "acme"))(t).TeamRef
	var roster Roster
	for i, step := range []struct {
		write         func() error
		expectedCount int
		isChange      bool
	}{
		{func() error { return nil }, 3, true},
		{func() error { return nil }, 3, false},
		{func() error { return f.addMembers("acme", commitDirectly, userIDs[:3]...) }, 3, false},
		{func() error { return f.addMembers("acme", commitDirectly, userIDs[3:5]...) }, 5, true},
		{func() error { return f.Teams.RemoveMembers(ctx, "acme", userIDs[1:4], commitDirectly) }, 2, true},
		{func() error {
			return getError(f.Users.Update(ctx, TrustedUser(userIDs[0]), UserUpdate{Profile: ProfileValues{DisplayNameField: "Ann"}}))
		}, 2, true},
		{func() error { return f.addMembers("acme", commitDirectly, userIDs...) }, len(userIDs), true},
	} {
		require.NoError(t, step.write())
		updated, hasChanged, err := f.Teams.UpdateRoster(ctx, team, roster)
		require.NoError(t, err)
		loaded, _, err := f.Teams.UpdateRoster(ctx, team, Roster{})
		require.NoError(t, err)
		require.Equal(t, loaded, updated, "step %d", i)
		require.Len(t, updated.Members, step.expectedCount, "step %d", i)
		require.Equal(t, step.isChange, hasChanged, "step %d", i)
		roster = updated
	}
	// This copy has a member whose addition Redis has lost.
	repaired, hasChanged, err := f.Teams.UpdateRoster(ctx, team, Roster{append(slices.Clone(roster.Members), RosterMember{ListMember: "~lost id"}), roster.version})
	require.NoError(t, err)
	assert.True(t, hasChanged)
	assert.Equal(t, roster, repaired)
	assert.Less(t, f.db.Direct().ZCard(ctx, rosterChangesKey(team)).Val(), int64(len(userIDs)))
}

// textModel is the expected value of a title or of metadata.
type textModel struct {
	expected *string
	// Until a new entry gets this text, it may receive the value of a delayed patch instead.
	isUnset       bool
	patchedValues []*string
}

func (m *textModel) applyUpdate(update OptionalUpdate) {
	if update.IsSet {
		m.expected, m.isUnset = update.Value, false
	}
}

func (m *textModel) listAllowedValues() []*string {
	if m.isUnset {
		return append([]*string{nil}, m.patchedValues...)
	}
	return []*string{m.expected}
}

func (f fixture) listEntries(t require.TestingT, userID string) []HistoryEntry {
	page, err := f.History.ReadPage(context.Background(), TrustedUser(userID), HistoryQuery{First: MaxHistoryLimit, WithMetadata: true})
	require.NoError(t, err)
	return page.Entries
}

func (f fixture) newPatch(t require.TestingT, team TeamRef, change DocumentChange) DocumentPatch {
	version, err := f.History.NextPatchVersion(context.Background())
	require.NoError(t, err)
	return DocumentPatch{Changes: []DocumentChange{change}, Team: team, Version: version}
}

func newTextUpdate(text string) OptionalUpdate { return OptionalUpdate{IsSet: true, Value: &text} }

func TestApplyPatch_ResultIsIndependentOfDelayOrderAndRepetition(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, redistest.StartNode(t).URL()), t.Context()
	team := mustSucceed(f.Teams.Put(ctx, "acme", OptionalUpdate{}))(t).TeamRef
	rapid.Check(t, func(t *rapid.T) {
		userID := f.createUser(t).ID
		require.NoError(t, f.addMembers(team.ID, commitDirectly, userID))
		var lastRecorded *HistoryEntry // nil if the entry is removed
		title, metadata := textModel{isUnset: true}, textModel{isUnset: true}
		var patches []DocumentPatch
		for i := range rapid.IntRange(1, 8).Draw(t, "stepCount") {
			updates := rapid.SampledFrom([]OptionalUpdate{{}, {IsSet: true}, newTextUpdate(fmt.Sprint("text ", i))})
			change := DocumentChange{DocumentID: "doc", Title: updates.Draw(t, "title"), Metadata: updates.Draw(t, "metadata")}
			switch rapid.SampledFrom([]string{"record", "patch", "removal"}).Draw(t, "step") {
			case "record":
				entry, err := f.History.Record(ctx, TrustedUser(userID), Operation{"doc", "view", change.Title, change.Metadata, &team.ID})
				require.NoError(t, err)
				lastRecorded = &entry
			case "removal":
				change.IsRemoved, lastRecorded, title.isUnset, metadata.isUnset = true, nil, true, true
				fallthrough
			case "patch":
				patches = append(patches, f.newPatch(t, team, change))
				title.patchedValues, metadata.patchedValues = append(title.patchedValues, change.Title.Value), append(metadata.patchedValues, change.Metadata.Value)
				f.advanceClock(time.Second)
			}
			if lastRecorded != nil {
				title.applyUpdate(change.Title)
				metadata.applyUpdate(change.Metadata)
			}
			if len(patches) > 0 && rapid.Bool().Draw(t, "deliversPatch") {
				require.NoError(t, f.History.ApplyPatch(ctx, []string{userID}, rapid.SampledFrom(patches).Draw(t, "patch")))
			}
		}
		for _, patch := range rapid.Permutation(patches).Draw(t, "order") {
			require.NoError(t, f.History.ApplyPatch(ctx, []string{userID}, patch))
		}

		entries := f.listEntries(t, userID)
		if lastRecorded == nil {
			require.Empty(t, entries)
			return
		}
		require.Len(t, entries, 1)
		require.Contains(t, title.listAllowedValues(), entries[0].Title)
		require.Contains(t, metadata.listAllowedValues(), entries[0].Metadata)
		lastRecorded.Title, lastRecorded.Metadata = entries[0].Title, entries[0].Metadata
		require.Equal(t, *lastRecorded, entries[0])
	})
}

func TestApplyPatch_RemovesEntryWithoutTeamOnlyIfRecordedEarlier(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, redistest.StartNode(t).URL()), t.Context()
	userID := f.createUser(t).ID
	operation := Operation{DocumentID: "doc", Operation: "view", Title: newTextUpdate("title")}
	mustSucceed(f.History.Record(ctx, TrustedUser(userID), operation))(t)
	f.advanceClock(-100 * time.Millisecond) // The patch is issued by a server whose clock is behind.
	patch := f.newPatch(t, TeamRef{}, DocumentChange{DocumentID: "doc", IsRemoved: true})
	require.NoError(t, f.History.ApplyPatch(ctx, []string{userID}, patch))
	assert.Empty(t, f.listEntries(t, userID))

	f.advanceClock(time.Second)
	expected := mustSucceed(f.History.Record(ctx, TrustedUser(userID), operation))(t)
	require.NoError(t, f.History.ApplyPatch(ctx, []string{userID}, patch))
	assert.Equal(t, []HistoryEntry{expected}, f.listEntries(t, userID))
}

func TestApplyPatch_IgnoresRecreatedTeam(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, userID := t.Context(), f.createUser(t).ID
		team := mustSucceed(f.Teams.Put(ctx, "acme", OptionalUpdate{}))(t).TeamRef
		patch := f.newPatch(t, team, DocumentChange{DocumentID: "doc", Title: newTextUpdate("secret")})
		require.NoError(t, f.Teams.Delete(ctx, team.ID, commitDirectly))
		require.NoError(t, f.addMembers(team.ID, commitDirectly, userID))
		expected := mustSucceed(f.History.Record(ctx, TrustedUser(userID), Operation{DocumentID: "doc", Operation: "view", TeamID: &team.ID}))(t)
		require.NoError(t, f.History.ApplyPatch(ctx, []string{userID}, patch))
		assert.Equal(t, []HistoryEntry{expected}, f.listEntries(t, userID))
	})
}
