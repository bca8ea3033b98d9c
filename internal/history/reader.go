package history

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// Query describes a page of a history.
type Query struct {
	store.HistoryQuery
	Operation *string // nil matches every entry
	TeamID    *string // nil matches every entry
	Matching  string  // blank matches every entry
}

// Validate returns an error if q.First is out of range.
func (q Query) Validate() error { return validate.Range("first", q.First, 1, validate.MaxPageSize) }

func (q Query) filtersByTitle() bool { return strings.TrimSpace(q.Matching) != "" }
func (q Query) hasFilter() bool      { return q.Operation != nil || q.TeamID != nil || q.filtersByTitle() }

// ReadPage executes a request's only query on a user's history. A query with a filter
// is executed on a snapshot of the whole history.
func (s *Service) ReadPage(ctx context.Context, user store.UserRef, q Query) (Page, error) {
	if q.hasFilter() {
		return s.NewReader(user, new(quota.ScanBudget)).ReadPage(ctx, q)
	}
	return s.deps.Histories.ReadPage(ctx, user, q.HistoryQuery)
}

// Reader executes any number of queries of one request against a cached snapshot of a history.
// It is safe for concurrent use, and runs one query at a time.
type Reader struct {
	service *Service
	user    store.UserRef
	budget  *quota.ScanBudget

	mu       sync.Mutex
	snapshot *snapshot
	err      error // the first read error, which all later calls return
}

// snapshot is the newest entries of a history, with data that queries derive from them lazily.
type snapshot struct {
	Page
	history         *cachedHistory  // has the same entries, which other requests may share
	metadata        map[int]*string // by entry index
	indexesByFilter map[filterKey][]int
}

type filterKey struct {
	hasOperation, hasTeamID     bool
	operation, teamID, matching string
}

// NewReader returns a Reader of a user's history that charges its work to budget.
func (s *Service) NewReader(user store.UserRef, budget *quota.ScanBudget) *Reader {
	return &Reader{service: s, user: user, budget: budget}
}

// ReadPage returns the page that q selects. q.WithUser is honoured only in the first call.
func (r *Reader) ReadPage(ctx context.Context, q Query) (Page, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.budget.Check(ctx); err != nil {
		return Page{}, err
	}
	if err := r.loadSnapshot(ctx, q); err != nil {
		return Page{}, err
	}
	entries, indexes := r.snapshot.Entries, r.findMatches(q)
	page := Page{User: r.snapshot.User, Total: len(indexes)}
	if !q.hasFilter() {
		page.Total, page.HasMore = r.snapshot.Total, r.snapshot.HasMore
	}
	for len(indexes) > 0 && q.Before != 0 && entries[indexes[0]].Position >= q.Before {
		indexes = indexes[1:]
	}
	if len(indexes) > q.First {
		indexes, page.HasMore = indexes[:q.First], true
	}
	if q.WithMetadata {
		if r.err = r.loadMetadata(ctx, indexes); r.err != nil {
			return Page{}, r.err
		}
	}
	for _, i := range indexes {
		entry := entries[i]
		entry.Metadata = r.snapshot.metadata[i]
		page.Entries = append(page.Entries, entry)
	}
	return page, nil
}

// loadSnapshot ensures that the snapshot covers q. It reads MaxPageSize entries for an
// unfiltered first page, and otherwise the whole history. It reads no metadata.
func (r *Reader) loadSnapshot(ctx context.Context, q Query) error {
	needsWholeHistory := q.hasFilter() || q.Before != 0
	if r.err != nil || r.snapshot != nil && (!r.snapshot.HasMore || !needsWholeHistory) {
		return r.err
	}
	s := &snapshot{metadata: map[int]*string{}, indexesByFilter: map[filterKey][]int{}}
	if needsWholeHistory {
		s.history, s.User, r.err = r.service.readHistory(ctx, r.user, q.WithUser)
		s.Entries, s.Total = s.history.Entries, len(s.history.Entries)
	} else {
		s.Page, r.err = r.service.deps.Histories.ReadPage(ctx, r.user, store.HistoryQuery{First: validate.MaxPageSize, WithUser: q.WithUser, UserFields: q.UserFields})
		s.history = newUncachedHistory(s.Entries)
	}
	if r.err != nil {
		return r.err
	}
	r.budget.ChargeRead(len(s.Entries))
	r.snapshot = s
	return nil
}

// findMatches returns the indexes of the entries that match q's filters. The result is
// memoized and must not be modified.
func (r *Reader) findMatches(q Query) []int {
	s, key := r.snapshot, filterKey{matching: q.Matching}
	if q.Operation != nil {
		key.hasOperation, key.operation = true, *q.Operation
	}
	if q.TeamID != nil {
		key.hasTeamID, key.teamID = true, *q.TeamID
	}
	if indexes, ok := s.indexesByFilter[key]; ok {
		return indexes
	}
	isIncluded := func(i int) bool {
		entry := &s.Entries[i]
		return (!key.hasOperation || entry.Operation == key.operation) && (!key.hasTeamID || entry.TeamID != "" && entry.TeamID == key.teamID)
	}
	var indexes []int
	var textBytes int
	if q.filtersByTitle() {
		s.history = r.service.withCurrentTitles(r.user.GetUserID(), s.history)
		indexes, textBytes = s.history.titles.Filter(q.Matching, isIncluded)
	} else {
		for i := range s.Entries {
			if isIncluded(i) {
				indexes = append(indexes, i)
			}
		}
	}
	r.budget.ChargeFilter(len(s.Entries), textBytes)
	s.indexesByFilter[key] = indexes
	return indexes
}

// loadMetadata reads the metadata of the entries at indexes, unless it is already loaded.
func (r *Reader) loadMetadata(ctx context.Context, indexes []int) error {
	s := r.snapshot
	missingIndexes := slices.DeleteFunc(slices.Clone(indexes), func(i int) bool {
		_, isLoaded := s.metadata[i]
		return isLoaded
	})
	documentIDs := make([]string, len(missingIndexes))
	for n, i := range missingIndexes {
		documentIDs[n] = s.Entries[i].DocumentID
	}
	metadata, err := r.service.deps.Histories.GetMetadata(ctx, r.user.GetUserID(), documentIDs)
	if err != nil {
		return err
	}
	r.budget.ChargeRead(len(missingIndexes))
	for n, i := range missingIndexes {
		s.metadata[i] = metadata[n]
	}
	return nil
}
