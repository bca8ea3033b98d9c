package friends

import (
	"context"
	"errors"
	"net/netip"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// Action is a change that a user makes to their relationship with a peer.
type Action struct {
	transition store.TransitionFunc
	rateLimit  ratelimit.Rule // empty if the action is not rate-limited
}

// The actions. Each is idempotent.
var (
	Request = Action{transition: requestFriend, rateLimit: ratelimit.FriendRequest}
	Accept  = Action{transition: acceptRequest}
	Remove  = Action{transition: removeFriend}
	Block   = Action{transition: blockPeer, rateLimit: ratelimit.Block}
	Unblock = Action{transition: unblockPeer}
)

var errUserNotFound = &apierror.Error{Code: apierror.NotFound, Field: "id", Message: "user not found"}

// ApplyAction applies action to the relationship of the session's user with peerID,
// and returns the peer's profile as that user sees it afterwards.
func (s *Service) ApplyAction(ctx context.Context, session store.SessionRef, addr netip.Addr, action Action, peerID string) (*Profile, error) {
	if err := s.deps.Sessions.Check(ctx, session); err != nil {
		return nil, err
	}
	userID, peerIDs := session.UserID, []string{peerID}
	switch {
	case peerID == userID:
		return nil, apierror.InvalidField("id", "must not be your own id")
	case !store.IsValidUserID(peerID):
		return nil, errUserNotFound
	}
	// The result contains the peer's profile, so the lookup limits apply to actions too.
	if isGuessableID(peerID) {
		profiles, err := s.deps.Relationships.GetProfiles(ctx, userID, peerIDs)
		if err == nil {
			err = s.CheckLookupLimit(ctx, userID, addr, Lookup{ids: peerIDs}, profiles)
		}
		if err != nil {
			return nil, err
		}
	}
	if action.rateLimit != "" {
		if err := s.deps.Limiter.Consume(ctx, action.rateLimit.ForKey(userID)); err != nil {
			return nil, err
		}
	}
	// A peer who does not exist is reported below, by a nil profile.
	if err := s.deps.Relationships.Update(ctx, userID, peerID, action.transition); err != nil && !errors.Is(err, store.ErrUserNotFound) {
		return nil, err
	}
	profiles, err := s.deps.Relationships.GetProfiles(ctx, userID, peerIDs)
	if err != nil {
		return nil, err
	}
	if profiles[0] == nil {
		return nil, errUserNotFound
	}
	return profiles[0], nil
}
