package autocomplete

import (
	"context"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/internal/stats"
)

const maxLimit = 50

// Suggestions is the result of a query.
type Suggestions struct {
	Hits []index.Hit

	teamIDs   []string // by index.Hit.Source
	recentIDs idSet
}

// GetTeamID returns the ID of the team that has hit's term, or nil if its collection is not TEAM.
func (s Suggestions) GetTeamID(hit *index.Hit) *string {
	if s.teamIDs[hit.Source] == "" {
		return nil
	}
	return &s.teamIDs[hit.Source]
}

// IsRecent reports whether hit is one of the caller's recent picks. It is false unless the query read those.
func (s Suggestions) IsRecent(hit *index.Hit) bool {
	_, isRecent := s.recentIDs[hit.ID]
	return isRecent
}

type untrackedKey struct{}

// WithoutTracking returns a copy of ctx whose searches count in neither statistics nor misses, for an operator's searches.
func WithoutTracking(ctx context.Context) context.Context {
	return context.WithValue(ctx, untrackedKey{}, true)
}

// Complete returns the highest-ranked completions of query.Prefix, from the in-memory indexes.
func (s *Service) Complete(ctx context.Context, request Request, query index.Query) (Suggestions, error) {
	v, err := s.getView(ctx, request, query.Limit)
	if err != nil {
		return Suggestions{}, err
	}
	// A prefix that is blank, or longer than any term, counts as neither a search nor a miss.
	isValidLength := validate.Length("prefix", query.Prefix, maxTextLength) == nil
	if !isValidLength || strings.TrimSpace(query.Prefix) == "" {
		v.markCacheableIfShared(ctx, nil)
		return Suggestions{}, nil
	}

	suggestions := Suggestions{Hits: index.SearchAll(v.indexes, query), teamIDs: v.teamIDs}
	hasHits := len(suggestions.Hits) > 0
	if ctx.Value(untrackedKey{}) == nil {
		c, prefix, isPartitioned := v.collection, strings.Clone(query.Prefix), v.isPartitioned
		recordSearch := func() {
			s.countSearch(hasHits)
			switch {
			case isPartitioned:
			case hasHits:
				c.misses.recordHit(prefix)
			default:
				c.misses.recordMiss(prefix, time.Now())
			}
		}
		recordSearch()
		v.markCacheableIfShared(ctx, recordSearch)
	}
	if hasHits && len(v.picks) > 0 {
		v.findRecentTerms().promote(&suggestions, query)
	}
	return suggestions, nil
}

// countSearch updates the metrics and the daily statistics.
func (s *Service) countSearch(hasHits bool) {
	s.searchCount.Add(1)
	s.deps.Stats.Increment(stats.Searches)
	if !hasHits {
		s.missCount.Add(1)
		s.deps.Stats.Increment(stats.SearchesWithoutResults)
	}
}

// ListPopular returns the limit terms with the highest weights.
func (s *Service) ListPopular(ctx context.Context, request Request, limit int) (Suggestions, error) {
	v, err := s.getView(ctx, request, limit)
	if err != nil {
		return Suggestions{}, err
	}
	v.markCacheableIfShared(ctx, nil)
	return Suggestions{Hits: index.ListTopOfAll(v.indexes, limit), teamIDs: v.teamIDs}, nil
}
