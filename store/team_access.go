package store

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// membershipsKey is a hash: team ID -> the team's generation and the user's role, joined by separator.
// The role is an optional text, as in a history.
const membershipGenerationPattern = "^[^" + separator + "]*"

// Membership is a user's right to read a team's data.
type Membership struct {
	TeamRef
	Role *string
}

// Access is the data of a user that determines which private terms they can read, and in which order.
type Access struct {
	Memberships []Membership // in no particular order
	Picks       []Pick       // newest first
}

// FindMembership returns the user's membership of teamID, or an error that matches ErrTeamNotFound.
func (a Access) FindMembership(teamID string) (Membership, error) {
	i := slices.IndexFunc(a.Memberships, func(m Membership) bool { return m.ID == teamID })
	if i < 0 {
		return Membership{}, NewTeamNotFoundError(teamID)
	}
	return a.Memberships[i], nil
}

// ReadAccess authorizes ref and reads the user's memberships. In the same round trip,
// it reads their recent picks in picksCollection, unless that is "".
func (t *Teams) ReadAccess(ctx context.Context, ref UserRef, picksCollection string) (Access, error) {
	c := newCaller(ref)
	memberships := redis.NewMapStringStringCmd(ctx, "hgetall", membershipsKey(c.UserID))
	reads := append(make([]redis.Cmder, 0, 2), memberships)
	// The picks are read last, so they include none of a membership that ended before it was read.
	var picks *redis.StringCmd
	if picksCollection != "" {
		picks = redis.NewStringCmd(ctx, "hget", recentPicksKey(c.UserID), picksCollection)
		reads = append(reads, picks)
	}
	if _, err := t.auth.read(ctx, c, reads...); err != nil {
		return Access{}, err
	}
	access := Access{Memberships: make([]Membership, 0, len(memberships.Val()))}
	for teamID, record := range memberships.Val() {
		access.Memberships = append(access.Memberships, decodeMembership(teamID, record))
	}
	if picks != nil {
		access.Picks = decodePicks(picks.Val())
	}
	return access, nil
}

func decodeMembership(teamID, record string) Membership {
	return Membership{TeamRef{ID: teamID, Generation: cutPart(&record)}, decodeOptionalText(record)}
}

// listTeams returns the teams in a user's memberships, also if the user has been deleted.
func (t *Teams) listTeams(ctx context.Context, userID string) ([]TeamRef, error) {
	records, err := t.db.GetHash(ctx, membershipsKey(userID))
	return decodeTeamRefs(records), err
}

func decodeTeamRefs(recordByTeamID map[string]string) (teams []TeamRef) {
	for id, record := range recordByTeamID {
		teams = append(teams, TeamRef{ID: id, Generation: cutPart(&record)})
	}
	return teams
}
