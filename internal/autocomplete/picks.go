package autocomplete

import (
	"cmp"
	"context"
	"slices"

	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

// maxPromotedPicks is the number of recent picks that precede the other results of a personalized query.
const maxPromotedPicks = 3

// RecordPick increases the popularity score of a term that a user selected, and adds it to their recent picks.
// teamID is required for a TEAM collection, and must be nil for any other.
func (s *Service) RecordPick(ctx context.Context, session store.SessionRef, collectionName string, teamID *string, termID string) error {
	access, err := s.deps.Teams.ReadAccess(ctx, session, "")
	if err := cmp.Or(err, ValidateCollectionName("collection", collectionName)); err != nil {
		return err
	}
	collection, err := s.deps.Terms.GetCollection(ctx, collectionName)
	if err != nil {
		return err
	}
	pick := store.Pick{TermID: termID}
	switch {
	case isInvalidTermID(termID):
		return store.NewTermNotFoundError(termID)
	case teamID == nil:
		err = s.deps.Terms.RecordPick(ctx, session.UserID, collectionName, termID)
	case collection.PartitionName == "":
		return store.NewNotTeamCollectionError("teamId", collectionName)
	default:
		pick.TeamID = *teamID
		err = s.recordTeamPick(ctx, session.UserID, access, collection, pick)
	}
	if err != nil {
		return err
	}
	return s.deps.RecentPicks.Add(ctx, session, collection.ID, pick)
}

func (s *Service) recordTeamPick(ctx context.Context, userID string, access store.Access, collection store.Collection, pick store.Pick) error {
	membership, err := access.FindMembership(pick.TeamID)
	if err != nil {
		return err
	}
	defer s.partitions.invalidate(store.PartitionID{TeamGeneration: membership.Generation, Name: collection.PartitionName})
	return s.deps.Terms.RecordTeamPick(ctx, userID, collection, membership.TeamRef, pick.TermID)
}

// ClearRecentPicks deletes a user's recent picks in all collections. Popularity scores remain.
func (s *Service) ClearRecentPicks(ctx context.Context, session store.SessionRef) error {
	return s.deps.RecentPicks.Clear(ctx, session)
}

// ListRecentPicks returns up to limit of the caller's recent picks whose terms they can still read, newest first.
func (s *Service) ListRecentPicks(ctx context.Context, collectionName string, limit int, caller Caller) (Suggestions, error) {
	v, err := s.getView(ctx, Request{Collection: collectionName, IsPersonalized: true, requiresPicks: true, Caller: caller}, limit)
	if err != nil {
		return Suggestions{}, err
	}
	recent := v.findRecentTerms()
	hits := recent.sortByRecency(recent.index.ListTopByWeight(store.MaxRecentPicks))
	return Suggestions{Hits: hits[:min(len(hits), limit)], teamIDs: v.teamIDs, recentIDs: recent.ids}, nil
}

// recentTerms is the terms of a user's recent picks. They are searched separately,
// because a term with a low weight would not be among the top results to reorder.
type recentTerms struct {
	index      index.Index
	ids        idSet
	originByID map[string]pickOrigin
}

type pickOrigin struct {
	rank   int // 0 for the newest pick
	source int // into view.indexes
}

// findRecentTerms looks up the picks of v. It omits the terms that are not in v.
func (v *view) findRecentTerms() *recentTerms {
	recent := &recentTerms{ids: make(idSet, len(v.picks)), originByID: make(map[string]pickOrigin, len(v.picks))}
	terms := make([]index.Term, 0, len(v.picks))
	for rank, pick := range v.picks {
		if term, source, ok := v.findPickedTerm(pick); ok {
			terms = append(terms, term)
			recent.ids[term.ID], recent.originByID[term.ID] = struct{}{}, pickOrigin{rank, source}
		}
	}
	recent.index.Put(terms...)
	return recent
}

// findPickedTerm returns the term of pick from the team in which it was picked, or else from the first team that has it.
func (v *view) findPickedTerm(pick store.Pick) (term index.Term, source int, ok bool) {
	if source = slices.Index(v.teamIDs, pick.TeamID); source >= 0 {
		if term, ok = v.indexes[source].Get(pick.TermID); ok {
			return term, source, true
		}
	}
	for source, termIndex := range v.indexes {
		if term, ok = termIndex.Get(pick.TermID); ok {
			return term, source, true
		}
	}
	return index.Term{}, 0, false
}

// sortByRecency sorts hits of r.index in place, and makes their sources refer to the view.
func (r *recentTerms) sortByRecency(hits []index.Hit) []index.Hit {
	for i := range hits {
		hits[i].Source = r.originByID[hits[i].ID].source
	}
	slices.SortFunc(hits, func(a, b index.Hit) int { return r.originByID[a.ID].rank - r.originByID[b.ID].rank })
	return hits
}

// promote puts the newest picks that match query before the other suggestions, of which there must be at least one.
func (r *recentTerms) promote(suggestions *Suggestions, query index.Query) {
	limit := query.Limit
	// A typo is tolerated only if no term at all matches without one.
	query.Fuzzy, query.Limit = suggestions.Hits[0].Kind == index.Typo, store.MaxRecentPicks
	promoted := r.sortByRecency(r.index.Search(query))
	promoted = promoted[:min(len(promoted), maxPromotedPicks)]
	others := slices.DeleteFunc(suggestions.Hits, func(hit index.Hit) bool {
		return slices.ContainsFunc(promoted, func(pick index.Hit) bool { return pick.ID == hit.ID })
	})
	hits := slices.Concat(promoted, others)
	suggestions.Hits, suggestions.recentIDs = hits[:min(len(hits), limit)], r.ids
}
