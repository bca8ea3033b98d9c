package autocomplete

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store"
)

// maxConcurrentTeams lets the writes of many small partitions share pipelines.
const maxConcurrentTeams = 16

// importPartitions is Import for the partition of each team, and creates the teams
// and the collection if necessary. It returns the partitions that it may have changed.
func (st Stores) importPartitions(ctx context.Context, collectionName string, batchByTeam map[string]*Batch, shouldReplace bool, onProgress func(int)) (total store.TermCounts, changed []store.PartitionID, err error) {
	teamIDs := slices.Sorted(maps.Keys(batchByTeam))
	if err := st.checkPartitionBatches(ctx, collectionName, teamIDs, batchByTeam, shouldReplace); err != nil {
		return total, nil, err
	}
	collection, err := st.Terms.CreateTeamCollection(ctx, collectionName)
	if err != nil {
		return total, nil, err
	}

	var mu sync.Mutex
	writers, writersCtx := errgroup.WithContext(ctx)
	writers.SetLimit(maxConcurrentTeams)
	for _, teamID := range teamIDs {
		writers.Go(func() error {
			team, err := st.Teams.Put(writersCtx, teamID, store.OptionalUpdate{})
			if err != nil {
				return err
			}
			if err := st.Terms.CreatePartition(writersCtx, team.TeamRef, collection.PartitionName); err != nil {
				return err
			}
			counts, err := batchByTeam[teamID].write(writersCtx, st.Terms.InTeam(team.TeamRef), collection.PartitionName, shouldReplace, onProgress)
			mu.Lock()
			defer mu.Unlock()
			total = store.TermCounts{Added: total.Added + counts.Added, Updated: total.Updated + counts.Updated, Removed: total.Removed + counts.Removed}
			changed = append(changed, store.PartitionID{TeamGeneration: team.Generation, Name: collection.PartitionName})
			return err
		})
	}
	err = writers.Wait()
	// The write fails if the collection was concurrently deleted or ceased to be TEAM. That cleanup may have missed these partitions.
	isOrphaned, cleanupErr := st.Terms.DeleteOrphanedPartitions(ctx, collectionName, collection.PartitionName)
	if isOrphaned {
		err = store.NewCollectionNotFoundError(collectionName)
	}
	return total, changed, cmp.Or(err, cleanupErr)
}

// checkPartitionBatches returns an error if the collection is not TEAM, or a new term has no text.
func (st Stores) checkPartitionBatches(ctx context.Context, collectionName string, teamIDs []string, batchByTeam map[string]*Batch, shouldReplace bool) error {
	collection, err := st.Terms.GetTeamCollection(ctx, collectionName)
	isNewCollection := errors.Is(err, store.ErrCollectionNotFound)
	if err != nil && !isNewCollection {
		return err
	}
	for _, teamID := range teamIDs {
		batch := batchByTeam[teamID]
		if len(batch.textlessIndexByID) == 0 {
			continue
		}
		team, err := st.Teams.Get(ctx, teamID)
		if shouldReplace || isNewCollection || errors.Is(err, store.ErrTeamNotFound) {
			return batch.checkAllTermsHaveText()
		}
		if err == nil {
			err = batch.checkTextlessTermsExist(ctx, st.Terms.InTeam(team.TeamRef), collection.PartitionName)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
