package autocomplete

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

// termSet is an index, and the state that is needed to decay its weights.
type termSet struct {
	index       *index.Index
	weightsByID map[string]termWeight // only the terms that have a popularity score
	day         store.Day             // the day to which the weights in index are decayed
}

// termWeight is the two components of a term's weight in the index.
type termWeight struct {
	base       float64
	popularity store.PopularityScore
}

func (w termWeight) computeTotal(day store.Day) float64 { return w.base + w.popularity.DecayedAt(day) }

// loadTermSet scans a collection, and indexes each page concurrently with the fetch of the next.
// It uses workerCount goroutines in addition to the scan.
func loadTermSet(ctx context.Context, termStore *store.Terms, collectionName string, workerCount int) (*termSet, error) {
	set := &termSet{weightsByID: map[string]termWeight{}, day: termStore.Today()}
	builder := index.NewBuilder()
	var workers errgroup.Group
	workers.SetLimit(workerCount)
	err := termStore.Scan(ctx, collectionName, func(page []store.Term) {
		terms := set.toIndexTerms(page)
		workers.Go(func() error {
			builder.Add(terms...)
			return nil
		})
	})
	_ = workers.Wait()
	if err != nil {
		return nil, err
	}
	set.index = builder.BuildWithWorkers(workerCount)
	return set, nil
}

// reloadTerms fetches the terms with ids, and adds, updates or removes them in the index.
func (s *termSet) reloadTerms(ctx context.Context, termStore *store.Terms, collectionName string, ids []string) error {
	storedTerms, err := termStore.Get(ctx, collectionName, ids)
	if err != nil {
		return err
	}
	var changedTerms []index.Term
	var removedIDs []string
	for _, term := range s.toIndexTerms(storedTerms) {
		previous, isIndexed := s.index.Get(term.ID)
		switch {
		case term.Text == "":
			removedIDs = append(removedIDs, term.ID)
		case isIndexed && previous.Text == term.Text && previous.Payload == term.Payload && slices.Equal(previous.Aliases, term.Aliases):
			s.index.SetWeight(term.ID, term.Weight)
		default:
			changedTerms = append(changedTerms, term)
		}
	}
	s.index.Put(changedTerms...)
	s.index.Remove(removedIDs...)
	return nil
}

// toIndexTerms converts storedTerms, and updates their entries in s.weightsByID.
func (s *termSet) toIndexTerms(storedTerms []store.Term) []index.Term {
	terms := make([]index.Term, len(storedTerms))
	for i, t := range storedTerms {
		weight := termWeight{base: t.Weight, popularity: t.Popularity}
		if t.Popularity.Weight > 0 {
			s.weightsByID[strings.Clone(t.ID)] = weight // t.ID may be a substring of a whole Redis reply.
		} else {
			delete(s.weightsByID, t.ID)
		}
		terms[i] = index.Term{ID: t.ID, Text: t.Text, Weight: weight.computeTotal(s.day), Aliases: t.Aliases, Payload: t.Payload}
	}
	return terms
}

// applyDecay recomputes the weights for today, and reports whether any changed.
func (s *termSet) applyDecay(today store.Day) bool {
	if today == s.day {
		return false
	}
	s.day = today
	for id, weight := range s.weightsByID {
		s.index.SetWeight(id, weight.computeTotal(today))
	}
	return len(s.weightsByID) > 0
}
