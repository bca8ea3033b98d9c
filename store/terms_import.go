package store

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

// MaxListedTerms is the size of the largest write whose term IDs are listed in the change
// stream. A larger write is a bulk write, after which servers reload the collection.
const MaxListedTerms = 10_000

const (
	// maxConcurrentBatches lets batches share an fsync, yet queues only
	// a few milliseconds of work ahead of other requests.
	maxConcurrentBatches = 4
	// importLeaseTTL is how long a crashed bulk write still counts as running.
	importLeaseTTL = 10 * time.Second
	// stagingTTL is how long staged terms outlive the last batch. It removes those of
	// a crashed replacement of a partition, which CleanUpAbandonedImports does not visit.
	stagingTTL = 10 * time.Minute
)

var (
	// importParams are the parameters of lua/lib/term_changes.lua, and termsKey.
	importParams = rdb.Join(collectionParams, rdb.Keys("termsKey", "importLeasesKey"), rdb.Strings("importToken"))
	// stagingParams are the parameters of lua/lib/staging.lua, and stagedTermsKey.
	stagingParams = rdb.Join(rdb.Keys("stagingOwnersKey", "stagedTermsKey"), rdb.Strings("collectionName", "importToken"))

	putTermsScript   = loadScript("terms/put", importParams, rdb.Idempotent, rdb.StringLists("idsAndRecords"))
	pruneTermsScript = loadScript("terms/prune", importParams, rdb.Idempotent, rdb.Keys("popularityKey"),
		rdb.Strings("cursor"), rdb.Numbers("minWeight", "today"), rdb.Bools("isDryRun"))

	beginImportScript = loadScript("terms/import_begin", stagingParams, rdb.Idempotent, rdb.Keys("importLeasesKey"), rdb.Numbers("stagingTTL"))
	stageImportScript = loadScript("terms/import_stage", stagingParams, rdb.Keys("importLeasesKey", "termsKey"),
		rdb.Numbers("stagingTTL"), rdb.StringLists("idsAndRecords"))
	commitImportScript = loadScript("terms/import_commit", collectionParams, rdb.Idempotent, rdb.Keys("stagingOwnersKey", "stagedTermsKey", "termsKey"),
		rdb.Strings("importToken"), rdb.Numbers("stagedCount"))
	endImportScript       = loadScript("terms/import_end", stagingParams, rdb.Keys("importLeasesKey"))
	sweepPopularityScript = loadScript("terms/sweep_popularity", rdb.Keys("popularityKey", "termsKey"), rdb.Strings("cursor"))
)

// ErrSuperseded means that Replace was aborted, because a later one started, the collection was deleted, or staged terms were lost.
var ErrSuperseded = errors.New("replacement aborted: another import of this collection started, it was deleted, or Redis lost staged terms")

// TermCounts contains the number of terms that a write affected.
type TermCounts struct{ Added, Updated, Removed int }

// Put applies changes, whose IDs must be distinct, and creates the collection if necessary.
// Each batch is atomic, and Put can be repeated after an error.
// onProgress, if not nil, receives the size of each batch that was written.
func (t *Terms) Put(ctx context.Context, collection string, changes []TermChange, onProgress func(int)) (TermCounts, error) {
	var importToken string
	if len(changes) > MaxListedTerms {
		importToken = rand.Text()
		defer t.endImport(ctx, collection, importToken)
	}
	counts, err := writeTermBatches(ctx, changes, onProgress, func(ctx context.Context, idsAndRecords []string) rdb.Reply {
		call := t.newImportCall(putTermsScript, collection, importToken).StringList("idsAndRecords", idsAndRecords)
		return t.evalOnNewOrExistingCollection(ctx, collection, call)
	})
	if err != nil {
		return counts, err
	}
	return counts, t.invalidateEmptinessChecks(ctx, collection)
}

// Replace stages terms, of which there must be at least one, and then atomically replaces the
// collection's terms with them. Terms that remain keep their popularity scores. Of two
// concurrent replacements, the one that began first returns ErrSuperseded.
func (t *Terms) Replace(ctx context.Context, collection string, terms []TermChange, onProgress func(int)) (TermCounts, error) {
	importToken := rand.Text()
	defer t.endImport(ctx, collection, importToken)
	begin := t.newStagingCall(beginImportScript, collection, importToken).
		Key("importLeasesKey", t.keys.importLeasesKey(collection)).
		Arg("stagingTTL", stagingTTL)
	if err := checkOK(t.db.Eval(ctx, begin)); err != nil {
		return TermCounts{}, err
	}
	counts, err := writeTermBatches(ctx, terms, onProgress, func(ctx context.Context, idsAndRecords []string) rdb.Reply {
		stage := t.newStagingCall(stageImportScript, collection, importToken).
			Key("importLeasesKey", t.keys.importLeasesKey(collection)).
			Key("termsKey", t.keys.termsKey(collection)).
			Arg("stagingTTL", stagingTTL).
			StringList("idsAndRecords", idsAndRecords)
		return t.db.Eval(ctx, stage).MapNil(ErrSuperseded)
	})
	if err != nil {
		return TermCounts{}, err
	}
	previousCount, err := t.commitImport(ctx, collection, importToken, len(terms))
	if err != nil {
		return TermCounts{}, err
	}
	counts.Removed = max(previousCount-counts.Updated, 0)
	t.sweepPopularity(ctx, collection)
	return counts, t.invalidateEmptinessChecks(ctx, collection)
}

func (t *Terms) commitImport(ctx context.Context, collection, importToken string, stagedCount int) (previousCount int, err error) {
	call := t.newCollectionCall(commitImportScript, collection).
		Key("stagingOwnersKey", t.keys.stagingOwnersKey()).
		Key("stagedTermsKey", t.keys.stagedTermsKey(collection)).
		Arg("importToken", importToken).
		Key("termsKey", t.keys.termsKey(collection)).
		Arg("stagedCount", stagedCount)
	reply := t.evalOnNewOrExistingCollection(ctx, collection, call).Tuple(2)
	if reply.At(0).Enum(statusOK, statusPreconditionFailed) == statusPreconditionFailed {
		return 0, ErrSuperseded
	}
	return reply.At(1).Int(), reply.Err()
}

// writeTermBatches calls write concurrently for each batch of changes, and sums its replies of {added count, updated count}.
func writeTermBatches(ctx context.Context, changes []TermChange, onProgress func(int), write func(ctx context.Context, idsAndRecords []string) rdb.Reply) (TermCounts, error) {
	var mu sync.Mutex
	var counts TermCounts
	writers, writersCtx := errgroup.WithContext(ctx)
	writers.SetLimit(maxConcurrentBatches)
	for len(changes) > 0 && writersCtx.Err() == nil {
		idsAndRecords := encodeTermBatch(changes)
		batchLength := len(idsAndRecords) / 2
		changes = changes[batchLength:]
		writers.Go(func() error {
			reply := write(writersCtx, idsAndRecords).Tuple(2)
			addedCount, updatedCount := reply.At(0).Int(), reply.At(1).Int()
			if err := reply.Err(); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			counts.Added += addedCount
			counts.Updated += updatedCount
			if onProgress != nil {
				onProgress(batchLength)
			}
			return nil
		})
	}
	err := writers.Wait()
	if err == nil && len(changes) > 0 {
		err = ctx.Err()
	}
	return counts, err
}

// encodeTermBatch encodes the prefix of changes that fits in one batch.
func encodeTermBatch(changes []TermChange) (idsAndRecords []string) {
	changes = changes[:min(len(changes), maxBatchTerms)]
	idsAndRecords = make([]string, 0, 2*len(changes))
	for i, byteCount := 0, 0; i < len(changes) && byteCount < maxBatchBytes; i++ {
		record := changes[i].encode()
		idsAndRecords = append(idsAndRecords, changes[i].ID, record)
		byteCount += len(changes[i].ID) + len(record)
	}
	return idsAndRecords
}

// sweepPopularity deletes the popularity scores of the terms that a replacement
// removed. After a failure, the next replacement deletes the rest.
func (t *Terms) sweepPopularity(ctx context.Context, collection string) {
	for cursor := "0"; ; {
		reply := t.db.Eval(ctx, sweepPopularityScript.NewCall().
			Key("popularityKey", t.keys.popularityKey(collection)).
			Key("termsKey", t.keys.termsKey(collection)).
			Arg("cursor", cursor))
		if cursor = reply.Text(); reply.Err() != nil || cursor == "0" {
			return
		}
	}
}

// Prune deletes the terms whose weight plus popularity is below minWeight, and
// returns their number. With isDryRun, it only counts them.
func (t *Terms) Prune(ctx context.Context, collection string, minWeight float64, isDryRun bool) (prunedCount int, err error) {
	var importToken string
	for cursor := "0"; ; {
		if importToken == "" && prunedCount > MaxListedTerms && !isDryRun {
			importToken = rand.Text()
			defer t.endImport(ctx, collection, importToken)
		}
		call := t.newImportCall(pruneTermsScript, collection, importToken).
			Key("popularityKey", t.keys.popularityKey(collection)).
			Arg("cursor", cursor).
			Arg("minWeight", minWeight).
			Arg("today", int(t.Today())).
			Arg("isDryRun", isDryRun)
		reply := t.evalOnCollection(ctx, collection, call).Tuple(2)
		prunedCount += reply.At(1).Int()
		if cursor = reply.At(0).Text(); reply.Err() != nil || cursor == "0" {
			return prunedCount, reply.Err()
		}
	}
}

// CleanUpAbandonedImports deletes the staged terms of crashed replacements.
func (t *Terms) CleanUpAbandonedImports(ctx context.Context) error {
	collections, err := t.db.Direct().HKeys(ctx, t.keys.stagingOwnersKey()).Result()
	for _, collection := range collections {
		t.endImport(ctx, collection, "")
	}
	return err
}

// endImport ignores a failure: the import lease expires, and so do the staged terms.
func (t *Terms) endImport(ctx context.Context, collection, importToken string) {
	t.db.Eval(context.WithoutCancel(ctx), t.newStagingCall(endImportScript, collection, importToken).Key("importLeasesKey", t.keys.importLeasesKey(collection)))
}

// newImportCall returns a call of script with importParams bound. importToken is "" except in a bulk write.
func (t *Terms) newImportCall(script *rdb.Script, collection, importToken string) *rdb.Call {
	return t.newCollectionCall(script, collection).
		Key("termsKey", t.keys.termsKey(collection)).
		Key("importLeasesKey", t.keys.importLeasesKey(collection)).
		Arg("importToken", importToken)
}

// newStagingCall returns a call of script with stagingParams bound.
func (t *Terms) newStagingCall(script *rdb.Script, collection, importToken string) *rdb.Call {
	return script.NewCall().
		Key("stagingOwnersKey", t.keys.stagingOwnersKey()).
		Key("stagedTermsKey", t.keys.stagedTermsKey(collection)).
		Arg("collectionName", collection).
		Arg("importToken", importToken)
}
