package store

import (
	"context"
	"math"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// A page is read optimistically, with plain commands, which cost Redis much less than a script:
//
//  1. Read the user's last position, the number of entries, the document IDs, and the session.
//  2. Read the records of those IDs, and the session again.
//  3. Validate: the IDs agree with the counts, each has a record, and the records' positions
//     descend from the cursor or the last position.
//
// A position never repeats, so an entry that was removed or moved between the steps fails the validation.
// history/read.lua then reads the same data atomically, so that concurrent writes cannot starve a reader.
var (
	readHistoryScript           = loadScript("history/read", authParams, historyKeys, rdb.Strings("beforePosition"), rdb.Numbers("pageSize"), rdb.Bools("withMetadata"))
	updateHistoryActivityScript = loadScript("history/update_activity", authParams, historyKeys)
)

// HistoryQuery selects a page of a history.
type HistoryQuery struct {
	First  int
	Before float64 // a position; 0 starts at the newest entry

	WithMetadata bool
	// WithUser also reads UserFields of the user, in the first round trip.
	WithUser   bool
	UserFields UserFields
}

// HistoryPage contains consecutive entries, newest first.
type HistoryPage struct {
	Entries []HistoryEntry
	Total   int
	HasMore bool
	User    *User // with HistoryQuery.WithUser
}

// historyRange is the part of historyOrderKey that a query selects, before the history limit is applied.
type historyRange struct {
	storedCount int
	startRank   int
	documentIDs []string
}

// ReadPage authorizes ref and reads a page. It takes two round trips, one more if the session's
// activity is due, and one more if it conflicts with a write.
func (h *History) ReadPage(ctx context.Context, ref UserRef, query HistoryQuery) (HistoryPage, error) {
	c := newCaller(ref)
	orderKey := historyOrderKey(c.UserID)
	lastPosition := redis.NewStringCmd(ctx, "hget", userKey(c.UserID), historyPositionField)
	storedCount := redis.NewIntCmd(ctx, "zcard", orderKey)
	reads := append(make([]redis.Cmder, 0, 6), lastPosition, storedCount)
	// One more ID than the page has confirms the counts, from which HasMore is derived.
	var documentIDs *redis.StringSliceCmd
	var startRank *redis.IntCmd
	if query.Before == 0 {
		documentIDs = redis.NewStringSliceCmd(ctx, "zrange", orderKey, 0, query.First, "rev")
		reads = append(reads, documentIDs)
	} else {
		before := formatPosition(query.Before)
		startRank = redis.NewIntCmd(ctx, "zcount", orderKey, before, "+inf")
		documentIDs = redis.NewStringSliceCmd(ctx, "zrange", orderKey, "("+before, "-inf", "byscore", "rev", "limit", 0, query.First+1)
		reads = append(reads, startRank, documentIDs)
	}
	var user userRead
	if query.WithUser {
		user = newUserRead(ctx, c.UserID, query.UserFields)
		reads = append(reads, user.cmd)
	}
	_, isActivityDue, err := h.auth.readWithoutActivityUpdate(ctx, c, reads...)
	if err != nil {
		return HistoryPage{}, err
	}

	selected := historyRange{storedCount: int(storedCount.Val()), documentIDs: documentIDs.Val()}
	maxPosition, _ := strconv.ParseFloat(lastPosition.Val(), 64)
	if startRank != nil {
		selected.startRank, maxPosition = int(startRank.Val()), math.Nextafter(query.Before, 0)
	}
	var page HistoryPage
	isValid := len(selected.documentIDs) == min(query.First+1, selected.storedCount-selected.startRank)
	if isValid {
		page = h.newPage(selected, query)
		err = h.readRecords(ctx, c, page.Entries, selected.documentIDs, query.WithMetadata)
		isValid = arePositionsDescending(page.Entries, maxPosition)
	}
	if err == nil && isActivityDue {
		err = h.auth.eval(ctx, c, bindHistoryKeys(updateHistoryActivityScript.NewCall(), c.UserID), 1).Err()
	}
	if err == nil && !isValid {
		page, err = h.readPageAtomically(ctx, c, query)
	}
	if err != nil {
		return HistoryPage{}, err
	}
	if query.WithUser {
		page.User = user.decode()
	}
	return page, nil
}

// newPage applies the history limit to selected, and returns a page whose entries are yet to be decoded.
func (h *History) newPage(selected historyRange, query HistoryQuery) HistoryPage {
	total := min(selected.storedCount, int(h.settings.historyLimit.Load()))
	endRank := min(selected.startRank+query.First, total)
	page := HistoryPage{Total: total, HasMore: endRank < total}
	if selected.startRank < endRank {
		page.Entries = make([]HistoryEntry, endRank-selected.startRank)
	}
	return page
}

// readRecords fills entries from the records of the first documentIDs. An entry that has no record gets position 0.
func (h *History) readRecords(ctx context.Context, c caller, entries []HistoryEntry, documentIDs []string, withMetadata bool) error {
	if len(entries) == 0 {
		return nil
	}
	args := append(make([]any, 0, 2+len(entries)*getValueCount(withMetadata)), "hmget", historyEntriesKey(c.UserID))
	for i := range entries {
		args = append(args, &documentIDs[i]) // Unlike a string, a pointer is boxed without an allocation.
		if withMetadata {
			args = append(args, separator+documentIDs[i])
		}
	}
	values := redis.NewStringSliceCmd(ctx, args...)
	if _, _, err := h.auth.readWithoutActivityUpdate(ctx, c, values); err != nil {
		return err
	}
	decodeHistoryValues(entries, documentIDs, values.Val(), withMetadata)
	return nil
}

func (h *History) readPageAtomically(ctx context.Context, c caller, query HistoryQuery) (HistoryPage, error) {
	call := bindHistoryKeys(readHistoryScript.NewCall(), c.UserID).
		Arg("beforePosition", formatPosition(query.Before)).
		Arg("pageSize", query.First).
		Arg("withMetadata", query.WithMetadata)
	reply := h.auth.eval(ctx, c, call, 5)
	selected, values := historyRange{reply.At(1).Int(), reply.At(2).Int(), reply.At(3).Texts()}, reply.At(4).Texts()
	if err := reply.Err(); err != nil {
		return HistoryPage{}, err
	}
	page := h.newPage(selected, query)
	decodeHistoryValues(page.Entries, selected.documentIDs, values, query.WithMetadata)
	return page, nil
}

// decodeHistoryValues fills entries from values, which has the record of each document, followed by its metadata if withMetadata.
func decodeHistoryValues(entries []HistoryEntry, documentIDs, values []string, withMetadata bool) {
	for i := range entries {
		record, metadata := values[i*getValueCount(withMetadata)], ""
		if withMetadata {
			metadata = values[2*i+1]
		}
		entries[i] = decodeHistoryEntry(documentIDs[i], record, metadata)
	}
}

// getValueCount returns the number of fields of historyEntriesKey that are read for each entry.
func getValueCount(withMetadata bool) int {
	if withMetadata {
		return 2
	}
	return 1
}

// arePositionsDescending reports whether the positions are positive, at most maxPosition, and strictly descending.
func arePositionsDescending(entries []HistoryEntry, maxPosition float64) bool {
	for i := range entries {
		position := entries[i].Position
		if position <= 0 || position > maxPosition || i > 0 && position >= entries[i-1].Position {
			return false
		}
	}
	return true
}

func formatPosition(position float64) string { return strconv.FormatFloat(position, 'f', -1, 64) }
