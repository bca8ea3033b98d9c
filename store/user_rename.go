package store

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

// Rename protocol
//
// Lists are sorted by canonical username, so it is copied into the slot of each of a user's peers and teams.
//
//  1. Commit, in the user's slot: CompareAndSet writes the new name.
//  2. Propagate: for each peer and team that the user's slot lists, copy the user's current name.
//
// Commit point: step 1. Step 2 is idempotent and takes no name as input, so callers schedule
// it before step 1, and concurrent renames converge on the last name.
//
// Invariant: a copy that step 2 does not find is checked against the user's slot after step 1.
//
//   - A relationship whose primary is the user: its commit fails and is retried if the name has changed since its lock.
//     A reader that finds its write intent reads the current name.
//   - A relationship whose replica is the user: the script that reads the name also stores the write intent, which step 2 finds.
//   - A membership: its write compares the roster with the user's name after the membership is in the user's slot.
//
// A list member is removed by the name in the record that is stored with it, so an outdated name leaves no orphan.

var renameMemberScript = loadScript("teams/rename_member", rosterParams, rdb.Keys("memberListKey"), rdb.Strings("userID", "oldUsernameKey", "newUsernameKey"))

// PropagateUsername copies a user's current username to the lists of their teams and peers.
func (u *Users) PropagateUsername(ctx context.Context, userID string) error {
	if err := u.teams.propagateUsername(ctx, userID); err != nil {
		return err
	}
	return u.relationships.reconcileAll(ctx, userID)
}

// reconcileAll reconciles each of a user's relationships, which rewrites its records with the current usernames.
func (r *Relationships) reconcileAll(ctx context.Context, userID string) error {
	// Intents are scanned first, because step 4 of a transaction may turn one into a record between the two scans.
	for _, key := range []string{writeIntentsKey(userID), relationshipsKey(userID)} {
		err := scanHashFields(ctx, r.db, key, maxConcurrentUserWrites, func(peerIDs []string) error {
			var transactions errgroup.Group
			for _, peerID := range peerIDs {
				// A canceled transaction would leave its write intent.
				transactions.Go(func() error { return r.reconcile(context.WithoutCancel(ctx), userID, peerID) })
			}
			return cmp.Or(transactions.Wait(), ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Teams) propagateUsername(ctx context.Context, userID string) error {
	return t.forEachTeamOf(ctx, userID, func(team TeamRef) error {
		_, records, err := t.readMembers(ctx, team, []string{userID})
		if err == nil {
			err = t.syncUsernames(ctx, team, []string{userID}, records)
		}
		if errors.Is(err, ErrTeamNotFound) {
			return nil
		}
		return err
	})
}

// syncUsernames makes the roster records of userIDs, of which records is a snapshot, contain the users' current
// usernames. It compares them again after each write, which a concurrent rename may have made outdated.
func (t *Teams) syncUsernames(ctx context.Context, team TeamRef, userIDs, records []string) error {
	for cmp.Or(records...) != "" {
		usernameKeys, err := readUsernameKeys(ctx, t.db, userIDs)
		if err != nil {
			return err
		}
		isCurrent := true
		for i, record := range records {
			if storedKey := cutPart(&record); storedKey != "" && usernameKeys[i] != "" && storedKey != usernameKeys[i] {
				isCurrent = false
				if err := t.renameMember(ctx, team, userIDs[i], storedKey, usernameKeys[i]); err != nil {
					return err
				}
			}
		}
		if isCurrent {
			break
		}
		if _, records, err = t.readMembers(ctx, team, userIDs); err != nil {
			return err
		}
	}
	return nil
}

func (t *Teams) renameMember(ctx context.Context, team TeamRef, userID, oldUsernameKey, newUsernameKey string) error {
	return checkOK(t.db.Eval(ctx, newRosterCall(renameMemberScript, team).
		Key("memberListKey", memberListKey(team)).
		Arg("userID", userID).
		Arg("oldUsernameKey", oldUsernameKey).
		Arg("newUsernameKey", newUsernameKey)))
}
