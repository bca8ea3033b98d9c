package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/store/rdb"
)

// Migration protocol
//
// A server's Open migrates data of an older format, one format at a time. The stored format, the checkpoint
// and the lease share a slot, so each step below is one script. To migrate to format N:
//
//  1. Begin: if nobody holds the lease and the format is the one just read, take the lease with a
//     random token and set the format to "migrating-to-N". Otherwise wait, and read it again.
//  2. Wait for gracePeriod, in which running stores of older formats disable themselves; see format.go.
//  3. Store the checkpoint and renew the lease, then run one batch from that checkpoint. Repeat.
//  4. Commit: set the format to N, and delete the checkpoint and the lease.
//
// Commit point: step 4. From step 1, no release opens the data until one completes the migration.
//
// Invariants:
//
//   - Fencing: steps 3 and 4 write only if the lease still has the caller's token, so a process
//     that has lost the lease can neither move the checkpoint nor commit.
//   - A batch writes to other slots, where the token cannot be checked. Instead its context
//     expires one call timeout before the lease can, and an expired context queues no command.
//   - Every batch before the stored checkpoint is complete.
//
// Failures:
//
//   - The holder is killed or stalls: its lease expires, and a waiting or restarted process
//     continues from the checkpoint. The interrupted batch runs again.
//   - A running server of an older format cannot read the settings throughout gracePeriod: it is
//     disabled only at its next successful poll. Upgrade steps must therefore stop the old servers.
//   - A batch fails, or Open is canceled: the holder releases the lease, and the checkpoint
//     remains. It retries if Redis was unavailable; any other error fails Open.

// releasedMigrations lists the migrations of all releases. Never remove, reorder or change a released one.
var releasedMigrations = migrationPlan{migrations: []migration{indexAccountsMigration}, gracePeriod: 3 * pollInterval}

const (
	// minBatchTimeout exceeds gracePeriod, which must also fit within one lease.
	minBatchTimeout        = 5 * time.Second
	migrationRetryInterval = 250 * time.Millisecond
	migrationLogInterval   = 5 * time.Second
	keysPerMigrationPage   = 1000
	pagesPerMigrationBatch = 4
)

// migrationParams are the parameters of lua/lib/migration.lua.
var migrationParams = rdb.Join(rdb.Keys("leaseKey", "settingsKey"), rdb.Strings("leaseToken", "migratingFormat"))

var (
	beginMigrationScript   = loadScript("settings/begin_migration", migrationParams, rdb.Strings("expectedFormat"), rdb.Numbers("leaseTTL"))
	saveCheckpointScript   = loadScript("settings/save_checkpoint", migrationParams, rdb.Strings("checkpoint"), rdb.Numbers("leaseTTL"))
	commitMigrationScript  = loadScript("settings/commit_migration", migrationParams, rdb.Strings("targetFormat"))
	releaseMigrationScript = loadScript("settings/release_migration", migrationParams)
)

var (
	errMigrationConflict = errors.New("another process holds the migration lease")
	errMigrationRequired = errors.New("the data in Redis has an older format: start the server of this release, which migrates it")
)

// migrationPlan determines the current format: migrations[i] converts firstFormat+i to the next one.
type migrationPlan struct {
	migrations  []migration
	gracePeriod time.Duration
}

func (p migrationPlan) getCurrentFormat() int { return firstFormat + len(p.migrations) }

type migration struct {
	description string // for the log
	runBatch    batchFunc
}

// batchFunc migrates a small part of the data from checkpoint on. The first checkpoint is "", and so
// is nextCheckpoint after the last batch.
//
// It must be idempotent, must not change data of a later format, and must finish within minBatchTimeout. Its writes should be conditional
// on the old layout, in case the network delays one past the lease. A failover can lose a write
// that the checkpoint already covers, unless the write uses rdb.Call.WaitForReplica.
type batchFunc func(ctx context.Context, db *rdb.Client, checkpoint string) (nextCheckpoint string, err error)

// migrateKeys returns a batchFunc that passes each key that matches pattern to migrate, at least once.
// The pages of a batch are migrated concurrently, so that this process and Redis work at the same time.
func migrateKeys(pattern string, migrate func(ctx context.Context, db *rdb.Client, keys []string) error) batchFunc {
	return func(ctx context.Context, db *rdb.Client, checkpoint string) (_ string, err error) {
		var pages errgroup.Group
		for range pagesPerMigrationBatch {
			var keys []string
			if keys, checkpoint, err = db.ScanPage(ctx, pattern, checkpoint, keysPerMigrationPage); err != nil {
				break
			}
			pages.Go(func() error { return migrate(ctx, db, keys) })
			if checkpoint == "" {
				break
			}
		}
		return checkpoint, cmp.Or(pages.Wait(), err)
	}
}

// migrator runs a migrationPlan.
type migrator struct {
	db   *rdb.Client
	log  *slog.Logger
	plan migrationPlan
}

// migrate returns once the stored format is current.
func (m *migrator) migrate(ctx context.Context) error {
	var loggedAt time.Time
	for {
		err := m.applyPendingMigrations(ctx)
		isConflict := errors.Is(err, errMigrationConflict)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !isConflict && !apierror.HasCode(err, apierror.Unavailable):
			return err
		case time.Since(loggedAt) < migrationLogInterval:
		case isConflict:
			loggedAt = time.Now()
			m.log.InfoContext(ctx, "waiting for another process to migrate the data")
		default:
			loggedAt = time.Now()
			m.log.WarnContext(ctx, "data migration failed and will be retried", "error", err)
		}
		if err := periodic.Sleep(ctx, migrationRetryInterval); err != nil {
			return err
		}
	}
}

func (m *migrator) applyPendingMigrations(ctx context.Context) error {
	for {
		storedFormat, err := m.db.Do(ctx, "hget", settingsKey, formatField).Text()
		if rdb.IgnoreNil(err) != nil {
			return fmt.Errorf("read the data format: %w", err)
		}
		format, err := parseFormat(storedFormat, m.plan.getCurrentFormat())
		if err != nil || format == m.plan.getCurrentFormat() {
			return err
		}
		if err := m.applyMigration(ctx, storedFormat, format+1); err != nil {
			return fmt.Errorf("migrate the data to format %d: %w", format+1, err)
		}
	}
}

func (m *migrator) applyMigration(ctx context.Context, storedFormat string, targetFormat int) (err error) {
	step := m.plan.migrations[targetFormat-firstFormat-1]
	batchTimeout := max(minBatchTimeout, m.db.Timeout())
	lease := &migrationLease{db: m.db, token: rand.Text(), targetFormat: strconv.Itoa(targetFormat), ttl: batchTimeout + m.db.Timeout()}
	checkpoint, err := lease.begin(ctx, storedFormat)
	if errors.Is(err, errMigrationConflict) {
		return err
	}
	defer func() {
		if err != nil {
			lease.release(ctx)
		}
	}()
	if err != nil {
		return err
	}

	log := m.log.With("format", targetFormat, "migration", step.description)
	log.InfoContext(ctx, "data migration started", "resumed", storedFormat == migratingFormatPrefix+lease.targetFormat)
	if err := periodic.Sleep(ctx, m.plan.gracePeriod); err != nil {
		return err
	}
	startedAt, loggedAt, batchCount := time.Now(), time.Now(), 0
	for batchCount == 0 || checkpoint != "" {
		// The deadline is computed before the renewal, so it precedes the lease's expiry by at least one call timeout.
		batchCtx, cancel := context.WithTimeout(ctx, batchTimeout)
		if err = lease.saveCheckpoint(batchCtx, checkpoint); err == nil {
			checkpoint, err = step.runBatch(batchCtx, m.db, checkpoint)
		}
		cancel()
		if err != nil {
			return err
		}
		if batchCount++; batchCount == 1 || time.Since(loggedAt) >= migrationLogInterval {
			loggedAt = time.Now()
			log.InfoContext(ctx, "data migration in progress", "batches", batchCount, "checkpoint", checkpoint)
		}
	}
	if err := lease.commit(ctx); err != nil {
		return err
	}
	log.InfoContext(ctx, "data migration finished", "batches", batchCount, "duration", time.Since(startedAt))
	return nil
}

// migrationLease is one attempt to hold migrationLeaseKey. Its methods return errMigrationConflict if it does not.
type migrationLease struct {
	db           *rdb.Client
	token        string
	targetFormat string
	ttl          time.Duration
}

func (l *migrationLease) begin(ctx context.Context, expectedFormat string) (checkpoint string, err error) {
	reply := l.eval(ctx, beginMigrationScript.NewCall().Arg("expectedFormat", expectedFormat).Arg("leaseTTL", l.ttl))
	return reply.Text(), reply.Err()
}

func (l *migrationLease) saveCheckpoint(ctx context.Context, checkpoint string) error {
	return checkInteger(l.eval(ctx, saveCheckpointScript.NewCall().Arg("checkpoint", checkpoint).Arg("leaseTTL", l.ttl)))
}

func (l *migrationLease) commit(ctx context.Context) error {
	return checkInteger(l.eval(ctx, commitMigrationScript.NewCall().Arg("targetFormat", l.targetFormat).WaitForReplica()))
}

// release ignores a failure, after which the lease expires.
func (l *migrationLease) release(ctx context.Context) {
	l.eval(context.WithoutCancel(ctx), releaseMigrationScript.NewCall())
}

func (l *migrationLease) eval(ctx context.Context, call *rdb.Call) rdb.Reply {
	call.Key("settingsKey", settingsKey).Key("leaseKey", migrationLeaseKey).
		Arg("leaseToken", l.token).Arg("migratingFormat", migratingFormatPrefix+l.targetFormat)
	return l.db.Eval(ctx, call).MapNil(errMigrationConflict)
}
