package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/search/prefixkey"
	"github.com/foyer/foyer/store/rdb"
)

// Account index protocol
//
// The index is shardCount sorted sets in lexicographic order. An entry is "KEY USERID", where the key
// is a user's registration time or one of their searchable texts. It is in another slot than the user.
//
//  1. Prepare: add a record to pendingIndexUpdatesKey, with the user's entries before and after the write.
//  2. One script changes the user, if the fields that it replaces are still as they were read.
//  3. Reconcile: add those of the record's entries that the user has, and remove the others. Read the
//     user again, and repeat if an indexed field has changed. Then remove the record.
//
// Concurrent updates in one process share the commands of steps 1 and 3, except for the read.
//
// Commit point: step 2. A reader checks each entry against its user, so an outdated one is never returned.
//
// Invariant: an entry that is missing or outdated is in a pending record. The last process to write
// an entry reads the user afterwards, so a write that is delayed past a later change is corrected.
//
// Failures: after a crash, or a write whose outcome is unknown, RepairIndex runs step 3 on any
// server. It keeps the record for as long as the write could still commit. In a cluster, steps 1
// and 3 wait for a replica, and the record is kept until one has acknowledged the entries.

const (
	// entrySeparator sorts before every byte of a key, so a key precedes its extensions.
	entrySeparator = " "
	// timeKeyPrefix starts the key of a registration time, and no other.
	timeKeyPrefix = entrySeparator
	// maxTimeMillis is after the year 9999.
	maxTimeMillis = 1 << 48

	indexRepairBatchSize = 100
	// indexBatchSize is the number of concurrent updates that share a command.
	indexBatchSize = 32
)

var (
	updateIndexScript = loadScript("accounts/update_index", rdb.Keys("indexKey"), rdb.StringLists("addedEntries", "removedEntries"))
	// reconcileIndexScript completes a change that Redis has accepted, so it also runs at maxmemory.
	reconcileIndexScript = updateIndexScript.WithAllowOOM()
)

// indexedFields are the fields of a user's hash that listSortedEntries reads.
var indexedFields = []any{registeredAtField, usernameField, emailField, DisplayNameField}

func (u *User) hasSameIndexedFields(other *User) bool {
	if u == nil || other == nil {
		return u == other
	}
	return u.RegisteredAt.Equal(other.RegisteredAt) && u.Username == other.Username && u.Email == other.Email &&
		u.Profile[DisplayNameField] == other.Profile[DisplayNameField]
}

// listSortedEntries returns the user's entries in the account index, sorted. A nil user has none.
func (u *User) listSortedEntries() []string {
	if u == nil {
		return nil
	}
	timeKey := fmt.Sprintf("%s%013x", timeKeyPrefix, maxTimeMillis-u.RegisteredAt.UnixMilli()) // newest first
	keys := slices.Concat([]string{timeKey, prefixkey.Normalize(u.Email)}, prefixkey.ListForUsername(u.Username), prefixkey.ListForName(u.Profile[DisplayNameField]))
	entries := slices.DeleteFunc(keys, func(key string) bool { return key == "" })
	for i, key := range entries {
		entries[i] = key + entrySeparator + u.ID
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}

func extractEntryUserID(entry string) string {
	return entry[strings.LastIndex(entry, entrySeparator)+1:]
}

// decodeIndexedFields decodes the reply to an HMGET of indexedFields. It returns nil if the user does not exist.
func decodeIndexedFields(userID string, reply rdb.Reply) (*User, error) {
	hash := map[string]string{}
	for i, name := range indexedFields {
		if value := reply.At(i).OptionalText(); value != "" {
			hash[name.(string)] = value
		}
	}
	return decodeUserHash(userID, hash), reply.Err()
}

// accountIndex maintains the index, which account_search.go reads.
type accountIndex struct {
	db  *rdb.Client
	now func() time.Time

	prepareBatcher, removeBatcher batcher[string] // of records
	shardBatchers                 [shardCount]batcher[entryChanges]
}

// entryChanges are the writes of one pass of step 3.
type entryChanges struct{ added, removed []string }

func newAccountIndex(db *rdb.Client, now func() time.Time) *accountIndex {
	x := &accountIndex{db: db, now: now}
	x.prepareBatcher = batcher[string]{maxSize: indexBatchSize, flush: func(ctx context.Context, records []string) error {
		return addPendingRecords(ctx, db, pendingIndexUpdatesKey, now(), records...)
	}}
	x.removeBatcher = batcher[string]{maxSize: indexBatchSize, flush: func(ctx context.Context, records []string) error {
		members := make([]any, len(records))
		for i, record := range records {
			members[i] = record
		}
		return db.Do(ctx, "zrem", pendingIndexUpdatesKey, members...).Err()
	}}
	for shard := range x.shardBatchers {
		// The order within a batch is irrelevant, because each of its writers reads the user afterwards.
		x.shardBatchers[shard] = batcher[entryChanges]{maxSize: indexBatchSize, flush: func(ctx context.Context, batch []entryChanges) error {
			var merged entryChanges
			for _, changes := range batch {
				merged.added, merged.removed = append(merged.added, changes.added...), append(merged.removed, changes.removed...)
			}
			return updateIndexShard(ctx, db, reconcileIndexScript, shard, merged)
		}}
	}
	return x
}

// withUpdate runs the protocol around write, which changes a user from before to after, and returns
// its error. before is nil for a creation, and after for a deletion.
func (x *accountIndex) withUpdate(ctx context.Context, before, after *User, write func() error) error {
	// Equal entries would not suffice: two fields can have the same entry, and the other may change concurrently.
	if before.hasSameIndexedFields(after) {
		return write()
	}
	oldEntries, newEntries := before.listSortedEntries(), after.listSortedEntries()
	entries := slices.Compact(slices.Sorted(slices.Values(slices.Concat(oldEntries, newEntries))))
	record := strings.Join(append([]string{rand.Text()[:10]}, entries...), separator)
	if err := x.prepareBatcher.submit(ctx, record); err != nil {
		return err
	}
	err := write()
	ctx = context.WithoutCancel(ctx)
	if isOutcomeKnown(err) && (!isApplied(err) || x.reconcile(ctx, entries, after, newEntries) == nil) {
		_ = x.removeBatcher.submit(ctx, record) // RepairIndex retries.
	}
	return err
}

// reconcile is step 3 for the entries of a record. user is their user as it is expected to be, and has userEntries.
func (x *accountIndex) reconcile(ctx context.Context, entries []string, user *User, userEntries []string) error {
	userID := extractEntryUserID(entries[0])
	for {
		var changes entryChanges
		for _, entry := range entries {
			if slices.Contains(userEntries, entry) {
				changes.added = append(changes.added, entry)
			} else {
				changes.removed = append(changes.removed, entry)
			}
		}
		if err := x.shardBatchers[getShard(userID)].submit(ctx, changes); err != nil {
			return err
		}
		storedUser, err := x.readUser(ctx, userID)
		if err != nil || storedUser.hasSameIndexedFields(user) {
			return err
		}
		user, userEntries = storedUser, storedUser.listSortedEntries()
	}
}

func updateIndexShard(ctx context.Context, db *rdb.Client, script *rdb.Script, shard int, changes entryChanges) error {
	return checkOK(db.Eval(ctx, newCrossSlotCall(db, script).
		Key("indexKey", accountIndexKey(shard)).
		StringList("addedEntries", changes.added).
		StringList("removedEntries", changes.removed)))
}

// readUser returns a user with only indexedFields, or nil.
func (x *accountIndex) readUser(ctx context.Context, userID string) (*User, error) {
	return decodeIndexedFields(userID, rdb.Decode(x.db.Do(ctx, "hmget", userKey(userID), indexedFields...)))
}

// RepairIndex completes the updates of the account index that their own process has not.
func (u *Users) RepairIndex(ctx context.Context) (repairErr error) {
	x, now := u.index, u.now()
	query := redis.ZRangeArgs{Key: pendingIndexUpdatesKey, ByScore: true, Start: "-inf", Stop: now.Add(-settleDelay).UnixMilli(), Count: indexRepairBatchSize}
	for {
		records, err := x.db.Direct().ZRangeArgsWithScores(ctx, query).Result()
		if err != nil || len(records) == 0 {
			return cmp.Or(err, repairErr)
		}
		for _, record := range records {
			err := x.repair(ctx, record.Member.(string))
			isRemoved := err == nil && now.Sub(time.UnixMilli(int64(record.Score))) > getCommitTimeout(x.db) &&
				x.db.Do(ctx, "zrem", pendingIndexUpdatesKey, record.Member).Err() == nil
			if !isRemoved {
				query.Offset++
			}
			repairErr = cmp.Or(repairErr, err)
		}
	}
}

func (x *accountIndex) repair(ctx context.Context, record string) error {
	entries := strings.Split(record, separator)[1:]
	user, err := x.readUser(ctx, extractEntryUserID(entries[0]))
	if err != nil {
		return err
	}
	return x.reconcile(ctx, entries, user, user.listSortedEntries())
}
