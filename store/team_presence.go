package store

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Teammates see each other's presence as friends do. To a user whom they have blocked,
// a teammate looks the same as one who appears offline.

// GetMemberProfiles is Relationships.GetProfiles for users who share a team with
// the viewer. viewerID is "" for a backend, which has no relationships.
func (t *Teams) GetMemberProfiles(ctx context.Context, viewerID string, userIDs []string) ([]*Profile, error) {
	return t.relationships.getProfiles(ctx, viewerID, userIDs, true)
}

// GetVisiblyOnline reports whether each of a viewer's teammates is online as far as the viewer may know.
func (t *Teams) GetVisiblyOnline(ctx context.Context, viewerID string, userIDs []string) (isOnline []bool, err error) {
	for batch := range slices.Chunk(userIDs, shardCount*rosterPageSize) {
		statuses, err := t.relationships.presence.GetOnlineStatuses(ctx, batch)
		if err != nil {
			return nil, err
		}
		isOnline = append(isOnline, statuses...)
	}
	var onlineIndexes []int
	for i := range isOnline {
		if isOnline[i] {
			onlineIndexes = append(onlineIndexes, i)
		}
	}
	for indexes := range slices.Chunk(onlineIndexes, rosterPageSize) {
		onlineIDs := make([]string, len(indexes))
		for n, i := range indexes {
			onlineIDs[n] = userIDs[i]
		}
		pairs, err := t.relationships.getPairs(ctx, viewerID, onlineIDs)
		if err != nil {
			return nil, err
		}
		for n, i := range indexes {
			isOnline[i] = pairs[n].Peer != Blocked
		}
	}
	return isOnline, nil
}

// FilterMembers returns those of userIDs that are in a team's roster.
func (t *Teams) FilterMembers(ctx context.Context, team TeamRef, userIDs []string) (memberIDs []string, err error) {
	for batch := range slices.Chunk(userIDs, rosterPageSize) {
		_, records, err := t.readMembers(ctx, team, batch)
		if errors.Is(err, ErrTeamNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		for i, record := range records {
			if record != "" {
				memberIDs = append(memberIDs, batch[i])
			}
		}
	}
	return memberIDs, nil
}

// GetProfileForTeammates returns a member's profile, and the relationship toward that member of each of
// viewerIDs who is a member and may see their presence. The profile is nil if the user does not exist.
func (t *Teams) GetProfileForTeammates(ctx context.Context, team TeamRef, userID string, viewerIDs []string) (*Profile, map[string]Relationship, error) {
	memberIDs, err := t.FilterMembers(ctx, team, viewerIDs)
	if err != nil {
		return nil, nil, err
	}
	relationshipByViewer := map[string]Relationship{}
	for batch := range slices.Chunk(memberIDs, rosterPageSize) {
		pairs, err := t.relationships.getPairs(ctx, userID, batch)
		if err != nil {
			return nil, nil, err
		}
		for i, pair := range pairs {
			if pair.Own != Blocked {
				relationshipByViewer[batch[i]] = pair.Peer
			}
		}
	}
	profiles, err := t.GetMemberProfiles(ctx, "", []string{userID})
	if err != nil {
		return nil, nil, err
	}
	return profiles[0], relationshipByViewer, nil
}

// ListTeamsOfUsers returns the teams of each user, in one round trip.
func (t *Teams) ListTeamsOfUsers(ctx context.Context, userIDs []string) ([][]TeamRef, error) {
	pipe := t.db.Pipeline()
	cmds := make([]*redis.MapStringStringCmd, len(userIDs))
	for i, id := range userIDs {
		cmds[i] = pipe.HGetAll(ctx, membershipsKey(id))
	}
	_, err := pipe.Exec(ctx)
	teams := make([][]TeamRef, len(userIDs))
	for i, cmd := range cmds {
		teams[i] = decodeTeamRefs(cmd.Val())
	}
	return teams, err
}

// SubscribeMemberRemovals is like Notifications.Subscribe, for the members who are removed from a team.
func (t *Teams) SubscribeMemberRemovals(ctx context.Context, team TeamRef, onRemoval func([]ListMember), onDisconnect func()) error {
	onMessage := func(payload string) { onRemoval(toListMembers(strings.Split(payload, separator))) }
	return t.db.Subscribe(ctx, memberRemovalChannel(t.db.Database(), team), onMessage, onDisconnect)
}
