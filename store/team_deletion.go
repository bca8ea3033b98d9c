package store

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

var (
	beginTeamDeletionScript = loadScript("teams/begin_deletion", teamParams, teamIndexParams)
	endTeamDeletionScript   = loadScript("teams/end_deletion", teamParams, rdb.KeyLists("generationKeys"))
)

// Delete deletes a team with its terms, and ends its memberships. It first marks the team as being
// deleted, which is the commit point: from there, Repair or another Delete completes the deletion.
func (t *Teams) Delete(ctx context.Context, teamID string, commit CommitFunc) error {
	records, err := t.readRecords(ctx, teamID)
	if err != nil {
		return err
	}
	team := records[0].TeamRef
	if team.Generation == "" {
		return NewTeamNotFoundError(teamID)
	}
	call := bindTeamIndex(newTeamCall(beginTeamDeletionScript, team), teamID).WaitForReplica()
	if err = checkOK(t.db.Eval(ctx, call)); !isApplied(err) {
		return err
	}
	return cmp.Or(t.completeDeletion(ctx, team, commit), err)
}

func (t *Teams) completeDeletion(ctx context.Context, team TeamRef, commit CommitFunc) error {
	// The terms come first, which makes them unreadable for the members that a large team has not reached yet.
	err := t.terms.deletePartitionsOf(ctx, team)
	if err == nil {
		err = t.syncPendingMembers(ctx, team, commit)
	}
	if err == nil {
		err = t.ScanMembers(ctx, team, func(userIDs []string) error { return t.syncMembers(ctx, team, userIDs, commit) })
	}
	if err != nil && !errors.Is(err, ErrTeamNotFound) { // Otherwise another call has completed the deletion.
		return err
	}
	generationKeys := []string{rosterKey(team), memberListKey(team), pendingMembersKey(team), rosterChangesKey(team)}
	return checkOK(t.db.Eval(ctx, newTeamCall(endTeamDeletionScript, team).KeyList("generationKeys", generationKeys)))
}

// removeDeletedUser removes a deleted user from the rosters of their teams, and then deletes their memberships.
func (t *Teams) removeDeletedUser(ctx context.Context, userID string) error {
	teams, err := t.listTeams(ctx, userID)
	if err != nil || len(teams) == 0 {
		return err
	}
	for batch := range slices.Chunk(teams, maxConcurrentUserWrites) {
		var removals errgroup.Group
		for _, team := range batch {
			removals.Go(func() error {
				if err := t.removeFromRoster(ctx, team, []string{userID}); err != nil && !errors.Is(err, ErrTeamNotFound) {
					return err
				}
				// Step 2 would have no effect on a user who does not exist.
				return t.settleMembers(ctx, team, []string{userID}, math.MaxInt64)
			})
		}
		if err := removals.Wait(); err != nil {
			return err
		}
	}
	return t.db.Do(ctx, "unlink", membershipsKey(userID)).Err()
}
