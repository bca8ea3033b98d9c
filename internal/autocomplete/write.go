package autocomplete

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// maxTermsPerCall limits the terms that one API call writes or removes.
const maxTermsPerCall = store.MaxListedTerms

// PutTerms upserts terms, and returns the number of distinct terms written. If any term is invalid, nothing is
// written. It creates a missing collection, as TEAM if teamID is not nil, and also a missing team.
func (s *Service) PutTerms(ctx context.Context, collectionName string, teamID *string, terms []Term) (int, error) {
	err := cmp.Or(ValidateCollectionName("collection", collectionName), validateTeamID(teamID), validate.Count("terms", len(terms), maxTermsPerCall))
	if err != nil {
		return 0, err
	}
	batch := NewBatch(len(terms))
	for i, term := range terms {
		if err := batch.Add(i, term); err != nil {
			return 0, withTermIndex(err)
		}
	}
	var counts store.TermCounts
	if teamID == nil {
		counts, err = s.putSharedTerms(ctx, collectionName, batch)
	} else {
		counts, err = s.putTeamTerms(ctx, collectionName, *teamID, batch)
	}
	if err != nil {
		return 0, withTermIndex(err)
	}
	return counts.Added + counts.Updated, nil
}

func (s *Service) putSharedTerms(ctx context.Context, collectionName string, batch *Batch) (store.TermCounts, error) {
	counts, err := Import(ctx, s.deps.Terms, collectionName, batch, false, nil)
	if err != nil {
		return counts, err
	}
	ids := make([]string, batch.Len())
	for i, change := range batch.changes {
		ids[i] = change.ID
	}
	s.syncAfterWrite(ctx, collectionName, ids)
	return counts, nil
}

func (s *Service) putTeamTerms(ctx context.Context, collectionName, teamID string, batch *Batch) (store.TermCounts, error) {
	counts, changed, err := s.deps.importPartitions(ctx, collectionName, map[string]*Batch{teamID: batch}, false, nil)
	for _, id := range changed {
		s.partitions.invalidate(id)
		if c := s.getCollections()[collectionName]; c == nil || c.getPartitionName() != id.Name {
			s.syncAfterWrite(ctx, collectionName, nil)
		}
	}
	return counts, err
}

// withTermIndex converts a *TermError to an API error with a field path such as
// "terms[2].text". It returns any other error unchanged.
func withTermIndex(err error) error {
	if termErr, ok := errors.AsType[*TermError](err); ok {
		return apierror.InItem(err, "terms", termErr.Index)
	}
	return err
}

// RemoveTerms removes the terms with ids, and returns the number that existed.
// teamID is required for a TEAM collection, and must be nil for any other.
func (s *Service) RemoveTerms(ctx context.Context, collectionName string, teamID *string, ids []string) (removedCount int, err error) {
	if err := cmp.Or(ValidateCollectionName("collection", collectionName), validateTeamID(teamID), validate.Count("ids", len(ids), maxTermsPerCall)); err != nil {
		return 0, err
	}
	ids = slices.DeleteFunc(slices.Clone(ids), isInvalidTermID)
	if teamID == nil {
		if removedCount, err = s.deps.Terms.Remove(ctx, collectionName, ids); err == nil {
			s.syncAfterWrite(ctx, collectionName, ids)
		}
		return removedCount, err
	}
	err = s.deps.forEachLocation(ctx, collectionName, teamID, func(partition termLocation) (err error) {
		defer s.partitions.invalidate(store.PartitionID{TeamGeneration: partition.team.Generation, Name: partition.name})
		removedCount, err = partition.terms.Remove(ctx, partition.name, ids)
		return err
	})
	return removedCount, err
}

// ConfigureCollection updates the settings that are not zero, creating the collection if it does not exist.
func (s *Service) ConfigureCollection(ctx context.Context, collectionName string, visibility Visibility, pickWeight *float64) error {
	if err := cmp.Or(ValidateCollectionName("name", collectionName), validateWeight("pickWeight", pickWeight)); err != nil {
		return err
	}
	if collectionName == store.DefaultCollection && visibility != "" && visibility != Public {
		return apierror.InvalidField("visibility", "must be PUBLIC for the collection %q", collectionName)
	}
	err := s.runWithCleanup(ctx, collectionName, func() error { return s.deps.Terms.ConfigureCollection(ctx, collectionName, visibility, pickWeight) })
	if err == nil {
		s.syncAfterWrite(ctx, collectionName, nil)
	}
	return err
}

// DeleteCollection deletes a collection and all of its data.
func (s *Service) DeleteCollection(ctx context.Context, collectionName string) error {
	if err := ValidateCollectionName("name", collectionName); err != nil {
		return err
	}
	if collectionName == store.DefaultCollection {
		return apierror.InvalidField("name", "must not be %q, which cannot be deleted", collectionName)
	}
	err := s.runWithCleanup(ctx, collectionName, func() error { return s.deps.Terms.DeleteCollection(ctx, collectionName) })
	if err == nil {
		s.syncAfterWrite(ctx, collectionName, nil)
	}
	return apierror.WithField(err, "name")
}
