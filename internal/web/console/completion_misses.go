package console

import (
	"slices"
	"strings"

	"github.com/foyer/foyer/store"
)

type miss struct {
	Prefix string
	Count  int
}

func showMisses(r *request) (view, error) {
	c, err := getCollection(r)
	if err != nil {
		return view{}, err
	}
	var admin struct{ Collection struct{ Misses []miss } }
	err = r.queryAdmin(`query ($name: String!, $first: Int!) { admin { collection(name: $name) { misses(first: $first) { prefix count } } } }`,
		variables{"name": c.Name, "first": store.MaxMisses}, &admin)
	return view{"completion_misses", struct {
		Collection collection
		Misses     connection[miss]
	}{c, paginate(admin.Collection.Misses, r.getParam("after"), pageSize)}}, err
}

func showAliasForm(r *request) (_ view, err error) {
	var list termList
	if list.termSource, err = getTermSource(r); err == nil {
		list.Results, err = searchTerms(r, list.termSource)
	}
	return view{"completion_alias", list}, err
}

func addAlias(r *request) (outcome, error) {
	source, stored, err := getTerm(r, r.getField("termId"))
	if alias := strings.TrimSpace(r.getParam("alias")); err == nil && !slices.Contains(stored.Aliases, alias) {
		err = source.putTerm(r, variables{"id": stored.ID, "aliases": append(stored.Aliases, alias)})
	}
	return redirectTo(source.Collection.buildLocation("/completion/misses"), "The alias was added."), err
}

func confirmClearMisses(r *request) (view, error) {
	c, err := getCollection(r)
	return newConfirmation(confirmation{
		Title: "Clear the misses of this collection?", Subject: c.Name, Button: "Clear misses", CancelLocation: c.buildLocation("/completion/misses"),
		Consequence: "Every recorded search that found nothing is deleted, with its count. The terms are unchanged. This cannot be undone.",
	}), err
}

func clearMisses(r *request) (outcome, error) {
	c := collection{Name: r.getParam("collection")}
	err := r.mutate(`mutation ($collection: String!) { clearMisses(collection: $collection) { errors { ...Errors } } }`, variables{"collection": c.Name}, nil)
	return redirectTo(c.buildLocation("/completion/misses"), "The misses were cleared."), err
}
