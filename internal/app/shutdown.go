package app

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	// acceptGracePeriod lets connections that were accepted just before the listener closed
	// send their first request, which http.Server.Shutdown would drop without a response.
	acceptGracePeriod = 100 * time.Millisecond
	// drainTimeout bounds the wait for in-flight requests.
	drainTimeout = 15 * time.Second
)

// shutDown stops the HTTP server without failing any request. serveErr receives the result of its Serve.
func (a *App) shutDown(ctx context.Context, serveErr <-chan error) error {
	delay := a.config.HTTP.DrainDelay
	a.config.Log.Info("stopping", "drain_delay", delay)
	a.health.MarkStopping()
	time.Sleep(delay)
	_ = a.listener.Close()
	a.config.Log.Debug("listener closed", "cause", <-serveErr)
	time.Sleep(min(delay, acceptGracePeriod))

	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	if err := a.server.Shutdown(ctx); err != nil {
		_ = a.server.Close()
		return fmt.Errorf("aborted the requests still in flight after %s: %w", drainTimeout, err)
	}
	return nil
}

// disableKeepAliveOnShutdown closes each connection after a response that announces it.
// Closing an idle connection instead would race with the client's next request.
func (a *App) disableKeepAliveOnShutdown(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.health.IsStopping() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}
