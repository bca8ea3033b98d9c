package model

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// HistoryEntry is the latest operation on one document.
type HistoryEntry struct {
	AccountID  string
	Position   float64
	DocumentID string
	Operation  string
	OperatedAt time.Time
	Title      *string
	Metadata   *JSONObject
	TeamID     *string
}

// ID is stable for the account and document. No account ID contains a colon.
func (e *HistoryEntry) ID() string { return e.AccountID + ":" + e.DocumentID }

func (e *HistoryEntry) encodeCursor() string {
	if e.Position != math.Trunc(e.Position) {
		return fractionalCursorPrefix + strconv.FormatUint(math.Float64bits(e.Position), 36)
	}
	return historyCursorPrefix + strconv.FormatInt(int64(e.Position), 36)
}

const (
	historyCursorPrefix = "h"
	// fractionalCursorPrefix precedes the bits of the position of an entry that was imported between others.
	fractionalCursorPrefix = "h_"
)

// ParseHistoryCursor returns the position that cursor encodes.
func ParseHistoryCursor(cursor string) (position float64, ok bool) {
	// A malformed number is rejected because it does not encode to cursor.
	if digits, isFractional := strings.CutPrefix(cursor, fractionalCursorPrefix); isFractional {
		bits, _ := strconv.ParseUint(digits, 36, 64)
		position = math.Float64frombits(bits)
	} else {
		integer, _ := strconv.ParseInt(strings.TrimPrefix(cursor, historyCursorPrefix), 36, 48)
		position = float64(integer)
	}
	entry := HistoryEntry{Position: position}
	return position, position > 0 && entry.encodeCursor() == cursor
}

// HistoryConnection is one page of history. Edges and cursors are computed
// only if they are selected.
type HistoryConnection struct {
	Nodes                []HistoryEntry
	TotalCount           int
	HasNext, HasPrevious bool
}

// Edges pairs each entry with its cursor.
func (c *HistoryConnection) Edges() []HistoryEdge {
	edges := make([]HistoryEdge, len(c.Nodes))
	for i := range c.Nodes {
		edges[i] = HistoryEdge{Cursor: c.Nodes[i].encodeCursor(), Node: &c.Nodes[i]}
	}
	return edges
}

// PageInfo returns the page's pagination state.
func (c *HistoryConnection) PageInfo() *PageInfo {
	return newPageInfo(c.Nodes, (*HistoryEntry).encodeCursor, c.HasNext, c.HasPrevious)
}

// PrefetchedHistory is the result of one history field, read by the resolver of its parent.
type PrefetchedHistory struct {
	Alias string // the field's response key
	Page  *HistoryConnection
}
