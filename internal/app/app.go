// Package app assembles the server: New calls every constructor in dependency order, and
// Run owns the background workers, the HTTP server and the order of shutdown.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/httpapi"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/health"
	"github.com/foyer/foyer/internal/platform/metrics"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/internal/stats"
	"github.com/foyer/foyer/store"
)

// initialLoadTimeout bounds the wait for terms before Config.OnReady is called.
// Requests are served during the load, and /readyz returns 503 until it completes.
const initialLoadTimeout = 8 * time.Second

// App is a server. Create it with New, call Run once, and then Close.
type App struct {
	config   Config
	store    *store.Store
	keyring  secret.Keyring
	listener net.Listener
	metrics  *metrics.Metrics
	health   *health.Checker

	// Set by wireServices.
	server       *httpapi.Server
	autocomplete *autocomplete.Service
	stats        *stats.Recorder
	// workers run until their context is done, which is after the last request has completed.
	workers []func(context.Context)
}

// New opens the store and the listener, and constructs all services. It waits
// for an unavailable Redis, and for any data migration, until ctx is done.
func New(ctx context.Context, config Config) (_ *App, err error) {
	a := &App{config: config, metrics: metrics.New(), health: new(health.Checker)}
	stopProbes := serveStartupProbes(ctx, config.Listen)
	err = a.openStore(ctx)
	if a.listener = stopProbes(); err != nil {
		if a.listener != nil {
			_ = a.listener.Close()
		}
		return nil, err
	}
	if a.listener == nil {
		if a.listener, err = config.Listen(); err != nil {
			return nil, errors.Join(err, a.store.Close())
		}
	}
	if config.HTTP.PublicURL == nil {
		a.config.HTTP.PublicURL = &url.URL{Scheme: "http", Host: a.listener.Addr().String()}
	}
	if err = a.initializeData(ctx); err == nil {
		err = a.wireServices()
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// openStore sets a.store and a.keyring.
func (a *App) openStore(ctx context.Context) (err error) {
	config := a.config.Store
	config.IsServer, config.Now, config.Log, config.ObserveCall = true, a.config.Now, a.config.Log, a.metrics.ObserveRedisCall
	if a.store, err = store.Open(ctx, config); err != nil {
		return err
	}
	for {
		a.keyring, err = a.config.LoadKeyring(ctx, a.store.Secrets)
		if err == nil {
			return nil
		}
		if !apierror.HasCode(err, apierror.Unavailable) || periodic.Sleep(ctx, time.Second) != nil {
			return errors.Join(cmp.Or(ctx.Err(), err), a.store.Close())
		}
	}
}

// initializeData makes the writes that the configuration requests.
func (a *App) initializeData(ctx context.Context) error {
	if a.config.HistoryLimit != 0 {
		if err := a.store.History.SetLimit(ctx, a.config.HistoryLimit); err != nil {
			return fmt.Errorf("--history-limit: %w: start without the flag to keep the stored limit", err)
		}
	}
	if a.config.SeedTerms != nil {
		return a.config.SeedTerms(ctx, a.store)
	}
	return nil
}

// Run serves requests until ctx is done, and then shuts down gracefully.
func (a *App) Run(ctx context.Context) error {
	// Workers outlive ctx, because the requests that are being drained depend on them.
	workerCtx, stopWorkers := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stopWorkers()
	for _, runWorker := range append(a.workers, a.reportReady) {
		workers.Go(func() { runWorker(workerCtx) })
	}

	serveErr := make(chan error, 1)
	go func() { serveErr <- a.server.Serve(a.listener) }()
	select {
	case err := <-serveErr:
		return err
	case <-ctx.Done():
		return a.shutDown(context.WithoutCancel(ctx), serveErr)
	}
}

func (a *App) reportReady(ctx context.Context) {
	areTermsLoaded := a.autocomplete.WaitForInitialLoad(ctx, initialLoadTimeout)
	if a.config.OnReady != nil && ctx.Err() == nil {
		a.config.OnReady(ReadyInfo{Addr: a.listener.Addr(), PublicURL: a.config.HTTP.PublicURL, AreTermsLoaded: areTermsLoaded})
	}
}

// Close closes the listener and the store.
func (a *App) Close() error {
	_ = a.listener.Close() // Run has usually closed it.
	return a.store.Close()
}
