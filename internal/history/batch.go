package history

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// maxConcurrentAccounts lets the writes of RecordAll share pipelines.
const maxConcurrentAccounts = 64

// AccountOperation is an operation to record for an account.
type AccountOperation struct {
	AccountID string
	Operation
}

// RecordAll records operations, in order for each account. It writes nothing unless all
// of them are valid, their accounts exist, and each account is a member of the teams that it names.
func (s *Service) RecordAll(ctx context.Context, operations []AccountOperation) error {
	const field = "inputs"
	if err := validate.Count(field, len(operations), maxBatchLength); err != nil {
		return err
	}
	indexesByAccount := map[string][]int{}
	for i, op := range operations {
		if op.AccountID == "" {
			return apierror.InItem(apierror.InvalidField("accountId", "is required"), field, i)
		}
		if err := validateOperation(op.Operation); err != nil {
			return apierror.InItem(err, field, i)
		}
		indexesByAccount[op.AccountID] = append(indexesByAccount[op.AccountID], i)
	}

	// forEachAccount returns the error with the lowest index. visit must stop at its first error.
	forEachAccount := func(visit func(indexes []int) (failedIndex int, err error)) error {
		errs := make([]error, len(operations))
		// Each worker serves many accounts, so that its stack grows only once.
		accounts := make(chan []int, len(indexesByAccount))
		for _, indexes := range indexesByAccount {
			accounts <- indexes
		}
		close(accounts)
		var workers sync.WaitGroup
		for range min(len(indexesByAccount), maxConcurrentAccounts) {
			workers.Go(func() {
				for indexes := range accounts {
					if i, err := visit(indexes); err != nil {
						errs[i] = err
					}
				}
			})
		}
		workers.Wait()
		i := slices.IndexFunc(errs, func(err error) bool { return err != nil })
		if i < 0 {
			return nil
		}
		if errors.Is(errs[i], store.ErrUserNotFound) {
			errs[i] = apierror.WithField(store.NewUserNotFoundError(operations[i].AccountID), "accountId")
		}
		return apierror.InItem(errs[i], field, i)
	}
	if err := forEachAccount(func(indexes []int) (int, error) { return s.checkAccess(ctx, operations, indexes) }); err != nil {
		return err
	}
	return forEachAccount(func(indexes []int) (int, error) {
		accountOperations := make([]Operation, len(indexes))
		for n, i := range indexes {
			accountOperations[n] = operations[i].Operation
		}
		recordedCount, err := s.deps.Histories.RecordAll(ctx, store.TrustedUser(operations[indexes[0]].AccountID), accountOperations)
		if err != nil {
			return indexes[recordedCount], err
		}
		return 0, nil
	})
}

// checkAccess checks that the one account of the operations at indexes exists, and is a member of their teams.
func (s *Service) checkAccess(ctx context.Context, operations []AccountOperation, indexes []int) (failedIndex int, err error) {
	access, err := s.deps.Teams.ReadAccess(ctx, store.TrustedUser(operations[indexes[0]].AccountID), "")
	if err != nil {
		return indexes[0], err
	}
	for _, i := range indexes {
		if teamID := operations[i].TeamID; teamID != nil {
			if _, err := access.FindMembership(*teamID); err != nil {
				return i, err
			}
		}
	}
	return 0, nil
}
