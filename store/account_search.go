package store

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/search/prefixkey"
)

// minEntriesPerShard lets a small page fill although its users have several matching entries each.
const minEntriesPerShard = 32

func getEntriesPerShard(pageSize int) int { return max(pageSize+1, minEntriesPerShard) }

// GetMaxUserPageReads returns an upper bound of the index entries and users that are read for one page of a list.
func GetMaxUserPageReads(pageSize int) int { return 2 * shardCount * getEntriesPerShard(pageSize) }

// UserPage is one page of a list of users.
type UserPage struct {
	Users []*User
	// StartCursor is that of the first user. EndCursor is that of the last one, or of a later position.
	StartCursor, EndCursor string
	// HasMore means that the list may continue after EndCursor, even if the page is not full.
	HasMore bool
}

// userCandidate is a position in a list, which is skipped if its user no longer belongs there.
type userCandidate struct{ cursor, userID string }

// Count returns the number of users.
func (u *Users) Count(ctx context.Context) (total int, err error) {
	pipe, cmds := u.db.Pipeline(), make([]*redis.IntCmd, shardCount)
	for shard := range cmds {
		cmds[shard] = pipe.ZLexCount(ctx, accountIndexKey(shard), "["+timeKeyPrefix, formatPrefixEnd(timeKeyPrefix))
	}
	_, err = pipe.Exec(ctx)
	for _, cmd := range cmds {
		total += int(cmd.Val())
	}
	return total, err
}

// ListNewest returns up to count users after a cursor, by descending registration time. The first cursor is "".
func (u *Users) ListNewest(ctx context.Context, after string, count int) (UserPage, error) {
	return u.listByKeyPrefix(ctx, timeKeyPrefix, after, count)
}

// Search is ListNewest for the users with an email, a username or a word of the
// display name that starts with text. Each is listed once, by its least matching key.
func (u *Users) Search(ctx context.Context, text, after string, count int) (UserPage, error) {
	prefix := prefixkey.Normalize(text)
	if prefix == "" {
		return UserPage{}, nil
	}
	return u.listByKeyPrefix(ctx, prefix, after, count)
}

func (u *Users) listByKeyPrefix(ctx context.Context, prefix, after string, count int) (UserPage, error) {
	start := "[" + prefix
	if after != "" {
		if !strings.HasPrefix(after, prefix) {
			return UserPage{}, apierror.ErrInvalidCursor
		}
		start = "(" + after
	}
	entries, isTruncated, err := u.readIndexRange(ctx, start, formatPrefixEnd(prefix), getEntriesPerShard(count))
	if err != nil {
		return UserPage{}, err
	}
	candidates := make([]userCandidate, len(entries))
	for i, entry := range entries {
		candidates[i] = userCandidate{entry, extractEntryUserID(entry)}
	}
	return u.loadPage(ctx, candidates, isTruncated, count, func(user *User, entry string) bool {
		userEntries := user.listSortedEntries()
		firstMatch, _ := slices.BinarySearch(userEntries, prefix)
		return firstMatch < len(userEntries) && userEntries[firstMatch] == entry
	})
}

// formatPrefixEnd returns the BYLEX upper bound of the strings that start with prefix. UTF-8 has no byte 0xff.
func formatPrefixEnd(prefix string) string { return "(" + prefix + "\xff" }

// readIndexRange merges up to countPerShard entries of each shard, and returns as many as are known to be the first ones of the range.
func (u *Users) readIndexRange(ctx context.Context, start, stop string, countPerShard int) (entries []string, isTruncated bool, err error) {
	pipe, cmds := u.db.Pipeline(), make([]*redis.StringSliceCmd, shardCount)
	for shard := range cmds {
		cmds[shard] = pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: accountIndexKey(shard), ByLex: true, Start: start, Stop: stop, Count: int64(countPerShard)})
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, false, err
	}
	var truncationPoints []string
	for _, cmd := range cmds {
		if entries = append(entries, cmd.Val()...); len(cmd.Val()) == countPerShard {
			truncationPoints = append(truncationPoints, entries[len(entries)-1])
		}
	}
	slices.Sort(entries)
	if len(truncationPoints) == 0 {
		return entries, false, nil
	}
	last, _ := slices.BinarySearch(entries, slices.Min(truncationPoints))
	return entries[:last+1], true, nil
}

// loadPage returns the first count candidates whose user exists and satisfies isListedAt. isTruncated means that more candidates follow.
func (u *Users) loadPage(ctx context.Context, candidates []userCandidate, isTruncated bool, count int, isListedAt func(user *User, cursor string) bool) (UserPage, error) {
	page, users := UserPage{HasMore: isTruncated}, map[string]*User{}
	for batch := range slices.Chunk(candidates, getEntriesPerShard(count)) {
		if err := u.loadMissing(ctx, users, batch); err != nil {
			return UserPage{}, err
		}
		for _, candidate := range batch {
			user := users[candidate.userID]
			switch {
			case user == nil || !isListedAt(user, candidate.cursor):
				continue
			case len(page.Users) == count:
				page.HasMore = true
				return page, nil
			case len(page.Users) == 0:
				page.StartCursor = candidate.cursor
			}
			page.Users, page.EndCursor = append(page.Users, user), candidate.cursor
		}
	}
	if isTruncated {
		page.EndCursor = candidates[len(candidates)-1].cursor
	}
	return page, nil
}

// loadMissing adds to users those of candidates that it lacks, in one round trip.
func (u *Users) loadMissing(ctx context.Context, users map[string]*User, candidates []userCandidate) error {
	pipe, cmds := u.db.Pipeline(), map[string]*redis.MapStringStringCmd{}
	for _, candidate := range candidates {
		if _, isLoaded := users[candidate.userID]; !isLoaded && cmds[candidate.userID] == nil {
			cmds[candidate.userID] = pipe.HGetAll(ctx, userKey(candidate.userID))
		}
	}
	_, err := pipe.Exec(ctx)
	for userID, cmd := range cmds {
		users[userID] = decodeUserHash(userID, cmd.Val())
	}
	return err
}
