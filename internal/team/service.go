// Package team implements the teams that an app's backend mirrors into Foyer: their
// memberships, and the lists of their members. Packages autocomplete and history enforce them.
package team

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/store"
)

// Types of the store that are part of this package's API.
type (
	// Ref identifies one generation of a team.
	Ref = store.TeamRef
	// Access is a user's memberships and recent picks.
	Access = store.Access
	// MemberUpdate adds an account to a team, or changes its role.
	MemberUpdate = store.MemberUpdate
	// OptionalUpdate preserves, sets or clears an optional string.
	OptionalUpdate = store.OptionalUpdate
)

// ErrNotFound is the error for a team that does not exist, or of which the caller is not a member.
var ErrNotFound = store.ErrTeamNotFound

// Team is a team, as seen by one of its members or by a backend.
type Team struct {
	store.Team
	Role *string // of the member
}

// Deps are the dependencies of a Service.
type Deps struct {
	Teams  *store.Teams
	Events *event.Publisher
	// RepairQueue is the queue of the jobs that complete interrupted writes, which the Service handles.
	RepairQueue *store.JobQueue
	// Memory bounds the cached rosters. It may be nil if no Reader is used.
	Memory *lru.Budget
}

// Service validates and executes reads and writes of teams. It is safe for concurrent use.
type Service struct {
	deps    Deps
	rosters *lru.Cache[string, *roster] // by generation
}

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service {
	return &Service{deps: deps, rosters: lru.NewCache[string, *roster](deps.Memory)}
}

// ReadAccess authorizes user, and returns their memberships and, unless picksCollection is "", their recent picks in it.
func (s *Service) ReadAccess(ctx context.Context, user store.UserRef, picksCollection string) (Access, error) {
	return s.deps.Teams.ReadAccess(ctx, user, picksCollection)
}

// Get returns any team, for a backend.
func (s *Service) Get(ctx context.Context, teamID string) (Team, error) {
	team, err := s.deps.Teams.Get(ctx, teamID)
	return Team{Team: team}, err
}

// GetAsMember returns a team in access. For any other teamID it reads nothing, so its
// error cannot depend on whether the team exists.
func (s *Service) GetAsMember(ctx context.Context, access Access, teamID string) (Team, error) {
	membership, err := access.FindMembership(teamID)
	if err != nil {
		return Team{}, err
	}
	teams, err := s.List(ctx, Access{Memberships: []store.Membership{membership}})
	if len(teams) == 0 {
		return Team{}, cmp.Or(err, store.NewTeamNotFoundError(teamID))
	}
	return teams[0], nil
}

// List returns the teams in access, sorted by ID.
func (s *Service) List(ctx context.Context, access Access) ([]Team, error) {
	teamIDs, membershipByTeam := make([]string, len(access.Memberships)), make(map[Ref]store.Membership, len(access.Memberships))
	for i, membership := range access.Memberships {
		teamIDs[i], membershipByTeam[membership.TeamRef] = membership.ID, membership
	}
	storedTeams, err := s.deps.Teams.GetAll(ctx, teamIDs)
	teams := make([]Team, 0, len(storedTeams))
	for _, team := range storedTeams {
		// The team may have been deleted and created again since access was read.
		if membership, ok := membershipByTeam[team.TeamRef]; ok {
			teams = append(teams, Team{team, membership.Role})
		}
	}
	slices.SortFunc(teams, func(a, b Team) int { return strings.Compare(a.ID, b.ID) })
	return teams, err
}
