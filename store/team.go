package store

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// The fields of the hash at teamKey.
const (
	generationField = "generation"
	teamNameField   = "name"     // an optional text, as in a history
	deletingField   = "deleting" // set from the commit point of a deletion until the hash is deleted
	// versionField increases with each change to the roster; see team_membership.go.
	versionField = "version"
	// trimmedVersionField is the latest version of an entry that was trimmed from rosterChangesKey.
	trimmedVersionField = "trimmed"
)

// The limits on memberships.
const (
	MaxTeamMembers  = 100_000
	MaxTeamsPerUser = 200
)

var (
	// teamParams are the parameters of lua/lib/team.lua.
	teamParams = rdb.Join(rdb.Keys("teamKey"), rdb.Strings("generation"))

	putTeamScript = loadScript("teams/put", rdb.Keys("teamKey"), teamIndexParams, rdb.Strings("newGeneration", "name"))
)

// ErrTeamNotFound is also the error for a user who is not a member, so that it does not reveal whether the team exists.
var ErrTeamNotFound = &apierror.Error{Code: apierror.NotFound, Field: "teamId", Message: "team not found"}

// TeamRef identifies one generation of a team. All keys of a team but its record
// contain the generation, so a team that is created with a deleted team's ID inherits nothing.
type TeamRef struct {
	ID         string
	Generation string
}

// Team is a group of users that share private terms and history entries.
type Team struct {
	TeamRef
	Name *string
}

// Teams stores teams and their memberships.
type Teams struct {
	db            *rdb.Client
	auth          *authorizer
	history       *History
	terms         *Terms
	relationships *Relationships

	maxMembers, maxTeamsPerUser int
}

// newGeneration returns 80 random bits.
func newGeneration() string { return strings.ToLower(rand.Text()[:16]) }

// Put creates a team unless it exists, and applies name to it.
func (t *Teams) Put(ctx context.Context, teamID string, name OptionalUpdate) (Team, error) {
	reply := t.db.Eval(ctx, bindTeamIndex(putTeamScript.NewCall(), teamID).
		Key("teamKey", teamKey(teamID)).
		Arg("newGeneration", newGeneration()).
		Arg("name", name.encode()))
	if rdb.IsNil(reply.Err()) {
		return Team{}, apierror.New(apierror.Unavailable, "team %q is being deleted; try again", teamID)
	}
	reply.Tuple(2)
	return Team{TeamRef{teamID, reply.At(0).Text()}, decodeOptionalText(reply.At(1).Text())}, reply.Err()
}

// Get returns the team with this ID, or an error that matches ErrTeamNotFound.
func (t *Teams) Get(ctx context.Context, teamID string) (Team, error) {
	teams, err := t.GetAll(ctx, []string{teamID})
	switch {
	case err != nil:
		return Team{}, err
	case len(teams) == 0:
		return Team{}, NewTeamNotFoundError(teamID)
	}
	return teams[0], nil
}

// GetAll returns those of the teams with teamIDs that exist, in order and in one round trip.
func (t *Teams) GetAll(ctx context.Context, teamIDs []string) (teams []Team, err error) {
	records, err := t.readRecords(ctx, teamIDs...)
	for _, record := range records {
		if record.Generation != "" && !record.isDeleting {
			teams = append(teams, record.Team)
		}
	}
	return teams, err
}

// teamRecord has an empty Generation if the team does not exist.
type teamRecord struct {
	Team
	isDeleting bool
}

func (t *Teams) readRecords(ctx context.Context, teamIDs ...string) ([]teamRecord, error) {
	pipe := t.db.Pipeline()
	cmds := make([]*redis.SliceCmd, len(teamIDs))
	for i, id := range teamIDs {
		cmds[i] = pipe.HMGet(ctx, teamKey(id), generationField, teamNameField, deletingField)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	records := make([]teamRecord, len(teamIDs))
	for i, id := range teamIDs {
		fields := rdb.DecodeSlice(cmds[i]).Tuple(3)
		team := Team{TeamRef{id, fields.At(0).OptionalText()}, decodeOptionalText(fields.At(1).OptionalText())}
		records[i] = teamRecord{team, fields.At(2).OptionalText() != ""}
		if err := fields.Err(); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// newTeamCall returns a call of script with teamParams bound.
func newTeamCall(script *rdb.Script, team TeamRef) *rdb.Call {
	return script.NewCall().Key("teamKey", teamKey(team.ID)).Arg("generation", team.Generation)
}

// evalOnTeam runs a script that replies nil if team does not exist.
func (t *Teams) evalOnTeam(ctx context.Context, team TeamRef, call *rdb.Call) rdb.Reply {
	reply := t.db.Eval(ctx, call)
	if rdb.IsNil(reply.Err()) {
		return reply.MapNil(NewTeamNotFoundError(team.ID))
	}
	return reply
}
