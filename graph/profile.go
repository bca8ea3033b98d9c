package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/friends"
)

func (r queryResolver) Profile(ctx context.Context, username string) (*model.Profile, error) {
	found, err := r.findProfiles(ctx, friends.NewUsernameLookup(username))
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

func (r queryResolver) Profiles(ctx context.Context, ids []string) ([]*model.Profile, error) {
	lookup, err := friends.NewIDLookup(ids)
	if err != nil {
		return nil, err
	}
	return r.findProfiles(ctx, lookup)
}

var lookupFields = []string{"profile", "profiles"}

func (r queryResolver) findProfiles(ctx context.Context, lookup friends.Lookup) ([]*model.Profile, error) {
	viewer := getSession(ctx)
	found, err := r.profileLoader.Load(ctx, lookupFields, lookup, func(lookups []friends.Lookup) ([][]*friends.Profile, error) {
		return r.services.Friends.FindProfiles(ctx, viewer, lookups)
	})
	if err == nil {
		err = r.services.Friends.CheckLookupLimit(ctx, viewer.UserID, auth.ClientInfoFromContext(ctx).Addr, lookup, found)
	}
	if err != nil {
		return nil, err
	}
	profiles := make([]*model.Profile, len(found))
	for i, p := range found {
		profiles[i] = toProfile(p)
	}
	return profiles, nil
}

var relationships = map[friends.Relationship]model.Relationship{
	friends.None:            model.RelationshipNone,
	friends.Self:            model.RelationshipSelf,
	friends.Friend:          model.RelationshipFriend,
	friends.RequestSent:     model.RelationshipRequestSent,
	friends.RequestReceived: model.RelationshipRequestReceived,
	friends.Blocked:         model.RelationshipBlocked,
}

func toProfile(p *friends.Profile) *model.Profile {
	if p == nil {
		return nil
	}
	profile := &model.Profile{
		ID:           p.ID,
		Username:     p.Username,
		DisplayName:  nilIfZero(p.DisplayName),
		AvatarURL:    nilIfZero(p.AvatarURL),
		Relationship: relationships[p.Relationship],
	}
	if p.HasPresence {
		profile.Online, profile.LastSeenAt = new(p.Online), nilIfZero(p.LastSeenAt)
	}
	return profile
}
