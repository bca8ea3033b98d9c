package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"github.com/foyer/foyer/store/rdb"
)

// Errors of CopyTo.
var (
	// ErrNotEmpty means that the copy would merge two data sets.
	ErrNotEmpty = errors.New("this Redis already contains Foyer data: set --to to an empty Redis or database")
	// ErrServerRunning means that the data could change during the copy.
	ErrServerRunning = errors.New("a Foyer server or command is running on this Redis: stop every server and import first")
)

// CopyTo copies every key with its TTL, and returns the number of keys. target must be opened
// with Config.IsCopyTarget, and must be empty or contain an unfinished copy. Every other
// Open rejects it until the copy is complete.
//
// The source may have changed since an unfinished copy, so a key that exists in
// target is skipped only if its value is still equal.
func (s *Store) CopyTo(ctx context.Context, target *Store) (int, error) {
	sourceRegistration, err := registerCopy(ctx, s.db, s.log, copySourceProcess)
	if err != nil {
		return 0, fmt.Errorf("source: %w", err)
	}
	defer sourceRegistration.close()
	targetRegistration, err := registerCopy(ctx, target.db, target.log, copyTargetProcess)
	if err != nil {
		return 0, fmt.Errorf("target: %w", err)
	}
	defer targetRegistration.close()
	if err := beginCopy(ctx, s, target); err != nil {
		return 0, fmt.Errorf("target: %w", err)
	}
	target.settings.format.isReceivingCopy.Store(true)
	defer target.settings.format.isReceivingCopy.Store(false)

	var keyCount atomic.Int64
	var inProgress singleflight.Group // SCAN may return a key twice.
	err = scanDataKeys(ctx, s.db, func(ctx context.Context, key string) error {
		_, err, _ := inProgress.Do(key, func() (any, error) {
			keyCount.Add(1)
			return nil, rdb.CopyKey(ctx, s.db, target.db, key)
		})
		return err
	})
	if err == nil {
		err = commitCopy(ctx, s, target)
	}
	if err != nil {
		return 0, fmt.Errorf("%w; run the same command again to resume", err)
	}
	return int(keyCount.Load()) + 1, nil // with settingsKey
}

// beginCopy sets the format of an empty target to partialCopyFormat. From an unfinished
// copy, it deletes the keys that source no longer has.
func beginCopy(ctx context.Context, source, target *Store) error {
	targetFormat, err := target.settings.sync(ctx)
	if err != nil {
		return err
	}
	err = scanDataKeys(ctx, target.db, func(ctx context.Context, key string) error {
		if targetFormat != partialCopyFormat {
			return ErrNotEmpty
		}
		if exists, err := source.db.Do(ctx, "exists", key).Bool(); exists || err != nil {
			return err
		}
		return target.db.Do(ctx, "unlink", key).Err()
	})
	if err != nil || targetFormat == partialCopyFormat {
		return err
	}
	return target.db.Do(ctx, "hset", settingsKey, formatField, partialCopyFormat).Err()
}

// commitCopy replaces the settings of target, and thus its format, with those of source.
func commitCopy(ctx context.Context, source, target *Store) error {
	if format, err := target.settings.sync(ctx); err != nil || format != partialCopyFormat || target.settings.format.hasLostCopy.Load() {
		return cmp.Or(err, errors.New("the target lost its data during the copy"))
	}
	fields, err := source.db.GetHash(ctx, settingsKey)
	if err != nil {
		return err
	}
	if !source.settings.format.isCurrent(fields[formatField]) {
		return errors.New("the format of the source changed during the copy")
	}
	delete(fields, dataMarkerField)
	target.settings.historyLimit.Store(source.settings.historyLimit.Load()) // or sync would write back the target's own
	_, err = target.db.Direct().TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.Del(ctx, settingsKey)
		pipe.HSet(ctx, settingsKey, fields)
		return nil
	})
	return err
}

// scanDataKeys visits every key except the settings and the data markers.
func scanDataKeys(ctx context.Context, db *rdb.Client, visit func(ctx context.Context, key string) error) error {
	return db.ScanKeys(ctx, anyKeyPattern, func(ctx context.Context, key string) error {
		if key == settingsKey || isDataMarkerKey(key) {
			return nil
		}
		return visit(ctx, key)
	})
}
