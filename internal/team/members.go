package team

import (
	"context"
	"errors"
	"sync"

	"github.com/foyer/foyer/internal/friends"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/store"
)

// presenceReadBytes is what reading one member's presence is charged to a quota.ScanBudget.
const presenceReadBytes = 32

// Reader executes the queries of one request on the members of teams. It is safe for concurrent use.
type Reader struct {
	service  *Service
	viewerID string
	budget   *quota.ScanBudget

	pages sync.Map // from pageKey to a func() (friends.Page, error) that reads the page once

	mu              sync.Mutex // Filters run one at a time, so that budget can stop the later ones.
	matchesByFilter map[filterKey][]store.ListMember
}

type filterKey struct {
	team Ref
	friends.Filter
}

type pageKey struct {
	filterKey
	first int
	after store.ListMember
}

// NewReader returns a Reader that charges its work to budget. viewerID is "" for a backend.
func (s *Service) NewReader(viewerID string, budget *quota.ScanBudget) *Reader {
	return &Reader{service: s, viewerID: viewerID, budget: budget}
}

// ReadPage returns a page of a team's members, of which the viewer must be one. It ignores q.List.
// If q.First is 0, it reads only the count. The result is memoized and must not be modified.
func (r *Reader) ReadPage(ctx context.Context, team Ref, q friends.Query) (friends.Page, error) {
	key := filterKey{team, q.ToFilter()}
	getPage, _ := r.pages.LoadOrStore(pageKey{key, q.First, q.After}, sync.OnceValues(func() (friends.Page, error) { return r.loadPage(ctx, key, q) }))
	return getPage.(func() (friends.Page, error))()
}

func (r *Reader) loadPage(ctx context.Context, key filterKey, q friends.Query) (friends.Page, error) {
	list, err := r.readList(ctx, key, q)
	if err != nil {
		return friends.Page{}, err
	}
	members, hasMore := q.SelectPage(list.Members)
	profiles, err := r.service.deps.Teams.GetMemberProfiles(ctx, r.viewerID, store.ExtractIDs(members))
	page := friends.Page{Total: list.Total, HasMore: hasMore}
	for i, profile := range profiles {
		page.Append(members[i], profile)
	}
	return page, err
}

// readList returns the matching members in a range that includes q's page.
func (r *Reader) readList(ctx context.Context, key filterKey, q friends.Query) (store.ListPage, error) {
	if q.ToFilter().IsZero() {
		return r.service.deps.Teams.ListMembers(ctx, key.team, q.After, q.First+1)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	matches, isCached := r.matchesByFilter[key]
	if !isCached {
		var err error
		if matches, err = r.findMatches(ctx, key); err != nil && !errors.Is(err, ErrNotFound) { // A deleted team has no members.
			return store.ListPage{}, err
		}
		if r.matchesByFilter == nil {
			r.matchesByFilter = map[filterKey][]store.ListMember{}
		}
		r.matchesByFilter[key] = matches
	}
	return store.ListPage{Members: matches, Total: len(matches)}, nil
}

// findMatches filters by name before it reads presence, so that a mention reads it for few members.
func (r *Reader) findMatches(ctx context.Context, filter filterKey) (matches []store.ListMember, err error) {
	if err := r.budget.Check(ctx); err != nil {
		return nil, err
	}
	if matches, err = r.service.findMembers(ctx, filter.team, filter.Matching, r.budget); err != nil || !filter.ByPresence {
		return matches, err
	}

	isOnline, err := r.service.deps.Teams.GetVisiblyOnline(ctx, r.viewerID, store.ExtractIDs(matches))
	r.budget.ChargeFilter(len(matches), len(matches)*presenceReadBytes)
	filtered := matches[:0]
	for i := range isOnline {
		if isOnline[i] == filter.IsOnline {
			filtered = append(filtered, matches[i])
		}
	}
	return filtered, err
}
