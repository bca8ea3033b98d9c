package console

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

type dailyStats struct {
	Date                                              string
	SignUps, Logins, Searches, SearchesWithoutResults int
}

// metric is a value of one day or of a whole period.
type metric struct {
	value float64
	Label string
}

func newCountMetric(count int) metric { return metric{float64(count), humanize.Comma(int64(count))} }

// GetNoResultRate returns the percentage of searches without results, which is undefined without searches.
func (s dailyStats) GetNoResultRate() metric {
	if s.Searches == 0 {
		return metric{0, "–"}
	}
	percentage := 100 * float64(s.SearchesWithoutResults) / float64(s.Searches)
	return metric{percentage, fmt.Sprintf("%.1f%%", percentage)}
}

// chart is a bar chart with one bar per day.
type chart struct {
	Title, Total, Peak  string
	FirstDate, LastDate string
	Bars                []bar
}

type bar struct {
	Date, Label string
	Height      int // in percent of the highest bar; 0 only for a value of 0
}

// buildCharts returns the charts of days, which must not be empty.
func buildCharts(days []dailyStats) []chart {
	var total dailyStats
	for _, day := range days {
		total.SignUps += day.SignUps
		total.Logins += day.Logins
		total.Searches += day.Searches
		total.SearchesWithoutResults += day.SearchesWithoutResults
	}
	buildChart := func(title string, getMetric func(dailyStats) metric) chart {
		peak := getMetric(days[0])
		for _, day := range days {
			if m := getMetric(day); m.value >= peak.value {
				peak = m
			}
		}
		c := chart{Title: title, Total: getMetric(total).Label, Peak: peak.Label, FirstDate: days[0].Date, LastDate: days[len(days)-1].Date}
		for _, day := range days {
			m, height := getMetric(day), 0
			if m.value > 0 {
				height = int(math.Ceil(m.value / peak.value * 100))
			}
			c.Bars = append(c.Bars, bar{day.Date, m.Label, height})
		}
		return c
	}
	return []chart{
		buildChart("Sign-ups", func(s dailyStats) metric { return newCountMetric(s.SignUps) }),
		buildChart("Logins", func(s dailyStats) metric { return newCountMetric(s.Logins) }),
		buildChart("Searches", func(s dailyStats) metric { return newCountMetric(s.Searches) }),
		buildChart("No-result rate", dailyStats.GetNoResultRate),
	}
}
