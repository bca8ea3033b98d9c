package autocomplete

import (
	"context"
	"errors"
	"time"

	"github.com/foyer/foyer/internal/job"
	"github.com/foyer/foyer/store"
)

// inlineCleanupTimeout is how long a request deletes orphaned partitions before it leaves them to a job.
const inlineCleanupTimeout = time.Second

// CleanupJob is the payload of the job that deletes the partitions of a former TEAM collection.
type CleanupJob struct {
	Collection    string `json:"collection"`
	PartitionName string `json:"partitionName"`
}

// runWithCleanup calls write, which may orphan the partitions of a collection, and then deletes those.
func (s *Service) runWithCleanup(ctx context.Context, collectionName string, write func() error) error {
	collection, err := s.deps.Terms.GetCollection(ctx, collectionName)
	if err != nil && !errors.Is(err, store.ErrCollectionNotFound) {
		return err
	}
	if collection.PartitionName == "" {
		return write()
	}
	cleanup, isWritten := CleanupJob{collectionName, collection.PartitionName}, false
	err = job.RunWithRecovery(ctx, s.deps.CleanupQueue, cleanup, func() error {
		if err := write(); err != nil {
			return err
		}
		isWritten = true
		ctx, cancel := context.WithTimeout(ctx, inlineCleanupTimeout)
		defer cancel()
		return s.HandleJob(ctx, cleanup)
	})
	if isWritten {
		return nil
	}
	return err
}

// HandleJob implements job.Handler.
func (s *Service) HandleJob(ctx context.Context, cleanup CleanupJob) error {
	_, err := s.deps.Terms.DeleteOrphanedPartitions(ctx, cleanup.Collection, cleanup.PartitionName)
	return err
}

// DescribeJob implements job.Handler.
func (*Service) DescribeJob(cleanup CleanupJob) []any { return []any{"collection", cleanup.Collection} }
