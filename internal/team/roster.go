package team

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

const (
	// maxRosterAge bounds how long a display name can be stale if its change was not logged, as after a crash.
	maxRosterAge = 10 * time.Minute
	// maxIndexedMatches is about the number of matches from which a scan is faster than ranking them in an index.
	maxIndexedMatches = 500

	// memberLoadBytes is what loading one member is charged to a quota.ScanBudget.
	memberLoadBytes = 64

	// The estimated memory of a roster besides its index. That of a member includes its share of an index.List.
	rosterOverheadBytes = 1 << 10
	memberOverheadBytes = 960
	bytesPerNameByte    = 4
)

// The ID of a name in rosterSnapshot.names is one of these prefixes and the member's store.ListMember.
const (
	usernamePrefix    = "u"
	displayNamePrefix = "d"
)

// roster is a server's copy of the names of a team's members, which is updated before each use.
type roster struct {
	lock     chan struct{} // a mutex whose wait can be canceled
	snapshot rosterSnapshot
	loadedAt time.Time
}

// rosterSnapshot is valid while its roster is locked. Members is immutable.
type rosterSnapshot struct {
	store.Roster
	names   *index.Index       // updated in place
	getList func() *index.List // in the order of Members; built on first use
}

// findMembers returns, in order, the current members of team that match prefix, or all of them if it
// is "". It takes one round trip if they have not changed, and charges budget for its work.
func (s *Service) findMembers(ctx context.Context, team Ref, prefix string, budget *quota.ScanBudget) ([]store.ListMember, error) {
	r := s.rosters.GetOrAdd(team.Generation, func() (string, *roster) {
		return strings.Clone(team.Generation), &roster{lock: make(chan struct{}, 1), snapshot: rosterSnapshot{names: new(index.Index)}}
	})
	select {
	case r.lock <- struct{}{}:
		defer func() { <-r.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// A mention box cancels its request at each keystroke, which must not discard a long load.
	// Each Redis command still has its timeout.
	previousLoadedAt := r.loadedAt
	if err := s.updateRoster(context.WithoutCancel(ctx), team, r); err != nil {
		return nil, err
	}
	if r.loadedAt != previousLoadedAt {
		budget.ChargeFilter(0, len(r.snapshot.Members)*memberLoadBytes)
	}
	return r.snapshot.findMatches(prefix, budget), nil
}

// updateRoster requires r to be locked.
func (s *Service) updateRoster(ctx context.Context, team Ref, r *roster) error {
	previous, loadedAt := r.snapshot.Roster, r.loadedAt
	isFullLoad := time.Since(loadedAt) > maxRosterAge
	if isFullLoad {
		previous, loadedAt = store.Roster{}, time.Now()
	}
	current, hasChanged, err := s.deps.Teams.UpdateRoster(ctx, team, previous)
	switch {
	case err != nil:
	case hasChanged || isFullLoad:
		r.snapshot, r.loadedAt = r.snapshot.advanceTo(current), loadedAt
	default:
		r.snapshot.Roster = current
		return nil
	}
	s.rosters.SetSize(team.Generation, r, r.snapshot.estimateBytes())
	return err
}

// advanceTo returns the snapshot of next, and applies to s.names the names that differ.
func (s rosterSnapshot) advanceTo(next store.Roster) rosterSnapshot {
	var addedNames []index.Term
	var removedIDs []string
	for before, after := s.Members, next.Members; len(before)+len(after) > 0; {
		switch {
		case len(before) > 0 && len(after) > 0 && before[0] == after[0]:
			before, after = before[1:], after[1:]
		case len(after) == 0 || len(before) > 0 && before[0].ListMember <= after[0].ListMember:
			removedIDs = append(removedIDs, usernamePrefix+string(before[0].ListMember), displayNamePrefix+string(before[0].ListMember))
			before = before[1:]
		default:
			member := after[0]
			addedNames = append(addedNames, index.Term{ID: usernamePrefix + string(member.ListMember), Text: member.UsernameKey()})
			if member.DisplayName != "" {
				addedNames = append(addedNames, index.Term{ID: displayNamePrefix + string(member.ListMember), Text: member.DisplayName})
			}
			after = after[1:]
		}
	}
	s.names.Remove(removedIDs...)
	s.names.Put(addedNames...)
	return rosterSnapshot{Roster: next, names: s.names, getList: sync.OnceValue(func() *index.List {
		var names [2]string
		return index.NewList(len(next.Members), func(i int) []string {
			names = [2]string{next.Members[i].UsernameKey(), next.Members[i].DisplayName}
			return names[:]
		})
	})}
}

// findMatches matches prefix against the username and the display name of each member.
func (s rosterSnapshot) findMatches(prefix string, budget *quota.ScanBudget) (matches []store.ListMember) {
	budget.ChargeFilter(len(s.Members), 0)
	if prefix == "" {
		for _, member := range s.Members {
			matches = append(matches, member.ListMember)
		}
		return matches
	}
	if hits := s.names.Search(index.Query{Prefix: prefix, Limit: maxIndexedMatches, Fuzzy: true}); len(hits) < maxIndexedMatches {
		for _, hit := range hits {
			matches = append(matches, store.ListMember(hit.ID[len(usernamePrefix):]))
		}
		slices.Sort(matches)
		return slices.Compact(matches)
	}
	indexes, cost := s.getList().Filter(prefix, nil)
	budget.ChargeFilter(0, cost)
	for _, i := range indexes {
		matches = append(matches, s.Members[i].ListMember)
	}
	return matches
}

func (s rosterSnapshot) estimateBytes() int {
	byteCount := rosterOverheadBytes + s.names.SizeInBytes()
	for _, member := range s.Members {
		byteCount += memberOverheadBytes + bytesPerNameByte*(len(member.ListMember)+len(member.DisplayName))
	}
	return byteCount
}
