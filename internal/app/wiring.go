package app

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/foyer/foyer/graph"
	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/apikey"
	"github.com/foyer/foyer/internal/auth/emailtoken"
	"github.com/foyer/foyer/internal/auth/jwt"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/friends"
	"github.com/foyer/foyer/internal/geoip"
	"github.com/foyer/foyer/internal/history"
	"github.com/foyer/foyer/internal/httpapi"
	"github.com/foyer/foyer/internal/job"
	"github.com/foyer/foyer/internal/mail/outbox"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/realtime"
	"github.com/foyer/foyer/internal/stats"
	"github.com/foyer/foyer/internal/team"
	"github.com/foyer/foyer/internal/web/graphiql"
	"github.com/foyer/foyer/store"
)

const (
	cleanupInterval = time.Second
	// filterCacheBytes bounds the long histories and friend lists that a server retains for filters.
	filterCacheBytes = 128 << 20
)

// routeMap maps http.ServeMux patterns to handlers.
type routeMap = map[string]http.Handler

// wireServices constructs the services, their workers and the HTTP server.
func (a *App) wireServices() error {
	config, stores := a.config, a.store

	a.stats = stats.NewRecorder(stores.Stats, config.Log)
	auditLog := audit.NewLogger(config.Log)
	limiter := ratelimit.NewLimiter(stores.RateLimits, config.Accounts.RateLimits, a.newRateLimitObserver(auditLog))
	emailTokens := emailtoken.NewService(stores.EmailTokens, stores.Users, auditLog)
	mailQueue := stores.NewJobQueue(store.MailQueue)
	teamQueue, documentQueue, partitionQueue := stores.NewJobQueue(store.TeamQueue), stores.NewJobQueue(store.DocumentQueue), stores.NewJobQueue(store.PartitionQueue)
	events := a.newEventPublisher(mailQueue, auditLog)
	events.CountSignUps(a.stats)
	accountUpdater := account.Updater{Users: stores.Users, Events: events, RenameQueue: stores.NewJobQueue(store.RenameQueue)}
	teamMemory, filterMemory := lru.NewBudget(config.TeamIndexMemory), lru.NewBudget(filterCacheBytes)
	services := graph.Services{
		AccessTokens: jwt.NewService(config.AccessTokens, config.HTTP.PublicURL, stores.Sessions, jwt.KeyStore{Keys: stores.SigningKeys, Secrets: stores.Secrets, Keyring: a.keyring}),
		Sessions:     session.NewService(stores.Sessions, auditLog),
		History:      history.NewService(history.Deps{Histories: stores.History, Teams: stores.Teams, DocumentQueue: documentQueue, Memory: filterMemory}),
		Autocomplete: autocomplete.NewService(autocomplete.Deps{
			Terms: stores.Terms, Teams: stores.Teams, RecentPicks: stores.RecentPicks, CleanupQueue: partitionQueue, PartitionMemory: teamMemory, Stats: a.stats, Log: config.Log,
		}),
		APIKeys:  apikey.NewService(apikey.Deps{Keys: stores.APIKeys, Events: events}),
		Stats:    a.stats,
		Events:   event.NewFeed(stores.Events),
		Webhooks: a.newWebhookService(events),
		Teams:    team.NewService(team.Deps{Teams: stores.Teams, Events: events, RepairQueue: teamQueue, Memory: teamMemory}),
		Friends:  friends.NewService(friends.Deps{Relationships: stores.Relationships, Presence: stores.Presence, Sessions: stores.Sessions, Limiter: limiter, Memory: filterMemory}),
	}
	a.wireSignIn(&services, mailQueue, accountUpdater, emailTokens, limiter, auditLog)
	hub := realtime.NewHub(realtime.Deps{
		Sessions: stores.Sessions, Notifications: stores.Notifications, Presence: stores.Presence, Relationships: stores.Relationships,
		Teams: stores.Teams, Now: config.Now,
	}, config.HTTP.MaxSockets)
	sessionCleaner := session.NewCleaner(stores.Sessions, config.Accounts.MaxSessions, config.Log)

	a.workers = []func(context.Context){
		services.Autocomplete.Run,
		services.Stats.Run,
		services.APIKeys.Run,
		services.Webhooks.Run,
		hub.WatchRevocations,
		job.NewWorker(teamQueue, services.Teams, config.Log).Run,
		job.NewWorker(accountUpdater.RenameQueue, accountUpdater, config.Log).Run,
		job.NewWorker(documentQueue, services.History, config.Log).Run,
		job.NewWorker(partitionQueue, services.Autocomplete, config.Log).Run,
		a.newCleanupWorker("sessions", sessionCleaner.RunOnce),
		a.newCleanupWorker("pending events", stores.Events.SettlePending),
		a.newCleanupWorker("expired events", stores.Events.RemoveExpired),
		a.newCleanupWorker("signing keys", services.AccessTokens.RefreshKeys),
		a.newCleanupWorker("presence", stores.Presence.RemoveExpired),
		a.newCleanupWorker("account index", stores.Users.RepairIndex),
		a.newCleanupWorker("deletions", stores.Users.CompletePendingDeletions),
		func(ctx context.Context) { config.Mail.LocalDirectory.ExpireFiles(ctx, config.Log) },
		callOnShutdown(hub.Stop), // http.Server.Shutdown does not wait for WebSockets.
	}
	routes, err := a.newBaseRoutes()
	if err != nil {
		return err
	}
	maps.Copy(routes, services.AccessTokens.BuildRoutes())
	maps.Copy(routes, services.Providers.BuildRoutes())
	if config.Mail.Transport != nil {
		a.workers = append(a.workers, a.newMailWorker(mailQueue, emailTokens, services.LoginCodes).Run)
		maps.Copy(routes, a.newMailPages(services.Accounts).BuildRoutes())
	}
	if len(config.GeoIPFiles) > 0 {
		if services.GeoIP, err = geoip.Open(config.GeoIPFiles, config.Log); err != nil {
			return fmt.Errorf("--geo-db: %w", err)
		}
		a.workers = append(a.workers, callOnShutdown(services.GeoIP.Close))
	}

	a.health.AddCheck("redis", stores.CheckHealth)
	a.health.AddCheck("terms", services.Autocomplete.CheckHealth)
	a.health.AddStartupCondition(services.Autocomplete.IsReady)
	services.Autocomplete.RegisterMetrics(a.metrics)
	a.registerMetrics(mailQueue, hub, sessionCleaner)
	a.registerTeamMetrics(documentQueue, teamMemory)

	a.autocomplete = services.Autocomplete
	schema, err := graph.NewSchema(services)
	if err != nil {
		return err
	}
	a.server, err = a.newHTTPServer(schema, services, hub, routes, a.newConsole(schema, services.APIKeys, limiter, auditLog))
	return err
}

func (a *App) newEventPublisher(mailQueue *store.JobQueue, auditLog *audit.Logger) *event.Publisher {
	if a.config.Mail.Transport == nil {
		return event.NewPublisher(a.store.Events, auditLog)
	}
	return event.NewPublisher(a.store.Events, auditLog, outbox.NewSubscription(mailQueue))
}

func (a *App) newHTTPServer(schema graph.Schema, services graph.Services, hub *realtime.Hub, routes routeMap, console http.Handler) (*httpapi.Server, error) {
	config := a.config.HTTP
	server, err := httpapi.New(httpapi.Config{
		Schema:             schema,
		SchemaText:         config.SchemaText,
		PublicURL:          config.PublicURL,
		IsLocal:            config.IsLocal,
		IsUnconfigured:     config.IsUnconfigured,
		AllowedOrigins:     config.AllowedOrigins,
		TrustedProxies:     config.TrustedProxies,
		RequestTimeout:     config.RequestTimeout,
		AdminKeys:          config.AdminKeys,
		AuthenticateAPIKey: services.APIKeys.Authenticate,
		IsRecentlyVerified: a.store.Sessions.IsRecentlyVerified,
		ReadSessionClaims:  a.store.Sessions.ReadClaims,
		SessionLifetime:    a.config.Store.SessionPolicy.Lifetime,
		Routes:             routes,
		Console:            console,
		Hub:                hub,
		Metrics:            a.metrics,
		Log:                a.config.Log,
	})
	if err != nil {
		return nil, err
	}
	server.Handler = a.disableKeepAliveOnShutdown(server.Handler)
	server.RegisterOnShutdown(hub.Stop)
	return server, nil
}

// newBaseRoutes returns the routes of /readyz and of the root page.
func (a *App) newBaseRoutes() (routeMap, error) {
	routes := routeMap{"GET /readyz": a.health}
	if !a.config.HTTP.EnableGraphiQL {
		routes["GET /{$}"] = http.HandlerFunc(serveIndex)
		return routes, nil
	}
	graphiqlRoutes, err := graphiql.BuildRoutes()
	maps.Copy(routes, graphiqlRoutes)
	return routes, err
}

func serveIndex(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, "This is Foyer. Its GraphQL API is at /graphql.\n")
}

// newCleanupWorker returns a worker that calls task at startup and then once per cleanupInterval.
func (a *App) newCleanupWorker(name string, task func(context.Context) error) func(context.Context) {
	return func(ctx context.Context) {
		periodic.RunNow(ctx, cleanupInterval, func(ctx context.Context) {
			if err := task(ctx); err != nil {
				a.config.Log.Log(ctx, apierror.GetLogLevel(ctx, err), "cleanup failed", "job", name, "error", err)
			}
		})
	}
}

// callOnShutdown returns a worker that only calls stop when the workers are stopped.
func callOnShutdown(stop func()) func(context.Context) {
	return func(ctx context.Context) {
		<-ctx.Done()
		stop()
	}
}
