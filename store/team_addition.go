package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

var (
	addMembersScript    = loadScript("teams/add_members", rosterWriteParams, rdb.StringLists("usernameKeys", "roles"), rdb.Numbers("maxMembers"))
	revertMembersScript = loadScript("teams/revert_members", rosterRemovalParams, rdb.StringLists("oldRoles"), rdb.Numbers("version"))
)

// MemberUpdate adds a user to a team, or changes their role.
type MemberUpdate struct {
	UserID string
	Role   OptionalUpdate
}

// rosterAddition has what is needed to revert a call of addToRoster.
type rosterAddition struct {
	userIDs  []string
	oldRoles []string // removedText for a user who was not a member
	version  int64
}

// PutMembers applies updates, whose user IDs must be distinct, and creates the team if necessary.
// If a user does not exist or a limit would be exceeded, it writes nothing; if a concurrent write
// causes that after the check, it reverts the updates that it has applied.
func (t *Teams) PutMembers(ctx context.Context, teamID string, updates []MemberUpdate, commit CommitFunc) error {
	userIDs, roles := make([]string, len(updates)), make([]string, len(updates))
	for i, update := range updates {
		userIDs[i], roles[i] = update.UserID, update.Role.encode()
	}
	usernameKeys, err := t.getUsernameKeys(ctx, userIDs)
	if err != nil {
		return err
	}
	if err := t.checkCapacity(ctx, teamID, userIDs); err != nil {
		return err
	}
	team, err := t.Put(ctx, teamID, OptionalUpdate{})
	var additions []rosterAddition
	for start := 0; start < len(userIDs) && err == nil; start += memberBatchSize {
		end := min(start+memberBatchSize, len(userIDs))
		var addition rosterAddition
		if addition, err = t.addToRoster(ctx, team.TeamRef, userIDs[start:end], usernameKeys[start:end], roles[start:end], commit); err == nil {
			additions = append(additions, addition)
			err = t.syncMembers(ctx, team.TeamRef, addition.userIDs, commit)
		}
	}
	if errors.Is(err, ErrUserNotFound) || apierror.HasCode(err, apierror.LimitReached) {
		return cmp.Or(t.revertAdditions(ctx, team.TeamRef, additions, commit), err)
	}
	return err
}

// addToRoster runs step 1. It first completes any pending removal of userIDs, which
// would otherwise be overwritten before it has deleted the user's entries and picks.
func (t *Teams) addToRoster(ctx context.Context, team TeamRef, userIDs, usernameKeys, roles []string, commit CommitFunc) (rosterAddition, error) {
	for {
		reply := t.evalOnTeam(ctx, team, newRosterWrite(addMembersScript, team, userIDs).
			StringList("usernameKeys", usernameKeys).
			StringList("roles", roles).
			Arg("maxMembers", t.maxMembers)).Tuple(3)
		switch reply.At(0).Enum(statusOK, statusLimitReached, statusPending) {
		case statusLimitReached:
			return rosterAddition{}, NewTeamFullError(team.ID, t.maxMembers)
		case statusPending:
			if err := t.syncMembers(ctx, team, userIDs, commit); err != nil {
				return rosterAddition{}, err
			}
		default:
			return rosterAddition{userIDs: userIDs, version: reply.At(1).Int64(), oldRoles: reply.At(2).Texts()}, reply.Err()
		}
	}
}

func (t *Teams) revertAdditions(ctx context.Context, team TeamRef, additions []rosterAddition, commit CommitFunc) error {
	for _, addition := range additions {
		call := t.newRosterRemoval(revertMembersScript, team, addition.userIDs).
			StringList("oldRoles", addition.oldRoles).
			Arg("version", addition.version)
		if err := checkOK(t.evalOnTeam(ctx, team, call)); err != nil {
			return err
		}
	}
	return t.syncPendingMembers(ctx, team, commit)
}

// CheckUsersExist returns a *UserIDError for the first of userIDs that no user has.
func (t *Teams) CheckUsersExist(ctx context.Context, userIDs []string) error {
	_, err := t.getUsernameKeys(ctx, userIDs)
	return err
}

func (t *Teams) getUsernameKeys(ctx context.Context, userIDs []string) ([]string, error) {
	if i := slices.IndexFunc(userIDs, func(id string) bool { return !IsValidUserID(id) }); i >= 0 {
		return nil, NewUserNotFoundError(userIDs[i])
	}
	usernameKeys, err := readUsernameKeys(ctx, t.db, userIDs)
	if i := slices.Index(usernameKeys, ""); err == nil && i >= 0 {
		return nil, NewUserNotFoundError(userIDs[i])
	}
	return usernameKeys, err
}

// checkCapacity returns an error if adding userIDs would exceed the limit of a user or of the team.
// The scripts enforce both limits too, but only for their own batch or user.
func (t *Teams) checkCapacity(ctx context.Context, teamID string, userIDs []string) error {
	records, err := t.readRecords(ctx, teamID)
	if err != nil {
		return err
	}
	pipe := t.db.Pipeline()
	rosterSize := pipe.HLen(ctx, rosterKey(records[0].TeamRef))
	isMember, teamCounts := make([]*redis.BoolCmd, len(userIDs)), make([]*redis.IntCmd, len(userIDs))
	for i, id := range userIDs {
		isMember[i], teamCounts[i] = pipe.HExists(ctx, membershipsKey(id), teamID), pipe.HLen(ctx, membershipsKey(id))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	memberCount := int(rosterSize.Val())
	for i, id := range userIDs {
		if isMember[i].Val() {
			continue
		}
		if memberCount++; int(teamCounts[i].Val()) >= t.maxTeamsPerUser {
			return t.newTooManyTeamsError(id)
		}
	}
	if memberCount > t.maxMembers {
		return NewTeamFullError(teamID, t.maxMembers)
	}
	return nil
}

// CountMembers returns the size of a team's roster, and whether userID is in it. A missing team has no members.
func (t *Teams) CountMembers(ctx context.Context, teamID, userID string) (count int, isMember bool, err error) {
	records, err := t.readRecords(ctx, teamID)
	if err != nil {
		return 0, false, err
	}
	pipe, key := t.db.Pipeline(), rosterKey(records[0].TeamRef)
	size, exists := pipe.HLen(ctx, key), pipe.HExists(ctx, key, userID)
	_, err = pipe.Exec(ctx)
	return int(size.Val()), exists.Val(), err
}

func (t *Teams) newTooManyTeamsError(userID string) error {
	return &UserIDError{userID, apierror.New(apierror.LimitReached, "team limit of account %q reached (max=%d)", userID, t.maxTeamsPerUser)}
}

// NewTeamFullError returns the error for an addition to a team that has maxMembers.
func NewTeamFullError(teamID string, maxMembers int) error {
	return &apierror.Error{Code: apierror.LimitReached, Field: "members", Message: fmt.Sprintf("member limit of team %q reached (max=%d)", teamID, maxMembers)}
}
