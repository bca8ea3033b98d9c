package event

import (
	"context"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

const cursorPrefix = "e"

var (
	errInvalidCursor = apierror.InvalidField("after", "must be a cursor from this feed")
	errLostCursor    = apierror.InvalidField("after", "refers to an event that is not in the feed, as after a restore; read the feed again without it")
	errExpiredCursor = apierror.InvalidField("after", "is older than the retained events, so some were missed; read the feed again without it")
)

// Entry is an event as the feed stores it.
type Entry = store.Event

// Query selects a page of the feed.
type Query struct {
	First         int
	After         string  // a cursor, or ""
	AccountID     *string // nil selects all events
	IsNewestFirst bool
}

// Page is the result of a Query.
type Page struct {
	Entries     []Entry
	HasMore     bool
	StartCursor string
	// EndCursor continues the feed in the page's order. In oldest-first order it is never "", so that a caller can poll with it.
	EndCursor string
}

// Feed reads the events.
type Feed struct{ events *store.Events }

// NewFeed returns a Feed that reads from events.
func NewFeed(events *store.Events) *Feed { return &Feed{events} }

// cursor is a position in the feed. It has the ID of the event there, unless that has
// expired, because sequence numbers are reused after a restore or a failover that loses writes.
type cursor struct {
	sequence int64
	eventID  string
}

func (c cursor) String() string {
	return cursorPrefix + strconv.FormatInt(c.sequence, 10) + "." + c.eventID
}

func parseCursor(text string) (c cursor, ok bool) {
	digits, eventID, _ := strings.Cut(strings.TrimPrefix(text, cursorPrefix), ".")
	sequence, err := strconv.ParseInt(digits, 10, 64)
	c = cursor{sequence, eventID}
	return c, err == nil && sequence >= 0 && c.String() == text
}

func getCursor(entry Entry) string { return cursor{entry.Sequence, entry.ID}.String() }

// ReadPage returns an error if query.After precedes an event that has expired.
func (f *Feed) ReadPage(ctx context.Context, query Query) (Page, error) {
	if err := validate.Range("first", query.First, 1, validate.MaxEventPageSize); err != nil {
		return Page{}, err
	}
	after, hasCursor := parseCursor(query.After)
	if !hasCursor && query.After != "" {
		return Page{}, errInvalidCursor
	}
	storeQuery := store.EventQuery{After: after.sequence, Limit: query.First + 1, IsNewestFirst: query.IsNewestFirst}
	if query.AccountID != nil {
		if storeQuery.AccountID = *query.AccountID; !store.IsValidUserID(storeQuery.AccountID) {
			return Page{}, apierror.InvalidField("accountId", "must be 1 to 64 letters, digits, - and _")
		}
	}
	stored, err := f.events.Read(ctx, storeQuery)
	switch {
	case err != nil:
		return Page{}, err
	case hasCursor && (after.sequence > stored.LastAppended || stored.AfterID != "" && stored.AfterID != after.eventID):
		return Page{}, errLostCursor
	case hasCursor && after.sequence < stored.LastExpired:
		return Page{}, errExpiredCursor
	}

	page := Page{Entries: stored.Events[:min(len(stored.Events), query.First)], HasMore: len(stored.Events) > query.First}
	if count := len(page.Entries); count > 0 {
		page.StartCursor, page.EndCursor = getCursor(page.Entries[0]), getCursor(page.Entries[count-1])
	}
	if !page.HasMore && !query.IsNewestFirst {
		page.EndCursor = cursor{stored.LastAppended, stored.LastID}.String() // It skips other accounts' events, which would expire first.
	}
	return page, nil
}
