package foyertest

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// GetMetric returns the value of series, summed over the instances. series includes its labels,
// as in `name{label="value"}`. A missing series counts as 0.
func (s *Server) GetMetric(series string) (sum float64) {
	s.t.Helper()
	for _, instance := range s.instances() {
		sum += instance.getInstanceMetric(series)
	}
	return sum
}

func (s *Server) getInstanceMetric(series string) float64 {
	s.t.Helper()
	admin := s.Admin().WithHeader("Connection", "close")
	for line := range strings.Lines(admin.Send(http.MethodGet, s.URL+"/metrics", "").Body) {
		if text, ok := strings.CutPrefix(line, series+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			require.NoError(s.t, err)
			return value
		}
	}
	return 0
}

// WaitForIndexSync waits until the index of every instance includes all term changes made before the call.
func (s *Server) WaitForIndexSync() {
	s.t.Helper()
	calledAt := time.Now()
	for _, instance := range s.instances() {
		WaitUntil(s.t, "the term index is synchronized", func() bool {
			return time.Since(calledAt).Seconds() > instance.getInstanceMetric("foyer_complete_index_lag_seconds")
		})
	}
}
