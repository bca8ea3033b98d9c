// Package metrics provides the server's Prometheus registry and its request metrics.
// Label values come from the schema and from fixed codes, never from a request.
package metrics

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var latencyBuckets = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10}

// Metrics is a registry in which other packages register their own collectors.
type Metrics struct {
	*prometheus.Registry

	requests       *prometheus.CounterVec
	duration       *prometheus.HistogramVec
	errors         *prometheus.CounterVec
	rejections     *prometheus.CounterVec
	cacheHits      prometheus.Counter
	metricsByField sync.Map // root field name to *fieldMetrics, to avoid hashing labels per request

	redisDuration prometheus.Histogram
	redisFailures prometheus.Counter
}

type fieldMetrics struct {
	requests prometheus.Counter
	duration prometheus.Observer
}

// New returns a registry with the request, Go runtime and process metrics.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	return &Metrics{
		Registry: registry,
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "foyer_graphql_requests_total",
			Help: "GraphQL operations served, by selected root field.",
		}, []string{"field"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "foyer_graphql_duration_seconds",
			Help:    "Latency of GraphQL operations, by selected root field.",
			Buckets: latencyBuckets,
		}, []string{"field"}),
		errors: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "foyer_graphql_errors_total",
			Help: "Top-level errors of executed operations, by root field and code.",
		}, []string{"field", "code"}),
		rejections: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "foyer_requests_refused_total",
			Help: "Requests rejected before execution, by error code.",
		}, []string{"code"}),
		cacheHits: factory.NewCounter(prometheus.CounterOpts{
			Name: "foyer_graphql_reused_total",
			Help: "Response cache hits. They are also counted in foyer_graphql_requests_total.",
		}),
		redisDuration: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "foyer_redis_duration_seconds",
			Help:    "Latency of Redis commands and pipelines, including retries.",
			Buckets: latencyBuckets,
		}),
		redisFailures: factory.NewCounter(prometheus.CounterOpts{
			Name: "foyer_redis_failures_total",
			Help: "Redis commands and pipelines that failed because Redis was unavailable.",
		}),
	}
}

// Handler serves the metrics in the Prometheus exposition formats.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m, promhttp.HandlerOpts{})
}

// ObserveRequest records the count and duration of an operation under each of its root fields.
func (m *Metrics) ObserveRequest(fields []string, duration time.Duration) {
	for _, name := range fields {
		cached, ok := m.metricsByField.Load(name)
		if !ok {
			cached = &fieldMetrics{m.requests.WithLabelValues(name), m.duration.WithLabelValues(name)}
			m.metricsByField.Store(name, cached)
		}
		field := cached.(*fieldMetrics)
		field.requests.Inc()
		field.duration.Observe(duration.Seconds())
	}
}

// CountError counts a top-level error of a root field.
func (m *Metrics) CountError(field, code string) { m.errors.WithLabelValues(field, code).Inc() }

// CountRejection counts a request that was rejected before execution.
func (m *Metrics) CountRejection(code string) { m.rejections.WithLabelValues(code).Inc() }

// CountCacheHit counts an operation that was served from the response cache.
func (m *Metrics) CountCacheHit() { m.cacheHits.Inc() }

// ObserveRedisCall records the duration of a command or a pipeline, and a failure unless wasAvailable.
func (m *Metrics) ObserveRedisCall(duration time.Duration, wasAvailable bool) {
	m.redisDuration.Observe(duration.Seconds())
	if !wasAvailable {
		m.redisFailures.Inc()
	}
}

// RegisterGauge registers a gauge that calls getValue on each scrape.
func (m *Metrics) RegisterGauge(name, help string, getValue func() int) {
	promauto.With(m).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(getValue()) })
}

// RegisterCounters registers one counter per entry of counts, whose keys are the values of label.
func (m *Metrics) RegisterCounters(name, help, label string, counts map[string]*atomic.Int64) {
	for value, count := range counts {
		options := prometheus.CounterOpts{Name: name, Help: help, ConstLabels: prometheus.Labels{label: value}}
		promauto.With(m).NewCounterFunc(options, func() float64 { return float64(count.Load()) })
	}
}
