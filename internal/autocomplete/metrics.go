package autocomplete

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// RegisterMetrics registers the autocomplete metrics with registry.
func (s *Service) RegisterMetrics(registry prometheus.Registerer) {
	factory := promauto.With(registry)
	factory.NewCounterFunc(prometheus.CounterOpts{
		Name: "foyer_complete_searches_total",
		Help: "Prefix searches, including response cache hits.",
	}, func() float64 { return float64(s.searchCount.Load()) })
	factory.NewCounterFunc(prometheus.CounterOpts{
		Name: "foyer_complete_no_results_total",
		Help: "Prefix searches with no results, including response cache hits.",
	}, func() float64 { return float64(s.missCount.Load()) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "foyer_complete_index_lag_seconds",
		Help: "Time since every collection in memory was last known to match Redis.",
	}, func() float64 { return s.getSyncLag().Seconds() })
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "foyer_complete_terms",
		Help: "Terms in memory, over all collections.",
	}, func() (termCount float64) {
		for _, c := range s.getCollections() {
			if termIndex := c.index.Load(); termIndex != nil {
				termCount += float64(termIndex.Len())
			}
		}
		return termCount
	})
}
