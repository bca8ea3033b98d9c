package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/internal/team"
)

func (r queryResolver) Complete(ctx context.Context, prefix string, limit int, collection string, order model.SuggestionOrder, fuzzy bool, teamIDs []string, personalize bool) ([]model.Suggestion, error) {
	request := autocomplete.Request{Collection: collection, TeamIDs: teamIDs, IsPersonalized: personalize, Caller: principalCaller{r.resolver}}
	query := index.Query{Prefix: prefix, Limit: limit, Alphabetical: order == model.SuggestionOrderAlphabetical, Fuzzy: fuzzy}
	return toSuggestions(r.services.Autocomplete.Complete(ctx, request, query))
}

func (r queryResolver) Popular(ctx context.Context, limit int, collection string, teamIDs []string) ([]model.Suggestion, error) {
	request := autocomplete.Request{Collection: collection, TeamIDs: teamIDs, Caller: principalCaller{r.resolver}}
	return toSuggestions(r.services.Autocomplete.ListPopular(ctx, request, limit))
}

func (r accountResolver) RecentPicks(ctx context.Context, owner *model.Account, collection string, limit int) ([]model.Suggestion, error) {
	return toSuggestions(r.services.Autocomplete.ListRecentPicks(ctx, collection, limit, ownerCaller{r.resolver, auth.TrustedUser(owner.ID)}))
}

func (r mutationResolver) RecordPick(ctx context.Context, termID, collection string, teamID *string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Autocomplete.RecordPick(ctx, getSession(ctx), collection, teamID, termID))
}

func (r mutationResolver) ClearRecentPicks(ctx context.Context) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Autocomplete.ClearRecentPicks(ctx, getSession(ctx)))
}

// principalCaller is the request's principal as an autocomplete.Caller. Access to a
// collection cannot be an @auth directive, because it depends on the collection's stored settings.
type principalCaller struct{ resolver *resolver }

func (principalCaller) IsBackend(ctx context.Context) bool {
	return auth.PrincipalFromContext(ctx).HasScope(auth.ScopeTermsRead)
}

func (c principalCaller) CheckSession(ctx context.Context) error { return c.resolver.checkSession(ctx) }

func (c principalCaller) ReadAccess(ctx context.Context, picksCollection string) (team.Access, error) {
	return c.resolver.readAccess(ctx, getSession(ctx), picksCollection)
}

func (principalCaller) GetScanBudget(ctx context.Context) *quota.ScanBudget {
	return getScanBudget(ctx)
}

// ownerCaller is the user of an Account as an autocomplete.Caller. The field that returned the Account has authorized the request.
type ownerCaller struct {
	resolver *resolver
	owner    auth.TrustedUser
}

func (ownerCaller) IsBackend(context.Context) bool { return false }

func (ownerCaller) CheckSession(context.Context) error { return nil }

func (c ownerCaller) ReadAccess(ctx context.Context, picksCollection string) (team.Access, error) {
	return c.resolver.readAccess(ctx, c.owner, picksCollection)
}

func (ownerCaller) GetScanBudget(ctx context.Context) *quota.ScanBudget { return getScanBudget(ctx) }

func toSuggestions(result autocomplete.Suggestions, err error) ([]model.Suggestion, error) {
	suggestions := make([]model.Suggestion, len(result.Hits))
	for i := range suggestions {
		hit := &result.Hits[i]
		suggestions[i] = model.Suggestion{Hit: *hit, TeamID: result.GetTeamID(hit), Recent: result.IsRecent(hit)}
	}
	return suggestions, err
}
