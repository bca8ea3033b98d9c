package autocomplete

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// NoPayload as a Term's Payload clears the stored payload.
const NoPayload = store.NoPayload

// Term is the unvalidated input of an upsert. A field that has its zero value leaves
// that field of the stored term unchanged.
type Term struct {
	ID, Text *string
	Weight   *float64
	Aliases  []string // an empty, non-nil slice clears the aliases
	Payload  string   // a compact JSON object, or NoPayload
}

// TermChange is a validated Term.
type TermChange = store.TermChange

// TermError is a validation error for one term of a batch.
type TermError struct {
	Index int // as passed to Batch.Add
	Err   error
}

func (e *TermError) Error() string { return fmt.Sprintf("term %d: %v", e.Index, e.Err) }

func (e *TermError) Unwrap() error { return e.Err }

// Batch is a set of validated terms with distinct ids.
type Batch struct {
	changes         []store.TermChange
	changeIndexByID map[string]int
	// textlessIndexByID has the TermError.Index of each term without a text, which must already be stored.
	textlessIndexByID map[string]int
	mergedCount       int
}

// NewBatch returns an empty Batch that is preallocated for capacity terms.
func NewBatch(capacity int) *Batch {
	return &Batch{
		changes:           make([]store.TermChange, 0, capacity),
		changeIndexByID:   make(map[string]int, capacity),
		textlessIndexByID: map[string]int{},
	}
}

// Len returns the number of distinct terms.
func (b *Batch) Len() int { return len(b.changes) }

// MergedCount returns the number of terms that had the id of an earlier one.
func (b *Batch) MergedCount() int { return b.mergedCount }

// Changes returns the validated and merged terms, in the order of their first occurrences. Each has an ID.
func (b *Batch) Changes() []TermChange { return b.changes }

// GetTextlessIndex returns the input index of the term with id, if that has no text and so must already be stored.
func (b *Batch) GetTextlessIndex(id string) int { return b.textlessIndexByID[id] }

// Add validates and adds term, or returns a *TermError with inputIndex. Terms with the same id are
// merged: the one with the highest weight, or else the first, takes precedence, and the
// others supply only the fields that it omits.
func (b *Batch) Add(inputIndex int, term Term) error {
	change, err := term.toChange()
	if err != nil {
		return &TermError{Index: inputIndex, Err: err}
	}
	if i, isDuplicate := b.changeIndexByID[change.ID]; isDuplicate {
		change = mergeChanges(b.changes[i], change)
		b.changes[i] = change
		b.mergedCount++
	} else {
		b.changeIndexByID[change.ID] = len(b.changes)
		b.changes = append(b.changes, change)
	}
	if change.Text == "" {
		b.textlessIndexByID[change.ID] = inputIndex
	} else {
		delete(b.textlessIndexByID, change.ID)
	}
	return nil
}

func mergeChanges(primary, fallback store.TermChange) store.TermChange {
	if fallback.Weight != nil && (primary.Weight == nil || *fallback.Weight > *primary.Weight) {
		primary, fallback = fallback, primary
	}
	primary.Text = cmp.Or(primary.Text, fallback.Text)
	primary.Payload = cmp.Or(primary.Payload, fallback.Payload)
	if primary.Aliases == nil {
		primary.Aliases = fallback.Aliases
	}
	return primary
}

// checkTextlessTermsExist returns a *TermError for the first term that has no text and is not stored.
func (b *Batch) checkTextlessTermsExist(ctx context.Context, termStore *store.Terms, collectionName string) error {
	indexByID := b.textlessIndexByID
	ids := slices.SortedFunc(maps.Keys(indexByID), func(x, y string) int { return cmp.Compare(indexByID[x], indexByID[y]) })
	for chunk := range slices.Chunk(ids, maxTermsPerCall) {
		storedTerms, err := termStore.Get(ctx, collectionName, chunk)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(storedTerms, func(t store.Term) bool { return t.Text == "" }); i >= 0 {
			return &TermError{Index: indexByID[chunk[i]], Err: errTextRequired}
		}
	}
	return nil
}

// checkAllTermsHaveText returns a *TermError for the first term that has no text.
func (b *Batch) checkAllTermsHaveText() error {
	if len(b.textlessIndexByID) == 0 {
		return nil
	}
	return &TermError{Index: slices.Min(slices.Collect(maps.Values(b.textlessIndexByID))), Err: errTextRequired}
}

// write upserts b into a collection or, with shouldReplace, replaces the collection's terms with b.
func (b *Batch) write(ctx context.Context, termStore *store.Terms, collectionName string, shouldReplace bool, onProgress func(int)) (store.TermCounts, error) {
	if shouldReplace {
		return termStore.Replace(ctx, collectionName, b.changes, onProgress)
	}
	return termStore.Put(ctx, collectionName, b.changes, onProgress)
}

// Batches is a Batch for each team, or one Batch of terms that have no team.
type Batches struct {
	shared      *Batch // nil until it has a term
	batchByTeam map[string]*Batch
	capacity    int
}

// NewBatches returns an empty Batches that expects up to capacity terms.
func NewBatches(capacity int) *Batches {
	return &Batches{batchByTeam: map[string]*Batch{}, capacity: capacity}
}

var errMixedTeams = apierror.InvalidField("teamId", "must be given for every term or for none")

// Add is Batch.Add for the batch of teamID, which is "" for a term that has no team.
func (b *Batches) Add(inputIndex int, teamID string, term Term) error {
	switch {
	case teamID == "" && len(b.batchByTeam) > 0, teamID != "" && b.shared != nil:
		return &TermError{Index: inputIndex, Err: errMixedTeams}
	case teamID == "":
		if b.shared == nil {
			b.shared = NewBatch(b.capacity)
		}
		return b.shared.Add(inputIndex, term)
	case b.batchByTeam[teamID] == nil:
		if err := validateTeamID(&teamID); err != nil {
			return &TermError{Index: inputIndex, Err: err}
		}
		b.batchByTeam[teamID] = NewBatch(0)
	}
	return b.batchByTeam[teamID].Add(inputIndex, term)
}

// All iterates over the batches by ascending team ID, which is "" for terms that have no team.
func (b *Batches) All() iter.Seq2[string, *Batch] {
	return func(yield func(string, *Batch) bool) {
		if b.shared != nil && !yield("", b.shared) {
			return
		}
		for _, teamID := range slices.Sorted(maps.Keys(b.batchByTeam)) {
			if !yield(teamID, b.batchByTeam[teamID]) {
				return
			}
		}
	}
}

// Len returns the sum of Batch.Len.
func (b *Batches) Len() int { return b.sum((*Batch).Len) }

// MergedCount returns the sum of Batch.MergedCount.
func (b *Batches) MergedCount() int { return b.sum((*Batch).MergedCount) }

func (b *Batches) sum(getCount func(*Batch) int) (total int) {
	for _, batch := range b.All() {
		total += getCount(batch)
	}
	return total
}
