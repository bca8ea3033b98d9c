package friends

import (
	"context"
	"strings"

	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

// filterableList is a complete list, against which any number of queries are filtered.
// The presence and the display names of its members are loaded lazily, at most once.
type filterableList struct {
	service *Service
	userID  string
	budget  *quota.ScanBudget
	members []ListMember

	isOnline        []bool // by member index
	names           *index.List
	matchesByFilter map[Filter][]ListMember
}

// Filter is the comparable form of a Query's filters. The zero value matches every member.
type Filter struct {
	ByPresence, IsOnline bool
	Matching             string
}

// ToFilter returns q's filters.
func (q Query) ToFilter() Filter {
	filter := Filter{ByPresence: q.Online != nil, IsOnline: q.Online != nil && *q.Online}
	if strings.TrimSpace(q.Matching) != "" {
		filter.Matching = q.Matching
	}
	return filter
}

// IsZero reports whether f has no condition.
func (f Filter) IsZero() bool { return f == Filter{} }

// findMatches returns the members that match q's filters. The result is memoized and must not be modified.
func (l *filterableList) findMatches(ctx context.Context, q Query) ([]ListMember, error) {
	filter := q.ToFilter()
	if filter.IsZero() {
		return l.members, nil
	}
	if matches, ok := l.matchesByFilter[filter]; ok {
		return matches, nil
	}
	if err := l.budget.Check(ctx); err != nil {
		return nil, err
	}
	if err := l.loadPresenceAndNames(ctx, filter); err != nil {
		return nil, err
	}

	isIncluded := func(i int) bool { return !filter.ByPresence || l.isOnline[i] == filter.IsOnline }
	var matches []ListMember
	var textBytes int
	if filter.Matching != "" {
		var indexes []int
		indexes, textBytes = l.names.Filter(filter.Matching, isIncluded)
		for _, i := range indexes {
			matches = append(matches, l.members[i])
		}
	} else {
		for i, member := range l.members {
			if isIncluded(i) {
				matches = append(matches, member)
			}
		}
	}
	l.budget.ChargeFilter(len(l.members), textBytes)
	l.matchesByFilter[filter] = matches
	return matches, nil
}

// loadPresenceAndNames reads the data that filter needs, unless it is already loaded.
func (l *filterableList) loadPresenceAndNames(ctx context.Context, filter Filter) (err error) {
	if filter.ByPresence && l.isOnline == nil {
		if l.isOnline, err = l.service.deps.Presence.GetOnlineStatuses(ctx, store.ExtractIDs(l.members)); err != nil {
			return err
		}
	}
	if filter.Matching != "" && l.names == nil {
		if l.names, err = l.service.readNames(ctx, l.userID, l.members); err != nil {
			return err
		}
		l.budget.ChargeRead(len(l.members))
	}
	return nil
}
