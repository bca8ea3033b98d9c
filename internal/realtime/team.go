package realtime

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/foyer/foyer/store"
)

// A team may have too many members to route by user ID, as for friends. Instead, while a server
// has a team subscription, it reads the teams of each user whose presence changes.

const (
	// maxUnroutedTransitions bounds the transitions that wait for that read.
	maxUnroutedTransitions = 1 << 16
	transitionBatchSize    = 256
)

type transition struct {
	userID   string
	isOnline bool
}

// teamSubscriber is one subscription to the presence of a team's members.
type teamSubscriber struct {
	conn *Conn
	team store.TeamRef
}

// teamEvent is a change for one teamSubscriber.
type teamEvent struct {
	subscriber  *teamSubscriber
	memberCount int
	// loadProfiles returns the members whose change the subscriber may see.
	loadProfiles func() ([]*store.Profile, error)
}

// SubscribeTeamPresence is like SubscribePresence, for the user's teammates in teamID. When the user
// ceases to be a member, it passes to end the error that it returns for a non-member. end must cancel ctx.
func (c *Conn) SubscribeTeamPresence(ctx context.Context, teamID string, handle func(teammate *store.Profile), end func(error)) error {
	teams, s := c.hub.deps.Teams, &teamSubscriber{conn: c}
	// Delivery is paused, so a removal that follows this read reaches the subscription.
	access, err := teams.ReadAccess(ctx, c.session, "")
	if err != nil {
		return err
	}
	membership, err := access.FindMembership(teamID)
	if err != nil {
		return err
	}
	s.team = membership.TeamRef

	err = c.addSubscription(ctx, func(e event) {
		var teammates []*store.Profile
		var err error
		switch {
		case e.Kind == store.TeamLeft && e.Subject == teamID:
			end(store.NewTeamNotFoundError(teamID))
		case e.Kind == store.PeerBlockChanged:
			teammates, err = s.loadBlockChange(e.Subject)
		case e.team != nil && e.team.subscriber == s:
			teammates, err = e.team.loadProfiles()
		}
		if err != nil {
			c.Cancel(ErrEventsLost)
		}
		for _, teammate := range teammates {
			handle(teammate)
		}
	})
	if err != nil {
		return err
	}
	err = cmp.Or(
		c.hub.presence.addTeamSubscriber(ctx, s),
		teams.SubscribeMemberRemovals(ctx, s.team, s.enqueueMemberRemovals, func() { c.Cancel(ErrEventsLost) }),
	)
	if err != nil {
		c.Cancel(err)
	}
	return err
}

// enqueueMemberRemovals sends a final event without presence for each of formerMembers.
func (s *teamSubscriber) enqueueMemberRemovals(formerMembers []store.ListMember) {
	c, deps := s.conn, s.conn.hub.deps
	c.enqueueEvent(event{team: &teamEvent{s, len(formerMembers), func() ([]*store.Profile, error) {
		if memberIDs, err := deps.Teams.FilterMembers(c.ctx, s.team, []string{c.UserID()}); len(memberIDs) == 0 {
			return nil, err
		}
		profiles, err := deps.Relationships.GetProfiles(c.ctx, c.UserID(), store.ExtractIDs(formerMembers))
		for i := range profiles {
			profiles[i] = cmp.Or(profiles[i], newDeletedUserProfile(formerMembers[i]))
			profiles[i].HasPresence = false
		}
		return profiles, err
	}}})
}

// loadBlockChange returns the profile of a teammate who has blocked or unblocked the subscriber while
// online. The subscriber thus gets the same event as if the teammate had toggled appearOffline.
func (s *teamSubscriber) loadBlockChange(peerID string) ([]*store.Profile, error) {
	c, deps := s.conn, s.conn.hub.deps
	if memberIDs, err := deps.Teams.FilterMembers(c.ctx, s.team, []string{c.UserID(), peerID}); len(memberIDs) < 2 {
		return nil, err
	}
	if isOnline, err := deps.Presence.GetOnlineStatuses(c.ctx, []string{peerID}); err != nil || !isOnline[0] {
		return nil, err
	}
	profiles, err := deps.Teams.GetMemberProfiles(c.ctx, c.UserID(), []string{peerID})
	return slices.DeleteFunc(profiles, func(p *store.Profile) bool { return p == nil }), err
}

// addTeamSubscriber routes the presence changes of a team's members to s, until ctx is done.
func (r *presenceRouter) addTeamSubscriber(ctx context.Context, s *teamSubscriber) error {
	r.mu.Lock()
	if r.subscribersByTeam[s.team] == nil {
		r.subscribersByTeam[s.team] = set[*teamSubscriber]{}
	}
	r.subscribersByTeam[s.team][s] = struct{}{}
	watcher := r.getOrAddWatcher()
	r.mu.Unlock()
	context.AfterFunc(ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if delete(r.subscribersByTeam[s.team], s); len(r.subscribersByTeam[s.team]) == 0 {
			delete(r.subscribersByTeam, s.team)
		}
		r.stopWatcherIfUnused()
	})
	return r.waitForWatcher(watcher)
}

// cancelTeamSubscribers cancels every connection that has a team subscription. The caller must hold r.mu.
func (r *presenceRouter) cancelTeamSubscribers() {
	for _, subscribers := range r.subscribersByTeam {
		for s := range subscribers {
			s.conn.Cancel(ErrEventsLost)
		}
	}
	r.unroutedTransitions = nil
}

// queueTeamTransition does not block. The caller must hold r.mu.
func (r *presenceRouter) queueTeamTransition(t transition) {
	switch {
	case len(r.subscribersByTeam) == 0:
	case len(r.unroutedTransitions) >= maxUnroutedTransitions:
		r.cancelTeamSubscribers()
	default:
		r.unroutedTransitions = append(r.unroutedTransitions, t)
		if !r.isRoutingToTeams {
			r.isRoutingToTeams = true
			go r.routeTeamTransitions()
		}
	}
}

// routeTeamTransitions routes the queued transitions in order, until there are none.
func (r *presenceRouter) routeTeamTransitions() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.unroutedTransitions) > 0 {
		batch := r.unroutedTransitions[:min(len(r.unroutedTransitions), transitionBatchSize)]
		r.unroutedTransitions = r.unroutedTransitions[len(batch):]
		userIDs := make([]string, len(batch))
		for i, t := range batch {
			userIDs[i] = t.userID
		}
		r.mu.Unlock()
		teamsOfUsers, err := r.teams.ListTeamsOfUsers(context.Background(), userIDs)
		r.mu.Lock()
		if err != nil {
			r.cancelTeamSubscribers()
			continue
		}
		for i, teams := range teamsOfUsers {
			for _, team := range teams {
				r.routeToTeam(team, batch[i])
			}
		}
	}
	r.unroutedTransitions, r.isRoutingToTeams = nil, false
}

// routeToTeam enqueues an event for each subscriber of team but the user of t. The caller must hold r.mu.
func (r *presenceRouter) routeToTeam(team store.TeamRef, t transition) {
	var recipients []*teamSubscriber
	var viewerIDs []string
	for s := range r.subscribersByTeam[team] {
		if viewerID := s.conn.UserID(); viewerID != t.userID {
			recipients, viewerIDs = append(recipients, s), append(viewerIDs, viewerID)
		}
	}
	// The first delivery reads the profile and verifies the viewers, and the others reuse the result.
	var profile *store.Profile
	loadRelationships := sync.OnceValues(func() (relationshipByViewer map[string]store.Relationship, err error) {
		profile, relationshipByViewer, err = r.teams.GetProfileForTeammates(context.Background(), team, t.userID, viewerIDs)
		return relationshipByViewer, err
	})
	for _, s := range recipients {
		s.conn.enqueueEvent(event{team: &teamEvent{s, 1, func() ([]*store.Profile, error) {
			relationshipByViewer, err := loadRelationships()
			relationship, isVisible := relationshipByViewer[s.conn.UserID()]
			if !isVisible || profile == nil {
				return nil, err
			}
			teammate := *profile
			teammate.Relationship, teammate.Online = relationship, t.isOnline
			return []*store.Profile{&teammate}, nil
		}}})
	}
}
