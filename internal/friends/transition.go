package friends

import (
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// Each transition maps the current pair of states to the next. A block by the peer never
// affects the resulting Own state or the error, so a user cannot detect being blocked.

var friendship = store.RelationshipPair{Own: Friend, Peer: Friend}

func requestFriend(current store.RelationshipPair) (store.RelationshipPair, error) {
	switch current.Own {
	case Blocked:
		return current, apierror.InvalidField("id", "is a user whom you have blocked; unblock them first")
	case RequestReceived, Friend:
		return friendship, nil
	}
	return preservePeerBlock(current, RequestSent, RequestReceived), nil
}

func acceptRequest(current store.RelationshipPair) (store.RelationshipPair, error) {
	if current.Own != RequestReceived && current.Own != Friend {
		return current, &apierror.Error{Code: apierror.NotFound, Field: "id", Message: "no pending friend request from this user"}
	}
	return friendship, nil
}

// removeFriend ends a friendship, or cancels or declines a request.
func removeFriend(current store.RelationshipPair) (store.RelationshipPair, error) {
	if current.Own == Blocked {
		return current, nil
	}
	return preservePeerBlock(current, None, None), nil
}

// blockPeer sets Own to Blocked. The peer observes a removal or, if they sent a request, that it is still pending.
func blockPeer(current store.RelationshipPair) (store.RelationshipPair, error) {
	if current.Peer == RequestSent {
		return store.RelationshipPair{Own: Blocked, Peer: RequestSent}, nil
	}
	return preservePeerBlock(current, Blocked, None), nil
}

// unblockPeer removes a block, and declines any friend request that it suppressed.
func unblockPeer(current store.RelationshipPair) (store.RelationshipPair, error) {
	if current.Own != Blocked {
		return current, nil
	}
	return preservePeerBlock(current, None, None), nil
}

// preservePeerBlock returns the pair (own, peer), except that a Peer state of Blocked is unchanged.
func preservePeerBlock(current store.RelationshipPair, own, peer Relationship) store.RelationshipPair {
	if current.Peer == Blocked {
		peer = Blocked
	}
	return store.RelationshipPair{Own: own, Peer: peer}
}
