package store

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// Event protocol
//
// The feed is in another slot than most of the data that changes, so a CommitMarker links the two.
//
//  1. Prepare: add the event to pendingEventsKey, with the name of a new marker and a deadline.
//  2. One script makes the change and sets the marker. A write that changes nothing sets none.
//  3. Settle: if the marker exists, move the event to the feed with one script, and then delete the marker.
//     If it does not exist, and the write has returned or the deadline has passed, drop the event.
//
// Commit point: step 2.
//
// Invariant: the event of a committed change is either pending or in the feed. Only the script
// that removes it from pendingEventsKey appends it, so any number of processes may run step 3.
//
// Failures:
//
//   - After a crash, or a write whose outcome is unknown, SettlePending runs step 3 on any server.
//   - A process that stalls past the deadline may find its event dropped, so it repeats step 1 before step 3.
//   - One master replicates the steps in order. In a cluster, steps 1 and 3 wait for a
//     replica instead. A lagging one delays those steps, but does not fail them.

// settleDelay is the age at which SettlePending takes over an event from the process that prepared it.
const settleDelay = time.Second

var settleEventsScript = loadScript("events/settle", eventFeedParams, rdb.Keys("pendingKey", "sequenceKey"),
	rdb.StringLists("committedRecords", "events", "accountIDs", "abortedRecords"))

// PendingEvent is an event whose change may not have been made yet.
type PendingEvent struct {
	// Marker must be passed to the write that makes the change.
	Marker CommitMarker

	deadline  time.Time // after which no write can set Marker
	accountID string
	event     string // encoded
	record    string // all of the above, as a member of pendingEventsKey
	isFinal   bool   // whether the write is known to have ended
}

func parsePendingEvent(record string) *PendingEvent {
	rest := record
	deadline, marker, accountID := cutPart(&rest), cutPart(&rest), cutPart(&rest)
	return &PendingEvent{Marker: CommitMarker(marker), deadline: parseMillis(deadline), accountID: accountID, event: rest, record: record}
}

// Prepare runs step 1, and sets the event's time. The change must be in the slot
// of event.AccountID or, if the event has none, in the backend slot.
func (e *Events) Prepare(ctx context.Context, event Event) (*PendingEvent, error) {
	now := e.now()
	event.OccurredAt = now.UTC().Truncate(time.Millisecond)
	encoded, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	marker := newBackendCommitMarker()
	if event.AccountID != "" {
		marker = newCommitMarker(event.AccountID)
	}
	deadline := now.Add(getCommitTimeout(e.db))
	pending := parsePendingEvent(strings.Join([]string{formatMillis(deadline), string(marker), event.AccountID, string(encoded)}, separator))
	return pending, e.prepareBatcher.submit(ctx, pending)
}

func (e *Events) prepareAll(ctx context.Context, batch []*PendingEvent) error {
	records := make([]string, len(batch))
	for i, pending := range batch {
		records[i] = pending.record
	}
	return addPendingRecords(ctx, e.db, pendingEventsKey, e.now(), records...)
}

// Settle runs step 3 after the write has returned writeErr. If it cannot, it leaves the event to SettlePending.
func (e *Events) Settle(ctx context.Context, pending *PendingEvent, writeErr error) {
	if e.now().After(pending.deadline) {
		_ = e.prepareBatcher.submit(ctx, pending)
	}
	if !isApplied(writeErr) && apierror.HasCode(writeErr, apierror.Unavailable) {
		return // Another call to Redis would only delay the error.
	}
	pending.isFinal = isOutcomeKnown(writeErr)
	_ = e.settleBatcher.submit(ctx, pending)
}

// SettlePending runs step 3 for the events that their own process has not settled.
func (e *Events) SettlePending(ctx context.Context) error {
	query := redis.ZRangeArgs{Key: pendingEventsKey, ByScore: true, Start: "-inf", Stop: e.now().Add(-settleDelay).UnixMilli(), Count: eventBatchSize}
	var settleErr error
	for {
		records, err := e.db.Direct().ZRangeArgs(ctx, query).Result()
		if err != nil || len(records) == 0 {
			return cmp.Or(err, settleErr)
		}
		batch := make([]*PendingEvent, len(records))
		for i, record := range records {
			batch[i] = parsePendingEvent(record)
		}
		settledCount, err := e.settleAll(ctx, batch)
		settleErr = cmp.Or(settleErr, err)
		query.Offset += int64(len(batch) - settledCount)
	}
}

func (e *Events) settleAll(ctx context.Context, batch []*PendingEvent) (settledCount int, err error) {
	now, markers := e.now(), make([]string, len(batch))
	for i, pending := range batch {
		markers[i] = string(pending.Marker)
	}
	markerValues, readErr := getStrings(ctx, e.db, markers) // In a cluster, one master that is down must not delay the events of the others.

	var committedMarkers, committedRecords, events, accountIDs, abortedRecords []string
	for i, pending := range batch {
		switch {
		case markerValues[i] != "":
			committedMarkers, committedRecords = append(committedMarkers, markers[i]), append(committedRecords, pending.record)
			events, accountIDs = append(events, pending.event), append(accountIDs, pending.accountID)
		case readErr == nil && (pending.isFinal || now.After(pending.deadline)):
			abortedRecords = append(abortedRecords, pending.record)
		}
	}
	if settledCount = len(committedRecords) + len(abortedRecords); settledCount == 0 {
		return 0, readErr
	}
	reply := e.eval(ctx, newCrossSlotCall(e.db, settleEventsScript).
		Key("pendingKey", pendingEventsKey).
		Key("sequenceKey", eventSequenceKey).
		StringList("committedRecords", committedRecords).
		StringList("events", events).
		StringList("accountIDs", accountIDs).
		StringList("abortedRecords", abortedRecords))
	if reply.Int() > 0 {
		notifyWithoutBlocking(e.appended)
	}
	if err := reply.Err(); !isApplied(err) {
		return 0, err
	}
	pipe := e.db.Pipeline()
	for chunk := range chunkKeys(e.db, committedMarkers) {
		pipe.Del(ctx, chunk...)
	}
	_, _ = pipe.Exec(ctx) // On failure, the markers expire by their TTL.
	return settledCount, nil
}
