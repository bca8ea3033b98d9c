package apierror

import (
	"context"
	"log/slog"
)

// GetLogLevel returns the level at which to log the error of a background task that will run again.
// An outage is logged once by the Redis client, and a cancellation is expected, so both are only debug output.
func GetLogLevel(ctx context.Context, err error) slog.Level {
	if HasCode(err, Unavailable) || ctx.Err() != nil {
		return slog.LevelDebug
	}
	return slog.LevelWarn
}
