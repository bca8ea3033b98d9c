package store

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// Unique-index protocol
//
// Emails, usernames, login names, origins and identities are unique across all slots, which no single script can enforce.
// Each value has an index entry: a string key whose value, the reservation, is "USERID:NONCE". The
// state of an entry is derived from that user's slot, by one script:
//
//   - committed: the user's hash contains the value.
//   - pending: it does not, but the lease named by NONCE exists.
//   - stale: neither.
//
// Steps to acquire values for a user:
//
//  1. Create a lease with a random nonce and a TTL, in the user's slot.
//  2. For each entry, email first, compare-and-swap it to the new reservation. Replace an entry that
//     is missing, stale, or committed to this user. If it is committed to another user, fail with
//     ErrEmailTaken or ErrUsernameTaken. If it is pending, roll back and retry from step 1.
//  3. In one script: if the lease exists, write the values to the user's hash and delete the lease.
//     Otherwise roll back and retry from step 1.
//
// A rollback deletes the lease, and then the entries that are stale.
//
// Commit point: step 3. A value is freed by the script that removes it from the user's hash, which
// makes its entry stale. Deleting a stale entry, by compare-and-swap, only reclaims memory.
//
// Invariants:
//
//   - If a user's hash contains a value, its entry names that user. So at most one user has it.
//     The entry is pending from step 2 until step 3 commits it, and no other user replaces a
//     pending or committed entry.
//   - A lease is never renewed or recreated. So a reservation that was seen stale can never commit,
//     and the compare-and-swap fails if a new reservation has replaced it meanwhile.
//   - A lookup returns a user only if the user's hash contains the value.
//
// Failures:
//
//   - A crash before step 3: the entries block other users until the lease expires, and are then stale.
//   - A stall past the lease: step 3 writes nothing.
//   - A lost reply: the compare-and-swap returns the resulting value, and step 3 is idempotent.
//   - A crash after a value is freed: its stale entry remains until the next user replaces it.
//   - Replication is asynchronous and per master, so a failover that loses step 2 but
//     not step 3 leaves a user whom that value does not find, and frees the value.

var (
	compareAndSwapScript   = loadScript("users/compare_and_swap", rdb.Keys("key"), rdb.Strings("expectedValue", "newValue"))
	uniqueIndexStateScript = loadScript("users/unique_index_state", rdb.Keys("userKey", "leaseKey"), rdb.Strings("field", "value"))
)

// Errors for values that another user has.
var (
	ErrEmailTaken    = &apierror.Error{Code: apierror.EmailTaken, Field: "email", Message: "an account with this email already exists"}
	ErrUsernameTaken = &apierror.Error{Code: apierror.UsernameTaken, Field: "username", Message: "this username is taken"}
)

// errReservationConflict means that another reservation is pending, or that the caller's lease has expired.
var errReservationConflict = apierror.New(apierror.Unavailable, "the email or username is reserved by a concurrent request; try again")

// uniqueIndexEntry identifies the entry for one value.
type uniqueIndexEntry struct {
	field    string // of the user's hash, or identityIndexName
	value    string // in canonical form
	takenErr error
}

func newEmailEntry(emailKey string) uniqueIndexEntry {
	return uniqueIndexEntry{emailKeyField, emailKey, ErrEmailTaken}
}

func newUsernameEntry(usernameKey string) uniqueIndexEntry {
	return uniqueIndexEntry{usernameKeyField, usernameKey, ErrUsernameTaken}
}

func newLoginNameEntry(loginNameKey string) uniqueIndexEntry {
	return uniqueIndexEntry{loginNameKeyField, loginNameKey, ErrUsernameTaken}
}

func newOriginEntry(origin Origin) uniqueIndexEntry {
	return uniqueIndexEntry{originField, origin.encode(), ErrUserExists}
}

func newIdentityEntry(identity Identity) uniqueIndexEntry {
	return uniqueIndexEntry{identityIndexName, identity.getKey(), ErrIdentityTaken}
}

// getCommittingField returns the field of a user's hash that commits e, and its value, or "" if any value does.
func (e uniqueIndexEntry) getCommittingField() (name, value string) {
	if e.field == identityIndexName {
		return formatIdentityField(e.value), ""
	}
	return e.field, e.value
}

// listIndexEntries returns the entries that u's hash commits. An empty value has none.
func (u *User) listIndexEntries() []uniqueIndexEntry {
	entries := []uniqueIndexEntry{newEmailEntry(u.EmailKey), newUsernameEntry(u.UsernameKey), newLoginNameEntry(u.LoginNameKey)}
	if u.Origin.ID != u.ID { // Otherwise the ID finds the user.
		entries = append(entries, newOriginEntry(u.Origin))
	}
	return slices.DeleteFunc(append(entries, u.listIdentityEntries()...), func(entry uniqueIndexEntry) bool { return entry.value == "" })
}

func (u *User) listIdentityEntries() (entries []uniqueIndexEntry) {
	for _, identity := range u.Identities {
		entries = append(entries, newIdentityEntry(identity))
	}
	return entries
}

func parseOwnerID(reservation string) string {
	userID, _, _ := strings.Cut(reservation, ":")
	return userID
}

type uniqueIndex struct{ db *rdb.Client }

// withReservation acquires entries for a user. commit is step 3, and returns errReservationConflict if leaseKey does not exist.
func (x *uniqueIndex) withReservation(ctx context.Context, userID string, entries []uniqueIndexEntry, commit func(leaseKey string) error) error {
	// After a crash the entries are blocked until the lease expires. So the first lease
	// is short even if the timeout is long, and it grows only if an attempt is slow.
	leaseTTL := minLeaseTTL
	return retryOnConflict(x.db, errReservationConflict, func() error {
		start := time.Now()
		err := x.tryReservation(ctx, userID, entries, leaseTTL, commit)
		leaseTTL = min(max(leaseTTL, 2*time.Since(start)), getLeaseTTL(x.db))
		return err
	})
}

func (x *uniqueIndex) tryReservation(ctx context.Context, userID string, entries []uniqueIndexEntry, leaseTTL time.Duration, commit func(leaseKey string) error) (err error) {
	nonce := strconv.FormatUint(rand.Uint64(), 36)
	lease := leaseKey(userID, nonce)
	if err := x.db.Do(ctx, "set", lease, 1, "px", leaseTTL.Milliseconds()).Err(); err != nil {
		return err
	}
	defer func() {
		// If Redis is unavailable, a rollback would only delay the error.
		if err != nil && (errors.Is(err, errReservationConflict) || !apierror.HasCode(err, apierror.Unavailable)) {
			x.db.Do(context.WithoutCancel(ctx), "del", lease)
			x.deleteStale(ctx, entries...)
		}
	}()
	for _, entry := range entries {
		if err := x.reserve(ctx, entry, userID, nonce); err != nil {
			return err
		}
	}
	return commit(lease)
}

func (x *uniqueIndex) reserve(ctx context.Context, entry uniqueIndexEntry, userID, nonce string) error {
	reservation := userID + ":" + nonce
	for expected := ""; ; {
		actual, err := x.compareAndSwap(ctx, entry, expected, reservation)
		if err != nil || actual == reservation {
			return err
		}
		state, err := x.getState(ctx, entry, actual)
		switch {
		case err != nil:
			return err
		case state == statusPending:
			return errReservationConflict
		case state == statusCommitted && parseOwnerID(actual) != userID:
			return entry.takenErr
		}
		expected = actual
	}
}

// deleteStale deletes those entries that are stale. It ignores failures, because a stale entry is harmless.
func (x *uniqueIndex) deleteStale(ctx context.Context, entries ...uniqueIndexEntry) {
	ctx = context.WithoutCancel(ctx)
	for _, entry := range entries {
		reservation, err := x.db.Do(ctx, "get", uniqueIndexKey(entry)).Text()
		if err != nil {
			continue
		}
		if state, _ := x.getState(ctx, entry, reservation); state == statusStale {
			_, _ = x.compareAndSwap(ctx, entry, reservation, "")
		}
	}
}

// getOwnerID returns the user that entry names, or "". The entry may be pending or stale.
func (x *uniqueIndex) getOwnerID(ctx context.Context, entry uniqueIndexEntry) (string, error) {
	reservation, err := x.db.Do(ctx, "get", uniqueIndexKey(entry)).Text()
	return parseOwnerID(reservation), rdb.IgnoreNil(err)
}

// getState returns statusCommitted, statusPending or statusStale.
func (x *uniqueIndex) getState(ctx context.Context, entry uniqueIndexEntry, reservation string) (string, error) {
	userID, nonce, ok := strings.Cut(reservation, ":")
	if !ok {
		return statusStale, nil
	}
	field, value := entry.getCommittingField()
	reply := x.db.Eval(ctx, uniqueIndexStateScript.NewCall().
		Key("userKey", userKey(userID)).
		Key("leaseKey", leaseKey(userID, nonce)).
		Arg("field", field).
		Arg("value", value))
	return reply.Enum(statusCommitted, statusPending, statusStale), reply.Err()
}

// compareAndSwap returns the resulting reservation. "" stands for a missing entry.
func (x *uniqueIndex) compareAndSwap(ctx context.Context, entry uniqueIndexEntry, expected, replacement string) (string, error) {
	if expected == "" { // The usual case needs no script.
		existing, err := x.db.Do(ctx, "set", uniqueIndexKey(entry), replacement, "nx", "get").Text()
		return cmp.Or(existing, replacement), rdb.IgnoreNil(err)
	}
	reply := x.db.Eval(ctx, compareAndSwapScript.NewCall().
		Key("key", uniqueIndexKey(entry)).
		Arg("expectedValue", expected).
		Arg("newValue", replacement))
	return reply.Text(), reply.Err()
}
