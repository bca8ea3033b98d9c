package graph

import (
	"context"
	"slices"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

func (queryResolver) Admin(context.Context) (*model.Admin, error) { return &model.Admin{}, nil }

func (adminResolver) Scopes(ctx context.Context, _ *model.Admin) ([]model.Scope, error) {
	principal := auth.PrincipalFromContext(ctx)
	return slices.DeleteFunc(slices.Sorted(slices.Values(model.AllScope)), func(scope model.Scope) bool { return !principal.HasScope(auth.Scope(scope)) }), nil
}

func (r adminResolver) Account(ctx context.Context, _ *model.Admin, id, email, username *string) (*model.Account, error) {
	switch {
	case id != nil && email == nil && username == nil:
		user, err := r.services.Accounts.GetByID(ctx, *id)
		return toAccount(user), err
	case id == nil && (email == nil) != (username == nil):
		user, err := r.services.Accounts.GetByIdentifier(ctx, account.LoginIdentifier{Email: valueOrZero(email), Username: valueOrZero(username)})
		return toAccount(user), err
	}
	return nil, apierror.New(apierror.BadUserInput, "exactly one of id, email and username is required")
}

func (r adminResolver) Accounts(ctx context.Context, _ *model.Admin, first int, after, matching *string) (*model.AccountConnection, error) {
	page, err := r.services.Accounts.List(ctx, first, valueOrZero(after), valueOrZero(matching), getScanBudget(ctx))
	return toAccountConnection(page, after), err
}

func (r adminResolver) OnlineAccounts(ctx context.Context, _ *model.Admin, first int, after *string) (*model.AccountConnection, error) {
	page, err := r.services.Accounts.ListOnline(ctx, first, valueOrZero(after), getScanBudget(ctx))
	return toAccountConnection(page, after), err
}

func toAccountConnection(page account.Page, after *string) *model.AccountConnection {
	return &model.AccountConnection{
		Nodes:    mapSlice(page.Users, func(user *account.User) model.Account { return *toAccount(user) }),
		PageInfo: newPageInfo(page.StartCursor, page.EndCursor, page.HasMore, after),
	}
}

func (r adminResolver) AccountCount(ctx context.Context, _ *model.Admin) (int, error) {
	return r.services.Accounts.Count(ctx)
}

func (r adminResolver) SessionCount(ctx context.Context, _ *model.Admin) (int, error) {
	return r.services.Sessions.Count(ctx)
}

func (r adminResolver) OnlineCount(ctx context.Context, _ *model.Admin) (int, error) {
	return r.services.Friends.CountOnline(ctx)
}
