package realtime

import (
	"cmp"
	"context"
	"sync"

	"github.com/foyer/foyer/store"
)

// presenceRouter receives the presence changes of all users, and forwards each to
// the connections of that user's friends, and to the subscribers of that user's teams (team.go).
//
// Its maps may include users who are not friends. Each friendship is verified in Redis at delivery.
type presenceRouter struct {
	presence      *store.Presence
	relationships *store.Relationships
	teams         *store.Teams

	mu              sync.Mutex
	friendIDsByConn map[*Conn]set[string]
	connsByFriendID map[string]set[*Conn] // the inverse of friendIDsByConn
	watcher         *presenceWatcher      // nil while no connection needs one

	subscribersByTeam   map[store.TeamRef]set[*teamSubscriber]
	unroutedTransitions []transition // whose users' teams have not been read yet
	isRoutingToTeams    bool
}

type set[T comparable] map[T]struct{}

// presenceWatcher is the pub/sub subscription to presence changes that all connections share.
type presenceWatcher struct {
	subscribeOnce func() error // blocks until the subscription is active
	cancel        context.CancelFunc
}

// sharedProfile is a user's profile, and the recipients who are verified to be that user's friends.
type sharedProfile struct {
	profile  *store.Profile
	isFriend map[string]bool // by user id
}

func newPresenceRouter(deps Deps) *presenceRouter {
	return &presenceRouter{
		presence:          deps.Presence,
		relationships:     deps.Relationships,
		teams:             deps.Teams,
		subscribersByTeam: map[store.TeamRef]set[*teamSubscriber]{},
		friendIDsByConn:   map[*Conn]set[string]{},
		connsByFriendID:   map[string]set[*Conn]{},
	}
}

// addConn routes the presence changes of the user's friends to c, until c is canceled. It is idempotent.
func (r *presenceRouter) addConn(c *Conn) error {
	r.mu.Lock()
	if r.friendIDsByConn[c] != nil {
		r.mu.Unlock()
		return nil
	}
	r.friendIDsByConn[c] = set[string]{}
	watcher := r.getOrAddWatcher()
	r.mu.Unlock()
	context.AfterFunc(c.ctx, func() { r.removeConn(c) })

	if err := r.waitForWatcher(watcher); err != nil {
		return err
	}
	friendIDs, err := r.relationships.ListFriendIDs(c.ctx, c.UserID())
	r.addFriends(c, friendIDs...)
	return err
}

// getOrAddWatcher returns the current watcher. The caller must hold r.mu.
func (r *presenceRouter) getOrAddWatcher() *presenceWatcher {
	if r.watcher != nil {
		return r.watcher
	}
	ctx, cancel := context.WithCancel(context.Background())
	w := &presenceWatcher{cancel: cancel}
	w.subscribeOnce = sync.OnceValue(func() error {
		onChange := func(userID string, isOnline bool) { r.routeChange(w, userID, isOnline) }
		return r.presence.Subscribe(ctx, onChange, func() { r.handleWatcherFailure(w) })
	})
	r.watcher = w
	return w
}

// waitForWatcher blocks until w receives changes.
func (r *presenceRouter) waitForWatcher(w *presenceWatcher) error {
	err := w.subscribeOnce()
	if err != nil {
		r.handleWatcherFailure(w)
	}
	return err
}

// handleWatcherFailure cancels every connection that depends on w.
func (r *presenceRouter) handleWatcherFailure(w *presenceWatcher) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watcher == w {
		for c := range r.friendIDsByConn {
			c.Cancel(ErrEventsLost)
		}
		r.cancelTeamSubscribers()
		r.stopWatcher()
	}
}

// stopWatcherIfUnused requires the caller to hold r.mu.
func (r *presenceRouter) stopWatcherIfUnused() {
	if len(r.friendIDsByConn)+len(r.subscribersByTeam) == 0 {
		r.stopWatcher()
	}
}

// stopWatcher cancels the current watcher, if any. The caller must hold r.mu.
func (r *presenceRouter) stopWatcher() {
	if r.watcher != nil {
		r.watcher.cancel()
		r.watcher = nil
	}
}

func (r *presenceRouter) removeConn(c *Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range r.friendIDsByConn[c] {
		r.removeRoute(c, id)
	}
	delete(r.friendIDsByConn, c)
	r.stopWatcherIfUnused()
}

// addFriends routes the presence changes of friendIDs to c. It has no effect before addConn(c).
func (r *presenceRouter) addFriends(c *Conn, friendIDs ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.friendIDsByConn[c] == nil {
		return
	}
	for _, id := range friendIDs {
		if r.connsByFriendID[id] == nil {
			r.connsByFriendID[id] = set[*Conn]{}
		}
		r.friendIDsByConn[c][id], r.connsByFriendID[id][c] = struct{}{}, struct{}{}
	}
}

// removeFriend removes the route from formerFriend to c, and enqueues a final event
// for that user. It has no effect before addConn(c).
func (r *presenceRouter) removeFriend(c *Conn, formerFriend store.ListMember) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.friendIDsByConn[c] == nil {
		return
	}
	r.removeRoute(c, formerFriend.ID())
	c.enqueueEvent(event{loadProfile: sync.OnceValues(func() (*store.Profile, error) {
		profiles, err := r.relationships.GetProfiles(c.ctx, c.UserID(), []string{formerFriend.ID()})
		if err != nil {
			return nil, err
		}
		return cmp.Or(profiles[0], newDeletedUserProfile(formerFriend)), nil
	})})
}

func newDeletedUserProfile(user store.ListMember) *store.Profile {
	return &store.Profile{ID: user.ID(), Username: user.UsernameKey(), UsernameKey: user.UsernameKey(), Relationship: store.None}
}

// removeRoute stops routing the presence changes of id to c. The caller must hold r.mu.
func (r *presenceRouter) removeRoute(c *Conn, id string) {
	delete(r.friendIDsByConn[c], id)
	if delete(r.connsByFriendID[id], c); len(r.connsByFriendID[id]) == 0 {
		delete(r.connsByFriendID, id)
	}
}

// routeChange enqueues an event on each connection of userID's friends and teammates. It ignores a source that has been replaced.
func (r *presenceRouter) routeChange(source *presenceWatcher, userID string, isOnline bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if source != r.watcher {
		return
	}
	r.queueTeamTransition(transition{userID, isOnline})
	recipients := r.connsByFriendID[userID]
	if len(recipients) == 0 {
		return
	}
	viewerIDs := make([]string, 0, len(recipients))
	for c := range recipients {
		viewerIDs = append(viewerIDs, c.UserID())
	}
	// The first delivery reads the profile and the friendships, and the others reuse the result.
	loadSharedProfile := sync.OnceValues(func() (shared sharedProfile, err error) {
		shared.profile, shared.isFriend, err = r.relationships.GetProfileForFriends(context.Background(), userID, viewerIDs)
		return shared, err
	})
	for c := range recipients {
		c.enqueueEvent(event{loadProfile: func() (*store.Profile, error) {
			shared, err := loadSharedProfile()
			if err != nil || !shared.isFriend[c.UserID()] {
				return nil, err
			}
			friend := *shared.profile
			friend.Online = isOnline
			return &friend, nil
		}})
	}
}
