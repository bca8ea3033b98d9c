package store

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// Display name protocol
//
// Filtering a list by name would read one key per member, so a server retains the display names
// of a long list. nameChangesKey is a sorted set of the checksums of the users whose name may have changed.
//
//  1. Announce: add the user, scored by a deadline after which the write cannot commit.
//  2. One script changes the name or deletes the user. This is the commit point.
//
// Invariant: if a name has changed since a time, its user has a score after that time. So a reader
// reads again the names of those whose score is after its previous check.
//
// Failures: a crash after step 1 only causes needless reads. A process that stalls past the deadline
// repeats step 1 afterwards. A name that a failover has reverted is read again within maxNamesAge.

const (
	// minCachedNameCount is the length from which a list's names are worth retaining.
	minCachedNameCount = 200
	maxNamesAge        = 10 * time.Minute
	// maxNameChanges is the number of changes from which a reader reads every name instead.
	maxNameChanges = 2000
)

var announceNameChangeScript = loadScript("users/announce_name_change", rdb.Keys("changesKey"), rdb.Strings("checksum"), rdb.Numbers("deadline", "minScore", "ttl"))

// withNameChange runs the protocol around write, which changes a user from before to after, and
// returns its error. after is nil for a deletion.
func (r *Relationships) withNameChange(ctx context.Context, before, after *User, write func() error) error {
	if after != nil && before.Profile[DisplayNameField] == after.Profile[DisplayNameField] {
		return write()
	}
	deadline, err := r.announceNameChange(ctx, before.ID)
	if !isApplied(err) {
		return err
	}
	err = write()
	if r.now().After(deadline) {
		_, _ = r.announceNameChange(context.WithoutCancel(ctx), before.ID)
	}
	return err
}

func (r *Relationships) announceNameChange(ctx context.Context, userID string) (deadline time.Time, err error) {
	now, commitTimeout := r.now(), getCommitTimeout(r.db)
	deadline, retention := now.Add(commitTimeout), maxNamesAge+commitTimeout
	return deadline, checkOK(r.db.Eval(ctx, newCrossSlotCall(r.db, announceNameChangeScript).
		Key("changesKey", nameChangesKey).
		Arg("checksum", formatChecksum(userID)).
		Arg("deadline", deadline).
		Arg("minScore", now.Add(-retention)).
		Arg("ttl", retention)))
}

// NamedList is an immutable copy of a list, with display names. The zero value is one that has not been loaded.
type NamedList struct {
	Members      []ListMember // sorted
	DisplayNames []string     // parallel to Members

	loadedAt, checkedAt time.Time
}

// IsReusable reports whether UpdateNames can save reads with l. It is false for a short list.
func (l NamedList) IsReusable() bool { return len(l.Members) >= minCachedNameCount }

// UpdateNames returns the sorted members with their current display names, and whether the result
// differs from previous. It reads only the names that previous lacks or that may have changed.
func (r *Relationships) UpdateNames(ctx context.Context, members []ListMember, previous NamedList) (current NamedList, hasChanged bool, err error) {
	now := r.now()
	current = NamedList{Members: members, DisplayNames: make([]string, len(members)), loadedAt: now, checkedAt: now}
	var known NamedList
	var isChanged map[uint32]bool
	if previous.IsReusable() && now.Sub(previous.loadedAt).Abs() < maxNamesAge {
		if isChanged, err = r.readNameChanges(ctx, previous.checkedAt); err != nil {
			return NamedList{}, false, err
		}
		if len(isChanged) < maxNameChanges {
			known, current.loadedAt = previous, previous.loadedAt
		}
	}

	var missingIndexes []int
	var missingIDs []string
	knownIndex := 0
	for i, member := range members {
		for knownIndex < len(known.Members) && known.Members[knownIndex] < member {
			knownIndex++
		}
		if knownIndex < len(known.Members) && known.Members[knownIndex] == member && (len(isChanged) == 0 || !isChanged[checksum(member.ID())]) {
			current.DisplayNames[i] = known.DisplayNames[knownIndex]
		} else {
			missingIndexes, missingIDs = append(missingIndexes, i), append(missingIDs, member.ID())
		}
	}
	displayNames, err := r.GetDisplayNames(ctx, missingIDs)
	for n, i := range missingIndexes {
		current.DisplayNames[i] = displayNames[n]
	}
	return current, !slices.Equal(members, previous.Members) || !slices.Equal(current.DisplayNames, previous.DisplayNames), err
}

// readNameChanges returns the checksums of up to maxNameChanges users whose name may have changed since a time.
func (r *Relationships) readNameChanges(ctx context.Context, since time.Time) (map[uint32]bool, error) {
	query := redis.ZRangeArgs{Key: nameChangesKey, ByScore: true, Start: since.UnixMilli(), Stop: "+inf", Count: maxNameChanges}
	checksums, err := r.db.Direct().ZRangeArgs(ctx, query).Result()
	isChanged := make(map[uint32]bool, len(checksums))
	for _, digits := range checksums {
		isChanged[parseChecksum(digits)] = true
	}
	return isChanged, err
}
