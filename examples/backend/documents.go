package main

import (
	"cmp"
	"encoding/json/v2"
	"slices"
	"strings"
)

var errInvalidDocumentID = newInputError("the document ID must be a lowercase UUID")

func listDocuments(r request) (any, error) {
	summaries := []documentSummary{}
	for _, d := range r.state.Documents {
		if d.TeamID == r.teamID {
			summaries = append(summaries, d.documentSummary)
		}
	}
	slices.SortFunc(summaries, func(a, b documentSummary) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Title), strings.ToLower(b.Title)), cmp.Compare(a.ID, b.ID))
	})
	return summaries, nil
}

func getDocument(r request) (any, error) {
	if d := r.state.Documents[r.id]; d.TeamID == r.teamID {
		return d, nil
	}
	return nil, newNotFoundError("document")
}

func (s *server) putDocument(r request) (any, error) {
	var d document
	switch stored, exists := r.state.Documents[r.id]; {
	case !uuidPattern.MatchString(r.id):
		return nil, errInvalidDocumentID
	case json.Unmarshal(r.body, &d) != nil || strings.TrimSpace(d.Title) == "":
		return nil, newInputError(`the body must be a JSON object with a non-blank string "title" and a string "text"`)
	case exists && stored.TeamID != r.teamID:
		return nil, newNotFoundError("document")
	}
	d.documentSummary = documentSummary{r.id, r.teamID, strings.TrimSpace(d.Title)}
	next := r.state.clone()
	next.Documents[r.id] = d
	return d, s.commitPut(r.ctx, next, recordKey{TeamID: r.teamID, DocumentID: r.id})
}

func (s *server) deleteDocument(r request) (any, error) {
	if !uuidPattern.MatchString(r.id) {
		return nil, errInvalidDocumentID
	}
	next := r.state.clone()
	if next.Documents[r.id].TeamID == r.teamID {
		delete(next.Documents, r.id)
	}
	return nil, s.commitRemoval(r.ctx, next, recordKey{TeamID: r.teamID, DocumentID: r.id})
}
