package history

import (
	"context"
	"errors"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/platform/extsort"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// AccountEntry is an entry with the ID of its account.
type AccountEntry struct {
	Entry
	AccountID string
}

var errStopIteration = errors.New("the consumer stopped the iteration")

// Export yields every entry, by account ID and then oldest first. It stops after an error.
func (s *Service) Export(ctx context.Context) iter.Seq2[AccountEntry, error] {
	return func(yield func(AccountEntry, error) bool) {
		err := s.scanSortedOwners(ctx, func(accountIDs []string) error { return s.exportAccounts(ctx, accountIDs, yield) })
		if err != nil && !errors.Is(err, errStopIteration) {
			yield(AccountEntry{}, err)
		}
	}
}

// scanSortedOwners passes the ID of each account that has a history to visit once, in sorted batches.
func (s *Service) scanSortedOwners(ctx context.Context, visit func(accountIDs []string) error) error {
	sorter := extsort.New(sortBufferBytes)
	defer sorter.Close()
	err := s.deps.Histories.ScanOwners(ctx, func(accountIDs []string) error {
		for _, id := range accountIDs {
			if err := sorter.Add(id); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var batch []string
	var previousID string
	for id, err := range sorter.Sorted() {
		if err == nil && len(batch) == maxConcurrentAccounts {
			err, batch = visit(batch), nil
		}
		if err != nil {
			return err
		}
		if id != previousID {
			batch, previousID = append(batch, id), id
		}
	}
	return visit(batch)
}

// exportAccounts reads the first pages concurrently, and the rest of one history at a time, which bounds its memory.
func (s *Service) exportAccounts(ctx context.Context, accountIDs []string, yield func(AccountEntry, error) bool) error {
	ignoreDeletedAccount := func(err error) error {
		if errors.Is(err, store.ErrUserNotFound) {
			return nil
		}
		return err
	}
	firstPages := make([]Page, len(accountIDs))
	var readers errgroup.Group
	for i, id := range accountIDs {
		readers.Go(func() (err error) {
			firstPages[i], err = s.deps.Histories.ReadPage(ctx, store.TrustedUser(id), store.HistoryQuery{First: validate.MaxPageSize, WithMetadata: true})
			return ignoreDeletedAccount(err)
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	for i, id := range accountIDs {
		entries, err := s.deps.Histories.ReadAll(ctx, id, firstPages[i], true)
		if err := ignoreDeletedAccount(err); err != nil {
			return err
		}
		for _, entry := range slices.Backward(entries) {
			if !yield(AccountEntry{entry, id}, nil) {
				return errStopIteration
			}
		}
	}
	return nil
}
