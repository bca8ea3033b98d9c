package store

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

const (
	// historyImportBatchSize is the number of entries that one command writes.
	historyImportBatchSize = 50
	// historyReadBatchSize is the number of entries that one command of ReadAll reads.
	historyReadBatchSize = 100
	// maxHistoryImportAttempts bounds the planning for a user who keeps recording meanwhile.
	maxHistoryImportAttempts = 100
)

var importHistoryScript = loadScript("history/import", historyLimitParams, historyTokenParams, rdb.Keys("userKey", "membershipsKey"),
	rdb.Numbers("expectedPosition", "reservedCount"),
	rdb.StringLists("documentIDs", "positions", "timesAndOperations", "titles", "metadataValues", "teamIDs"))

var errHistoryContention = errors.New("a history changed during every attempt to import into it")

// PastOperation is an operation with the time at which it happened, which must be after 1970.
type PastOperation struct {
	Operation
	OperatedAt time.Time
}

// HistoryImportResult is the result of History.Import.
type HistoryImportResult struct {
	WrittenCount int
	ErrsByIndex  map[int]error // for the operations that were rejected
}

// Import merges operations, which must be sorted by ascending time, into a user's history. It ignores
// one that is not newer than its document's entry, or that the limit would trim, so it is idempotent.
// No stored entry changes its position, so cursors stay valid. It publishes no notifications.
func (h *History) Import(ctx context.Context, userID string, operations []PastOperation) (HistoryImportResult, error) {
	w := historyWriter{history: h, userID: userID, result: HistoryImportResult{ErrsByIndex: map[int]error{}}}
	if err := checkMemoryReserve(ctx, h.db, userID); err != nil {
		return w.result, err
	}
	for range maxHistoryImportAttempts {
		stored, err := h.ReadAll(ctx, userID, HistoryPage{HasMore: true}, false)
		if err != nil {
			return w.result, err
		}
		// The newest entry usually has the last position. If not, the script returns it.
		if len(stored) > 0 {
			w.lastPosition = max(w.lastPosition, math.Ceil(stored[0].Position))
		}
		entries := planHistoryImport(stored, operations, int(h.settings.historyLimit.Load()), w.lastPosition)
		if isStale, err := w.writeEntries(ctx, entries); err != nil || !isStale {
			return w.result, err
		}
	}
	return w.result, errHistoryContention
}

// ReadAll returns the entries of firstPage, followed by the rest of a user's history in pages.
func (h *History) ReadAll(ctx context.Context, userID string, firstPage HistoryPage, withMetadata bool) (entries []HistoryEntry, err error) {
	entries = firstPage.Entries
	for page := firstPage; page.HasMore && err == nil; {
		query := HistoryQuery{First: historyReadBatchSize, WithMetadata: withMetadata}
		if len(entries) > 0 {
			query.Before = entries[len(entries)-1].Position
		}
		page, err = h.ReadPage(ctx, TrustedUser(userID), query)
		entries = append(entries, page.Entries...)
	}
	return entries, err
}

// A historyWriter writes the planned entries of one History.Import.
type historyWriter struct {
	history      *History
	userID       string
	lastPosition float64 // the presumed value of historyPositionField
	result       HistoryImportResult
}

// writeEntries writes entries, which are newest first. It stops if the plan is stale.
func (w *historyWriter) writeEntries(ctx context.Context, entries []plannedEntry) (isStale bool, err error) {
	entries = slices.DeleteFunc(entries, func(entry plannedEntry) bool {
		if entry.position == 0 {
			w.result.ErrsByIndex[entry.index] = errNoFreePosition
		}
		return entry.position == 0
	})
	if len(entries) == 0 {
		return false, nil
	}
	expectedPosition, topPosition := w.lastPosition, math.Ceil(entries[0].position)
	for batches := splitIntoBatches(entries, w.history.importBatchSize); len(batches) > 0; {
		batch := batches[0]
		reply := w.history.db.Eval(ctx, w.newCall(batch, expectedPosition, topPosition)).Tuple(4)
		status := reply.At(0).Enum(statusOK, statusNotFound, statusStale, statusPending)
		lastPosition := float64(reply.At(1).Int64())
		w.result.WrittenCount += reply.At(2).Int()
		for i, indexes := 0, reply.At(3); i < indexes.Len(); i++ {
			entry := batch[indexes.At(i).Int()]
			w.result.ErrsByIndex[entry.index] = NewTeamNotFoundError(*entry.TeamID)
		}
		switch {
		case reply.Err() != nil:
			return false, reply.Err()
		case status == statusNotFound:
			return false, NewUserNotFoundError(w.userID)
		case status == statusStale:
			w.lastPosition = lastPosition
			return true, nil
		case status == statusOK:
			batches, w.lastPosition = batches[1:], max(w.lastPosition, topPosition)
		}
	}
	return false, nil
}

// splitIntoBatches puts the updates of stored entries first. A batch of new entries trims the history,
// which would otherwise delete an entry whose update has yet to inherit its team, title and metadata.
func splitIntoBatches(entries []plannedEntry, batchSize int) (batches [][]plannedEntry) {
	for _, isStored := range []bool{true, false} {
		group := slices.DeleteFunc(slices.Clone(entries), func(entry plannedEntry) bool { return entry.isStored != isStored })
		batches = slices.AppendSeq(batches, slices.Chunk(group, batchSize))
	}
	return batches
}

// newCall returns the call that writes batch, and reserves the positions up to topPosition.
func (w *historyWriter) newCall(batch []plannedEntry, expectedPosition, topPosition float64) *rdb.Call {
	call := w.history.bindKeysAndLimit(newInvalidatingCall(importHistoryScript, w.userID), w.userID).
		Key("userKey", userKey(w.userID)).
		Key("membershipsKey", membershipsKey(w.userID)).
		Arg("expectedPosition", expectedPosition).
		Arg("reservedCount", max(0, topPosition-w.lastPosition))
	bindList := func(name string, encode func(plannedEntry) string) {
		values := make([]string, len(batch))
		for i, entry := range batch {
			values[i] = encode(entry)
		}
		call.StringList(name, values)
	}
	bindList("documentIDs", func(e plannedEntry) string { return e.DocumentID })
	bindList("positions", func(e plannedEntry) string { return strconv.FormatFloat(e.position, 'f', -1, 64) })
	bindList("timesAndOperations", func(e plannedEntry) string { return formatMillis(e.OperatedAt) + separator + e.Operation.Operation })
	bindList("titles", func(e plannedEntry) string { return e.Title.encode() })
	bindList("metadataValues", func(e plannedEntry) string { return e.Metadata.encode() })
	bindList("teamIDs", func(e plannedEntry) string { return e.getTeamID() })
	return call
}
