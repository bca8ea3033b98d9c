package graph

import (
	"context"
	"strings"

	"github.com/99designs/gqlgen/graphql"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/friends"
	"github.com/foyer/foyer/internal/platform/apierror"
)

func (r mutationResolver) RequestFriend(ctx context.Context, id string) (*model.ProfilePayload, error) {
	return r.applyFriendAction(ctx, friends.Request, id)
}

func (r mutationResolver) AcceptFriend(ctx context.Context, id string) (*model.ProfilePayload, error) {
	return r.applyFriendAction(ctx, friends.Accept, id)
}

func (r mutationResolver) RemoveFriend(ctx context.Context, id string) (*model.ProfilePayload, error) {
	return r.applyFriendAction(ctx, friends.Remove, id)
}

func (r mutationResolver) BlockUser(ctx context.Context, id string) (*model.ProfilePayload, error) {
	return r.applyFriendAction(ctx, friends.Block, id)
}

func (r mutationResolver) UnblockUser(ctx context.Context, id string) (*model.ProfilePayload, error) {
	return r.applyFriendAction(ctx, friends.Unblock, id)
}

func (r mutationResolver) applyFriendAction(ctx context.Context, action friends.Action, peerID string) (*model.ProfilePayload, error) {
	peer, err := r.services.Friends.ApplyAction(ctx, getSession(ctx), auth.ClientInfoFromContext(ctx).Addr, action, peerID)
	userErrors, err := splitUserErrors(err)
	return &model.ProfilePayload{Profile: toProfile(peer), Errors: userErrors}, err
}

func (r accountResolver) Friends(ctx context.Context, owner *model.Account, first int, after *string, online *bool, matching *string) (*model.ProfileConnection, error) {
	return r.resolveList(ctx, owner, after, friends.Query{List: friends.Friend, First: first, Online: online, Matching: valueOrZero(matching)})
}

func (r accountResolver) FriendRequests(ctx context.Context, owner *model.Account, first int, after *string) (*model.ProfileConnection, error) {
	return r.resolveList(ctx, owner, after, friends.Query{List: friends.RequestReceived, First: first})
}

func (r accountResolver) SentFriendRequests(ctx context.Context, owner *model.Account, first int, after *string) (*model.ProfileConnection, error) {
	return r.resolveList(ctx, owner, after, friends.Query{List: friends.RequestSent, First: first})
}

func (r accountResolver) Blocked(ctx context.Context, owner *model.Account, first int, after *string) (*model.ProfileConnection, error) {
	return r.resolveList(ctx, owner, after, friends.Query{List: friends.Blocked, First: first})
}

var listFields = []string{"friends", "friendRequests", "sentFriendRequests", "blocked"}

func (r accountResolver) resolveList(ctx context.Context, owner *model.Account, after *string, query friends.Query) (*model.ProfileConnection, error) {
	query, err := parseProfileQuery(query, after)
	if err != nil {
		return nil, err
	}
	query.IsRepeated = isRepeated(ctx, "Account."+graphql.GetFieldContext(ctx).Field.Name)
	page, err := r.listLoader.Load(ctx, listFields, query, func(queries []friends.Query) ([]friends.Page, error) {
		reader, _ := loadOnce(ctx, "lists", owner.ID, func() (*friends.Reader, error) {
			return r.services.Friends.NewReader(owner.ID, getScanBudget(ctx)), nil
		})
		return reader.ReadPages(ctx, queries)
	})
	return toProfileConnection(query, page), err
}

// parseProfileQuery returns query with the cursor after, and validates it.
func parseProfileQuery(query friends.Query, after *string) (friends.Query, error) {
	if cursor := valueOrZero(after); cursor != "" {
		sortKey := model.ProfileCursor.Decode(cursor)
		if !strings.Contains(sortKey, " ") { // A space separates the username from the ID.
			return query, apierror.ErrInvalidCursor
		}
		query.After = friends.ListMember(sortKey)
	}
	return query, query.Validate()
}

func toProfileConnection(query friends.Query, page friends.Page) *model.ProfileConnection {
	nodes := make([]model.Profile, len(page.Profiles))
	for i, profile := range page.Profiles {
		nodes[i] = *toProfile(profile)
		nodes[i].SortKey = string(page.Cursors[i])
	}
	return &model.ProfileConnection{Nodes: nodes, TotalCount: page.Total, HasNext: page.HasMore, HasPrevious: query.After != ""}
}

func (r accountResolver) Online(ctx context.Context, owner *model.Account) (*bool, error) {
	isOnline, err := loadOnce(ctx, "online", owner.ID, func() (bool, error) { return r.services.Friends.IsOnline(ctx, owner.ID) })
	return &isOnline, err
}
