package apierror

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGetLogLevel_WarnsOnlyOfUnexpectedErrors(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	assert.Equal(t, slog.LevelWarn, GetLogLevel(ctx, errors.New("WRONGTYPE")))
	assert.Equal(t, slog.LevelDebug, GetLogLevel(ctx, fmt.Errorf("sweep: %w", New(Unavailable, "Redis is down"))))
	cancel()
	assert.Equal(t, slog.LevelDebug, GetLogLevel(ctx, ctx.Err()))
}
