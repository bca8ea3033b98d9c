package app

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/httpapi"
	"github.com/foyer/foyer/internal/platform/periodic"
)

// probeDelay keeps the port closed during a normal startup, for scripts that wait until it opens.
const probeDelay = time.Second

// serveStartupProbes serves /healthz, and 503 for every other path, while the server waits for Redis or
// migrates data, so that a liveness probe does not restart it. stop returns the listener, still open, or nil
// if there is none yet. Binding the port again could fail, because a forked child may briefly hold the socket.
func serveStartupProbes(ctx context.Context, listen func() (net.Listener, error)) (stop func() net.Listener) {
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	var listener net.Listener
	serving.Go(func() {
		if periodic.Sleep(ctx, probeDelay) != nil {
			return
		}
		var err error
		if listener, err = listen(); err != nil {
			return // New calls listen again and reports the error.
		}
		borrowed := borrowedListener{listener.(*net.TCPListener)}
		probes := &http.Server{Handler: http.HandlerFunc(handleStartupProbe), ReadTimeout: time.Second}
		context.AfterFunc(ctx, func() { _ = probes.Close() })
		_ = probes.Serve(borrowed)
		_ = borrowed.SetDeadline(time.Time{})
	})
	return func() net.Listener {
		cancel()
		serving.Wait()
		return listener
	}
}

// borrowedListener lets an http.Server stop without closing the socket.
type borrowedListener struct{ *net.TCPListener }

// Close interrupts Accept.
func (l borrowedListener) Close() error { return l.SetDeadline(time.Unix(1, 0)) }

func handleStartupProbe(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Connection", "close")
	httpapi.DenyFraming(w.Header()) // The path may be the console's.
	if r.URL.Path == "/healthz" {
		_, _ = io.WriteString(w, "ok\n")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = io.WriteString(w, `{"status":"starting","degraded":{"redis":"waiting for Redis"}}`+"\n")
}
