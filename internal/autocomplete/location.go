package autocomplete

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store"
)

// Stores are the stores of terms and of the teams that own them.
type Stores struct {
	Terms *store.Terms
	Teams *store.Teams
}

// termLocation is a collection that is not TEAM, or one partition of one that is.
type termLocation struct {
	terms *store.Terms
	name  string
	team  store.TeamRef // zero unless it is a partition
}

// forEachLocation calls visit for a collection or, if that is TEAM, concurrently for each of its
// partitions. If teamID is not nil, the collection must be TEAM, and only that team's partition is visited.
func (st Stores) forEachLocation(ctx context.Context, collectionName string, teamID *string, visit func(termLocation) error) error {
	collection, err := st.Terms.GetCollection(ctx, collectionName)
	visitPartition := func(team store.TeamRef) error {
		err := visit(termLocation{st.Terms.InTeam(team), collection.PartitionName, team})
		if errors.Is(err, store.ErrCollectionNotFound) { // The team has no terms.
			return nil
		}
		return err
	}
	switch isPartitioned := collection.PartitionName != ""; {
	case err != nil:
		return err
	case !isPartitioned && teamID != nil:
		return store.NewNotTeamCollectionError("teamId", collectionName)
	case !isPartitioned:
		return visit(termLocation{terms: st.Terms, name: collectionName})
	case teamID != nil:
		team, err := st.Teams.Get(ctx, *teamID)
		if err != nil {
			return err
		}
		return visitPartition(team.TeamRef)
	}
	return st.Terms.ScanPartitionOwners(ctx, collection.PartitionName, func(teams []store.TeamRef) error {
		var visits errgroup.Group
		visits.SetLimit(maxConcurrentTeams)
		for _, team := range teams {
			visits.Go(func() error { return visitPartition(team) })
		}
		return visits.Wait()
	})
}
