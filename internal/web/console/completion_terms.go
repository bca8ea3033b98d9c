package console

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/platform/apierror"
)

// term is a stored term. Its weight excludes the popularity score, unlike that of a suggestion.
type term struct {
	ID, Text string
	Weight   weight
	Aliases  []string
	Payload  jsontext.Value
}

// termSource is a collection, or one team's part of a TEAM collection.
type termSource struct {
	Collection collection
	TeamID     string
}

func getTermSource(r *request) (source termSource, err error) {
	if source.Collection, err = getCollection(r); source.Collection.IsPartitioned() {
		source.TeamID = strings.TrimSpace(r.getParam("team"))
	}
	return source, err
}

// NeedsTeam reports whether s has no terms until a team is chosen.
func (s termSource) NeedsTeam() bool { return s.Collection.IsPartitioned() && s.TeamID == "" }

// buildVariables returns vars with the variables that select s.
func (s termSource) buildVariables(vars variables) variables {
	vars["collection"], vars["teamId"] = s.Collection.Name, nullIfEmpty(s.TeamID)
	return vars
}

// buildListLocation returns the location of the list of terms or, unless query is "", of a search.
func (s termSource) buildListLocation(query string) string {
	return s.Collection.buildLocation("/completion/terms", "team", s.TeamID, "q", query)
}

// findTerm returns nil if s has no term with id.
func (s termSource) findTerm(r *request, id string) (*term, error) {
	var admin struct{ Collection struct{ Term *term } }
	err := r.queryAdmin(`query ($collection: String!, $teamId: ID, $id: ID!) {
		admin { collection(name: $collection) { term(id: $id, teamId: $teamId) { id text weight aliases payload } } }
	}`, s.buildVariables(variables{"id": id}), &admin)
	return admin.Collection.Term, err
}

// putTerms upserts inputs, a slice whose elements encode as TermInput.
func (s termSource) putTerms(r *request, inputs any) error {
	return r.mutate(`mutation ($collection: String!, $teamId: ID, $terms: [TermInput!]!) {
		putTerms(collection: $collection, teamId: $teamId, terms: $terms) { errors { ...Errors } }
	}`, s.buildVariables(variables{"terms": inputs}), nil)
}

// putTerm is putTerms for a form. Its errors name a field of the form, and not an item of a list.
func (s termSource) putTerm(r *request, input variables) error {
	err := s.putTerms(r, []variables{input})
	if apiErr, ok := errors.AsType[*apierror.Error](err); ok {
		apiErr.Message = strings.TrimPrefix(apiErr.Message, "terms[0].")
	}
	return err
}

// getTerm returns the term with id in the source that the request names.
func getTerm(r *request, id string) (termSource, term, error) {
	source, err := getTermSource(r)
	if err != nil {
		return source, term{}, err
	}
	stored, err := source.findTerm(r, id)
	if stored == nil || err != nil {
		return source, term{}, cmp.Or[error](err, apierror.New(apierror.NotFound, "Term not found. It may have been removed."))
	}
	return source, *stored, nil
}

// termList is the data of a page with a search box. At most one of Results and Terms is set.
type termList struct {
	termSource
	Results *searchResults
	Terms   connection[term]
}

func showTerms(r *request) (_ view, err error) {
	var list termList
	if list.termSource, err = getTermSource(r); err != nil || list.NeedsTeam() {
		return view{"completion_terms", list}, err
	}
	if list.Results, err = searchTerms(r, list.termSource); err != nil || list.Results != nil {
		return view{"completion_terms", list}, err
	}
	var admin struct {
		Collection struct{ Terms connection[term] }
	}
	err = r.queryAdmin(`query ($collection: String!, $teamId: ID, $first: Int!, $after: String) { admin { collection(name: $collection) {
		terms(teamId: $teamId, first: $first, after: $after) { nodes { id text weight aliases } pageInfo { hasNextPage endCursor } }
	} } }`, list.buildVariables(variables{"first": pageSize, "after": r.getCursor("after")}), &admin)
	list.Terms = admin.Collection.Terms
	if isWhole := r.getParam("after") == "" && !list.Terms.PageInfo.HasNextPage; isWhole {
		slices.SortFunc(list.Terms.Nodes, func(a, b term) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(a.ID, b.ID)) })
	}
	return view{"completion_terms", list}, err
}

// termForm is the data of the form that adds a term, if Term has no ID, or edits one.
type termForm struct {
	termSource
	Term           term
	CancelLocation string
}

// getReturnLocation returns the page that a form for a term was opened from, or else a search for query.
func getReturnLocation(r *request, source termSource, query string) string {
	if r.getParam("from") == "misses" {
		return source.Collection.buildLocation("/completion/misses")
	}
	return source.buildListLocation(query)
}

func showNewTermForm(r *request) (view, error) {
	source, err := getTermSource(r)
	return view{"completion_term", termForm{source, term{Text: strings.TrimSpace(r.getParam("text"))}, getReturnLocation(r, source, "")}}, err
}

func showEditTermForm(r *request) (view, error) {
	source, stored, err := getTerm(r, r.getParam("id"))
	return view{"completion_term", termForm{source, stored, source.buildListLocation("")}}, err
}

// readTermInput returns the TermInput with id and the fields that the operator has edited.
// Without a text, putTerms cannot recreate a term that has just been removed.
func readTermInput(r *request, id string) (variables, error) {
	input := r.keepChanges(variables{"text": r.getField("text")})
	input["id"] = id
	var weightErr, payloadErr error
	if r.isChanged("weight") {
		input["weight"], weightErr = r.getWeight("weight")
	}
	if r.isChanged("aliases") {
		input["aliases"] = r.getList("aliases", "\r\n")
	}
	if r.isChanged("payload") {
		input["payload"], payloadErr = r.getJSONObject("payload")
	}
	return input, cmp.Or(weightErr, payloadErr)
}

func addTerm(r *request) (outcome, error) {
	source, err := getTermSource(r)
	if err != nil {
		return outcome{}, err
	}
	text, id := r.getField("text"), r.getTrimmedField("id")
	if id == "" {
		id = autocomplete.DeriveTermID(text)
	}
	if id == "" {
		return outcome{}, apierror.InvalidField("text", "is required")
	}
	input, err := readTermInput(r, id)
	if err != nil {
		return outcome{}, err
	}
	input["text"] = text // It is unchanged if the form was prefilled with a miss.
	switch existing, err := source.findTerm(r, id); {
	case err != nil:
		return outcome{}, err
	case existing != nil:
		return outcome{}, apierror.InvalidField("id", "“%s” is already that of the term “%s”: edit that term, or enter another ID", id, existing.Text)
	}
	return redirectTo(getReturnLocation(r, source, text), "The term was added."), source.putTerm(r, input)
}

func updateTerm(r *request) (outcome, error) {
	source, stored, err := getTerm(r, r.getParam("id"))
	if err != nil {
		return outcome{}, err
	}
	err = r.checkConflicts(map[string]any{"text": stored.Text, "weight": stored.Weight, "aliases": strings.Join(stored.Aliases, "\n"), "payload": stored.Payload})
	if err != nil {
		return outcome{}, err
	}
	if r.isChanged("text") {
		stored.Text = r.getField("text")
	}
	input, err := readTermInput(r, stored.ID)
	if err == nil {
		err = source.putTerm(r, input)
	}
	return redirectTo(source.buildListLocation(stored.Text), "The term was saved."), err
}

func confirmRemoveTerm(r *request) (view, error) {
	source, stored, err := getTerm(r, r.getParam("id"))
	return newConfirmation(confirmation{
		Title: "Remove this term?", Subject: stored.Text, Button: "Remove term", CancelLocation: source.buildListLocation(""),
		Consequence: "Its aliases, payload and popularity score are deleted too. This cannot be undone.",
	}), err
}

func removeTerm(r *request) (outcome, error) {
	source, err := getTermSource(r)
	if err == nil {
		err = r.mutate(`mutation ($collection: String!, $teamId: ID, $id: ID!) {
			removeTerms(collection: $collection, teamId: $teamId, ids: [$id]) { errors { ...Errors } }
		}`, source.buildVariables(variables{"id": r.getParam("id")}), nil)
	}
	return redirectTo(source.buildListLocation(""), "The term was removed."), err
}
