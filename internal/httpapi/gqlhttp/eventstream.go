package gqlhttp

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Events of graphql-sse's distinct connections mode. Its clients stop at a
// complete event, and reconnect if a stream ends without one.
const (
	nextEventPrefix = "event: next\ndata: "
	completeEvent   = "event: complete\ndata:\n\n"
)

// SetEventStreamHeaders sets the response headers of an event stream.
func SetEventStreamHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Type", eventStreamMediaType+"; charset=utf-8")
	w.Header().Set("X-Accel-Buffering", "no") // Disables nginx's response buffering.
}

// FormatEvent frames an encoded response as a next event. It removes newlines,
// which are insignificant in JSON but would terminate the event's data.
func FormatEvent(response []byte) []byte {
	return slices.Concat([]byte(nextEventPrefix), bytes.ReplaceAll(response, []byte("\n"), nil), []byte("\n\n"))
}

// FormatFinalEvent is FormatEvent followed by a complete event.
func FormatFinalEvent(response []byte) []byte { return append(FormatEvent(response), completeEvent...) }

// writeReconnectStream writes a stream with no events, which makes the client reconnect
// after delay. An EventSource stops permanently at any status but 200.
func writeReconnectStream(w http.ResponseWriter, reason string, delay time.Duration) {
	SetEventStreamHeaders(w)
	_, _ = fmt.Fprintf(w, "retry: %d\n: %s\n\n", delay.Milliseconds(), reason)
}
