package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

// Membership protocol
//
// Access is granted only by membershipsKey, in the user's slot, where one script checks the session
// and reads it. The team's slot has the roster, which orders the writes and lists the members:
//
//   - rosterKey, a hash: user ID -> canonical username and role, joined by separator.
//   - memberListKey, a sorted set of the same users as ListMember values.
//   - pendingMembersKey, a sorted set: user ID -> the version of a write that may not have been applied.
//
// Steps of a write:
//
//  1. Write, in the team's slot: change the roster, advance the team's version, and mark the users as pending.
//  2. Apply, in each user's slot: copy the user's state from a snapshot of the roster, unless a
//     later version has been applied. Ending a membership deletes that team's entries and picks.
//     Then correct the roster's usernames, which a concurrent rename may have missed; see user_rename.go.
//  3. Settle, in the team's slot: unmark the users that have not been written again.
//
// Commit point: step 1. A write returns after step 3, so a removal that has returned holds on every server.
//
// Invariant: a user who has a membership is in the roster or is pending, so a team's deletion finds them all.
//
// Failures:
//
//   - After a crash, Repair runs steps 2 and 3 for the pending users. Callers schedule it before step 1.
//   - A long history is deleted in batches, of which the last ends the membership. A user who is
//     added again after a crash between them, and before Repair, has lost only the older entries.
//   - A stalled step 2 cannot undo a later one: it is sent within applyTimeout of its
//     snapshot, and the applied version is stored for longer than that.
//   - Step 2 rejects a user who was deleted, or reached MaxTeamsPerUser, after PutMembers
//     checked. That user is removed from the roster again, and PutMembers reverts its other writes.

const (
	// rosterRecordPattern is the Lua pattern that captures the canonical username and the role.
	rosterRecordPattern = "^([^" + separator + "]*)" + separator + "(.*)"

	// memberBatchSize is the number of users that one command handles.
	memberBatchSize = 100
	// maxConcurrentUserWrites lets the writes of a fan-out share pipelines, yet queues only
	// a few milliseconds of work ahead of other requests.
	maxConcurrentUserWrites = 64
	applyTimeout            = 20 * time.Second
)

var (
	// rosterParams are the parameters of lua/lib/roster.lua, and rosterKey.
	rosterParams        = rdb.Join(teamParams, rdb.Keys("rosterKey", "rosterChangesKey"))
	rosterWriteParams   = rdb.Join(rosterParams, rdb.Idempotent, rdb.Keys("memberListKey", "pendingMembersKey"), rdb.StringLists("userIDs"))
	rosterRemovalParams = rdb.Join(rosterWriteParams, rdb.StringLists("logEntries"), rdb.Strings("channel"))

	removeMembersScript = loadScript("teams/remove_members", rosterRemovalParams)
	readMembersScript   = loadScript("teams/read_members", teamParams, rdb.Keys("rosterKey"), rdb.StringLists("userIDs"))
	settleMembersScript = loadScript("teams/settle_members", rdb.Keys("pendingMembersKey"), rdb.StringLists("userIDs"), rdb.Numbers("version"))

	applyMembershipScript = loadScript("teams/apply_membership", rdb.Keys("membershipsKey", "userKey", "recentPicksKey", "versionKey"),
		historyLimitParams, historyScanParams, commitMarkerParams, rdb.Strings("teamID", "record", "channel"), rdb.Numbers("version", "versionTTL", "maxTeams"))
	// endMembershipScript lets a backend revoke access at maxmemory.
	endMembershipScript = applyMembershipScript.WithAllowOOM()
)

// MembershipChange is a write to one user's membership.
type MembershipChange struct {
	UserID, TeamID string
	IsMember       bool
}

// CommitFunc must call write once, and return its error. write sets the
// markers atomically with change, and only if the user's membership changes.
type CommitFunc func(ctx context.Context, change MembershipChange, write func([]CommitMarker) error) error

// RemoveMembers ends the memberships of those of userIDs that have one.
// If the team or a user does not exist, it writes nothing.
func (t *Teams) RemoveMembers(ctx context.Context, teamID string, userIDs []string, commit CommitFunc) error {
	team, err := t.Get(ctx, teamID)
	if err != nil {
		return err
	}
	if err := t.CheckUsersExist(ctx, userIDs); err != nil {
		return err
	}
	for batch := range slices.Chunk(userIDs, memberBatchSize) {
		if err := t.removeMembers(ctx, team.TeamRef, batch, commit); err != nil {
			return err
		}
	}
	return nil
}

// Repair completes the interrupted writes of a team, including its deletion.
func (t *Teams) Repair(ctx context.Context, teamID string, commit CommitFunc) error {
	records, err := t.readRecords(ctx, teamID)
	switch {
	case err != nil || records[0].Generation == "":
		return err
	case records[0].isDeleting:
		return t.completeDeletion(ctx, records[0].TeamRef, commit)
	}
	return t.syncPendingMembers(ctx, records[0].TeamRef, commit)
}

func (t *Teams) removeFromRoster(ctx context.Context, team TeamRef, userIDs []string) error {
	return checkOK(t.evalOnTeam(ctx, team, t.newRosterRemoval(removeMembersScript, team, userIDs)))
}

func (t *Teams) removeMembers(ctx context.Context, team TeamRef, userIDs []string, commit CommitFunc) error {
	err := t.removeFromRoster(ctx, team, userIDs)
	if !isApplied(err) {
		return err
	}
	return cmp.Or(t.syncMembers(ctx, team, userIDs, commit), err)
}

// syncPendingMembers calls syncMembers until no user is pending.
func (t *Teams) syncPendingMembers(ctx context.Context, team TeamRef, commit CommitFunc) error {
	for {
		userIDs, err := t.db.Direct().ZRange(ctx, pendingMembersKey(team), 0, memberBatchSize-1).Result()
		if err != nil || len(userIDs) == 0 {
			return err
		}
		err = t.syncMembers(ctx, team, userIDs, commit)
		if _, isRejection := errors.AsType[*UserIDError](err); err != nil && !isRejection {
			return err
		}
	}
}

// syncMembers runs steps 2 and 3 for up to memberBatchSize users. If step 2 rejects users,
// it removes them from the roster and returns the *UserIDError of the first.
func (t *Teams) syncMembers(ctx context.Context, team TeamRef, userIDs []string, commit CommitFunc) error {
	applyCtx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	version, records, err := t.readMembers(applyCtx, team, userIDs)
	if err != nil {
		return err
	}
	results := make([]error, len(userIDs))
	var writers errgroup.Group
	writers.SetLimit(maxConcurrentUserWrites)
	for i, userID := range userIDs {
		writers.Go(func() error {
			change := MembershipChange{UserID: userID, TeamID: team.ID, IsMember: records[i] != ""}
			results[i] = commit(applyCtx, change, func(markers []CommitMarker) error {
				return t.applyMembership(applyCtx, team, userID, records[i], version, markers)
			})
			return nil
		})
	}
	_ = writers.Wait()

	var rejectedIDs []string
	for i, err := range results {
		if _, isRejection := errors.AsType[*UserIDError](err); isRejection {
			rejectedIDs = append(rejectedIDs, userIDs[i])
		} else if err != nil {
			return err
		}
	}
	if len(rejectedIDs) > 0 {
		if err := t.removeMembers(ctx, team, rejectedIDs, commit); err != nil {
			return err
		}
	}
	if err := t.syncUsernames(ctx, team, userIDs, records); err != nil {
		return err
	}
	return cmp.Or(t.settleMembers(ctx, team, userIDs, version), cmp.Or(results...))
}

// readMembers returns a snapshot of the roster records of userIDs, with "" for a non-member.
func (t *Teams) readMembers(ctx context.Context, team TeamRef, userIDs []string) (version int64, records []string, err error) {
	reply := t.evalOnTeam(ctx, team, newTeamCall(readMembersScript, team).Key("rosterKey", rosterKey(team)).StringList("userIDs", userIDs)).Tuple(2)
	version, list := reply.At(0).Int64(), reply.At(1).Tuple(len(userIDs))
	for i := range userIDs {
		records = append(records, list.At(i).OptionalText())
	}
	return version, records, reply.Err()
}

func (t *Teams) applyMembership(ctx context.Context, team TeamRef, userID, rosterRecord string, version int64, markers []CommitMarker) error {
	markerKeys, err := getCommitMarkerKeys(userID, markers)
	if err != nil {
		return err
	}
	for scan := (historyScan{}); ; {
		call := t.newApplyCall(team, userID, rosterRecord, scan).KeyList("commitMarkerKeys", markerKeys).Arg("version", version)
		// The batches of a long history do not wait, so that a lagging replica cannot delay the removal.
		isBatch := scan.token != ""
		if rosterRecord == "" && !isBatch {
			call.WaitForReplica()
		}
		reply := t.db.Eval(ctx, call)
		switch reply.At(0).Enum(statusOK, statusPending, statusNotFound, statusLimitReached) {
		case statusPending:
			if scan = (historyScan{token: reply.At(1).Text(), position: reply.At(2).Text()}); !isApplied(reply.Err()) {
				return reply.Err()
			}
		case statusNotFound:
			return NewUserNotFoundError(userID)
		case statusLimitReached:
			return t.newTooManyTeamsError(userID)
		default:
			if !isBatch || reply.Err() != nil {
				return reply.Err()
			}
			scan = historyScan{} // One more call changes nothing, and waits for the batches to be replicated.
		}
	}
}

func (t *Teams) newApplyCall(team TeamRef, userID, rosterRecord string, scan historyScan) *rdb.Call {
	var call *rdb.Call
	if _, role, isMember := strings.Cut(rosterRecord, separator); isMember {
		call = t.history.newScanCall(applyMembershipScript, userID, scan).Arg("record", team.Generation+separator+role)
	} else {
		call = t.history.newScanCall(endMembershipScript, userID, scan).Arg("record", "")
	}
	return t.history.bindKeysAndLimit(call, userID).
		Key("membershipsKey", membershipsKey(userID)).
		Key("userKey", userKey(userID)).
		Key("recentPicksKey", recentPicksKey(userID)).
		Key("versionKey", membershipVersionKey(userID, team.ID)).
		Arg("teamID", team.ID).
		Arg("channel", notificationChannel(t.db.Database(), userID)).
		Arg("versionTTL", applyTimeout+t.db.IdempotencyTTL()).
		Arg("maxTeams", t.maxTeamsPerUser)
}

func (t *Teams) settleMembers(ctx context.Context, team TeamRef, userIDs []string, version int64) error {
	return checkOK(t.db.Eval(ctx, settleMembersScript.NewCall().
		Key("pendingMembersKey", pendingMembersKey(team)).
		StringList("userIDs", userIDs).
		Arg("version", version)))
}

// newRosterCall returns a call of script with rosterParams bound.
func newRosterCall(script *rdb.Script, team TeamRef) *rdb.Call {
	return newTeamCall(script, team).Key("rosterKey", rosterKey(team)).Key("rosterChangesKey", rosterChangesKey(team))
}

// newRosterWrite returns a call of script with rosterWriteParams bound.
func newRosterWrite(script *rdb.Script, team TeamRef, userIDs []string) *rdb.Call {
	return newRosterCall(script, team).
		Key("memberListKey", memberListKey(team)).
		Key("pendingMembersKey", pendingMembersKey(team)).
		StringList("userIDs", userIDs)
}

// newRosterRemoval returns a call of script with rosterRemovalParams bound.
func (t *Teams) newRosterRemoval(script *rdb.Script, team TeamRef, userIDs []string) *rdb.Call {
	logEntries := make([]string, len(userIDs))
	for i, id := range userIDs {
		logEntries[i] = formatRemovalEntry(id)
	}
	return newRosterWrite(script, team, userIDs).WaitForReplica().
		StringList("logEntries", logEntries).
		Arg("channel", memberRemovalChannel(t.db.Database(), team))
}
