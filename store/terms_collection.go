package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// collectionsKey maps each collection's name to a record of space-separated values: head, generation, visibility,
// pick weight, the stream's trim ID and bytes since the last trim, and its first cursor, which older records lack.
// changesKey is a stream whose entries have the fields "after" (the previous entry's ID), "kind" and "ids".

// DefaultCollection always exists, and is public.
const DefaultCollection = "default"

// Visibility determines who can read a collection. Its values are stored.
type Visibility string

// The values of Visibility. In a collection's record, TeamOnly is followed by Collection.PartitionName.
const (
	SignedIn Visibility = "0"
	Public   Visibility = "1"
	TeamOnly Visibility = "t"
)

const (
	maxCollections    = 1000
	defaultPickWeight = 1
)

var (
	// collectionParams are the parameters of lua/lib/collection.lua.
	collectionParams = rdb.Join(rdb.Keys("collectionsKey", "changesKey"), rdb.Strings("collectionName", "partitionChannel", "teamGeneration"))

	configureCollectionScript = loadScript("terms/configure_collection", collectionParams, rdb.Idempotent, rdb.Keys("termsKey", "emptinessChecksKey"),
		rdb.Strings("visibility", "pickWeight", "newPartitionName", "emptyPartitionName", "emptinessToken"))
	deleteCollectionScript = loadScript("terms/delete_collection", collectionParams, missParams, rdb.Idempotent,
		rdb.Keys("termsKey", "popularityKey", "stagedTermsKey", "stagingOwnersKey", "importLeasesKey"))
)

// Errors of calls that name a collection.
var (
	ErrCollectionNotFound = &apierror.Error{Code: apierror.NotFound, Field: "collection", Message: "collection not found"}
	ErrTooManyCollections = &apierror.Error{Code: apierror.LimitReached, Field: "collection", Message: fmt.Sprintf("collection limit reached (max=%d)", maxCollections)}
)

// Collection is a named set of terms.
type Collection struct {
	// ID is never empty, and differs from that of a deleted collection with the same name.
	ID         string
	Name       string
	Public     bool
	PickWeight float64
	Head       Cursor // of its latest change
	// PartitionName is empty unless the collection is TeamOnly. It is then the name of the collection in each
	// result of Terms.InTeam. It is random, so a collection inherits nothing from a deleted one of its name.
	PartitionName string

	generation Cursor // of its latest replacement
}

// ListCollections returns every collection, sorted by name.
func (t *Terms) ListCollections(ctx context.Context) ([]Collection, error) {
	records, err := t.db.Direct().HGetAll(ctx, t.keys.collectionsKey()).Result()
	if err != nil {
		return nil, err
	}
	if _, ok := records[DefaultCollection]; !ok {
		records[DefaultCollection] = ""
	}
	collections := make([]Collection, 0, len(records))
	for name, record := range records {
		collections = append(collections, decodeCollection(name, record))
	}
	slices.SortFunc(collections, func(a, b Collection) int { return strings.Compare(a.Name, b.Name) })
	return collections, nil
}

// GetCollection returns a collection, or an error that matches ErrCollectionNotFound.
func (t *Terms) GetCollection(ctx context.Context, name string) (Collection, error) {
	record, err := t.db.Do(ctx, "hget", t.keys.collectionsKey(), name).Text()
	if rdb.IsNil(err) && name != DefaultCollection {
		return Collection{}, NewCollectionNotFoundError(name)
	}
	return decodeCollection(name, record), rdb.IgnoreNil(err)
}

// ConfigureCollection changes the settings that are not zero. It creates a missing collection, by default
// as SignedIn. Only an empty collection can change to or from TeamOnly.
func (t *Terms) ConfigureCollection(ctx context.Context, name string, visibility Visibility, pickWeight *float64) (err error) {
	var check emptinessCheck
	if visibility == Public || visibility == SignedIn {
		if check, err = t.checkPartitionsEmpty(ctx, name); err != nil {
			return err
		}
	}
	return t.commitConfiguration(ctx, name, visibility, pickWeight, check)
}

func (t *Terms) commitConfiguration(ctx context.Context, name string, visibility Visibility, pickWeight *float64, check emptinessCheck) error {
	call := t.newCollectionCall(configureCollectionScript, name).
		Key("emptinessChecksKey", emptinessChecksKey(check.partitionName)).
		Key("termsKey", t.keys.termsKey(name)).
		Arg("visibility", string(visibility)).
		Arg("pickWeight", formatWeight(pickWeight)).
		Arg("newPartitionName", newGeneration()).
		Arg("emptyPartitionName", check.partitionName).
		Arg("emptinessToken", check.token)
	reply := t.db.Eval(ctx, call).MapNil(ErrTooManyCollections)
	if reply.Enum(statusOK, statusPreconditionFailed) == statusPreconditionFailed {
		return apierror.InvalidField("visibility", "cannot change to or from TEAM, because collection %q is not empty", name)
	}
	return reply.Err()
}

// DeleteCollection deletes a collection with its terms, staged terms, popularity scores and misses.
func (t *Terms) DeleteCollection(ctx context.Context, name string) error {
	call := t.bindMissKeys(t.newCollectionCall(deleteCollectionScript, name), name).
		Key("termsKey", t.keys.termsKey(name)).
		Key("popularityKey", t.keys.popularityKey(name)).
		Key("stagedTermsKey", t.keys.stagedTermsKey(name)).
		Key("stagingOwnersKey", t.keys.stagingOwnersKey()).
		Key("importLeasesKey", t.keys.importLeasesKey(name))
	return checkOK(t.evalOnCollection(ctx, name, call))
}

// evalOnCollection runs a script that replies nil if the named collection does not exist or is TeamOnly.
func (t *Terms) evalOnCollection(ctx context.Context, name string, call *rdb.Call) rdb.Reply {
	reply := t.db.Eval(ctx, call)
	if rdb.IsNil(reply.Err()) {
		return reply.MapNil(cmp.Or(t.CheckUnpartitioned(ctx, name), NewCollectionNotFoundError(name)))
	}
	return reply
}

// evalOnNewOrExistingCollection is evalOnCollection for a script that creates a missing collection if it can.
func (t *Terms) evalOnNewOrExistingCollection(ctx context.Context, name string, call *rdb.Call) rdb.Reply {
	reply := t.db.Eval(ctx, call)
	switch {
	case !rdb.IsNil(reply.Err()):
		return reply
	case t.team != nil:
		return reply.MapNil(NewTeamNotFoundError(t.team.ID))
	}
	return reply.MapNil(cmp.Or[error](t.CheckUnpartitioned(ctx, name), ErrTooManyCollections))
}

// newCollectionCall returns a call of script with collectionParams bound.
func (t *Terms) newCollectionCall(script *rdb.Script, name string) *rdb.Call {
	var channel, teamGeneration string
	if t.team != nil {
		channel, teamGeneration = partitionChannel(t.db.Database(), GetTeamShard(t.team.ID)), t.team.Generation
	}
	return script.NewCall().
		Key("collectionsKey", t.keys.collectionsKey()).
		Key("changesKey", t.keys.changesKey(name)).
		Arg("collectionName", name).
		Arg("partitionChannel", channel).
		Arg("teamGeneration", teamGeneration)
}

// decodeCollection returns a new collection for an empty record.
func decodeCollection(name, record string) Collection {
	c := Collection{ID: name, Name: name, Public: name == DefaultCollection, PickWeight: defaultPickWeight, Head: InitialCursor, generation: InitialCursor}
	if parts := strings.Fields(record); len(parts) >= 4 {
		c.Head, c.generation = Cursor(parts[0]), Cursor(parts[1])
		c.Public = c.Public || Visibility(parts[2]) == Public
		if partitionName, isTeamOnly := strings.CutPrefix(parts[2], string(TeamOnly)); isTeamOnly {
			c.PartitionName = partitionName
		}
		c.PickWeight, _ = strconv.ParseFloat(parts[3], 64)
		if len(parts) >= 7 && name != DefaultCollection { // The default collection exists before its record does.
			c.ID += ":" + parts[6]
		}
	}
	return c
}
