package store

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// dailyStatsKey has the totals of one day, by counter name. Each process reports cumulative counts, and statsSourceKey has
// those of its last report. Only the difference is added, so a report can be repeated, reordered or lost without any error in the totals.

const (
	// MaxStatsDays is the number of days whose totals are retained, including today.
	MaxStatsDays = 366
	// statsSourceTTL exceeds the time for which a process can be disconnected and then report again.
	statsSourceTTL = 7 * dayLength
)

var reportStatsScript = loadScript("stats/report", rdb.Keys("totalsKey", "sourceKey"), rdb.StringLists("namesAndCounts"))

// Stats stores usage counters by day.
type Stats struct {
	db  *rdb.Client
	now func() time.Time
}

// Now returns the current time by the store's clock.
func (s *Stats) Now() time.Time { return s.now() }

// Report stores the cumulative counts of a source on day, by counter name. It is idempotent.
// sourceID must be unique, and used for only one day.
func (s *Stats) Report(ctx context.Context, sourceID string, day Day, counts map[string]int) error {
	var namesAndCounts []string
	for name, count := range counts {
		namesAndCounts = append(namesAndCounts, name, strconv.Itoa(count))
	}
	call := reportStatsScript.NewCall().
		Key("totalsKey", dailyStatsKey(day)).
		Key("sourceKey", statsSourceKey(sourceID)).
		StringList("namesAndCounts", namesAndCounts)
	return checkOK(s.db.Eval(ctx, call))
}

// ReadTotals returns the totals of dayCount consecutive days from firstDay, by counter name. A counter that is zero may be absent.
func (s *Stats) ReadTotals(ctx context.Context, firstDay Day, dayCount int) ([]map[string]int, error) {
	pipe := s.db.Pipeline()
	reads := make([]*redis.MapStringStringCmd, dayCount)
	for i := range reads {
		reads[i] = pipe.HGetAll(ctx, dailyStatsKey(firstDay+Day(i)))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	totals := make([]map[string]int, dayCount)
	for i, read := range reads {
		totals[i] = map[string]int{}
		for name, text := range read.Val() {
			count, err := strconv.Atoi(text)
			if err != nil {
				return nil, err
			}
			totals[i][name] = count
		}
	}
	return totals, nil
}
