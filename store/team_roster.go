package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

// rosterChangesKey is a capped log from which servers update their copies of a roster. It is a sorted
// set, scored by version. An entry is the ID of a user whose membership was written, or has one of these prefixes.
const (
	// nameEntryPrefix precedes the ID of a member who changed their username or display name.
	nameEntryPrefix = "*"
	// removalEntryPrefix precedes the checksum of the ID of a removed user, which leaves no ID behind.
	removalEntryPrefix = "~"
)

// rosterPageSize is the number of members that one command reads.
const rosterPageSize = 1000

var (
	readRosterChangesScript = loadScript("teams/read_roster_changes", rosterParams, rdb.Numbers("afterVersion", "memberCount"))
	logNameChangeScript     = loadScript("teams/log_name_change", rosterParams, rdb.Strings("userID"))
)

func formatRemovalEntry(userID string) string {
	return removalEntryPrefix + formatChecksum(userID)
}

// Roster is an immutable snapshot of a team's members. The zero value is one that has not been loaded.
type Roster struct {
	Members []RosterMember // sorted by ListMember
	version int64
}

// RosterMember has the texts by which a member is found.
type RosterMember struct {
	ListMember
	DisplayName string
}

// ListMembers returns up to count of a team's members after the cursor after, in one round trip.
func (t *Teams) ListMembers(ctx context.Context, team TeamRef, after ListMember, count int) (ListPage, error) {
	pipe := t.db.Pipeline()
	members := pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: memberListKey(team), ByLex: true, Start: "(" + string(after), Stop: "+", Count: int64(count)})
	total := pipe.ZCard(ctx, memberListKey(team))
	_, err := pipe.Exec(ctx)
	return ListPage{toListMembers(members.Val()), int(total.Val())}, err
}

// ScanMembers passes the IDs of a team's members to visit, in pages of up to memberBatchSize.
// It may visit a member twice, and skip one who joins during the scan.
func (t *Teams) ScanMembers(ctx context.Context, team TeamRef, visit func(userIDs []string) error) error {
	// A scan of the member list could skip a member who is renamed.
	return scanHashFields(ctx, t.db, rosterKey(team), memberBatchSize, visit)
}

func (t *Teams) scanMemberList(ctx context.Context, team TeamRef, visit func([]ListMember) error) error {
	for after := ListMember(""); ; {
		page, err := t.ListMembers(ctx, team, after, rosterPageSize)
		if err != nil || len(page.Members) == 0 {
			return err
		}
		if err := visit(page.Members); err != nil || len(page.Members) < rosterPageSize {
			return err
		}
		after = page.Members[rosterPageSize-1]
	}
}

// UpdateRoster returns the current roster of a team, and whether its members differ from those
// of previous. It reads only the members that have changed, and takes one round trip if none has.
func (t *Teams) UpdateRoster(ctx context.Context, team TeamRef, previous Roster) (current Roster, hasChanged bool, err error) {
	call := newRosterCall(readRosterChangesScript, team).Arg("afterVersion", previous.version).Arg("memberCount", len(previous.Members))
	reply := t.evalOnTeam(ctx, team, call).Tuple(3)
	current.version = reply.At(0).Int64()
	isLogComplete, joinedEntries := reply.At(1).Bool(), reply.At(2).Text()
	switch {
	case reply.Err() != nil:
		return Roster{}, false, reply.Err()
	case !isLogComplete:
		err = t.scanMemberList(ctx, team, func(members []ListMember) (err error) {
			current.Members, err = t.appendRosterMembers(ctx, current.Members, members)
			return err
		})
	case joinedEntries == "":
		return Roster{previous.Members, current.version}, false, nil
	default:
		current.Members, err = t.applyRosterChanges(ctx, team, previous.Members, strings.Split(joinedEntries, separator))
	}
	if err != nil {
		return Roster{}, false, err
	}
	if slices.Equal(current.Members, previous.Members) {
		return Roster{previous.Members, current.version}, false, nil
	}
	return current, true, nil
}

// applyRosterChanges returns a copy of members in which the users that logEntries refer to have been read again.
func (t *Teams) applyRosterChanges(ctx context.Context, team TeamRef, members []RosterMember, logEntries []string) ([]RosterMember, error) {
	isChanged, isRemovedChecksum := map[string]bool{}, map[uint32]bool{}
	for _, entry := range logEntries {
		if digits, isRemoval := strings.CutPrefix(entry, removalEntryPrefix); isRemoval {
			isRemovedChecksum[parseChecksum(digits)] = true
		} else {
			isChanged[strings.TrimPrefix(entry, nameEntryPrefix)] = true
		}
	}
	updated := make([]RosterMember, 0, len(members)+len(isChanged))
	for _, member := range members {
		if id := member.ID(); isChanged[id] || isRemovedChecksum[checksum(id)] {
			isChanged[id] = true
		} else {
			updated = append(updated, member)
		}
	}
	for userIDs := range slices.Chunk(slices.Collect(maps.Keys(isChanged)), memberBatchSize) {
		_, records, err := t.readMembers(ctx, team, userIDs)
		if err != nil {
			return nil, err
		}
		var current []ListMember
		for i, record := range records {
			if record != "" {
				current = append(current, newListMember(cutPart(&record), userIDs[i]))
			}
		}
		if updated, err = t.appendRosterMembers(ctx, updated, current); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(updated, func(a, b RosterMember) int { return cmp.Compare(a.ListMember, b.ListMember) })
	return updated, nil
}

func (t *Teams) appendRosterMembers(ctx context.Context, roster []RosterMember, members []ListMember) ([]RosterMember, error) {
	displayNames, err := t.relationships.GetDisplayNames(ctx, ExtractIDs(members))
	for i, member := range members {
		roster = append(roster, RosterMember{member, displayNames[i]})
	}
	return roster, err
}

// logDisplayNameChange makes servers read a user's display name again, for each of the user's teams.
func (t *Teams) logDisplayNameChange(ctx context.Context, userID string) error {
	return t.forEachTeamOf(ctx, userID, func(team TeamRef) error {
		return checkOK(t.db.Eval(ctx, newRosterCall(logNameChangeScript, team).Arg("userID", userID)))
	})
}

// forEachTeamOf calls write concurrently for each of a user's teams.
func (t *Teams) forEachTeamOf(ctx context.Context, userID string, write func(TeamRef) error) error {
	teams, err := t.listTeams(ctx, userID)
	var writers errgroup.Group
	writers.SetLimit(maxConcurrentUserWrites)
	for _, team := range teams {
		writers.Go(func() error { return write(team) })
	}
	return cmp.Or(writers.Wait(), err)
}
