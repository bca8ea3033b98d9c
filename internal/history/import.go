package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/extsort"
	"github.com/foyer/foyer/store"
)

const (
	// sortBufferBytes bounds the rows or account IDs that are sorted in memory.
	sortBufferBytes = 32 << 20
	// maxGroupBytes bounds the rows of one account that are merged into its history at a time.
	maxGroupBytes = 512 << 10
	// maxFutureSkew is how far ahead of the clock an imported time may be.
	maxFutureSkew = 5 * time.Minute
)

// minOperatedAt excludes the zero times of databases, in any time zone.
var minOperatedAt = time.Date(1971, time.January, 1, 0, 0, 0, 0, time.UTC)

// Import collects rows in any order, and then writes them by account, in bounded memory.
type Import struct {
	now    time.Time
	sorter *extsort.Sorter
}

// ImportOptions configures Service.RunImport. Its callbacks are not called concurrently.
type ImportOptions struct {
	IsDryRun   bool // checks accounts and memberships, and writes nothing
	OnReject   func(line int, err error)
	OnProgress func(rowCount int)
}

// NewImport returns an empty Import, which rejects times after now. The caller must close it.
func NewImport(now time.Time) *Import { return &Import{now: now, sorter: extsort.New(sortBufferBytes)} }

// Close deletes the temporary file.
func (imp *Import) Close() { imp.sorter.Close() }

// Validate returns an error if row cannot be imported into any history.
func (imp *Import) Validate(row Row) error {
	switch {
	case row.AccountID == "":
		return apierror.InvalidField("accountId", "is required")
	case !store.IsValidUserID(row.AccountID):
		return store.NewUserNotFoundError(row.AccountID)
	case row.OperatedAt.IsZero():
		return apierror.InvalidField("operatedAt", "is required")
	case row.OperatedAt.Before(minOperatedAt):
		return apierror.InvalidField("operatedAt", "must be in %d or later", minOperatedAt.Year())
	case row.OperatedAt.After(imp.now.Add(maxFutureSkew)):
		return apierror.InvalidField("operatedAt", "is in the future (a time without an offset is read as UTC)")
	}
	return validateOperation(row.Operation)
}

// Add adds a row that Validate accepted.
func (imp *Import) Add(row Row) error { return imp.sorter.Add(row.encode()) }

// RunImport merges the rows of imp into their accounts' histories, and returns the number of entries written.
func (s *Service) RunImport(ctx context.Context, imp *Import, options ImportOptions) (writtenCount int, err error) {
	var mu sync.Mutex
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(maxConcurrentAccounts)
	importGroup := func(rows []Row) error {
		result, err := s.importRows(ctx, rows, options.IsDryRun)
		if err != nil {
			return fmt.Errorf("account %q: %w", rows[0].AccountID, err)
		}
		mu.Lock()
		defer mu.Unlock()
		for i, row := range rows {
			if err := result.ErrsByIndex[i]; err != nil {
				options.OnReject(row.Line, err)
			}
		}
		writtenCount += result.WrittenCount
		options.OnProgress(len(rows))
		return nil
	}

	var group []Row
	var groupBytes int
	var previousDone chan struct{} // not nil if the previous group has the same account
	startGroup := func(isAccountComplete bool) {
		rows, predecessorDone, done := group, previousDone, make(chan struct{})
		workers.Go(func() error {
			defer close(done)
			if predecessorDone != nil {
				<-predecessorDone
			}
			return importGroup(rows)
		})
		if group, groupBytes, previousDone = nil, 0, done; isAccountComplete {
			previousDone = nil
		}
	}
	for encoded, sortErr := range imp.sorter.Sorted() {
		if err = errors.Join(sortErr, ctx.Err()); err != nil {
			break
		}
		row := decodeRow(encoded)
		if len(group) > 0 {
			// Rows with equal times stay together, because a later group could not go above them.
			last := group[len(group)-1]
			if isComplete := row.AccountID != last.AccountID; isComplete || groupBytes > maxGroupBytes && row.OperatedAt.After(last.OperatedAt) || groupBytes > 4*maxGroupBytes {
				startGroup(isComplete)
			}
		}
		group, groupBytes = append(group, row), groupBytes+len(encoded)
	}
	if err == nil && len(group) > 0 {
		startGroup(true)
	}
	if workerErr := workers.Wait(); workerErr != nil {
		err = workerErr
	}
	return writtenCount, err
}

// importRows imports rows of one account, which are sorted by time. The result is indexed like rows.
func (s *Service) importRows(ctx context.Context, rows []Row, isDryRun bool) (store.HistoryImportResult, error) {
	result := store.HistoryImportResult{ErrsByIndex: map[int]error{}}
	accountID := rows[0].AccountID
	var err error
	// The write checks memberships too, but a rejected row must not first supersede a valid one.
	if isDryRun || slices.ContainsFunc(rows, func(row Row) bool { return row.TeamID != nil }) {
		err = s.checkMemberships(ctx, rows, result.ErrsByIndex)
	}
	if err == nil && !isDryRun {
		operations, indexes := make([]store.PastOperation, 0, len(rows)), make([]int, 0, len(rows))
		for i, row := range rows {
			if result.ErrsByIndex[i] == nil {
				operations, indexes = append(operations, row.PastOperation), append(indexes, i)
			}
		}
		var written store.HistoryImportResult
		written, err = s.deps.Histories.Import(ctx, accountID, operations)
		result.WrittenCount = written.WrittenCount
		for i, err := range written.ErrsByIndex {
			result.ErrsByIndex[indexes[i]] = err
		}
	}
	if !errors.Is(err, store.ErrUserNotFound) {
		return result, err
	}
	for i := range rows {
		result.ErrsByIndex[i] = store.NewUserNotFoundError(accountID)
	}
	return result, nil
}

// checkMemberships adds to errsByIndex each of one account's rows that names a team of which it is not a member.
func (s *Service) checkMemberships(ctx context.Context, rows []Row, errsByIndex map[int]error) error {
	access, err := s.deps.Teams.ReadAccess(ctx, store.TrustedUser(rows[0].AccountID), "")
	if err != nil {
		return err
	}
	for i, row := range rows {
		if row.TeamID == nil {
			continue
		}
		if _, err := access.FindMembership(*row.TeamID); err != nil {
			errsByIndex[i] = fmt.Errorf("account %q is not a member of team %q", row.AccountID, *row.TeamID)
		}
	}
	return nil
}
