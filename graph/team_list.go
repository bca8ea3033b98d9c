package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/internal/team"
)

func (r adminResolver) Teams(ctx context.Context, _ *model.Admin, first int, after *string) (*model.TeamConnection, error) {
	cursor := valueOrZero(after)
	afterID := model.TeamCursor.Decode(cursor)
	if cursor != "" && validate.TeamID("after", afterID) != nil {
		return nil, apierror.ErrInvalidCursor
	}
	page, err := r.services.Teams.ReadPage(ctx, first, afterID, getScanBudget(ctx))
	reader := r.getTeamReader(ctx)
	return &model.TeamConnection{
		Nodes:    mapSlice(page.Teams, func(t team.Team) model.Team { return toTeam(t, reader) }),
		PageInfo: newPageInfo(model.TeamCursor.Encode(page.FirstID), model.TeamCursor.Encode(page.LastID), page.HasMore, after),
	}, err
}
