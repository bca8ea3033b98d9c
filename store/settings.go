package store

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/foyer/foyer/store/rdb"
)

// Fields of the hash at settingsKey.
const (
	formatField              = "format"              // see format.go
	migrationCheckpointField = "migrationCheckpoint" // see migration.go
	dataMarkerField          = "marker"              // see data_loss.go
	historyLimitField        = "historyLimit"
	// sessionTTLField is a session lifetime in ms. Every sessions hash
	// lasts at least that long after its sessions were created.
	sessionTTLField = "sessionTTL"
)

var initFieldScript = loadScript("settings/init_field", rdb.Keys("hashKey"), rdb.Strings("field", "value"))

// settings caches the hash at settingsKey, which all processes share, so that requests never read it.
type settings struct {
	db           *rdb.Client
	format       *formatGuard
	historyLimit atomic.Int64
}

func newSettings(db *rdb.Client, format *formatGuard) *settings {
	s := &settings{db: db, format: format}
	s.historyLimit.Store(DefaultHistoryLimit)
	return s
}

// load reads the settings at Open, and returns an error if the stored format is not supported.
func (s *settings) load(ctx context.Context) error {
	storedFormat, err := s.sync(ctx)
	if err != nil {
		return fmt.Errorf("read the data format: %w", err)
	}
	return s.format.checkAtOpen(storedFormat)
}

// poll applies the changes of other processes.
func (s *settings) poll(ctx context.Context) error {
	storedFormat, err := s.sync(ctx)
	if err == nil {
		s.format.enforce(ctx, storedFormat)
	}
	return err
}

// sync reads the settings, and writes back those that Redis lacks, so that they survive a loss of
// its data. It writes only if it must, so that Foyer starts on a Redis that rejects writes.
func (s *settings) sync(ctx context.Context) (storedFormat string, err error) {
	cachedLimit := s.historyLimit.Load()
	stored, err := s.db.Direct().HGetAll(ctx, settingsKey).Result()
	// A store whose format is obsolete must not write any setting, in particular its own format.
	if err != nil || s.format.isMismatched.Load() {
		return stored[formatField], err
	}
	if limit, err := strconv.ParseInt(stored[historyLimitField], 10, 64); err == nil {
		s.historyLimit.CompareAndSwap(cachedLimit, limit)
	} else if cachedLimit != DefaultHistoryLimit {
		if _, err := initField(ctx, s.db, settingsKey, historyLimitField, strconv.FormatInt(cachedLimit, 10)); err != nil {
			return "", err
		}
	}
	if stored[formatField] == "" {
		return s.format.initStoredFormat(ctx)
	}
	return stored[formatField], nil
}

func (s *settings) setHistoryLimit(ctx context.Context, limit int64) error {
	if s.historyLimit.Load() == limit {
		return nil
	}
	if err := s.db.Direct().HSet(ctx, settingsKey, historyLimitField, limit).Err(); err != nil {
		return err
	}
	s.historyLimit.Store(limit)
	return nil
}

// initField sets a field of the hash at key unless it exists, and returns its value.
func initField(ctx context.Context, db *rdb.Client, key, field, value string) (string, error) {
	reply := db.Eval(ctx, initFieldScript.NewCall().Key("hashKey", key).Arg("field", field).Arg("value", value))
	return reply.Text(), reply.Err()
}
