package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// A TeamOnly collection has no terms of its own. Each team's terms are a partition: an ordinary
// collection in teamKeyspace, whose name is Collection.PartitionName. It differs in three ways:
//
//   - Only CreatePartition creates it, so no write can follow its team's deletion.
//   - Each change is also published on partitionChannel, so servers need not poll.
//   - Its change stream expires. A server that has not read it by then reloads the partition.
//
// partitionOwnersKey is the set of the teams that may have a partition, as generation and ID joined by separator.

const partitionStreamTTL = time.Hour

var (
	createTeamCollectionScript = loadScript("terms/create_team_collection", collectionParams, rdb.Strings("newPartitionName"))
	createPartitionScript      = loadScript("terms/create_partition", collectionParams, teamParams)
)

// PartitionID identifies one team's partition of one collection.
type PartitionID struct{ TeamGeneration, Name string }

// InTeam returns the store of a team's partitions.
func (t *Terms) InTeam(team TeamRef) *Terms {
	return &Terms{db: t.db, now: t.now, keys: teamKeyspace(team), team: &team}
}

// CheckUnpartitioned returns an error if the named collection is TeamOnly.
func (t *Terms) CheckUnpartitioned(ctx context.Context, name string) error {
	if t.team != nil {
		return nil
	}
	switch collection, err := t.GetCollection(ctx, name); {
	case errors.Is(err, ErrCollectionNotFound):
		return nil
	case collection.PartitionName != "":
		return NewTeamRequiredError(name)
	default:
		return err
	}
}

// NewTeamRequiredError returns the error for a call that names no team, in a collection that is TeamOnly.
func NewTeamRequiredError(name string) error {
	return apierror.InvalidField("teamId", "is required, because collection %q has TEAM visibility", name)
}

// NewNotTeamCollectionError returns the error for a field that names a team, in a collection that is not TeamOnly.
func NewNotTeamCollectionError(field, name string) error {
	return apierror.InvalidField(field, "must be omitted, because collection %q does not have TEAM visibility", name)
}

// GetTeamCollection is like GetCollection, but returns an error unless the collection is TeamOnly.
func (t *Terms) GetTeamCollection(ctx context.Context, name string) (Collection, error) {
	collection, err := t.GetCollection(ctx, name)
	if err == nil && collection.PartitionName == "" {
		err = NewNotTeamCollectionError("teamId", name)
	}
	return collection, err
}

// CreateTeamCollection is like GetTeamCollection, but first creates a missing collection.
func (t *Terms) CreateTeamCollection(ctx context.Context, name string) (Collection, error) {
	call := t.newCollectionCall(createTeamCollectionScript, name).Arg("newPartitionName", newGeneration())
	if err := checkOK(t.db.Eval(ctx, call).MapNil(ErrTooManyCollections)); err != nil {
		return Collection{}, err
	}
	return t.GetTeamCollection(ctx, name)
}

// CreatePartition creates a team's partition unless it exists.
func (t *Terms) CreatePartition(ctx context.Context, team TeamRef, partitionName string) error {
	if err := t.db.Do(ctx, "sadd", partitionOwnersKey(partitionName), encodePartitionOwner(team)).Err(); err != nil {
		return err
	}
	call := t.InTeam(team).newCollectionCall(createPartitionScript, partitionName).Key("teamKey", teamKey(team.ID)).Arg("generation", team.Generation)
	return checkOK(t.db.Eval(ctx, call).MapNil(NewTeamNotFoundError(team.ID)))
}

func encodePartitionOwner(team TeamRef) string { return team.Generation + separator + team.ID }

// ScanPartitionOwners passes the teams that may have a partition with this name to visit, in pages, each team once.
func (t *Terms) ScanPartitionOwners(ctx context.Context, partitionName string, visit func([]TeamRef) error) error {
	isVisited := map[string]bool{} // SSCAN may return a member twice.
	for cursor := uint64(0); ; {
		owners, nextCursor, err := t.db.Direct().SScan(ctx, partitionOwnersKey(partitionName), cursor, "", rdb.MaxPipelineLength).Result()
		if err != nil {
			return err
		}
		var teams []TeamRef
		for _, owner := range owners {
			if !isVisited[owner] {
				isVisited[owner] = true
				generation := cutPart(&owner)
				teams = append(teams, TeamRef{ID: owner, Generation: generation})
			}
		}
		if err := visit(teams); err != nil || nextCursor == 0 {
			return err
		}
		cursor = nextCursor
	}
}

// CountPartitionedTerms returns the number of terms in all partitions with this name.
func (t *Terms) CountPartitionedTerms(ctx context.Context, partitionName string) (termCount int, err error) {
	err = t.ScanPartitionOwners(ctx, partitionName, func(teams []TeamRef) error {
		pipe := t.db.Pipeline()
		counts := make([]*redis.IntCmd, len(teams))
		for i, team := range teams {
			counts[i] = pipe.HLen(ctx, teamKeyspace(team).termsKey(partitionName))
		}
		_, err := pipe.Exec(ctx)
		for _, count := range counts {
			termCount += int(count.Val())
		}
		return err
	})
	return termCount, err
}

// DeleteOrphanedPartitions deletes the partitions of a collection, and reports
// true, if that collection has since been deleted or has ceased to be TeamOnly.
func (t *Terms) DeleteOrphanedPartitions(ctx context.Context, name, partitionName string) (isOrphaned bool, err error) {
	current, err := t.GetCollection(ctx, name)
	if err != nil && !errors.Is(err, ErrCollectionNotFound) || current.PartitionName == partitionName {
		return false, err
	}
	return true, t.ScanPartitionOwners(ctx, partitionName, func(teams []TeamRef) error {
		var deletions errgroup.Group
		deletions.SetLimit(maxConcurrentUserWrites)
		for _, team := range teams {
			deletions.Go(func() error {
				if err := t.InTeam(team).deletePartition(ctx, partitionName); err != nil {
					return err
				}
				return t.removePartitionOwner(ctx, team, partitionName)
			})
		}
		return deletions.Wait()
	})
}

// deletePartitionsOf deletes the partitions of a team that is being deleted.
func (t *Terms) deletePartitionsOf(ctx context.Context, team TeamRef) error {
	partitions := t.InTeam(team)
	names, err := t.db.Direct().HKeys(ctx, partitions.keys.collectionsKey()).Result()
	for i := 0; i < len(names) && err == nil; i++ {
		if err = t.removePartitionOwner(ctx, team, names[i]); err == nil {
			err = partitions.deletePartition(ctx, names[i])
		}
	}
	return err
}

func (t *Terms) removePartitionOwner(ctx context.Context, team TeamRef, partitionName string) error {
	return t.db.Do(ctx, "srem", partitionOwnersKey(partitionName), encodePartitionOwner(team)).Err()
}

func (t *Terms) deletePartition(ctx context.Context, name string) error {
	if err := t.DeleteCollection(ctx, name); !errors.Is(err, ErrCollectionNotFound) {
		return err
	}
	return nil
}

// SubscribePartitions is like Notifications.Subscribe, for the changes to the partitions of the teams in a shard.
func (t *Terms) SubscribePartitions(ctx context.Context, shard int, onChange func(id PartitionID, isDeleted bool), onDisconnect func()) error {
	onMessage := func(payload string) {
		teamGeneration := cutPart(&payload)
		name, isDeleted := strings.CutSuffix(payload, separator)
		onChange(PartitionID{teamGeneration, name}, isDeleted)
	}
	return t.db.Subscribe(ctx, partitionChannel(t.db.Database(), shard), onMessage, onDisconnect)
}
