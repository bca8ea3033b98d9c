// Package stats counts sign-ups, logins and searches by UTC day, over all servers.
// Counting is an atomic add in memory; each server reports its counts to Redis in the background.
package stats

import (
	"context"
	"time"

	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// Counter is a kind of occurrence that is counted.
type Counter int

// The values of Counter.
const (
	SignUps Counter = iota
	Logins
	Searches
	SearchesWithoutResults

	counterCount
)

// counterNames contains the stored name of each Counter.
var counterNames = [counterCount]string{SignUps: "signUps", Logins: "logins", Searches: "searches", SearchesWithoutResults: "noResults"}

// Counts has a value for each Counter.
type Counts [counterCount]int

// Day is the totals of one day.
type Day struct {
	Start  time.Time // midnight, in UTC
	Counts Counts
}

// ListDays returns the totals of the last dayCount days, oldest first and ending with today.
// They include everything that this server has counted, unless Redis rejects writes.
func (r *Recorder) ListDays(ctx context.Context, dayCount int) ([]Day, error) {
	if err := validate.Range("days", dayCount, 1, store.MaxStatsDays); err != nil {
		return nil, err
	}
	firstDay := r.rotate() + 1 - store.Day(dayCount)
	r.flush(ctx)
	totals, err := r.store.ReadTotals(ctx, firstDay, dayCount)
	days := make([]Day, len(totals))
	for i := range days {
		days[i].Start = (firstDay + store.Day(i)).Start()
		for counter, name := range counterNames {
			days[i].Counts[counter] = totals[i][name]
		}
	}
	return days, err
}
