package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newRow returns a row of the operation me with one round for each of rates.
func newRow(t *testing.T, serverName string, redisCPUMicros float64, rates ...float64) row {
	operations, err := selectOperations([]string{"me"})
	require.NoError(t, err)
	r := row{operation: operations[0], server: &server{Name: serverName}}
	for _, rate := range rates {
		r.results = append(r.results, result{requestsPerSecond: rate, redisCPUMicros: redisCPUMicros})
	}
	return r
}

func TestReport_ComparesWithinEachRound(t *testing.T) {
	var report strings.Builder
	require.NoError(t, writeReport(&report, []row{
		newRow(t, serverNull, 0, 400, 800, 1200),
		newRow(t, serverMercurius, 5, 50, 200, 150), // The ratio of the median rates is 1.33.
		newRow(t, serverFoyer, 6, 100, 200, 300),
		newRow(t, serverPrevious, 10, 100, 200, 300),
	}))
	assert.Contains(t, strings.Join(strings.Fields(report.String()), " "),
		"me nullserver 0.25 (0.25 to 0.25) "+
			"me mercurius 2.00 (1.00 to 2.00) ≥ 1.80 met 1.20 (1.20 to 1.20) "+
			"me previous 1.00 (1.00 to 1.00) 0.60 (0.60 to 0.60) ≤ 0.50 missed")
}

func TestChart_ShowsFastestAlternative(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chart.svg")
	rows := []row{newRow(t, serverNull, 0, 900), newRow(t, serverFoyer, 0, 300), newRow(t, serverPrevious, 0, 250)}
	require.ErrorContains(t, writeChart(path, rows), "-servers must include")

	require.NoError(t, writeChart(path, append(rows, newRow(t, serverBaseline, 0, 100), newRow(t, serverMercurius, 0, 150))))
	svg, err := os.ReadFile(path)
	require.NoError(t, err)
	var chart struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal(svg, &chart))
	assert.Equal(t, []string{"me", "300 Foyer, 2.0x", "150 Mercurius"}, chart.Texts[1:])
}
