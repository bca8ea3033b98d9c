package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const collection = "documents"

var httpClient = &http.Client{Timeout: 5 * time.Second}

// foyerClient calls Foyer with an API key that has the scopes TEAMS_WRITE, TERMS_WRITE and HISTORY_WRITE.
type foyerClient struct{ url, apiKey string }

type variables map[string]any

func (c foyerClient) configureCollection(ctx context.Context) error {
	return c.executeMutation(ctx, `$name: String!`, `configureCollection(input: {name: $name, visibility: TEAM})`, variables{"name": collection})
}

// mirrorRecord makes Foyer's copy of a record equal to its value in source. It is idempotent.
func (c foyerClient) mirrorRecord(ctx context.Context, source *state, key recordKey) error {
	t, teamExists := source.Teams[key.TeamID]
	switch {
	case !teamExists:
		return c.executeMutation(ctx, `$id: ID!`, `deleteTeam(id: $id)`, variables{"id": key.TeamID})
	case key.DocumentID != "":
		return c.mirrorDocument(ctx, key, source.Documents[key.DocumentID])
	case key.AccountID != "":
		return c.mirrorMember(ctx, key.TeamID, t, key.AccountID)
	}
	err := c.executeMutation(ctx, `$id: ID!, $name: String`, `putTeam(input: {id: $id, name: $name})`, variables{"id": key.TeamID, "name": t.Name})
	if err != nil {
		return err
	}
	return c.mirrorMember(ctx, key.TeamID, t, t.MemberIDs[0])
}

func (c foyerClient) mirrorMember(ctx context.Context, teamID string, t team, accountID string) error {
	values := variables{"teamId": teamID, "id": accountID}
	if !t.hasMember(accountID) {
		return c.executeMutation(ctx, `$teamId: ID!, $id: ID!`, `removeTeamMembers(teamId: $teamId, accountIds: [$id])`, values)
	}
	values["role"] = "editor"
	if t.isOwner(accountID) {
		values["role"] = "owner"
	}
	return c.executeMutation(ctx, `$teamId: ID!, $id: ID!, $role: String`, `putTeamMembers(teamId: $teamId, members: [{accountId: $id, role: $role}])`, values)
}

// mirrorDocument writes the term first, because its limits are stricter than those of a history entry's title.
func (c foyerClient) mirrorDocument(ctx context.Context, key recordKey, d document) error {
	declarations := `$collection: String!, $teamId: ID!, $id: ID!`
	field := `removeTerms(collection: $collection, teamId: $teamId, ids: [$id])`
	values := variables{"collection": collection, "teamId": key.TeamID, "id": key.DocumentID}
	change := variables{"documentId": key.DocumentID, "removed": true}
	if d.TeamID == key.TeamID {
		declarations += `, $title: String`
		field = `putTerms(collection: $collection, teamId: $teamId, terms: [{id: $id, text: $title}])`
		values["title"] = d.Title
		change = variables{"documentId": key.DocumentID, "title": d.Title}
	}
	if err := c.executeMutation(ctx, declarations, field, values); err != nil {
		return err
	}
	return c.executeMutation(ctx, `$teamId: ID!, $change: DocumentChangeInput!`, `updateDocuments(teamId: $teamId, documents: [$change])`,
		variables{"teamId": key.TeamID, "change": change})
}

// executeMutation executes one mutation field. It returns an *apiError if Foyer rejects the input.
func (c foyerClient) executeMutation(ctx context.Context, declarations, field string, values variables) error {
	query := fmt.Sprintf(`mutation (%s) { result: %s { errors { code message } } }`, declarations, field)
	body, err := json.Marshal(map[string]any{"query": query, "variables": values})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/graphql", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+c.apiKey)
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	type errorList struct {
		Errors []struct{ Code, Message string }
	}
	var envelope struct {
		errorList
		Data struct{ Result *errorList }
	}
	if err := json.NewDecoder(response.Body).Decode(&envelope); err != nil || envelope.Data.Result == nil {
		return fmt.Errorf("foyer: no result (status=%d, errors=%v)", response.StatusCode, envelope.Errors)
	}
	switch errs := envelope.Data.Result.Errors; {
	case len(errs) == 0:
		return nil
	case errs[0].Code == "NOT_FOUND":
		return &apiError{http.StatusNotFound, "NOT_FOUND", errs[0].Message}
	case errs[0].Code == "INVALID_INPUT" || errs[0].Code == "LIMIT_REACHED":
		return newInputError(errs[0].Message)
	default:
		return fmt.Errorf("foyer: %v", errs)
	}
}
