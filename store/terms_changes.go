package store

import (
	"context"
	"slices"
	"strings"

	"github.com/foyer/foyer/store/rdb"
)

var readChangesScript = loadScript("terms/read_changes", collectionParams, rdb.Keys("termsKey", "importLeasesKey"), rdb.Strings("afterCursor"))

// Cursor identifies an entry of a collection's change stream.
type Cursor string

// InitialCursor is the head of a collection that has never changed.
const InitialCursor Cursor = "0-0"

// UnknownCursor is in no change stream, so ReadChanges reports ChangedAll for it.
const UnknownCursor Cursor = "0-1"

// ChangeScope is the part of a collection that a sequence of changes affects.
type ChangeScope int

// The values of ChangeScope, from narrowest to widest.
const (
	ChangedWeights ChangeScope = iota // at most the settings, and the popularity of the listed terms
	ChangedTerms                      // the listed terms
	ChangedBulk                       // the listed terms, and others
	ChangedAll                        // all terms: they were replaced, or the reader's cursor is not in the stream
)

// changeKinds contains the stored value of each ChangeScope.
var changeKinds = []string{ChangedWeights: "learned", ChangedTerms: "terms", ChangedBulk: "bulk", ChangedAll: "replace"}

// Changes summarizes consecutive changes, with the current state of their collection.
// It contains only IDs, whose terms the reader fetches, so applying it is idempotent.
type Changes struct {
	Collection
	TermCount int
	Importing bool // A bulk write is in progress.

	Cursor Cursor // of the last change; there are more unless it equals Head
	Scope  ChangeScope
	IDs    []string
}

// ReadChanges returns a batch of the changes that follow the cursor after.
func (t *Terms) ReadChanges(ctx context.Context, name string, after Cursor) (Changes, error) {
	call := t.newCollectionCall(readChangesScript, name).
		Key("termsKey", t.keys.termsKey(name)).
		Key("importLeasesKey", t.keys.importLeasesKey(name)).
		Arg("afterCursor", string(after))
	reply := t.evalOnCollection(ctx, name, call).Tuple(6)
	changes := Changes{
		Collection: decodeCollection(name, reply.At(0).Text()),
		TermCount:  reply.At(1).Int(),
		Importing:  reply.At(2).Bool(),
		Cursor:     Cursor(reply.At(3).Text()),
		Scope:      ChangeScope(slices.Index(changeKinds, reply.At(4).Enum(changeKinds...))),
	}
	if joinedIDs := reply.At(5).Text(); joinedIDs != "" {
		changes.IDs = strings.Split(joinedIDs, separator)
	}
	if err := reply.Err(); err != nil {
		return Changes{}, err
	}
	return changes, nil
}
