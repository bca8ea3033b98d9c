package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// ListMember is a user in a list: the canonical username, a space, and the user ID.
// Lists are sorted bytewise by member.
type ListMember string

const listMemberSeparator = " "

func newListMember(usernameKey, userID string) ListMember {
	return ListMember(usernameKey + listMemberSeparator + userID)
}

func toListMembers(values []string) []ListMember {
	members := make([]ListMember, len(values))
	for i, value := range values {
		members[i] = ListMember(value)
	}
	return members
}

// ID returns the user ID.
func (m ListMember) ID() string { return string(m[m.separatorIndex()+1:]) }

// UsernameKey returns the canonical username.
func (m ListMember) UsernameKey() string { return string(m[:max(0, m.separatorIndex())]) }

func (m ListMember) separatorIndex() int { return strings.LastIndex(string(m), listMemberSeparator) }

// ExtractIDs returns the user ID of each member.
func ExtractIDs(members []ListMember) []string {
	ids := make([]string, len(members))
	for i, member := range members {
		ids[i] = member.ID()
	}
	return ids
}

// ListQuery selects up to Count members after After, or the whole list if Count is 0.
type ListQuery struct {
	List  Relationship
	After ListMember
	Count int
}

// ListPage contains the selected members in order, and may contain others before and after them.
type ListPage struct {
	Members []ListMember
	Total   int
}

// ListPages reads pages of a user's lists. It takes one round trip unless the user has write intents.
func (r *Relationships) ListPages(ctx context.Context, userID string, queries []ListQuery) ([]ListPage, error) {
	pages, intents, err := r.readStoredLists(ctx, userID, queries)
	if err != nil || len(intents) == 0 {
		return pages, err
	}

	// The stored lists may be out of date for these peers, so read them whole and correct them.
	committed, err := r.readPrimaryRecords(ctx, userID, intents)
	if err != nil {
		return nil, err
	}
	// A transaction that was preempted by a rename may have left an intent with the old name.
	peerIDs := slices.Collect(maps.Keys(committed))
	usernameKeys, err := readUsernameKeys(ctx, r.db, peerIDs)
	if err != nil {
		return nil, err
	}
	wholeLists := make([]ListQuery, len(queries))
	for i, query := range queries {
		wholeLists[i].List = query.List
	}
	if pages, _, err = r.readStoredLists(ctx, userID, wholeLists); err != nil {
		return nil, err
	}
	for i, query := range queries {
		members := slices.DeleteFunc(pages[i].Members, func(member ListMember) bool { return intents[member.ID()] != "" })
		for j, peerID := range peerIDs {
			if committed[peerID].Own == query.List {
				usernameKey := cmp.Or(usernameKeys[j], writeIntent(intents[peerID]).primaryUsernameKey()) // The peer may have been deleted.
				members = append(members, newListMember(usernameKey, peerID))
			}
		}
		slices.Sort(members)
		pages[i] = ListPage{members, len(members)}
	}
	return pages, nil
}

func (r *Relationships) readStoredLists(ctx context.Context, userID string, queries []ListQuery) (pages []ListPage, intents map[string]string, err error) {
	pipe := r.db.Pipeline()
	intentsCmd := pipe.HGetAll(ctx, writeIntentsKey(userID)) // first, so that a replica without an intent is current
	ranges, lengths := make([]*redis.StringSliceCmd, len(queries)), make([]*redis.IntCmd, len(queries))
	for i, query := range queries {
		key := listKey(userID, query.List)
		if query.Count == 0 {
			ranges[i] = pipe.ZRange(ctx, key, 0, -1)
		} else {
			ranges[i] = pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: key, ByLex: true, Start: "(" + string(query.After), Stop: "+", Count: int64(query.Count)})
		}
		lengths[i] = pipe.ZCard(ctx, key)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, nil, err
	}
	pages = make([]ListPage, len(queries))
	for i, members := range ranges {
		pages[i] = ListPage{toListMembers(members.Val()), int(lengths[i].Val())}
	}
	return pages, intentsCmd.Val(), nil
}

// ListFriendIDs returns the IDs of all of a user's friends.
func (r *Relationships) ListFriendIDs(ctx context.Context, userID string) ([]string, error) {
	pages, err := r.ListPages(ctx, userID, []ListQuery{{List: Friend}})
	if err != nil {
		return nil, err
	}
	return ExtractIDs(pages[0].Members), nil
}
