package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

// missesKey scores each prefix by its count, and missTimesKey by its last occurrence in Unix milliseconds.
// A prefix that release 0.1.0 stored has no time. The first ListMisses gives it the negated
// current time, which starts its TTL and marks its last occurrence as unknown.

const (
	// MaxMisses is the number of most frequent misses that a collection retains.
	MaxMisses = 1000
	// missTTL is how long a miss is retained after its last occurrence.
	missTTL = 30 * dayLength
)

var (
	// missParams are the parameters of lua/lib/misses.lua.
	missParams = rdb.Keys("missesKey", "missTimesKey")

	addMissesScript    = loadScript("terms/add_misses", collectionParams, missParams, rdb.Idempotent, rdb.Numbers("now"), rdb.StringLists("prefixesAndCounts"))
	listMissesScript   = loadScript("terms/list_misses", missParams, rdb.Numbers("now")).WithAllowOOM()
	removeMissesScript = loadScript("terms/remove_misses", missParams, rdb.StringLists("prefixes")).WithAllowOOM()
)

// Miss is a prefix that had no completion, and the number of times that occurred.
type Miss struct {
	Prefix string
	Count  int
}

// StoredMiss is a Miss with the time of its last occurrence.
type StoredMiss struct {
	Miss
	OccurredAt time.Time // zero if unknown
}

// AddMisses adds to a collection's miss counts, and restarts the TTL of each of misses.
func (t *Terms) AddMisses(ctx context.Context, collection string, misses []Miss) error {
	for batch := range slices.Chunk(misses, maxBatchTerms) {
		var prefixesAndCounts []string
		for _, miss := range batch {
			prefixesAndCounts = append(prefixesAndCounts, miss.Prefix, strconv.Itoa(miss.Count))
		}
		call := t.bindMissKeys(t.newCollectionCall(addMissesScript, collection), collection).
			Arg("now", t.now().UnixMilli()).
			StringList("prefixesAndCounts", prefixesAndCounts)
		if err := checkOK(t.evalOnCollection(ctx, collection, call)); err != nil {
			return err
		}
	}
	return nil
}

// ListMisses deletes a collection's expired misses, and returns the others by descending count.
// There are at most 2 × MaxMisses.
func (t *Terms) ListMisses(ctx context.Context, collection string) ([]StoredMiss, error) {
	reply := t.db.Eval(ctx, t.bindMissKeys(listMissesScript.NewCall(), collection).Arg("now", t.now().UnixMilli()))
	misses := make([]StoredMiss, reply.Len())
	for i := range misses {
		row := reply.At(i).Tuple(3)
		misses[i].Miss = Miss{Prefix: row.At(0).Text(), Count: row.At(1).Int()}
		if millis := row.At(2).Int64(); millis > 0 {
			misses[i].OccurredAt = time.UnixMilli(millis)
		}
	}
	if err := reply.Err(); err != nil {
		return nil, err
	}
	return misses, nil
}

// RemoveMisses deletes the misses with prefixes from a collection.
func (t *Terms) RemoveMisses(ctx context.Context, collection string, prefixes []string) error {
	for batch := range slices.Chunk(prefixes, maxBatchTerms) {
		call := t.bindMissKeys(removeMissesScript.NewCall(), collection).StringList("prefixes", batch)
		if err := checkOK(t.db.Eval(ctx, call)); err != nil {
			return err
		}
	}
	return nil
}

// ClearMisses deletes all misses of a collection.
func (t *Terms) ClearMisses(ctx context.Context, collection string) error {
	return t.db.Do(ctx, "del", t.keys.missesKey(collection), t.keys.missTimesKey(collection)).Err()
}

func (t *Terms) bindMissKeys(call *rdb.Call, collection string) *rdb.Call {
	return call.Key("missesKey", t.keys.missesKey(collection)).Key("missTimesKey", t.keys.missTimesKey(collection))
}
