package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/foyer/foyer/graph/fastjson"
	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/history"
	"github.com/foyer/foyer/internal/platform/apierror"
)

func (r mutationResolver) RecordOperation(ctx context.Context, input model.RecordOperationInput) (*model.RecordOperationPayload, error) {
	owner, err := resolveHistoryOwner(ctx, input.AccountID)
	var entry history.Entry
	if err == nil {
		entry, err = r.services.History.Record(ctx, owner, toOperation(input))
	}
	if err != nil {
		userErrors, err := splitUserErrors(err)
		return &model.RecordOperationPayload{Errors: userErrors}, err
	}
	return &model.RecordOperationPayload{Entry: new(toHistoryEntry(owner.GetUserID(), entry))}, nil
}

func (r mutationResolver) RecordOperations(ctx context.Context, inputs []model.RecordOperationInput) (*model.ResultPayload, error) {
	operations := make([]history.AccountOperation, len(inputs))
	for i, input := range inputs {
		operations[i] = history.AccountOperation{AccountID: valueOrZero(input.AccountID), Operation: toOperation(input)}
	}
	return newResultPayload(r.services.History.RecordAll(ctx, operations))
}

func toOperation(input model.RecordOperationInput) history.Operation {
	return history.Operation{
		DocumentID: input.DocumentID,
		Operation:  input.Operation,
		Title:      toOptionalUpdate(input.Title),
		Metadata:   toOptionalUpdate(input.Metadata),
		TeamID:     input.TeamID,
	}
}

func (r mutationResolver) UpdateDocuments(ctx context.Context, documents []model.DocumentChangeInput, teamID *string, accountIDs []string) (*model.ResultPayload, error) {
	changes := make([]history.DocumentChange, len(documents))
	for i, document := range documents {
		changes[i] = history.DocumentChange{
			DocumentID: document.DocumentID,
			Title:      toOptionalUpdate(document.Title),
			Metadata:   toOptionalUpdate(document.Metadata),
			IsRemoved:  document.Removed,
		}
	}
	return newResultPayload(r.services.History.UpdateDocuments(ctx, changes, history.Audience{TeamID: teamID, AccountIDs: accountIDs}))
}

func (r mutationResolver) RemoveHistoryEntry(ctx context.Context, documentID string, accountID *string) (*model.ResultPayload, error) {
	owner, err := resolveHistoryOwner(ctx, accountID)
	if err != nil {
		return newResultPayload(err)
	}
	return newResultPayload(r.services.History.Remove(ctx, owner, documentID))
}

func (r mutationResolver) ClearHistory(ctx context.Context) (*model.ResultPayload, error) {
	return newResultPayload(r.services.History.Clear(ctx, getSession(ctx)))
}

// resolveHistoryOwner returns the user with accountID or, if that is nil, the caller.
// @auth accepts accountID only from a caller with an API key.
func resolveHistoryOwner(ctx context.Context, accountID *string) (auth.UserRef, error) {
	switch principal := auth.PrincipalFromContext(ctx); {
	case accountID != nil:
		return auth.TrustedUser(*accountID), nil
	case principal.HasAPIKey():
		return nil, apierror.InvalidField("accountId", "is required with an API key")
	default:
		return principal.Session(), nil
	}
}

const historyCoordinate = "Account.history"

func (r accountResolver) History(ctx context.Context, owner *model.Account, first int, after, operation, matching, teamID *string) (*model.HistoryConnection, error) {
	if owner.Prefetched.Alias == graphql.GetFieldContext(ctx).Field.Alias {
		return owner.Prefetched.Page, nil
	}
	query, err := newHistoryQuery(first, valueOrZero(after), operation, valueOrZero(matching), teamID)
	if err != nil {
		return nil, err
	}
	query.WithMetadata = selectsMetadata(ctx, fastjson.CollectSelected(ctx, historyConnectionTypes))
	// @auth has verified that the caller is the owner, or has a key that may read it.
	page, err := r.readHistoryPage(ctx, auth.TrustedUser(owner.ID), query)
	return toHistoryConnection(owner.ID, query, page), err
}

// readHistoryPage shares one Reader between the aliases of the history field.
func (r accountResolver) readHistoryPage(ctx context.Context, owner auth.TrustedUser, query history.Query) (history.Page, error) {
	if !isRepeated(ctx, historyCoordinate) {
		return r.services.History.ReadPage(ctx, owner, query)
	}
	reader, _ := loadOnce(ctx, "history", owner.GetUserID(), func() (*history.Reader, error) {
		return r.services.History.NewReader(owner, getScanBudget(ctx)), nil
	})
	return reader.ReadPage(ctx, query)
}

var (
	historyConnectionTypes = []string{"HistoryConnection"}
	historyEdgeTypes       = []string{"HistoryEdge"}
	historyEntryTypes      = []string{"HistoryEntry"}
)

// selectsMetadata reports whether fields, the selection of a connection, an edge or an entry, include HistoryEntry.metadata.
func selectsMetadata(ctx context.Context, fields []fastjson.Field) bool {
	for i := range fields {
		var isSelected bool
		switch field := &fields[i]; field.Name {
		case "metadata":
			isSelected = true
		case "edges":
			isSelected = selectsMetadata(ctx, field.Collect(ctx, historyEdgeTypes))
		case "nodes", "node":
			isSelected = selectsMetadata(ctx, field.Collect(ctx, historyEntryTypes))
		}
		if isSelected {
			return true
		}
	}
	return false
}

func newHistoryQuery(first int, after string, operation *string, matching string, teamID *string) (history.Query, error) {
	query := history.Query{Operation: operation, Matching: matching, TeamID: teamID}
	query.First = first
	if after != "" {
		var ok bool
		if query.Before, ok = model.ParseHistoryCursor(after); !ok {
			return query, apierror.ErrInvalidCursor
		}
	}
	return query, query.Validate()
}

// parsePrefetchQuery returns the query of a history field that has not been resolved yet. It returns
// false if field is nil, has aliases, or has invalid arguments, which its own resolver then reports.
func parsePrefetchQuery(ctx context.Context, field *fastjson.Field) (history.Query, bool) {
	if field == nil || isRepeated(ctx, historyCoordinate) {
		return history.Query{}, false
	}
	args := field.ArgumentMap(graphql.GetOperationContext(ctx).Variables)
	getString := func(name string) *string {
		if args[name] == nil {
			return nil
		}
		value, _ := graphql.UnmarshalString(args[name])
		return &value
	}
	first, _ := graphql.UnmarshalInt(args["first"])
	query, err := newHistoryQuery(first, valueOrZero(getString("after")), getString("operation"), valueOrZero(getString("matching")), getString("teamId"))
	query.WithMetadata = selectsMetadata(ctx, field.Collect(ctx, historyConnectionTypes))
	return query, err == nil
}

func toHistoryConnection(accountID string, query history.Query, page history.Page) *model.HistoryConnection {
	nodes := make([]model.HistoryEntry, len(page.Entries))
	for i, entry := range page.Entries {
		nodes[i] = toHistoryEntry(accountID, entry)
	}
	return &model.HistoryConnection{Nodes: nodes, TotalCount: page.Total, HasNext: page.HasMore, HasPrevious: query.Before != 0}
}

func toHistoryEntry(accountID string, entry history.Entry) model.HistoryEntry {
	return model.HistoryEntry{
		AccountID:  accountID,
		Position:   entry.Position,
		DocumentID: entry.DocumentID,
		Operation:  entry.Operation,
		OperatedAt: entry.OperatedAt,
		Title:      entry.Title,
		Metadata:   (*model.JSONObject)(entry.Metadata),
		TeamID:     nilIfZero(entry.TeamID),
	}
}
