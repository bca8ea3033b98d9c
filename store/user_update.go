package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/foyer/foyer/store/rdb"
)

var compareAndSetUserScript = loadScript("users/update_if_unchanged", rdb.Keys("userKey", "sessionsKey", "tokensKey", "leaseKey"), rdb.Idempotent,
	commitMarkerParams, rdb.Numbers("credentialVersion"), rdb.Bools("requiresLease", "invalidatesCredentials", "endsSessions"), rdb.StringLists("expectedFields", "fields"))

// ErrUserChanged means that a user was changed or deleted after it was read. Read it again and retry.
var ErrUserChanged = errors.New("the account was changed by a concurrent request")

// IsRejected reports whether a write to a user that returned err has not committed, and never will.
func IsRejected(err error) bool {
	return errors.Is(err, ErrUserChanged) || errors.Is(err, ErrCredentialsChanged) || errors.Is(err, ErrUsernameTaken) ||
		errors.Is(err, ErrEmailTaken) || errors.Is(err, ErrIdentityTaken)
}

// alwaysComparedFields are part of the precondition of every CompareAndSet. The revision serializes those calls:
// otherwise a stalled one could commit a username that was released and taken after it had reserved it.
var alwaysComparedFields = []string{revisionField, usernameField, emailField, emailVerifiedField, disabledField}

// Clone returns a deep copy of u, whose Profile is not nil.
func (u *User) Clone() *User {
	clone := *u
	clone.Roles, clone.PendingTeamIDs, clone.Profile = slices.Clone(u.Roles), slices.Clone(u.PendingTeamIDs), ProfileValues{}
	clone.TOTP.RecoveryCodeDigests, clone.Passkeys, clone.Identities = slices.Clone(u.TOTP.RecoveryCodeDigests), slices.Clone(u.Passkeys), slices.Clone(u.Identities)
	maps.Copy(clone.Profile, u.Profile)
	return &clone
}

// Equal reports whether u and other are stored identically.
func (u *User) Equal(other *User) bool {
	return u.ID == other.ID && maps.Equal(u.encodeHash(), other.encodeHash())
}

// encodeHash returns the fields of u's hash that are not empty.
func (u *User) encodeHash() map[string]string {
	hash := map[string]string{}
	for nameAndValue := range slices.Chunk(u.encodeFields(), 2) {
		if nameAndValue[1] != "" {
			hash[nameAndValue[0]] = nameAndValue[1]
		}
	}
	return hash
}

// CompareAndSet atomically writes the fields in which after, a modified Clone of before, differs from before,
// and returns the stored user. If none differs, it writes nothing and returns before. The caller must be trusted.
//
// It returns ErrUserChanged if any of those fields, alwaysComparedFields or the credential version has changed since
// before was read, and an error such as ErrUsernameTaken if another user has a new unique value. It frees the old values.
// A new email or password hash, or the removal of a passkey or an identity, advances the credential version, which
// invalidates the email tokens and the pending email. A new password hash, or disabling, ends every session.
// If UsernameKey changes, the caller must ensure that PropagateUsername runs afterwards.
func (u *Users) CompareAndSet(ctx context.Context, before, after *User, markers ...CommitMarker) (*User, error) {
	return u.compareAndSet(ctx, before, after, after.PasswordHash != before.PasswordHash, markers)
}

// CompareAndRevoke is CompareAndSet that always advances the credential version and ends every session.
func (u *Users) CompareAndRevoke(ctx context.Context, before, after *User, markers ...CommitMarker) (*User, error) {
	return u.compareAndSet(ctx, before, after, true, markers)
}

func (u *Users) compareAndSet(ctx context.Context, before, after *User, revokes bool, markers []CommitMarker) (user *User, err error) {
	markerKeys, markerErr := getCommitMarkerKeys(before.ID, markers)
	if err := errors.Join(markerErr, after.Profile.validate()); err != nil {
		return nil, err
	}
	if !revokes && before.Equal(after) {
		return before, nil
	}
	commit := func(leaseKey string) error {
		return u.withChange(ctx, before, after, func() (err error) {
			user, err = u.commitDifference(ctx, before, after, revokes, leaseKey, markerKeys)
			return err
		})
	}
	oldEntries, newEntries := before.listIndexEntries(), after.listIndexEntries()
	if addedEntries := subtractIndexEntries(newEntries, oldEntries); len(addedEntries) > 0 {
		err = u.uniqueIndex.withReservation(ctx, before.ID, addedEntries, commit)
	} else {
		err = commit("")
	}
	if !isApplied(err) {
		return nil, err
	}
	u.uniqueIndex.deleteStale(ctx, subtractIndexEntries(oldEntries, newEntries)...)
	u.propagateProfileChanges(ctx, before.ID, func(name string) bool { return before.Profile[name] != after.Profile[name] })
	return user, err
}

// withChange runs the protocols of the account index and of display names around write, which
// changes a user from before to after, and returns its error. after is nil for a deletion.
func (u *Users) withChange(ctx context.Context, before, after *User, write func() error) error {
	return u.relationships.withNameChange(ctx, before, after, func() error { return u.index.withUpdate(ctx, before, after, write) })
}

// subtractIndexEntries returns those of entries that are not in others.
func subtractIndexEntries(entries, others []uniqueIndexEntry) []uniqueIndexEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry uniqueIndexEntry) bool { return slices.Contains(others, entry) })
}

// commitDifference is the commit point of CompareAndSet. reservationLeaseKey is "" if no value is reserved.
func (u *Users) commitDifference(ctx context.Context, before, after *User, revokes bool, reservationLeaseKey string, markerKeys []string) (*User, error) {
	next := *after
	next.Revision, next.WasRenamed = before.Revision+1, before.WasRenamed || after.UsernameKey != before.UsernameKey
	oldHash, newHash := before.encodeHash(), next.encodeHash()
	expectedFields, fields := diffHashes(oldHash, newHash)
	unusedLeaseKey := leaseKey(before.ID, "") // never set
	reply := u.db.Eval(ctx, compareAndSetUserScript.NewCall().WaitForReplica().
		Key("userKey", userKey(before.ID)).
		Key("sessionsKey", sessionsKey(before.ID)).
		Key("tokensKey", emailTokensKey(before.ID)).
		Key("leaseKey", cmp.Or(reservationLeaseKey, unusedLeaseKey)).
		KeyList("commitMarkerKeys", markerKeys).
		Arg("credentialVersion", before.CredentialVersion).
		Arg("requiresLease", reservationLeaseKey != "").
		Arg("invalidatesCredentials", revokes || after.Email != before.Email || removesFactor(oldHash, newHash)).
		Arg("endsSessions", revokes).
		StringList("expectedFields", expectedFields).
		StringList("fields", fields)).Tuple(3)
	status := reply.At(0).Enum(statusOK, statusPreconditionFailed, statusLeaseExpired)
	user, endedIDs := decodeUser(before.ID, reply.At(1)), reply.At(2).Texts()
	switch err := reply.Err(); {
	case !isApplied(err):
		return nil, err
	case status == statusPreconditionFailed:
		return nil, ErrUserChanged
	case status == statusLeaseExpired:
		return nil, errReservationConflict
	default:
		u.sessions.cleanUpEnded(ctx, before.ID, endedIDs)
		return user, err
	}
}

// diffHashes returns the precondition and the writes that turn oldHash into newHash, each as alternating names and values.
func diffHashes(oldHash, newHash map[string]string) (expectedFields, fields []string) {
	for _, name := range alwaysComparedFields {
		expectedFields = append(expectedFields, name, oldHash[name])
	}
	union := maps.Clone(oldHash)
	maps.Copy(union, newHash)
	for name := range union {
		if oldHash[name] != newHash[name] {
			expectedFields, fields = append(expectedFields, name, oldHash[name]), append(fields, name, newHash[name])
		}
	}
	return expectedFields, fields
}

// propagateProfileChanges updates what is derived from the profile fields for which isWritten is true.
func (u *Users) propagateProfileChanges(ctx context.Context, userID string, isWritten func(name string) bool) {
	if isWritten(AppearOfflineField) {
		_ = u.presence.refresh(ctx, userID)
	}
	if isWritten(DisplayNameField) {
		_ = u.teams.logDisplayNameChange(context.WithoutCancel(ctx), userID) // Servers also reload rosters periodically.
	}
}
