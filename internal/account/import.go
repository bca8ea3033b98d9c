package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

// An import handles a batch of rows in three steps:
//
//  1. Read the accounts that the rows could match or conflict with.
//  2. Plan each row, in the order of the file, against those accounts and the plans of the earlier rows.
//  3. Execute the plans concurrently. A dry run omits this step.
//
// Step 2 decides every verdict, so verdicts are deterministic and the same in a dry run. Step 3 enforces
// uniqueness again, and a row whose plan another process has invalidated repeats all three steps alone.

const (
	importBatchSize = 4096
	// importConcurrency is high enough to fill the store's pipelines.
	importConcurrency = 768
	maxImportAttempts = 10
)

// ImportOptions are the settings of one import.
type ImportOptions struct {
	// Update applies the changes at the source to the accounts that an earlier import has created.
	Update bool
	// DryRun writes nothing.
	DryRun bool
	// AssumeVerified marks an email as verified if its record does not state whether it is.
	AssumeVerified bool
	// Locale is the locale of the accounts whose record has none.
	Locale string
	// SourceName distinguishes several sources that have the same Record.Source.
	SourceName string
}

// Verdict is what an import does with a record. Its value appears in reports.
type Verdict string

// The values of Verdict.
const (
	Added     Verdict = "added"
	Updated   Verdict = "updated"
	Unchanged Verdict = "unchanged"
	Deleted   Verdict = "deleted" // at the source or in Foyer, and therefore left out
	Refused   Verdict = "refused"
)

// ImportResult is the outcome of one record.
type ImportResult struct {
	Line                int
	ID, Username, Email string // as in the record
	Verdict             Verdict
	// Messages has the reason for a refusal, or else describes each deviation from the record.
	Messages []string
	// RefusedMembershipCount counts the memberships that were not added. Each has one of Messages.
	RefusedMembershipCount int
	// OmittedFactorCount counts the second factors, passkeys and identities that the account does not get. Messages describes them.
	OmittedFactorCount int
}

// Importer creates and updates accounts from records.
type Importer struct {
	// These four may be zero in a dry run, which then assumes an empty store.
	Updater Updater
	Teams   ImportTeams
	Secrets *store.Secrets
	Now     func() time.Time

	// LoadKeyring is called, concurrently, for each row that involves a TOTP seed, so other imports need no key.
	LoadKeyring func() (secret.Keyring, error)
	Options     ImportOptions
}

// Import yields one result per record, in order, after the record has been applied. An error is the last item.
// If it is an error of records, every earlier record has been applied. Importing the same records again changes nothing.
func (im Importer) Import(ctx context.Context, records Records) iter.Seq2[ImportResult, error] {
	return func(yield func(ImportResult, error) bool) {
		planner := newImportPlanner(im)
		rows := make([]*importRow, 0, importBatchSize)
		flushRows := func() (shouldContinue bool) {
			plans, err := im.importBatch(ctx, planner, rows)
			if rows = rows[:0]; err != nil {
				yield(ImportResult{}, err)
				return false
			}
			return !slices.ContainsFunc(plans, func(plan *importPlan) bool { return !yield(plan.ImportResult, nil) })
		}
		for record, err := range records {
			if err != nil {
				_ = flushRows() && yield(ImportResult{}, err)
				return
			}
			if rows = append(rows, parseImportRow(record, im.Options)); len(rows) == importBatchSize && !flushRows() {
				return
			}
		}
		flushRows()
	}
}

func (im Importer) importBatch(ctx context.Context, planner *importPlanner, rows []*importRow) ([]*importPlan, error) {
	if err := im.openSeeds(rows); err != nil {
		return nil, err
	}
	plans, err := planner.planBatch(ctx, rows)
	if err != nil || im.Options.DryRun {
		return plans, cmp.Or(err, ctx.Err())
	}
	if err := im.executePlans(ctx, plans); err != nil {
		return nil, err
	}
	for i := range plans {
		for attemptCount := 1; plans[i].conflict != nil; attemptCount++ {
			if attemptCount == maxImportAttempts {
				return nil, fmt.Errorf("line %d conflicts with concurrent writes: %w", plans[i].Line, plans[i].conflict)
			}
			newPlans, err := newImportPlanner(im).planBatch(ctx, rows[i:i+1])
			if err == nil {
				plans[i], err = newPlans[0], im.executePlans(ctx, newPlans)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return plans, ctx.Err()
}

func (im Importer) executePlans(ctx context.Context, plans []*importPlan) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Workers are reused, because growing the stack of a new goroutine is a tenth of the cost of a write.
	queue := make(chan *importPlan)
	defer close(queue)
	var writes sync.WaitGroup
	for range min(len(plans), importConcurrency) {
		go func() {
			for plan := range queue {
				if err := im.executePlan(ctx, plan); err != nil {
					cancel(err)
				}
				writes.Done()
			}
		}()
	}
	for _, plan := range plans {
		if plan.dependsOnEarlierPlan {
			writes.Wait()
		}
		if ctx.Err() != nil {
			break
		}
		if plan.after != nil || len(plan.teamIDs) > 0 {
			writes.Add(1)
			queue <- plan
		}
	}
	writes.Wait()
	return context.Cause(ctx)
}

func (im Importer) executePlan(ctx context.Context, plan *importPlan) (err error) {
	if plan.after != nil {
		if err := im.completeFactors(ctx, plan); err != nil {
			return err
		}
	}
	switch before, after := plan.before, plan.after; {
	case before == nil:
		err = im.Updater.Events.Commit(ctx, event.New(event.Imported, after), func(markers []store.CommitMarker) error {
			return im.Updater.Users.Create(ctx, after, markers...)
		})
	case plan.Verdict == Updated:
		_, err = im.Updater.Commit(ctx, selectUpdateEventType(before, after), before, after)
	case after != nil: // Only the baseline changes, which is not an event.
		_, err = im.Updater.Users.CompareAndSet(ctx, before, after)
	}
	switch {
	case errors.Is(err, store.ErrEmailTaken), errors.Is(err, store.ErrUsernameTaken), errors.Is(err, store.ErrIdentityTaken),
		errors.Is(err, store.ErrUserExists), errors.Is(err, store.ErrUserChanged):
		plan.conflict = err
		return nil
	case err != nil:
		return err
	}
	return im.addMemberships(ctx, plan)
}

// selectUpdateEventType returns the type of the most significant change, because an update is one event.
func selectUpdateEventType(before, after *User) event.Type {
	switch {
	case after.Disabled && !before.Disabled:
		return event.Disabled
	case before.Disabled && !after.Disabled:
		return event.Enabled
	case after.PasswordHash != before.PasswordHash:
		return event.PasswordChanged
	}
	return event.AccountUpdated
}
