package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// A user's relationships and memberships are also stored in the slots of their peers and teams,
// and are removed one at a time after the deletion has committed. So a deletion is first recorded in
// pendingDeletionsKey, from which any server can complete it after a crash.

// pendingDeletionTTL is how long a pending deletion is retained while its user still
// exists. The deletion may be about to commit, or its precondition may have failed.
const pendingDeletionTTL = time.Minute

var deleteUserScript = loadScript("users/delete", rdb.Keys("userKey", "sessionsKey", "deletionMarkerKey"), rdb.Idempotent, commitMarkerParams,
	rdb.KeyLists("ownedKeys"), rdb.Numbers("credentialVersion", "revision"), rdb.Strings("displayName", "deletionMarker"))

// Delete removes every key of user, and frees the username and the email. An imported user leaves
// a deletion marker; see user_import.go. It returns ErrCredentialsChanged if the credentials have changed since user was read.
func (u *Users) Delete(ctx context.Context, user *User, markers ...CommitMarker) error {
	markerKeys, err := getCommitMarkerKeys(user.ID, markers)
	if err != nil {
		return err
	}
	if err := u.markPendingDeletion(ctx, user.ID); err != nil {
		return err
	}
	var endedIDs []string
	err = u.withChange(ctx, user, nil, func() (err error) {
		endedIDs, err = u.commitDeletion(ctx, user, markerKeys)
		return err
	})
	if errors.Is(err, ErrCredentialsChanged) {
		// After a change of name, the index entries to delete are those of the current user.
		switch current, err := u.Get(ctx, user.ID); {
		case err != nil:
			return err
		case current != nil && current.CredentialVersion == user.CredentialVersion:
			return u.Delete(ctx, current, markers...)
		}
	}
	if !isApplied(err) {
		return err
	}
	u.sessions.cleanUpEnded(ctx, user.ID, endedIDs)
	// The entry of the origin remains, because it leads to the deletion marker.
	u.uniqueIndex.deleteStale(ctx, slices.DeleteFunc(user.listIndexEntries(), func(entry uniqueIndexEntry) bool { return entry.field == originField })...)
	_ = u.completeDeletion(ctx, user.ID) // CompletePendingDeletions retries.
	return err
}

func (u *Users) markPendingDeletion(ctx context.Context, userID string) error {
	return addPendingRecords(ctx, u.db, pendingDeletionsKey, u.now(), userID)
}

func (u *Users) commitDeletion(ctx context.Context, user *User, markerKeys []string) (endedSessionIDs []string, err error) {
	call := deleteUserScript.NewCall().WaitForReplica().
		Key("userKey", userKey(user.ID)).
		Key("sessionsKey", sessionsKey(user.ID)).
		Key("deletionMarkerKey", deletionMarkerKey(user.ID)).
		Arg("deletionMarker", user.getDeletionMarker()).
		KeyList("ownedKeys", ownedKeys(user.ID)).
		KeyList("commitMarkerKeys", markerKeys).
		Arg("credentialVersion", user.CredentialVersion).
		Arg("revision", user.Revision).
		Arg("displayName", user.Profile[DisplayNameField])
	reply := u.db.Eval(ctx, call).MapNil(ErrCredentialsChanged)
	return reply.Texts(), reply.Err()
}

// completeDeletion removes a deleted user's relationships and memberships, and then the pending deletion.
func (u *Users) completeDeletion(ctx context.Context, userID string) error {
	if isDeleted, err := u.relationships.removeAllIfDeleted(ctx, userID); err != nil || !isDeleted {
		return err
	}
	if err := u.teams.removeDeletedUser(ctx, userID); err != nil {
		return err
	}
	return u.db.Do(ctx, "zrem", pendingDeletionsKey, userID).Err()
}

// CompletePendingDeletions removes deleted users from the lists of their peers and teams.
func (u *Users) CompletePendingDeletions(ctx context.Context) error {
	expiryCutoff := formatMillis(u.now().Add(-pendingDeletionTTL))
	userIDs, err := u.db.Direct().ZRangeArgs(ctx, redis.ZRangeArgs{Key: pendingDeletionsKey, Start: 0, Stop: -1}).Result()
	if err != nil || len(userIDs) == 0 {
		return err
	}
	for _, userID := range userIDs {
		if err := u.completeDeletion(ctx, userID); err != nil {
			return err
		}
	}
	return u.db.Direct().ZRemRangeByScore(ctx, pendingDeletionsKey, "-inf", expiryCutoff).Err()
}
