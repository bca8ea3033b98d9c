package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

// Only an empty collection may cease to be TeamOnly, but its partitions are in other slots, so the check
// is optimistic. It adds a token to the set at emptinessChecksKey before it counts the terms, and the
// change commits only if the token is still there. A writer deletes the set after its write, and then
// calls DeleteOrphanedPartitions. So the count includes the write, or the commit fails, or the writer does.

// emptinessCheckTTL exceeds the timeout of a request.
const emptinessCheckTTL = time.Minute

var beginEmptinessCheckScript = loadScript("terms/begin_emptiness_check", rdb.Keys("emptinessChecksKey"), rdb.Strings("emptinessToken"), rdb.Numbers("ttl"))

// emptinessCheck is the evidence that the partitions with a name had no terms. The zero value proves nothing.
type emptinessCheck struct{ partitionName, token string }

// checkPartitionsEmpty returns the zero value unless the named collection is TeamOnly and has no terms.
func (t *Terms) checkPartitionsEmpty(ctx context.Context, name string) (emptinessCheck, error) {
	collection, err := t.GetCollection(ctx, name)
	if errors.Is(err, ErrCollectionNotFound) {
		return emptinessCheck{}, nil
	} else if err != nil || collection.PartitionName == "" {
		return emptinessCheck{}, err
	}
	check := emptinessCheck{collection.PartitionName, rand.Text()}
	call := beginEmptinessCheckScript.NewCall().
		Key("emptinessChecksKey", emptinessChecksKey(check.partitionName)).
		Arg("emptinessToken", check.token).
		Arg("ttl", emptinessCheckTTL)
	if err := checkOK(t.db.Eval(ctx, call)); err != nil {
		return emptinessCheck{}, err
	}
	if termCount, err := t.CountPartitionedTerms(ctx, check.partitionName); err != nil || termCount > 0 {
		return emptinessCheck{}, err
	}
	return check, nil
}

// invalidateEmptinessChecks must follow each write that may add terms. It has no effect unless t is a result of InTeam.
func (t *Terms) invalidateEmptinessChecks(ctx context.Context, partitionName string) error {
	if t.team == nil {
		return nil
	}
	return t.db.Do(ctx, "unlink", emptinessChecksKey(partitionName)).Err()
}
