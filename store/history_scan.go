package store

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// History snapshot protocol
//
// A filter needs a whole history, so a server retains a snapshot of a long one and updates it before each use.
// Record only adds entries above every position and trims the oldest, so its effect can be read later. Every
// other write deletes historyTokensKey, a list of random tokens, each of which stands for one snapshot.
//
//  1. Update: one script authorizes the caller. If the snapshot's token is listed, it returns the
//     entries above the snapshot's top position and the entry count, and lists a new token if there are any.
//  2. Load: otherwise it lists a new token and returns the top position. Read the entries up to that
//     position with many short commands, and run step 1 with them.
//
// Invariant: while a token is listed, only Record has changed the history since. So the result of
// step 1 is the history as that script saw it, although step 2 is not atomic.
//
// Failures: a failover that loses a write also loses the tokens that were listed after it. If Redis
// rejects writes, or other writes keep deleting the tokens, one ReadPage reads the whole history.

const (
	// historyScanBatchSize is the maximum number of entries that one command of a scan reads.
	historyScanBatchSize = 500
	maxHistoryLoadCount  = 2
	historyTokenTTL      = 10 * time.Minute
)

var (
	// historyTokenParams are the parameters of lua/lib/history_tokens.lua.
	historyTokenParams = rdb.Keys("historyTokensKey")
	// historyScanParams are those of a script that calls its hasToken and addToken.
	historyScanParams = rdb.Join(historyTokenParams, rdb.Strings("token", "newToken", "afterPosition"), rdb.Numbers("tokenTTL", "batchSize"))

	readNewEntriesScript = loadScript("history/read_new", historyParams, historyScanParams, rdb.Bools("withUser"))
)

// historyScan is the state of a scan that takes several commands. The zero value has not started.
type historyScan struct {
	token string
	// position is the greatest one that the scan covers, as Redis formats it.
	position string
}

// newInvalidatingCall returns a call of script with historyTokenParams bound.
func newInvalidatingCall(script *rdb.Script, userID string) *rdb.Call {
	return script.NewCall().Key("historyTokensKey", historyTokensKey(userID))
}

// newScanCall returns a call of script with historyScanParams bound.
func (h *History) newScanCall(script *rdb.Script, userID string, scan historyScan) *rdb.Call {
	return newInvalidatingCall(script, userID).
		Arg("token", scan.token).
		Arg("afterPosition", scan.position).
		Arg("newToken", rand.Text()).
		Arg("tokenTTL", historyTokenTTL).
		Arg("batchSize", h.scanBatchSize)
}

// HistorySnapshot is an immutable copy of a whole history. The zero value is one that has not been loaded.
type HistorySnapshot struct {
	Entries []HistoryEntry // newest first, without metadata
	scan    historyScan
}

// IsReusable reports whether UpdateSnapshot can update s without reading it again. It is false for a short history.
func (s HistorySnapshot) IsReusable() bool { return s.scan.token != "" }

// HistoryUpdate is the result of UpdateSnapshot.
type HistoryUpdate struct {
	Snapshot   HistorySnapshot
	HasChanged bool  // false only if Snapshot is the previous one
	User       *User // if requested
}

// UpdateSnapshot authorizes ref, and returns the user's current history. previous must be a snapshot of the
// same user. It takes one round trip if the history is short, or if only Record has changed it since previous.
func (h *History) UpdateSnapshot(ctx context.Context, ref UserRef, previous HistorySnapshot, withUser bool) (HistoryUpdate, error) {
	c := newCaller(ref)
	for loadCount := 0; ; loadCount++ {
		reply := h.eval(ctx, c, h.newScanCall(readNewEntriesScript, c.UserID, previous.scan).Arg("withUser", withUser), 8)
		status, total := reply.At(2).Enum(statusOK, statusStale), reply.At(3).Int()
		scan := historyScan{token: reply.At(4).Text(), position: reply.At(5).Text()}
		newEntries := decodeHistoryEntries(reply.At(6).Text(), reply.At(7).Text())
		update := HistoryUpdate{HasChanged: loadCount > 0 || len(newEntries) > 0 || total != len(previous.Entries) || scan != previous.scan}
		if withUser {
			update.User = decodeUser(c.UserID, reply.At(1))
		}
		if err := reply.Err(); err != nil {
			return HistoryUpdate{}, err
		}

		if status == statusOK {
			if update.Snapshot = (HistorySnapshot{prependEntries(newEntries, previous.Entries, total), scan}); len(update.Snapshot.Entries) == total {
				return update, nil
			}
		}
		var err error
		switch {
		case loadCount == maxHistoryLoadCount || scan.token == "":
			page, err := h.ReadPage(ctx, ref, HistoryQuery{First: MaxHistoryLimit, WithUser: withUser})
			return HistoryUpdate{HistorySnapshot{Entries: page.Entries}, true, page.User}, err
		case status == statusOK: // The limit was raised, which has exposed older entries.
			previous = HistorySnapshot{}
		default:
			if previous, err = h.loadSnapshot(ctx, c.UserID, scan); err != nil {
				return HistoryUpdate{}, err
			}
		}
	}
}

// decodeHistoryEntries decodes the two joined lists of history/read_new.lua. The entries do not
// alias the lists, which one entry that outlives the others in a snapshot would otherwise retain.
func decodeHistoryEntries(documentIDs, records string) []HistoryEntry {
	if documentIDs == "" {
		return nil
	}
	entries := make([]HistoryEntry, strings.Count(documentIDs, separator)+1)
	for i := range entries {
		entry := cutHistoryEntry(strings.Clone(cutPart(&documentIDs)), &records)
		entry.Operation, entry.TeamID = strings.Clone(entry.Operation), strings.Clone(entry.TeamID)
		if entry.Title != nil {
			*entry.Title = strings.Clone(*entry.Title)
		}
		entries[i] = entry
	}
	return entries
}

// prependEntries returns up to count entries: newEntries, and then those of oldEntries that they do not replace.
func prependEntries(newEntries, oldEntries []HistoryEntry, count int) []HistoryEntry {
	if len(newEntries) == 0 {
		return oldEntries[:min(count, len(oldEntries))]
	}
	isReplaced := make(map[string]bool, len(newEntries))
	for _, entry := range newEntries {
		isReplaced[entry.DocumentID] = true
	}
	entries := append(make([]HistoryEntry, 0, count), newEntries...)
	for i := 0; i < len(oldEntries) && len(entries) < count; i++ {
		if !isReplaced[oldEntries[i].DocumentID] {
			entries = append(entries, oldEntries[i])
		}
	}
	return entries
}

// loadSnapshot is step 2. A concurrent Record never lowers the rank of another entry, so
// reading ascending ranks can repeat an entry but cannot skip one.
func (h *History) loadSnapshot(ctx context.Context, userID string, scan historyScan) (HistorySnapshot, error) {
	pipe := h.db.Pipeline()
	var idCmds []*redis.StringSliceCmd
	for rank := 0; rank < int(h.settings.historyLimit.Load()); rank += h.scanBatchSize {
		idCmds = append(idCmds, pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: historyOrderKey(userID), Start: rank, Stop: rank + h.scanBatchSize - 1, Rev: true}))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return HistorySnapshot{}, err
	}
	idCmds = slices.DeleteFunc(idCmds, func(cmd *redis.StringSliceCmd) bool { return len(cmd.Val()) == 0 })
	recordCmds := make([]*redis.SliceCmd, len(idCmds))
	for i, ids := range idCmds {
		recordCmds[i] = pipe.HMGet(ctx, historyEntriesKey(userID), ids.Val()...)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return HistorySnapshot{}, err
	}

	topPosition, err := strconv.ParseFloat(scan.position, 64)
	entries := make([]HistoryEntry, 0, len(idCmds)*h.scanBatchSize)
	for i, ids := range idCmds {
		for n, record := range recordCmds[i].Val() {
			record, exists := record.(string)
			if !exists {
				continue
			}
			entry := decodeHistoryEntry(ids.Val()[n], record, "")
			if entry.Position <= topPosition && (len(entries) == 0 || entry.Position < entries[len(entries)-1].Position) {
				entries = append(entries, entry)
			}
		}
	}
	return HistorySnapshot{entries, scan}, err
}
