package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

var removeTermsScript = loadScript("terms/remove", collectionParams, rdb.Idempotent, rdb.Keys("termsKey", "popularityKey"), rdb.StringLists("termIDs"))

// ErrReplaced means that a collection was replaced while it was being read.
var ErrReplaced = errors.New("the collection was replaced while it was being read; try again")

// One command handles at most maxBatchTerms terms and about maxBatchBytes, so that it never blocks Redis for long.
const (
	maxBatchTerms = 250
	maxBatchBytes = 128 << 10
)

// Term is a stored term.
type Term struct {
	ID, Text   string
	Weight     float64
	Aliases    []string
	Payload    string // a JSON object, or empty
	Popularity PopularityScore
}

// TermChange adds or updates a term. A zero field leaves the stored value
// unchanged. No string in it may contain a control character.
type TermChange struct {
	ID, Text string
	Weight   *float64
	Aliases  []string // empty but not nil to clear them
	Payload  string   // a compact JSON object, or NoPayload
}

// NoPayload clears a term's payload.
const NoPayload = "null"

// Terms stores collections of terms. A result of InTeam stores one team's partitions instead.
type Terms struct {
	db   *rdb.Client
	now  func() time.Time
	keys termKeyspace
	team *TeamRef // set by InTeam
}

// Count returns the number of terms in a collection.
func (t *Terms) Count(ctx context.Context, collection string) (int, error) {
	return t.db.Do(ctx, "hlen", t.keys.termsKey(collection)).Int()
}

// Get returns the terms with these IDs, in order. A missing term has its ID and an empty Text.
func (t *Terms) Get(ctx context.Context, collection string, ids []string) ([]Term, error) {
	terms := make([]Term, 0, len(ids))
	for batch := range slices.Chunk(ids, maxBatchTerms) {
		pipe := t.db.Pipeline()
		recordsCmd := pipe.HMGet(ctx, t.keys.termsKey(collection), batch...)
		scoresCmd := pipe.HMGet(ctx, t.keys.popularityKey(collection), batch...)
		if _, err := pipe.Exec(ctx); err != nil {
			return nil, err
		}
		records, scores := rdb.DecodeSlice(recordsCmd).Tuple(len(batch)), rdb.DecodeSlice(scoresCmd).Tuple(len(batch))
		for i, id := range batch {
			term := decodeTerm(id, records.At(i).OptionalText())
			term.Popularity = decodePopularity(scores.At(i).OptionalText())
			terms = append(terms, term)
		}
		if err := cmp.Or(records.Err(), scores.Err()); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// Scan passes a collection's terms to visit, in pages and in no particular order. It may
// visit a term twice, and may skip one that changes during the scan.
func (t *Terms) Scan(ctx context.Context, collection string, visit func([]Term)) error {
	before, err := t.GetCollection(ctx, collection)
	if err != nil {
		return err
	}
	popularityByID := map[string]PopularityScore{}
	err = t.scanHash(ctx, t.keys.popularityKey(collection), func(idsAndRecords []string) {
		for pair := range slices.Chunk(idsAndRecords, 2) {
			popularityByID[pair[0]] = decodePopularity(pair[1])
		}
	})
	if err != nil {
		return err
	}
	err = t.scanHash(ctx, t.keys.termsKey(collection), func(idsAndRecords []string) {
		terms := make([]Term, 0, len(idsAndRecords)/2)
		for pair := range slices.Chunk(idsAndRecords, 2) {
			term := decodeTerm(pair[0], pair[1])
			term.Popularity = popularityByID[term.ID]
			terms = append(terms, term)
		}
		visit(terms)
	})
	if err != nil {
		return err
	}
	after, err := t.GetCollection(ctx, collection)
	if err == nil && after.generation != before.generation {
		return ErrReplaced
	}
	return err
}

// scanHash passes the pages of the hash at key to visit, and fetches the next ones while that runs.
func (t *Terms) scanHash(ctx context.Context, key string, visit func(namesAndValues []string)) (err error) {
	const maxPrefetchedPages = 8
	pages := make(chan []string, maxPrefetchedPages)
	go func() {
		defer close(pages)
		err = t.fetchHashPages(ctx, key, func(page []string) { pages <- page })
	}()
	for page := range pages {
		visit(page)
	}
	return err
}

// fetchHashPages reads the hash at key, and adapts HSCAN's COUNT so that a page has about maxBatchBytes.
func (t *Terms) fetchHashPages(ctx context.Context, key string, visit func(namesAndValues []string)) error {
	const initialCount, maxCount = 50, 2 * maxBatchTerms
	for cursor, count := uint64(0), initialCount; ; {
		page, nextCursor, err := t.db.Direct().HScan(ctx, key, cursor, "", int64(count)).Result()
		if err != nil {
			return err
		}
		byteCount := 1
		for _, text := range page {
			byteCount += len(text)
		}
		count = min(1+len(page)/2*maxBatchBytes/byteCount, maxCount)
		visit(page)
		if cursor = nextCursor; cursor == 0 {
			return nil
		}
	}
}

// Remove deletes terms with their popularity scores, and returns the number that existed.
func (t *Terms) Remove(ctx context.Context, collection string, ids []string) (removedCount int, err error) {
	for batch := range slices.Chunk(ids, maxBatchTerms) {
		call := t.newCollectionCall(removeTermsScript, collection).
			Key("termsKey", t.keys.termsKey(collection)).
			Key("popularityKey", t.keys.popularityKey(collection)).
			StringList("termIDs", batch)
		reply := t.evalOnCollection(ctx, collection, call)
		if removedCount += reply.Int(); reply.Err() != nil {
			return removedCount, reply.Err()
		}
	}
	return removedCount, nil
}

// A term's record is its weight, text, aliases and payload, joined by termSeparator.
// terms/put.lua fills in the parts that a change leaves empty.
const (
	termSeparator  = "\t"
	aliasSeparator = "\x1f"

	// Lua patterns for a record.
	termPartPattern    = "([^" + termSeparator + "]*)" + termSeparator
	termPartsPattern   = "^" + termPartPattern + termPartPattern + termPartPattern + "(.*)"
	termWeightPattern  = "^[^" + termSeparator + "]*"
	termHasTextPattern = termWeightPattern + termSeparator + "[^" + termSeparator + "]"
)

func (c TermChange) encode() string {
	aliases := ""
	if c.Aliases != nil {
		aliases = strings.Join(c.Aliases, aliasSeparator) + aliasSeparator
	}
	return formatWeight(c.Weight) + termSeparator + c.Text + termSeparator + aliases + termSeparator + c.Payload
}

func decodeTerm(id, record string) Term {
	term := Term{ID: id}
	weight, record, _ := strings.Cut(record, termSeparator)
	term.Text, record, _ = strings.Cut(record, termSeparator)
	aliases, payload, _ := strings.Cut(record, termSeparator)
	if weight != "" {
		term.Weight, _ = strconv.ParseFloat(weight, 64)
	}
	if aliases = strings.TrimSuffix(aliases, aliasSeparator); aliases != "" {
		term.Aliases = strings.Split(aliases, aliasSeparator)
	}
	if payload != NoPayload {
		term.Payload = payload
	}
	return term
}

func formatWeight(weight *float64) string {
	if weight == nil {
		return ""
	}
	return strconv.FormatFloat(*weight, 'g', -1, 64)
}
