package store

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

const (
	// EventRetention is how long an event stays in the feed.
	EventRetention = 30 * 24 * time.Hour
	// eventBatchSize is the number of events that one script writes.
	eventBatchSize = 128
	// accountIndexFormat is the format, for Go and Lua, of a member of accountEventsKey: an account ID and a sequence number.
	accountIndexFormat = "%s:%012x"
)

var (
	eventFeedParams = rdb.Keys("feedKey", "accountEventsKey")

	readEventsScript = loadScript("events/read", eventFeedParams, rdb.Keys("sequenceKey"),
		rdb.Strings("accountID"), rdb.Numbers("after", "limit"), rdb.Bools("isNewestFirst"))
	trimEventsScript = loadScript("events/trim", eventFeedParams, rdb.Numbers("lastExpired"), rdb.StringLists("indexMembers"))
)

// Event is an entry of the feed. It contains IDs and no personal data, since it outlives its account.
// Its encoding is also that of a Job, so the queues of webhooks store only references to the feed.
type Event struct {
	// Sequence numbers the events in the order of appending, from 1 and without gaps.
	Sequence   int64     `json:"-"`
	ID         string    `json:"id"`
	Type       string    `json:"type"`
	OccurredAt time.Time `json:"at"`
	Actor      string    `json:"actor"`
	AccountID  string    `json:"account,omitempty"`
	TeamID     string    `json:"team,omitempty"`
	ResourceID string    `json:"resource,omitempty"` // of an API key, a webhook or a signing key
}

// EventQuery selects a page of the feed.
type EventQuery struct {
	// After is the sequence number that precedes the page in its order, or 0 for the first page.
	After         int64
	Limit         int
	AccountID     string // "" selects all events
	IsNewestFirst bool
}

// EventPage is the result of an EventQuery.
type EventPage struct {
	Events []Event
	// The feed contains the sequence numbers in (LastExpired, LastAppended].
	LastExpired, LastAppended int64
	// AfterID and LastID are the IDs of the events at EventQuery.After and at LastAppended, or "" if those have expired.
	AfterID, LastID string
}

// Events is the feed of changes. event_commit.go describes how it is written.
type Events struct {
	db  *rdb.Client
	now func() time.Time

	prepareBatcher, settleBatcher batcher[*PendingEvent]
	appended                      chan struct{}
}

func newEvents(db *rdb.Client, now func() time.Time) *Events {
	e := &Events{db: db, now: now, appended: make(chan struct{}, 1)}
	e.prepareBatcher = batcher[*PendingEvent]{maxSize: eventBatchSize, flush: e.prepareAll}
	e.settleBatcher = batcher[*PendingEvent]{maxSize: eventBatchSize, flush: func(ctx context.Context, batch []*PendingEvent) error {
		_, err := e.settleAll(ctx, batch)
		return err
	}}
	return e
}

// Appends receives a value when this process has appended events. Those of other processes are found by polling.
func (e *Events) Appends() <-chan struct{} { return e.appended }

// Read returns a page of the feed.
func (e *Events) Read(ctx context.Context, query EventQuery) (EventPage, error) {
	reply := e.eval(ctx, readEventsScript.NewCall().
		Key("sequenceKey", eventSequenceKey).
		Arg("accountID", query.AccountID).
		Arg("after", query.After).
		Arg("limit", query.Limit).
		Arg("isNewestFirst", query.IsNewestFirst)).Tuple(5)
	var decodeErr error
	decodeEvents := func(entries rdb.Reply) (events []Event) {
		for entryID, encoded := range entries.Pairs {
			events = append(events, Event{Sequence: parseEventEntryID(entryID)})
			decodeErr = cmp.Or(decodeErr, json.Unmarshal([]byte(encoded), &events[len(events)-1]))
		}
		return events
	}
	page := EventPage{LastExpired: reply.At(0).Int64(), LastAppended: reply.At(1).Int64(), Events: decodeEvents(reply.At(2))}
	for _, event := range decodeEvents(reply.At(3)) {
		page.AfterID = event.ID
	}
	for _, event := range decodeEvents(reply.At(4)) {
		page.LastID = event.ID
	}
	if err := cmp.Or(reply.Err(), decodeErr); err != nil {
		return EventPage{}, err
	}
	return page, nil
}

// RemoveExpired deletes the events that are older than EventRetention.
func (e *Events) RemoveExpired(ctx context.Context) error {
	cutoff := e.now().Add(-EventRetention)
	// The first read usually finds nothing to delete, so it is small.
	for limit := 1; ; limit = eventBatchSize {
		page, err := e.Read(ctx, EventQuery{Limit: limit})
		var lastExpired int64
		var indexMembers []string
		for _, event := range page.Events {
			if event.OccurredAt.After(cutoff) {
				break
			}
			lastExpired = event.Sequence
			indexMembers = append(indexMembers, fmt.Sprintf(accountIndexFormat, event.AccountID, event.Sequence))
		}
		if err != nil || lastExpired == 0 {
			return err
		}
		if err := checkInteger(e.eval(ctx, trimEventsScript.NewCall().Arg("lastExpired", lastExpired).StringList("indexMembers", indexMembers))); err != nil {
			return err
		}
	}
}

// eval binds eventFeedParams and runs call.
func (e *Events) eval(ctx context.Context, call *rdb.Call) rdb.Reply {
	return e.db.Eval(ctx, call.Key("feedKey", eventFeedKey).Key("accountEventsKey", accountEventsKey))
}

// formatEventEntryID returns the ID in the feed's stream of the event with this sequence number.
func formatEventEntryID(sequence int64) string { return strconv.FormatInt(sequence, 10) + "-0" }

func parseEventEntryID(entryID string) int64 {
	sequence, _ := strconv.ParseInt(strings.TrimSuffix(entryID, "-0"), 10, 64)
	return sequence
}
