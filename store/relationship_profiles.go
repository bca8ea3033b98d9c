package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// Profile contains the fields of a user that are visible to another user, the viewer.
type Profile struct {
	ID           string
	Username     string
	UsernameKey  string
	DisplayName  string
	AvatarURL    string
	Relationship Relationship // of the viewer toward the user

	// HasPresence is true for a friend, and for a user who was read as a teammate. Online and
	// LastSeenAt are set only then, unless the user appears offline or has blocked the viewer.
	HasPresence bool
	Online      bool
	LastSeenAt  time.Time
}

// profileFields are the fields that decodeProfile reads, in its order.
var profileFields = []string{usernameField, usernameKeyField, DisplayNameField, AvatarURLField, AppearOfflineField, lastSeenAtField}

// GetProfiles returns the profile of each user, or nil for one that does not exist.
// It takes one round trip unless the viewer has a write intent for one of them.
func (r *Relationships) GetProfiles(ctx context.Context, viewerID string, userIDs []string) ([]*Profile, error) {
	return r.getProfiles(ctx, viewerID, userIDs, false)
}

func (r *Relationships) getProfiles(ctx context.Context, viewerID string, userIDs []string, areTeammates bool) ([]*Profile, error) {
	if len(userIDs) == 0 {
		return nil, nil
	}
	pipe := r.db.Pipeline()
	getPairs := r.queuePairs(ctx, pipe, viewerID, userIDs)
	userCmds := queueUserFields(ctx, pipe, userIDs, profileFields...)
	getOnlineStatuses := r.presence.queueOnlineStatuses(ctx, pipe, userIDs)
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	pairs, pairsErr := getPairs()
	onlineStatuses, statusesErr := getOnlineStatuses()
	if err := cmp.Or(pairsErr, statusesErr); err != nil {
		return nil, err
	}

	profiles := make([]*Profile, len(userIDs))
	for i, id := range userIDs {
		if id == viewerID {
			pairs[i].Own = Self
		}
		fields := rdb.DecodeSlice(userCmds[i]).Tuple(len(profileFields))
		profiles[i] = decodeProfile(id, fields, pairs[i], areTeammates, onlineStatuses[i])
		if err := fields.Err(); err != nil {
			return nil, err
		}
	}
	return profiles, nil
}

// getPairs returns a user's relationship with each of peerIDs, of which there must be at least one.
func (r *Relationships) getPairs(ctx context.Context, userID string, peerIDs []string) ([]RelationshipPair, error) {
	pipe := r.db.Pipeline()
	getPairs := r.queuePairs(ctx, pipe, userID, peerIDs)
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	return getPairs()
}

// queuePairs adds the reads of getPairs to pipe. Call the result after pipe has been executed.
func (r *Relationships) queuePairs(ctx context.Context, pipe redis.Pipeliner, userID string, peerIDs []string) func() ([]RelationshipPair, error) {
	intents := pipe.HGetAll(ctx, writeIntentsKey(userID))
	recordsCmd := pipe.HMGet(ctx, relationshipsKey(userID), peerIDs...)
	return func() ([]RelationshipPair, error) {
		maps.DeleteFunc(intents.Val(), func(id, _ string) bool { return !slices.Contains(peerIDs, id) })
		committed, err := r.readPrimaryRecords(ctx, userID, intents.Val())
		records := rdb.DecodeSlice(recordsCmd).Tuple(len(peerIDs))
		pairs := make([]RelationshipPair, len(peerIDs))
		for i, id := range peerIDs {
			var hasIntent bool
			if pairs[i], hasIntent = committed[id]; !hasIntent {
				pairs[i] = decodeRelationship(records.At(i).OptionalText())
			}
		}
		return pairs, cmp.Or(err, records.Err())
	}
}

// decodeProfile decodes profileFields. It returns nil if the user does not exist.
func decodeProfile(id string, fields rdb.Reply, pair RelationshipPair, isTeammate, isOnline bool) *Profile {
	username := fields.At(0).OptionalText()
	if username == "" {
		return nil
	}
	profile := &Profile{
		ID:           id,
		Username:     username,
		UsernameKey:  fields.At(1).OptionalText(),
		DisplayName:  fields.At(2).OptionalText(),
		AvatarURL:    fields.At(3).OptionalText(),
		Relationship: pair.Own,
		HasPresence:  pair.Own == Friend || isTeammate,
	}
	appearsOffline, lastSeenAt := fields.At(4).OptionalText() != "" || pair.Peer == Blocked, fields.At(5).OptionalText()
	if profile.HasPresence && !appearsOffline && lastSeenAt != "" {
		profile.Online, profile.LastSeenAt = isOnline, parseMillis(lastSeenAt)
	}
	return profile
}

// GetProfileForFriends returns a user's profile as a friend sees it, and the set of viewerIDs
// that are friends. Both are nil if no viewer is a friend.
func (r *Relationships) GetProfileForFriends(ctx context.Context, userID string, viewerIDs []string) (*Profile, map[string]bool, error) {
	viewers, err := r.GetProfiles(ctx, userID, viewerIDs)
	if err != nil {
		return nil, nil, err
	}
	isFriend := map[string]bool{}
	for _, viewer := range viewers {
		if viewer != nil && viewer.Relationship == Friend {
			isFriend[viewer.ID] = true
		}
	}
	for friendID := range isFriend {
		profiles, err := r.GetProfiles(ctx, friendID, []string{userID})
		if err != nil || profiles[0] == nil {
			return nil, nil, err
		}
		if profiles[0].Relationship == Friend { // The friendship may have ended between the reads.
			return profiles[0], isFriend, nil
		}
	}
	return nil, nil, nil
}

// GetDisplayNames returns each user's display name, or "", in one round trip.
func (r *Relationships) GetDisplayNames(ctx context.Context, userIDs []string) ([]string, error) {
	pipe := r.db.Pipeline()
	return execSingleValueReads(ctx, pipe, queueUserFields(ctx, pipe, userIDs, DisplayNameField))
}

// GetUserIDsByUsername returns the user ID in the unique index entry of each canonical username, or "",
// in one round trip. An entry may be stale, so the caller must compare the user's Profile.UsernameKey.
func (r *Relationships) GetUserIDsByUsername(ctx context.Context, usernameKeys []string) ([]string, error) {
	pipe := r.db.Pipeline()
	cmds := make([]*redis.SliceCmd, len(usernameKeys))
	for i, usernameKey := range usernameKeys {
		cmds[i] = pipe.MGet(ctx, uniqueIndexKey(newUsernameEntry(usernameKey))) // Unlike GET, it has no error for a missing key.
	}
	userIDs, err := execSingleValueReads(ctx, pipe, cmds)
	for i, reservation := range userIDs {
		userIDs[i] = parseOwnerID(reservation)
	}
	return userIDs, err
}
