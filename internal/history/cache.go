package history

import (
	"context"
	"strings"
	"unsafe"

	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

// cachedHistory is a snapshot of a whole history with its analyzed titles. The Service retains
// those of long histories, and updates one from Redis before each use. It is immutable.
type cachedHistory struct {
	store.HistorySnapshot
	entryBytes int
	// titles is of an earlier snapshot unless hasCurrentTitles is set.
	titles           *index.List
	hasCurrentTitles bool
}

func newUncachedHistory(entries []Entry) *cachedHistory {
	return &cachedHistory{Entries: entries, titles: new(index.List)}
}

// readHistory authorizes user, and returns the current history and, if withUser is set, the user.
func (s *Service) readHistory(ctx context.Context, user store.UserRef, withUser bool) (*cachedHistory, *store.User, error) {
	previous, isCached := s.histories.Get(user.GetUserID())
	if !isCached {
		previous = newUncachedHistory(nil)
	}
	update, err := s.deps.Histories.UpdateSnapshot(ctx, user, previous.HistorySnapshot, withUser)
	if err != nil || !update.HasChanged {
		return previous, update.User, err
	}
	current := &cachedHistory{HistorySnapshot: update.Snapshot, entryBytes: estimateBytes(update.Snapshot.Entries), titles: previous.titles}
	s.retainHistory(user.GetUserID(), current)
	return current, update.User, nil
}

// withCurrentTitles returns h with its titles analyzed.
func (s *Service) withCurrentTitles(userID string, h *cachedHistory) *cachedHistory {
	if h.hasCurrentTitles {
		return h
	}
	var title [1]string
	analyzed := *h
	analyzed.hasCurrentTitles, analyzed.titles = true, h.titles.Rebuild(len(h.Entries), func(i int) []string {
		if h.Entries[i].Title == nil {
			return nil
		}
		title[0] = *h.Entries[i].Title
		return title[:]
	})
	s.retainHistory(userID, &analyzed)
	return &analyzed
}

func (s *Service) retainHistory(userID string, h *cachedHistory) {
	if h.IsReusable() {
		s.histories.Put(strings.Clone(userID), h, h.entryBytes+h.titles.SizeInBytes())
	} else {
		s.histories.Remove(userID)
	}
}

func estimateBytes(entries []Entry) int {
	const recordOverheadBytes = 64 // the encoded position, time and versions, and the title's header
	byteCount := len(entries) * (int(unsafe.Sizeof(Entry{})) + recordOverheadBytes)
	for i := range entries {
		entry := &entries[i]
		if byteCount += len(entry.DocumentID) + len(entry.Operation) + len(entry.TeamID); entry.Title != nil {
			byteCount += len(*entry.Title)
		}
	}
	return byteCount
}
