package graph

import (
	"context"
	"time"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/stats"
)

func (r adminResolver) DailyStats(ctx context.Context, _ *model.Admin, dayCount int) ([]model.DailyStats, error) {
	days, err := r.services.Stats.ListDays(ctx, dayCount)
	return mapSlice(days, toDailyStats), err
}

func toDailyStats(day stats.Day) model.DailyStats {
	return model.DailyStats{
		Date:                   day.Start.Format(time.DateOnly),
		SignUps:                day.Counts[stats.SignUps],
		Logins:                 day.Counts[stats.Logins],
		Searches:               day.Counts[stats.Searches],
		SearchesWithoutResults: day.Counts[stats.SearchesWithoutResults],
	}
}
