package app

import (
	"context"
	"log/slog"
	"math"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/platform/audit"
	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/realtime"
	"github.com/foyer/foyer/store"
)

func (a *App) registerMetrics(mailQueue *store.JobQueue, hub *realtime.Hub, sessionCleaner *session.Cleaner) {
	a.registerRedisGauge("foyer_sessions", "Sessions on all servers.", a.store.Sessions.Count)
	a.registerRedisGauge("foyer_users_online", "Online users on all servers.", a.store.Presence.CountOnline)
	a.registerRedisGauge("foyer_outbox_depth", "Jobs in the mail queue, which all servers share.", mailQueue.Count)
	promauto.With(a.metrics).NewCounterFunc(prometheus.CounterOpts{
		Name: "foyer_sessions_evicted_total", Help: "Sessions that this server evicted to enforce --max-sessions.",
	}, func() float64 { return float64(sessionCleaner.EvictedCount()) })

	a.metrics.RegisterGauge("foyer_sockets", "Open WebSockets and event streams on this server.", hub.ConnectionCount)
	a.metrics.RegisterCounters("foyer_sockets_dropped_total", "Clients disconnected for reading too slowly, or because events may have been lost.",
		"reason", map[string]*atomic.Int64{"slow": &hub.SlowConsumerCount, "missed": &hub.EventsLostCount})
}

func (a *App) registerTeamMetrics(documentQueue *store.JobQueue, teamMemory *lru.Budget) {
	a.registerRedisGauge("foyer_document_jobs", "Unfinished jobs of updateDocuments, which all servers share.", documentQueue.Count)
	a.metrics.RegisterGauge("foyer_team_index_bytes", "Memory that counts against --team-index-memory.", teamMemory.UsedBytes)
	promauto.With(a.metrics).NewCounterFunc(prometheus.CounterOpts{
		Name: "foyer_team_index_evictions_total", Help: "Indexes of teams that this server evicted to enforce --team-index-memory.",
	}, func() float64 { return float64(teamMemory.EvictionCount()) })
}

// registerRedisGauge registers a gauge that calls getCount on each scrape.
func (a *App) registerRedisGauge(name, help string, getCount func(context.Context) (int, error)) {
	promauto.With(a.metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help + " NaN while Redis is unavailable."}, func() float64 {
		count, err := getCount(context.Background())
		if err != nil {
			return math.NaN()
		}
		return float64(count)
	})
}

// newRateLimitObserver returns a callback that counts and logs an exceeded rate limit.
func (a *App) newRateLimitObserver(auditLog *audit.Logger) func(context.Context, ratelimit.Rule) {
	rejections := promauto.With(a.metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "foyer_rate_limited_total", Help: "Attempts rejected by a rate limit.",
	}, []string{"rule"})
	return func(ctx context.Context, rule ratelimit.Rule) {
		rejections.WithLabelValues(string(rule)).Inc()
		auditLog.LogThrottled(ctx, "rate_limited", slog.String("rule", string(rule)))
	}
}
