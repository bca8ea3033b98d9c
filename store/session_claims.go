package store

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"
)

// SessionClaims is what Foyer tells other servers about a valid session.
type SessionClaims struct {
	Roles        []string
	LoginMethods AuthMethods
	TeamRole     *string // set only by ReadTeamClaims, if the member has a role
}

// ReadClaims checks ref and returns its claims. It counts as activity.
func (s *Sessions) ReadClaims(ctx context.Context, ref SessionRef) (SessionClaims, error) {
	return s.readClaims(ctx, ref)
}

// ReadTeamClaims is ReadClaims that also returns the user's role in a team. If the user is not a member,
// the error matches ErrTeamNotFound. It reads nothing of the team, so it cannot reveal whether that exists.
func (s *Sessions) ReadTeamClaims(ctx context.Context, ref SessionRef, teamID string) (SessionClaims, error) {
	membership := redis.NewStringCmd(ctx, "hget", membershipsKey(ref.UserID), teamID)
	claims, err := s.readClaims(ctx, ref, membership)
	switch {
	case err != nil:
		return SessionClaims{}, err
	case membership.Val() == "":
		return SessionClaims{}, NewTeamNotFoundError(teamID)
	}
	claims.TeamRole = decodeMembership(teamID, membership.Val()).Role
	return claims, nil
}

// readClaims also runs otherReads, in the same round trip.
func (s *Sessions) readClaims(ctx context.Context, ref SessionRef, otherReads ...redis.Cmder) (SessionClaims, error) {
	roles := redis.NewStringCmd(ctx, "hget", userKey(ref.UserID), rolesField)
	session, err := s.auth.read(ctx, caller{SessionRef: ref}, append(otherReads, roles)...)
	if err != nil {
		return SessionClaims{}, err
	}
	return SessionClaims{Roles: decodeRoles(roles.Val()), LoginMethods: session.LoginMethods}, nil
}

func decodeRoles(joined string) []string {
	if joined == "" {
		return nil
	}
	return strings.Split(joined, separator)
}
