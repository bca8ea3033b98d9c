package autocomplete

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/store"
)

// The functions in this file use the store directly, so the CLI can call them without building an index.

// Import upserts batch into a collection, which it creates if it does not exist. If shouldReplace
// is set, batch atomically replaces all terms. After a *TermError, nothing has been written.
// onProgress is passed to the store, and may be nil.
func Import(ctx context.Context, termStore *store.Terms, collectionName string, batch *Batch, shouldReplace bool, onProgress func(int)) (store.TermCounts, error) {
	if err := ValidateCollectionName("collection", collectionName); err != nil {
		return store.TermCounts{}, err
	}
	var err error
	switch {
	case !shouldReplace:
		err = batch.checkTextlessTermsExist(ctx, termStore, collectionName)
	case batch.Len() == 0:
		return store.TermCounts{}, fmt.Errorf("the input contains no terms, so collection %q was not replaced", collectionName)
	default:
		err = batch.checkAllTermsHaveText()
	}
	// The write checks this too, but only after a replacement has been staged.
	if err != nil || shouldReplace {
		err = cmp.Or(termStore.CheckUnpartitioned(ctx, collectionName), err)
	}
	if err != nil {
		return store.TermCounts{}, err
	}
	return batch.write(ctx, termStore, collectionName, shouldReplace, onProgress)
}

// ImportBatches is Import for terms that may have teams. It then creates missing teams, and a missing collection
// as TEAM. shouldReplace applies to each team in batches separately, and leaves other teams unchanged.
func (st Stores) ImportBatches(ctx context.Context, collectionName string, batches *Batches, shouldReplace bool, onProgress func(int)) (store.TermCounts, error) {
	if len(batches.batchByTeam) == 0 {
		return Import(ctx, st.Terms, collectionName, cmp.Or(batches.shared, NewBatch(0)), shouldReplace, onProgress)
	}
	if err := ValidateCollectionName("collection", collectionName); err != nil {
		return store.TermCounts{}, err
	}
	counts, _, err := st.importPartitions(ctx, collectionName, batches.batchByTeam, shouldReplace, onProgress)
	return counts, err
}

// Prune removes the terms whose base weight plus popularity score is below threshold, and returns
// their number. A dry run only counts them. In a TEAM collection, a nil teamID selects all teams.
func (st Stores) Prune(ctx context.Context, collectionName string, teamID *string, threshold float64, isDryRun bool) (int, error) {
	if err := cmp.Or(ValidateCollectionName("collection", collectionName), validateWeight("below", &threshold)); err != nil {
		return 0, err
	}
	var total atomic.Int64
	err := st.forEachLocation(ctx, collectionName, teamID, func(location termLocation) error {
		prunedCount, err := location.terms.Prune(ctx, location.name, threshold, isDryRun)
		total.Add(int64(prunedCount))
		return err
	})
	return int(total.Load()), err
}

// ExportedTerm is a term with the ID of its team, which is "" unless its collection is TEAM.
type ExportedTerm struct {
	store.Term
	TeamID string
}

// ExportedCollection is the result of Stores.Export.
type ExportedCollection struct {
	Terms         []ExportedTerm
	IsPartitioned bool // It has TEAM visibility.
}

// Export returns a collection's terms, sorted by team, then by descending base weight,
// text and id. In a TEAM collection, a nil teamID selects all teams.
func (st Stores) Export(ctx context.Context, collectionName string, teamID *string) (ExportedCollection, error) {
	if err := ValidateCollectionName("collection", collectionName); err != nil {
		return ExportedCollection{}, err
	}
	collection, err := st.Terms.GetCollection(ctx, collectionName)
	if err != nil {
		return ExportedCollection{}, err
	}
	var mu sync.Mutex
	var terms []ExportedTerm
	err = st.forEachLocation(ctx, collectionName, teamID, func(location termLocation) error {
		return location.terms.Scan(ctx, location.name, func(page []store.Term) {
			mu.Lock()
			defer mu.Unlock()
			for _, term := range page {
				terms = append(terms, ExportedTerm{term, location.team.ID})
			}
		})
	})
	if err != nil {
		return ExportedCollection{}, err
	}
	// A scan may return duplicates.
	compareIDs := func(a, b ExportedTerm) int {
		return cmp.Or(strings.Compare(a.TeamID, b.TeamID), strings.Compare(a.ID, b.ID))
	}
	slices.SortFunc(terms, compareIDs)
	terms = slices.CompactFunc(terms, func(a, b ExportedTerm) bool { return compareIDs(a, b) == 0 })
	slices.SortFunc(terms, func(a, b ExportedTerm) int {
		if order := cmp.Or(strings.Compare(a.TeamID, b.TeamID), cmp.Compare(b.Weight, a.Weight)); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.Text, b.Text), strings.Compare(a.ID, b.ID))
	})
	return ExportedCollection{terms, collection.PartitionName != ""}, nil
}

// WaitForIndexLoad blocks until the running servers have loaded the latest write to a collection.
// A large index takes seconds to build, and queries that follow an import must reflect it.
func WaitForIndexLoad(ctx context.Context, termStore *store.Terms, collectionName string) error {
	// A server needs up to two polls to detect a change, or to retry a failed load.
	const idlePeriod = 3 * pollInterval
	for idleSince := time.Now(); time.Since(idleSince) < idlePeriod; {
		if err := periodic.Sleep(ctx, pollInterval/2); err != nil {
			return err
		}
		isLoading, err := termStore.IsLoading(ctx, collectionName)
		if err != nil {
			return err
		}
		if isLoading {
			idleSince = time.Now()
		}
	}
	return nil
}
