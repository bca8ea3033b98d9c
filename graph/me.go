package graph

import (
	"context"
	"errors"

	"github.com/foyer/foyer/graph/fastjson"
	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/session"
)

func (r queryResolver) Me(ctx context.Context) (*model.Account, error) {
	me, err := r.loadMe(ctx, getSession(ctx))
	if errors.Is(err, session.ErrUnauthenticated) {
		return nil, nil
	}
	return me, err
}

// loadMe looks ahead at the selection set, so that one call checks the session and
// reads only what is selected: fields of the user, a page of history, both or neither.
func (r queryResolver) loadMe(ctx context.Context, currentSession session.Ref) (*model.Account, error) {
	if isRepeated(ctx, "Query.me") {
		user, err := loadOnce(ctx, "user", currentSession.UserID, func() (*account.User, error) {
			return r.services.Accounts.GetBySession(ctx, currentSession)
		})
		return toAccount(user), err
	}

	projection, historyField := inspectAccountSelection(ctx)
	if query, ok := parsePrefetchQuery(ctx, historyField); ok {
		query.WithUser, query.UserFields = !projection.IsEmpty(), projection.ListFields()
		page, err := r.services.History.ReadPage(ctx, currentSession, query)
		if err != nil {
			return nil, err
		}
		me := toAccount(page.User)
		if me == nil {
			me = &model.Account{ID: currentSession.UserID}
		}
		me.Prefetched = model.PrefetchedHistory{Alias: historyField.Alias, Page: toHistoryConnection(currentSession.UserID, query, page)}
		return me, nil
	}
	if projection.IsEmpty() {
		return &model.Account{ID: currentSession.UserID}, r.services.Sessions.Check(ctx, currentSession)
	}
	user, err := r.services.Accounts.GetProjectionBySession(ctx, currentSession, projection)
	return toAccount(user), err
}

var accountTypes = []string{"Account"}

// inspectAccountSelection returns the part of the user's record that the current
// field selects, and its history field, or nil if it has none.
func inspectAccountSelection(ctx context.Context) (projection account.Projection, historyField *fastjson.Field) {
	selected := fastjson.CollectSelected(ctx, accountTypes)
	for i := range selected {
		switch field := &selected[i]; field.Name {
		case "id", "__typename", "online", "signInStatus", "teams", "recentPicks", "sessions", "friends", "friendRequests", "sentFriendRequests", "blocked":
		case "history":
			historyField = field
		default:
			projection.Add(field.Name)
		}
	}
	return projection, historyField
}
