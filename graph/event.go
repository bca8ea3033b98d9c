package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/event"
)

func (r adminResolver) Events(ctx context.Context, _ *model.Admin, first int, after, accountID *string, newestFirst bool) (*model.EventConnection, error) {
	page, err := r.services.Events.ReadPage(ctx, event.Query{First: first, After: valueOrZero(after), AccountID: accountID, IsNewestFirst: newestFirst})
	pageInfo := newPageInfo(page.StartCursor, page.EndCursor, page.HasMore, after)
	return &model.EventConnection{Nodes: mapSlice(page.Entries, toEvent), PageInfo: pageInfo}, err
}

func toEvent(entry event.Entry) model.Event {
	return model.Event{
		ID:         entry.ID,
		Type:       entry.Type,
		OccurredAt: entry.OccurredAt,
		AccountID:  nilIfZero(entry.AccountID),
		TeamID:     nilIfZero(entry.TeamID),
		ResourceID: nilIfZero(entry.ResourceID),
		Actor:      entry.Actor,
	}
}
