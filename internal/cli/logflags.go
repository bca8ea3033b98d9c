package cli

import (
	"context"
	"io"
	"log/slog"

	"github.com/foyer/foyer/internal/auth"
)

type logFlags struct {
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error. Default: info."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

func (f logFlags) newLogger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogFormat == "json" {
		return slog.New(requestHandler{slog.NewJSONHandler(w, options)})
	}
	return slog.New(requestHandler{slog.NewTextHandler(w, options)})
}

// requestHandler adds the request ID and client IP to every record that is logged with a request's context.
type requestHandler struct{ slog.Handler }

func (h requestHandler) Handle(ctx context.Context, record slog.Record) error {
	if request := auth.RequestFromContext(ctx); request.ID != "" {
		record.AddAttrs(slog.String("request_id", request.ID), slog.String("ip", request.Client.Addr.String()))
	}
	return h.Handler.Handle(ctx, record)
}

func (h requestHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return requestHandler{h.Handler.WithAttrs(attrs)}
}
