package autocomplete

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/cachehint"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

const (
	// firstLoadTimeout bounds a query's wait for the first load of its collection.
	firstLoadTimeout = 900 * time.Millisecond
	// optionalPicksTimeout bounds the wait for the recent picks of a search that can proceed without them.
	optionalPicksTimeout = 200 * time.Millisecond
	// partitionSearchBytes is what searching one partition is charged to a quota.ScanBudget.
	// It allows a request about ten queries over store.MaxTeamsPerUser teams.
	partitionSearchBytes = 8 << 10
)

// Caller is the sender of a query. A query that is the same for every caller calls none of its methods.
type Caller interface {
	// IsBackend reports whether the caller may read every collection, and is not a user.
	IsBackend(ctx context.Context) bool
	// CheckSession returns an error unless the caller is signed in.
	CheckSession(ctx context.Context) error
	// ReadAccess is CheckSession that also returns the user's memberships and,
	// unless picksCollection is "", their recent picks in the collection with that store.Collection.ID.
	ReadAccess(ctx context.Context, picksCollection string) (store.Access, error)
	// GetScanBudget returns the budget that the queries of the caller's request share.
	GetScanBudget(ctx context.Context) *quota.ScanBudget
}

// Request selects the terms that a query reads.
type Request struct {
	Collection string
	// TeamIDs restricts a TEAM collection to these teams. If it is nil, all of the caller's are read.
	TeamIDs []string
	// IsPersonalized also reads the caller's recent picks.
	IsPersonalized bool
	Caller         Caller

	requiresPicks bool // otherwise a public collection is searched without them if they cannot be read
}

// readAccess returns the caller's memberships and, if r is personalized, their recent picks in c.
func (r Request) readAccess(ctx context.Context, c *collection) (store.Access, error) {
	if r.IsPersonalized {
		return r.Caller.ReadAccess(ctx, *c.id.Load())
	}
	return r.Caller.ReadAccess(ctx, "")
}

// tryReadPicks returns the caller's recent picks in c, or nil if the caller is signed out or Redis does not reply in time.
func (r Request) tryReadPicks(ctx context.Context, c *collection) []store.Pick {
	result := make(chan []store.Pick, 1)
	go func() { // A deadline on ctx would not interrupt a command that has been queued.
		access, _ := r.readAccess(ctx, c)
		result <- access.Picks
	}()
	select {
	case picks := <-result:
		return picks
	case <-time.After(optionalPicksTimeout):
		return nil
	}
}

// authorize returns an error unless the caller may know that a collection that is not public exists.
func (r Request) authorize(ctx context.Context) error {
	if r.Caller.IsBackend(ctx) {
		return nil
	}
	return r.Caller.CheckSession(ctx)
}

// view is the state of a collection that one query may read.
type view struct {
	collection *collection
	version    uint64 // loaded first, so that any later change invalidates the cached result
	// isShared is true if the result is the same for every caller.
	isShared      bool
	isPartitioned bool

	indexes []*index.Index
	teamIDs []string // of indexes
	picks   []store.Pick
}

// noTeamIDs is view.teamIDs for a collection that is not partitioned.
var noTeamIDs = []string{""}

// getView validates limit, and returns a view of the terms that request selects and its caller may read.
func (s *Service) getView(ctx context.Context, request Request, limit int) (v view, err error) {
	if err := cmp.Or(validate.Range("limit", limit, 1, maxLimit), validate.Count("teamIds", len(request.TeamIDs), store.MaxTeamsPerUser)); err != nil {
		return view{}, err
	}
	c, err := s.getLoadedCollection(ctx, request)
	if err != nil {
		return view{}, err
	}
	v = view{collection: c, version: c.version.Load(), teamIDs: noTeamIDs}
	isPublic, termIndex := c.isPublic.Load(), c.index.Load()
	if termIndex == nil {
		return view{}, cmp.Or(request.authorize(ctx), store.NewCollectionNotFoundError(request.Collection))
	}
	if partitionName := c.getPartitionName(); partitionName != "" {
		return s.getTeamView(ctx, request, c, partitionName)
	}
	v.indexes = []*index.Index{termIndex}
	// A writer clears isPublic before it swaps the index, and sets it after the swap.
	// The index is therefore public only if isPublic is true on both sides of its load.
	isPublic = isPublic && c.isPublic.Load()
	// A personalized request is never shared, also when signed out: the cache would answer the same bytes from a user.
	v.isShared = isPublic && !request.IsPersonalized

	switch readsPicks := request.IsPersonalized && !request.Caller.IsBackend(ctx); {
	case readsPicks && isPublic && !request.requiresPicks:
		v.picks = request.tryReadPicks(ctx, c)
	case readsPicks:
		var access store.Access
		access, err = request.readAccess(ctx, c)
		v.picks = access.Picks
	case !isPublic:
		err = request.authorize(ctx)
	}
	if err == nil && request.TeamIDs != nil {
		err = store.NewNotTeamCollectionError("teamIds", request.Collection)
	}
	return v, err
}

// getTeamView returns a view of the partitions of the caller's teams. A team of which a user is not
// a member causes no read, so neither the result nor its timing can depend on whether the team exists.
func (s *Service) getTeamView(ctx context.Context, request Request, c *collection, partitionName string) (view, error) {
	v := view{collection: c, isPartitioned: true}
	var teams []store.TeamRef
	switch isBackend := request.Caller.IsBackend(ctx); {
	case isBackend && request.TeamIDs == nil:
		return view{}, apierror.InvalidField("teamIds", "is required with an API key, because collection %q has TEAM visibility", request.Collection)
	case isBackend:
		storedTeams, err := s.deps.Teams.GetAll(ctx, request.TeamIDs)
		if err != nil {
			return view{}, err
		}
		for _, team := range storedTeams {
			teams = append(teams, team.TeamRef)
		}
	default:
		access, err := request.readAccess(ctx, c)
		if err != nil {
			return view{}, err
		}
		v.picks, teams = access.Picks, make([]store.TeamRef, 0, len(access.Memberships))
		for _, membership := range access.Memberships {
			if request.TeamIDs == nil || slices.Contains(request.TeamIDs, membership.ID) {
				teams = append(teams, membership.TeamRef)
			}
		}
	}
	budget := request.Caller.GetScanBudget(ctx)
	if err := budget.Check(ctx); err != nil {
		return view{}, err
	}
	budget.ChargeFilter(len(teams), len(teams)*partitionSearchBytes)
	// The order decides which team is reported for a term that ranks equally in several.
	slices.SortFunc(teams, func(a, b store.TeamRef) int { return strings.Compare(a.ID, b.ID) })

	indexes, err := s.partitions.getIndexes(ctx, partitionName, teams)
	v.indexes, v.teamIDs = indexes[:0], make([]string, 0, len(indexes))
	for i, termIndex := range indexes {
		if termIndex != nil {
			v.indexes, v.teamIDs = append(v.indexes, termIndex), append(v.teamIDs, teams[i].ID)
		}
	}
	return v, err
}

// getLoadedCollection waits for the first load of a collection. The result may have been deleted
// concurrently. It authorizes the caller before it reveals that the name is unknown, or that
// a collection that is not public is loading.
func (s *Service) getLoadedCollection(ctx context.Context, request Request) (*collection, error) {
	if c := s.getCollections()[request.Collection]; c != nil && c.index.Load() != nil {
		return c, nil
	}
	loadCtx, cancel := context.WithTimeout(ctx, firstLoadTimeout)
	defer cancel()
	if waitForClose(loadCtx, s.firstPollDone) != nil {
		return nil, errLoading
	}
	c := s.getCollections()[request.Collection]
	if c == nil || !c.isListedAsPublic.Load() {
		if err := request.authorize(ctx); err != nil {
			return nil, err
		}
	}
	if c == nil {
		return nil, store.NewCollectionNotFoundError(request.Collection)
	}
	if waitForClose(loadCtx, c.loaded) != nil {
		return nil, errLoading
	}
	return c, nil
}

// markCacheableIfShared lets the response cache serve a result to every caller until the collection changes.
func (v *view) markCacheableIfShared(ctx context.Context, onHit func()) {
	if v.isShared {
		cachehint.MarkCacheable(ctx, &v.collection.version, v.version, onHit)
	}
}
