package team

import (
	"context"

	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// Page is a part of the list of all teams.
type Page struct {
	Teams []Team
	// FirstID and LastID bound the page, or are "" if it is empty. Teams omits a team that was deleted during the read.
	FirstID, LastID string
	HasMore         bool
}

// ReadPage returns up to first of the teams whose IDs follow afterID, sorted by ID, for a backend.
func (s *Service) ReadPage(ctx context.Context, first int, afterID string, budget *quota.ScanBudget) (Page, error) {
	if err := validate.Range("first", first, 1, validate.MaxPageSize); err != nil {
		return Page{}, err
	}
	if err := budget.ReserveRead(ctx, store.GetMaxTeamIDReads(first+1)+first); err != nil {
		return Page{}, err
	}
	teamIDs, err := s.deps.Teams.ListIDs(ctx, afterID, first+1)
	if err != nil || len(teamIDs) == 0 {
		return Page{}, err
	}
	pageIDs := teamIDs[:min(first, len(teamIDs))]
	page := Page{FirstID: pageIDs[0], LastID: pageIDs[len(pageIDs)-1], HasMore: len(teamIDs) > first}
	storedTeams, err := s.deps.Teams.GetAll(ctx, pageIDs)
	for _, team := range storedTeams {
		page.Teams = append(page.Teams, Team{Team: team})
	}
	return page, err
}
