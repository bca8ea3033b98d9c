package autocomplete

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

const (
	// idleMissPruneInterval replaces missPruneInterval while only expiry can make a stored miss obsolete.
	idleMissPruneInterval = 10 * time.Minute
	// maxPrivatePrefixCount is the highest count at which a stored beginning of a private text is
	// deleted. A more frequent one is a search in its own right, as "john" is beside "john@".
	maxPrivatePrefixCount = 3
	// maxSplitKeystrokes is the most characters by which two servers' last prefixes of one keystroke sequence are taken to differ.
	maxSplitKeystrokes = 4
)

// missState is one server's state of a collection's misses.
type missState struct {
	missBuffer
	// flushMu is held while misses move from the buffer to Redis, so that a listing has each exactly once.
	flushMu sync.Mutex

	// Only pruneMisses uses these.
	prunedAt      time.Time
	prunedVersion uint64
}

// ListMisses returns the most frequent prefixes at which typing ended with no results in a
// collection. It includes this server's pending misses, without storing them.
func (s *Service) ListMisses(ctx context.Context, collectionName string, first int) ([]Miss, error) {
	if err := validate.Range("first", first, 1, store.MaxMisses); err != nil {
		return nil, err
	}
	c := s.getCollections()[collectionName]
	if c == nil { // It was created since the last poll.
		c = s.newCollection(s.deps.Terms, collectionName, s.rebuildSlots)
	}
	c.misses.flushMu.Lock()
	pending, err := c.flushEndedMisses(ctx, time.Now())
	s.logBackgroundError(err) // A failed flush does not fail the read.
	stored, err := s.deps.Terms.ListMisses(ctx, collectionName)
	c.misses.flushMu.Unlock()
	if err != nil {
		return nil, err
	}

	current, obsolete := c.partitionStoredMisses(stored)
	misses := make([]Miss, 0, first)
	for _, miss := range mergeMisses(slices.Concat(current, c.filterBufferedMisses(pending, pending))) {
		if c.hasResults(miss.Prefix) {
			obsolete = append(obsolete, miss.Prefix)
		} else if misses = append(misses, miss); len(misses) == first {
			break
		}
	}
	s.logBackgroundError(s.deps.Terms.RemoveMisses(ctx, collectionName, obsolete))
	return misses, nil
}

// ClearMisses deletes a collection's stored misses, and this server's pending ones.
func (s *Service) ClearMisses(ctx context.Context, collectionName string) error {
	if err := ValidateCollectionName("collection", collectionName); err != nil {
		return err
	}
	if _, err := s.deps.Terms.GetCollection(ctx, collectionName); err != nil {
		return err
	}
	if c := s.getCollections()[collectionName]; c != nil {
		c.misses.flushMu.Lock()
		defer c.misses.flushMu.Unlock()
		c.misses.discardPending()
	}
	return s.deps.Terms.ClearMisses(ctx, collectionName)
}

// flushMisses writes the misses at which typing had ended by now to Redis.
func (s *Service) flushMisses(ctx context.Context, now time.Time) error {
	var errs []error
	for _, c := range s.getCollections() {
		c.misses.flushMu.Lock()
		_, err := c.flushEndedMisses(ctx, now)
		c.misses.flushMu.Unlock()
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// flushEndedMisses returns the misses that remain pending. Those that fail to be written
// are dropped. The caller must hold c.misses.flushMu.
func (c *collection) flushEndedMisses(ctx context.Context, now time.Time) (pending []Miss, err error) {
	ended, pending := c.misses.drain(now)
	misses := c.filterBufferedMisses(ended, slices.Concat(ended, pending))
	misses = slices.DeleteFunc(misses, func(miss Miss) bool { return c.hasResults(miss.Prefix) })
	return pending, c.termStore.AddMisses(ctx, c.name, misses)
}

// filterBufferedMisses normalizes and merges misses. It omits the beginnings of private
// texts, and pinyin that was converted to the characters of one of concurrentMisses.
func (c *collection) filterBufferedMisses(misses, concurrentMisses []Miss) []Miss {
	if len(misses) == 0 {
		return nil
	}
	privateTexts, isConverted := c.misses.getPrivateTexts(), newConversionMatcher(concurrentMisses)
	var filtered []Miss
	for _, miss := range misses {
		if miss.Prefix = normalizeMiss(miss.Prefix); !privateTexts.hasPrefix(miss.Prefix) && !isConverted(miss.Prefix) {
			filtered = append(filtered, miss)
		}
	}
	return mergeMisses(filtered)
}

// pruneMisses deletes the obsolete misses of every collection from Redis. It is not safe for concurrent use.
func (s *Service) pruneMisses(ctx context.Context) error {
	var errs []error
	for _, c := range s.getCollections() {
		errs = append(errs, c.pruneMisses(ctx))
	}
	return errors.Join(errs...)
}

func (c *collection) pruneMisses(ctx context.Context) error {
	version := c.version.Load()
	hasChanged := version != c.misses.prunedVersion
	if !hasChanged && len(c.misses.getPrivateTexts()) == 0 && time.Since(c.misses.prunedAt) < idleMissPruneInterval {
		return nil
	}
	stored, err := c.termStore.ListMisses(ctx, c.name)
	if err != nil {
		return err
	}
	current, obsolete := c.partitionStoredMisses(stored)
	for _, miss := range current {
		if hasChanged && ctx.Err() == nil && c.hasResults(miss.Prefix) {
			obsolete = append(obsolete, miss.Prefix)
		}
	}
	if err := c.termStore.RemoveMisses(ctx, c.name, obsolete); err != nil {
		return err
	}
	c.misses.prunedAt, c.misses.prunedVersion = time.Now(), version
	return nil
}

// partitionStoredMisses separates the prefixes that are private, begin a private text, or
// were the last keystroke that one server received of a sequence that ended on another.
// Only the last occurrence of a prefix has a time, so the latter applies only to a count of 1.
func (c *collection) partitionStoredMisses(stored []store.StoredMiss) (current []Miss, obsolete []string) {
	byPrefix := make(map[string]store.StoredMiss, len(stored))
	for _, miss := range stored {
		byPrefix[miss.Prefix] = miss
	}
	isSuperseded := map[string]bool{}
	for _, miss := range stored {
		beginning := miss.Prefix
		for range maxSplitKeystrokes {
			beginning = trimLastRune(beginning)
			if shorter, ok := byPrefix[beginning]; ok && shorter.Count == 1 && areConcurrent(shorter, miss) {
				isSuperseded[beginning] = true
			}
		}
	}

	privateTexts := c.misses.getPrivateTexts()
	for _, miss := range stored {
		_, isPrivate := findPrivateText(miss.Prefix)
		if isPrivate || isSuperseded[miss.Prefix] || miss.Count <= maxPrivatePrefixCount && privateTexts.hasPrefix(miss.Prefix) {
			obsolete = append(obsolete, miss.Prefix)
		} else {
			current = append(current, miss.Miss)
		}
	}
	return current, obsolete
}

// areConcurrent reports whether a and b are known to have last occurred within typingTimeout of each other.
func areConcurrent(a, b store.StoredMiss) bool {
	return !a.OccurredAt.IsZero() && a.OccurredAt.Sub(b.OccurredAt).Abs() < typingTimeout
}

// hasResults reports whether the broadest search for prefix finds a term. A prefix that
// misses only in alphabetical order or without typo tolerance is not a gap in the collection.
func (c *collection) hasResults(prefix string) bool {
	termIndex := c.index.Load()
	return termIndex != nil && len(termIndex.Search(index.Query{Prefix: prefix, Limit: 1, Fuzzy: true})) > 0
}

// mergeMisses sums the counts of each prefix, and sorts by descending count and then prefix, as Redis does.
func mergeMisses(misses []Miss) []Miss {
	counts := make(map[string]int, len(misses))
	for _, miss := range misses {
		counts[miss.Prefix] += miss.Count
	}
	merged := make([]Miss, 0, len(counts))
	for prefix, count := range counts {
		merged = append(merged, Miss{Prefix: prefix, Count: count})
	}
	slices.SortFunc(merged, func(a, b Miss) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Prefix, a.Prefix)) })
	return merged
}
