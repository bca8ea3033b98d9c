package graph

import (
	"cmp"
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/platform/quota"
)

func (r mutationResolver) PutTerms(ctx context.Context, inputs []model.TermInput, collection string, teamID *string) (*model.TermsPayload, error) {
	terms := make([]autocomplete.Term, len(inputs))
	for i, input := range inputs {
		terms[i] = autocomplete.Term{ID: input.ID, Text: input.Text, Weight: input.Weight}
		if input.Aliases.IsSet() {
			terms[i].Aliases = append([]string{}, input.Aliases.Value()...)
		}
		if input.Payload.IsSet() {
			terms[i].Payload = cmp.Or(string(valueOrZero(input.Payload.Value())), autocomplete.NoPayload)
		}
	}
	return newTermsPayload(r.services.Autocomplete.PutTerms(ctx, collection, teamID, terms))
}

func (r mutationResolver) RemoveTerms(ctx context.Context, ids []string, collection string, teamID *string) (*model.TermsPayload, error) {
	return newTermsPayload(r.services.Autocomplete.RemoveTerms(ctx, collection, teamID, ids))
}

func newTermsPayload(count int, err error) (*model.TermsPayload, error) {
	userErrors, err := splitUserErrors(err)
	return &model.TermsPayload{Count: count, Errors: userErrors}, err
}

var visibilities = map[model.Visibility]autocomplete.Visibility{
	model.VisibilityPublic:   autocomplete.Public,
	model.VisibilitySignedIn: autocomplete.SignedIn,
	model.VisibilityTeam:     autocomplete.TeamOnly,
}

func (r mutationResolver) ConfigureCollection(ctx context.Context, input model.ConfigureCollectionInput) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Autocomplete.ConfigureCollection(ctx, input.Name, visibilities[valueOrZero(input.Visibility)], input.PickWeight))
}

func (r mutationResolver) DeleteCollection(ctx context.Context, name string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Autocomplete.DeleteCollection(ctx, name))
}

func (r mutationResolver) ClearMisses(ctx context.Context, collection string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Autocomplete.ClearMisses(ctx, collection))
}

func (r adminResolver) Collections(ctx context.Context, _ *model.Admin) ([]model.Collection, error) {
	stored, err := r.services.Autocomplete.ListCollections(ctx)
	budget := getScanBudget(ctx)
	return mapSlice(stored, func(collection autocomplete.Collection) model.Collection { return toCollection(collection, budget) }), err
}

func (r adminResolver) Collection(ctx context.Context, _ *model.Admin, name string) (*model.Collection, error) {
	stored, err := r.services.Autocomplete.FindCollection(ctx, name)
	if stored == nil {
		return nil, err
	}
	return new(toCollection(*stored, getScanBudget(ctx))), nil
}

func toCollection(stored autocomplete.Collection, budget *quota.ScanBudget) model.Collection {
	collection := model.Collection{
		Name: stored.Name, Visibility: model.VisibilitySignedIn, PickWeight: stored.PickWeight,
		Source: autocomplete.TermSource{Collection: stored, Budget: budget},
	}
	if stored.Public {
		collection.Visibility = model.VisibilityPublic
	} else if stored.PartitionName != "" {
		collection.Visibility = model.VisibilityTeam
	}
	return collection
}

func (r collectionResolver) Term(ctx context.Context, collection *model.Collection, id string, teamID *string) (*model.Term, error) {
	term, err := r.services.Autocomplete.FindTerm(ctx, collection.Source.InTeam(teamID), id)
	if term == nil {
		return nil, err
	}
	return new(toTerm(*term)), nil
}

func (r collectionResolver) Terms(ctx context.Context, collection *model.Collection, first int, after, teamID *string) (*model.TermConnection, error) {
	page, err := r.services.Autocomplete.ListTerms(ctx, collection.Source.InTeam(teamID), first, valueOrZero(after))
	return &model.TermConnection{Nodes: mapSlice(page.Terms, toTerm), PageInfo: newPageInfo(page.StartCursor, page.EndCursor, page.HasMore, after)}, err
}

func toTerm(term autocomplete.StoredTerm) model.Term {
	return model.Term{ID: term.ID, Text: term.Text, Weight: term.Weight, Aliases: term.Aliases, Payload: nilIfZero(model.JSONObject(term.Payload))}
}

func (r collectionResolver) TermCount(ctx context.Context, collection *model.Collection) (int, error) {
	return loadOnce(ctx, "termCount:"+collection.Name, "", func() (int, error) { return r.services.Autocomplete.CountTerms(ctx, collection.Name) })
}

func (r collectionResolver) Misses(ctx context.Context, collection *model.Collection, first int) ([]autocomplete.Miss, error) {
	return r.services.Autocomplete.ListMisses(ctx, collection.Name, first)
}
