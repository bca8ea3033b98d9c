// Package audit writes security events to the log. The log handler adds the request ID and client IP.
package audit

import (
	"context"
	"errors"
	"log/slog"

	"golang.org/x/time/rate"

	"github.com/foyer/foyer/store"
)

const message = "security event"

// The rate limit of LogThrottled.
const (
	throttledLinesPerSecond = 10
	throttledLineBurst      = 500
)

// Logger logs security events. Event names are part of the documented log format.
type Logger struct {
	log      *slog.Logger
	throttle *rate.Limiter
}

// NewLogger returns a Logger that writes to log.
func NewLogger(log *slog.Logger) *Logger {
	return &Logger{log: log, throttle: rate.NewLimiter(throttledLinesPerSecond, throttledLineBurst)}
}

// Log logs an event that concerns the user with userID, which is empty if there is no such user.
func (l *Logger) Log(ctx context.Context, event, userID string) {
	_ = l.LogWrite(ctx, event, userID, nil)
}

// LogWrite logs event, with the additional attrs, if the store write that returned writeErr took effect. It returns writeErr.
func (l *Logger) LogWrite(ctx context.Context, event, userID string, writeErr error, attrs ...any) error {
	attrs = append([]any{"event", event, "user", userID}, attrs...)
	switch {
	case writeErr == nil:
		l.log.InfoContext(ctx, message, attrs...)
	case errors.Is(writeErr, store.ErrNotReplicated):
		l.log.WarnContext(ctx, message, append(attrs, "replicated", false)...)
	}
	return writeErr
}

// LogThrottled logs an event that any client can trigger without limit, and drops it above a fixed rate.
func (l *Logger) LogThrottled(ctx context.Context, event string, attr slog.Attr) {
	if l.throttle.Allow() {
		l.log.InfoContext(ctx, message, "event", event, attr)
	}
}
