package subscription

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"syscall"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/platform/apierror"
)

// keepAliveComment is an empty SSE comment, which clients ignore.
const keepAliveComment = ":\n\n"

// ServeSSE streams the responses of op as in graphql-sse's distinct connections mode, and returns
// when the stream ends. The subscription is active by the time that the headers are sent.
func (h *Handler) ServeSSE(w http.ResponseWriter, r *http.Request, client Client, op operation.Prepared) {
	conn, ok := h.registerConn(w, r, client)
	if !ok {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(r.Context(), func() { conn.Cancel(nil) })()
	ctx := auth.WithRequest(conn.Context(), client.AuthRequest)

	events := make(chan []byte)
	var errs gqlerror.List
	resumeDelivery := conn.PauseDelivery()
	if err := conn.Authenticate(client.AuthRequest.Principal.Session()); err != nil {
		conn.Cancel(err)
	} else {
		_, errs = h.startSubscription(ctx, conn, op, func(response *graphql.Response) {
			select {
			case events <- gqlhttp.FormatEvent(marshalResponse(response)):
			case <-ctx.Done():
			}
		}, conn.Cancel)
	}
	resumeDelivery()

	if ctx.Err() != nil {
		errs = gqlerror.List{h.deps.Engine.PresentError(ctx, context.Cause(ctx))}
	}
	switch {
	case errs == nil:
		// SSE has no pong, so only unacknowledged keep-alives reveal an unreachable client.
		if err := setAckTimeout(client.TCPConn, writeTimeout); err != nil {
			h.deps.Log.DebugContext(ctx, "cannot set the acknowledgement timeout of an event stream", "error", err)
		}
		cancelOnWriteError(conn, h.writeEvents(ctx, w, events))
	case gqlhttp.HasErrorCode(errs[0], apierror.Unavailable):
		h.deps.ErrorWriter.WriteRetryableError(w, r, errs[0])
	default:
		gqlhttp.SetEventStreamHeaders(w)
		_, _ = w.Write(formatErrorEvent(errs))
	}
}

// writeEvents writes events and keep-alives until ctx ends or a write fails.
func (h *Handler) writeEvents(ctx context.Context, w http.ResponseWriter, events <-chan []byte) error {
	controller := http.NewResponseController(w)
	writeEvent := func(event []byte) error {
		_ = controller.SetWriteDeadline(time.Now().Add(writeTimeout))
		_, err := w.Write(event)
		return errors.Join(err, controller.Flush())
	}
	gqlhttp.SetEventStreamHeaders(w)
	keepAliveTicks := time.Tick(keepAliveInterval)
	for event := []byte(keepAliveComment); ; {
		if err := writeEvent(event); err != nil {
			return err
		}
		select {
		case event = <-events:
		case <-keepAliveTicks:
			event = []byte(keepAliveComment)
		case <-ctx.Done():
			gqlErr := h.deps.Engine.PresentError(ctx, context.Cause(ctx))
			if gqlhttp.HasErrorCode(gqlErr, apierror.Unavailable) {
				// Without a complete event, the client reconnects.
				return writeEvent([]byte(": " + gqlErr.Message + "\n\n"))
			}
			return writeEvent(formatErrorEvent(gqlerror.List{gqlErr}))
		}
	}
}

// formatErrorEvent returns the events that end a stream with errs.
func formatErrorEvent(errs gqlerror.List) []byte {
	return gqlhttp.FormatFinalEvent(marshalResponse(&graphql.Response{Errors: errs}))
}

func marshalResponse(response *graphql.Response) []byte {
	var buf bytes.Buffer
	gqlhttp.EncodeResponse(&buf, response)
	return buf.Bytes()
}

// setAckTimeout makes the kernel close conn when sent data is unacknowledged for timeout.
func setAckTimeout(conn syscall.Conn, timeout time.Duration) error {
	rawConn, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var optionErr error
	err = rawConn.Control(func(fd uintptr) { optionErr = setSocketAckTimeout(fd, timeout) })
	return errors.Join(err, optionErr)
}
