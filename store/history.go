package store

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

// A history is two keys. historyOrderKey is a sorted set of document IDs, scored by position.
// historyEntriesKey is a hash with up to two fields per document:
//
//	documentID             -> position, time, operation and title, joined by separator
//	separator + documentID -> metadata
//
// A position is an integer, unless an import inserted the entry below another (see planHistoryImport).
//
// If the entry has a team or has been patched, the position is followed by three annotations, each
// after a space: the versions of its title and of its metadata (see DocumentPatch), and its team ID.
//
// An optional text (title or metadata) is stored as "" if absent, and otherwise after presentTextPrefix.
const (
	presentTextPrefix = "="
	// unchangedText makes history/record.lua leave the stored text unchanged.
	unchangedText = "?"

	// Lua patterns for a record. The first captures the position, the time with the operation, and the title.
	historyPartsPattern       = "^([%d.]+)" + historyPartPattern + separator + "(" + historyPartPattern + separator + historyPartPattern + ")" + separator + "(.*)"
	historyTitlePattern       = "^.*" + separator + "(.*)"
	historyAnnotationsPattern = "^[%d.]+ (%d+) (%d+) (" + historyPartPattern + ")"
	historyPartPattern        = "[^" + separator + "]*"
)

// Bounds of the number of entries in each user's history.
const (
	DefaultHistoryLimit = 100
	MaxHistoryLimit     = 10_000
)

var (
	historyKeys = rdb.Keys("orderKey", "entriesKey")
	// historyLimitParams are the parameters of lua/lib/history.lua.
	historyLimitParams = rdb.Join(historyKeys, rdb.Numbers("historyLimit"))
	historyParams      = rdb.Join(authParams, historyLimitParams)
	// historyWriteParams are those of a write that is applied once, and published.
	historyWriteParams = rdb.Join(historyLimitParams, rdb.Idempotent, rdb.Strings("channel"))
	recordParams       = rdb.Join(historyWriteParams, rdb.Keys("membershipsKey"))

	recordHistoryScript = loadScript("history/record", authParams, recordParams,
		rdb.Strings("documentID", "timeAndOperation", "title", "metadata", "teamID"))
	removeHistoryScript = loadScript("history/remove", authParams, historyWriteParams, historyTokenParams, rdb.Strings("documentID"))
	clearHistoryScript  = loadScript("history/clear", authParams, historyWriteParams, historyTokenParams)
)

// HistoryEntry is the latest operation on one document.
type HistoryEntry struct {
	Position   float64 // positive; increases with each operation that the user records
	DocumentID string
	Operation  string
	OperatedAt time.Time
	Title      *string
	Metadata   *string
	TeamID     string // empty if the entry belongs to no team
}

// Operation is the input of History.Record. All of its strings must be valid UTF-8.
type Operation struct {
	DocumentID      string
	Operation       string
	Title, Metadata OptionalUpdate
	TeamID          *string // nil leaves the entry's team unchanged
}

func (o Operation) getTeamID() string {
	if o.TeamID == nil {
		return ""
	}
	return *o.TeamID
}

// OptionalUpdate is a tri-state update of an optional text. The zero value leaves
// the text unchanged; with IsSet, Value replaces it, and a nil Value clears it.
type OptionalUpdate struct {
	IsSet bool    `json:"set"`
	Value *string `json:"value"`
}

// History stores each user's recent operations.
type History struct {
	db       *rdb.Client
	now      func() time.Time
	auth     *authorizer
	settings *settings

	importBatchSize, scanBatchSize int
}

// SetLimit sets the maximum number of entries per user, persistently and for every server.
func (h *History) SetLimit(ctx context.Context, limit int) error {
	return h.settings.setHistoryLimit(ctx, int64(limit))
}

// Record moves a document to the top of the user's history, and returns its entry. If the user
// is not a member of operation.TeamID, the error matches ErrTeamNotFound.
func (h *History) Record(ctx context.Context, ref UserRef, operation Operation) (HistoryEntry, error) {
	c := newCaller(ref)
	if err := checkMemoryReserve(ctx, h.db, c.UserID); err != nil {
		return HistoryEntry{}, cmp.Or(c.validate(), err)
	}
	teamID, operatedAt := operation.getTeamID(), time.UnixMilli(h.now().UnixMilli())
	call := recordHistoryScript.NewCall().
		Key("membershipsKey", membershipsKey(c.UserID)).
		Arg("teamID", teamID).
		Arg("documentID", operation.DocumentID).
		Arg("timeAndOperation", formatMillis(operatedAt)+separator+operation.Operation).
		Arg("title", operation.Title.encode()).
		Arg("metadata", operation.Metadata.encode())
	reply := h.evalWrite(ctx, c, call, 2)
	result := reply.At(1).Text()
	if err := reply.Err(); err != nil {
		return HistoryEntry{}, err
	}
	if result == "" {
		return HistoryEntry{}, NewTeamNotFoundError(teamID)
	}
	entry := HistoryEntry{DocumentID: operation.DocumentID, Operation: operation.Operation, OperatedAt: operatedAt}
	entry.Position, _ = strconv.ParseFloat(cutPart(&result), 64)
	entry.TeamID = cutPart(&result)
	entry.Title = operation.Title.applyTo(cutPart(&result))
	entry.Metadata = operation.Metadata.applyTo(result)
	return entry, nil
}

// Remove removes a document from the user's history, if it is there.
func (h *History) Remove(ctx context.Context, ref UserRef, documentID string) error {
	c := newCaller(ref)
	return h.evalWrite(ctx, c, newInvalidatingCall(removeHistoryScript, c.UserID).Arg("documentID", documentID), 1).Err()
}

// Clear deletes the user's history.
func (h *History) Clear(ctx context.Context, ref UserRef) error {
	c := newCaller(ref)
	return h.evalWrite(ctx, c, newInvalidatingCall(clearHistoryScript, c.UserID), 1).Err()
}

// GetMetadata returns the metadata of each of a user's documents, or nil for one that has none.
func (h *History) GetMetadata(ctx context.Context, userID string, documentIDs []string) ([]*string, error) {
	if len(documentIDs) == 0 {
		return nil, nil
	}
	fields := make([]any, len(documentIDs))
	for i, id := range documentIDs {
		fields[i] = separator + id
	}
	reply := rdb.Decode(h.db.Do(ctx, "hmget", historyEntriesKey(userID), fields...)).Tuple(len(fields))
	metadata := make([]*string, len(fields))
	for i := range metadata {
		metadata[i] = decodeOptionalText(reply.At(i).OptionalText())
	}
	return metadata, reply.Err()
}

// evalWrite binds authParams and historyWriteParams, and runs call.
func (h *History) evalWrite(ctx context.Context, c caller, call *rdb.Call, replyLength int) rdb.Reply {
	return h.eval(ctx, c, call.Arg("channel", notificationChannel(h.db.Database(), c.UserID)), replyLength)
}

// eval binds historyParams and runs call.
func (h *History) eval(ctx context.Context, c caller, call *rdb.Call, replyLength int) rdb.Reply {
	return h.auth.eval(ctx, c, h.bindKeysAndLimit(call, c.UserID), replyLength)
}

// bindKeysAndLimit binds historyLimitParams.
func (h *History) bindKeysAndLimit(call *rdb.Call, userID string) *rdb.Call {
	return bindHistoryKeys(call, userID).Arg("historyLimit", h.settings.historyLimit.Load())
}

// bindHistoryKeys binds historyKeys.
func bindHistoryKeys(call *rdb.Call, userID string) *rdb.Call {
	return call.Key("orderKey", historyOrderKey(userID)).Key("entriesKey", historyEntriesKey(userID))
}

// decodeHistoryEntry returns an entry with position 0 if record is "".
func decodeHistoryEntry(documentID, record, metadata string) HistoryEntry {
	entry := cutHistoryEntry(documentID, &record)
	entry.Metadata = decodeOptionalText(metadata)
	return entry
}

// cutHistoryEntry removes the first of joined records, and returns its entry without metadata.
func cutHistoryEntry(documentID string, records *string) HistoryEntry {
	entry := HistoryEntry{DocumentID: documentID}
	position, annotations, hasAnnotations := strings.Cut(cutPart(records), " ")
	entry.Position, _ = strconv.ParseFloat(position, 64)
	if hasAnnotations {
		_, annotations, _ = strings.Cut(annotations, " ")
		_, entry.TeamID, _ = strings.Cut(annotations, " ")
	}
	entry.OperatedAt = parseMillis(cutPart(records))
	entry.Operation = cutPart(records)
	entry.Title = decodeOptionalText(cutPart(records))
	return entry
}

func (u OptionalUpdate) encode() string {
	switch {
	case !u.IsSet:
		return unchangedText
	case u.Value == nil:
		return ""
	}
	return presentTextPrefix + *u.Value
}

func (u OptionalUpdate) applyTo(stored string) *string {
	if u.IsSet {
		return u.Value
	}
	return decodeOptionalText(stored)
}

func decodeOptionalText(stored string) *string {
	if stored == "" {
		return nil
	}
	return new(stored[len(presentTextPrefix):])
}
