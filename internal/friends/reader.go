package friends

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// Query describes a page of one of a user's lists.
type Query struct {
	List     Relationship // the relationship of the list's members, such as Friend
	First    int
	After    ListMember // the cursor, exclusive; empty for the first page
	Online   *bool      // nil matches every member
	Matching string     // blank matches every member
	// IsRepeated is set if the request has other queries on List. A page of the maximum
	// size is then read, so that it serves every query with the same cursor.
	IsRepeated bool
}

// Validate returns an error if q.First is out of range or q.Matching is too long.
func (q Query) Validate() error {
	return cmp.Or(validate.Range("first", q.First, 1, validate.MaxPageSize), validate.Length("matching", q.Matching, validate.MaxMatchingLength))
}

// SelectPage returns up to q.First of sorted members that follow q.After, and whether there are more.
func (q Query) SelectPage(members []ListMember) (page []ListMember, hasMore bool) {
	// Appending NUL gives the smallest key that sorts after the cursor.
	start, _ := slices.BinarySearch(members, q.After+"\x00")
	remaining := members[start:]
	return remaining[:min(len(remaining), q.First)], len(remaining) > q.First
}

// Page is a page of a list, sorted by username.
type Page struct {
	Profiles []*Profile
	// Cursors has the list's sort key for each of Profiles. Its username may be outdated during a rename.
	Cursors []ListMember
	Total   int // the number of matches on all pages
	HasMore bool
}

// Append adds a member of the list, which Total includes. profile is nil if
// the user was deleted, and their removal from the list is pending.
func (p *Page) Append(member ListMember, profile *Profile) {
	if profile == nil {
		p.Total--
		return
	}
	p.Profiles, p.Cursors = append(p.Profiles, profile), append(p.Cursors, member)
}

// Reader executes the queries of one request on a user's lists. It reads each full list
// and each profile at most once. It is safe for concurrent use, and runs one call at a time.
type Reader struct {
	service *Service
	userID  string
	budget  *quota.ScanBudget

	mu           sync.Mutex
	fullLists    map[Relationship]*filterableList
	partialLists map[store.ListQuery]store.ListPage
	profiles     profileCache
	err          error // the first error, which all later calls return
}

// NewReader returns a Reader of userID's lists that charges its work to budget.
func (s *Service) NewReader(userID string, budget *quota.ScanBudget) *Reader {
	return &Reader{
		service: s, userID: userID, budget: budget,
		fullLists: map[Relationship]*filterableList{}, partialLists: map[store.ListQuery]store.ListPage{}, profiles: profileCache{},
	}
}

// ReadPages returns one Page per query. Each step takes one round trip, regardless of
// the number of queries and the length of the lists.
func (r *Reader) ReadPages(ctx context.Context, queries []Query) (pages []Page, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := cmp.Or(r.err, r.budget.Check(ctx)); err != nil {
		return nil, err
	}
	defer func() { r.err = err }()

	listPages, err := r.readListPages(ctx, queries)
	if err != nil {
		return nil, err
	}
	pages, members := make([]Page, len(queries)), make([][]ListMember, len(queries))
	for i, q := range queries {
		pages[i].Total = listPages[i].Total
		members[i], pages[i].HasMore = q.SelectPage(listPages[i].Members)
	}
	cachedCount := len(r.profiles)
	if err := r.profiles.loadMissing(ctx, r.service.deps.Relationships, r.userID, store.ExtractIDs(slices.Concat(members...))); err != nil {
		return nil, err
	}
	r.budget.ChargeRead(len(r.profiles) - cachedCount)
	for i := range pages {
		for _, member := range members[i] {
			pages[i].Append(member, r.profiles[member.ID()])
		}
	}
	return pages, nil
}

// readListPages returns, for each query, the matching members in a range that includes its page.
func (r *Reader) readListPages(ctx context.Context, queries []Query) ([]store.ListPage, error) {
	var listQueries []store.ListQuery
	for _, q := range queries {
		listQuery := q.toListQuery()
		if _, isCached := r.partialLists[listQuery]; !isCached && r.fullLists[q.List] == nil && !slices.Contains(listQueries, listQuery) {
			listQueries = append(listQueries, listQuery)
		}
	}
	var results []store.ListPage
	var err error
	if len(listQueries) > 0 {
		if results, err = r.service.deps.Relationships.ListPages(ctx, r.userID, listQueries); err != nil {
			return nil, err
		}
	}
	for i, listQuery := range listQueries {
		r.budget.ChargeRead(len(results[i].Members))
		if listQuery.Count == 0 {
			r.fullLists[listQuery.List] = &filterableList{service: r.service, userID: r.userID, budget: r.budget, members: results[i].Members, matchesByFilter: map[Filter][]ListMember{}}
		} else {
			r.partialLists[listQuery] = results[i]
		}
	}

	listPages := make([]store.ListPage, len(queries))
	for i, q := range queries {
		fullList := r.fullLists[q.List]
		if fullList == nil {
			listPages[i] = r.partialLists[q.toListQuery()]
			continue
		}
		matches, err := fullList.findMatches(ctx, q)
		if err != nil {
			return nil, err
		}
		listPages[i] = store.ListPage{Members: matches, Total: len(matches)}
	}
	return listPages, nil
}

// toListQuery returns the read that q requires: the full list for a filter, and otherwise
// one member more than the page, to determine Page.HasMore.
func (q Query) toListQuery() store.ListQuery {
	switch {
	case !q.ToFilter().IsZero():
		return store.ListQuery{List: q.List}
	case q.IsRepeated:
		return store.ListQuery{List: q.List, After: q.After, Count: validate.MaxPageSize + 1}
	default:
		return store.ListQuery{List: q.List, After: q.After, Count: q.First + 1}
	}
}
