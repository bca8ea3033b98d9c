package store

import (
	"context"
	"log/slog"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// Redis rejects every write at maxmemory. Registrations and history writes are rejected
// earlier, which reserves the remaining memory for logins and credential changes.

var errLowMemory = apierror.New(apierror.Unavailable, "the database is almost out of memory: registrations and history writes are rejected")

// checkMemoryReserve returns errLowMemory if the master of the user's slot is near maxmemory.
func checkMemoryReserve(ctx context.Context, db *rdb.Client, userID string) error {
	if !db.IsAnyMasterLowOnMemory() {
		return nil
	}
	isLow, err := db.IsMasterLowOnMemory(ctx, userKey(userID))
	if isLow {
		return errLowMemory
	}
	return err
}

func logLowMemory(log *slog.Logger, usedBytes, maxBytes int64) {
	log.Error("Redis is near maxmemory, so registrations and history writes are rejected: raise maxmemory or delete data",
		"used_memory", usedBytes, "maxmemory", maxBytes)
}
