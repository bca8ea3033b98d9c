package console

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

var (
	termsReadScope = []auth.Scope{auth.ScopeTermsRead}
	// Every change reads first, so that it does not overwrite or recreate anything.
	termsWriteScopes = []auth.Scope{auth.ScopeTermsRead, auth.ScopeTermsWrite}
)

// The query parameter "collection" selects the collection of each of these pages, and "team" the team in a TEAM collection.
var completionPages = []page{
	{path: "/completion", scopes: termsReadScope, show: showCollections},
	{path: "/completion/new", scopes: termsWriteScopes, show: showCollectionForm, submit: createCollection},
	{path: "/completion/settings", scopes: termsWriteScopes, show: showCollectionSettings, submit: updateCollection},
	{path: "/completion/publish", scopes: termsWriteScopes, show: confirmPublishCollection, submit: publishCollection},
	{path: "/completion/delete", scopes: termsWriteScopes, show: confirmDeleteCollection, submit: deleteCollection},

	{path: "/completion/terms", scopes: termsReadScope, show: showTerms},
	{path: "/completion/terms/new", scopes: termsWriteScopes, show: showNewTermForm, submit: addTerm},
	{path: "/completion/terms/edit", scopes: termsWriteScopes, show: showEditTermForm, submit: updateTerm},
	{path: "/completion/terms/remove", scopes: termsWriteScopes, show: confirmRemoveTerm, submit: removeTerm},
	{path: "/completion/import", scopes: termsWriteScopes, show: showImportForm, submit: importTerms, maxUploadBytes: maxImportBytes},

	{path: "/completion/misses", scopes: termsReadScope, show: showMisses},
	{path: "/completion/misses/alias", scopes: termsWriteScopes, show: showAliasForm, submit: addAlias},
	{path: "/completion/misses/clear", scopes: termsWriteScopes, show: confirmClearMisses, submit: clearMisses},
}

// The values of the schema's Visibility.
const (
	publicVisibility = "PUBLIC"
	teamVisibility   = "TEAM"
)

type collection struct {
	Name, Visibility string
	PickWeight       weight
	TermCount        int // only where it is selected: counting visits every team
}

// IsPartitioned reports whether each term belongs to a team.
func (c collection) IsPartitioned() bool { return c.Visibility == teamVisibility }

// IsDefault reports whether c is the collection that is always public and cannot be deleted.
func (c collection) IsDefault() bool { return c.Name == store.DefaultCollection }

func (c collection) buildLocation(path string, params ...string) string {
	return buildLocation(path, append(params, "collection", c.Name)...)
}

// weight prints without loss, as the value of a form field must.
type weight float64

func (w weight) String() string {
	if w >= 1e15 || w < 1e-4 {
		return strconv.FormatFloat(float64(w), 'g', -1, 64)
	}
	return strconv.FormatFloat(float64(w), 'f', -1, 64)
}

// FormatLabel returns w for a list, with thousands separators and up to 4 decimal places.
func (w weight) FormatLabel() string {
	if w >= 1e15 || w < 1e-4 {
		return fmt.Sprintf("%.4g", float64(w))
	}
	return humanize.Commaf(math.Round(float64(w)*1e4) / 1e4)
}

// getWeight returns the number in the field with name, which is 0 if that is blank.
func (r *request) getWeight(name string) (float64, error) {
	text := r.getTrimmedField(name)
	value, err := strconv.ParseFloat(text, 64)
	if text != "" && (err != nil || math.IsNaN(value) || math.IsInf(value, 0)) {
		return 0, apierror.InvalidField(name, "must be a number, such as 10 or 2.5")
	}
	return value, nil
}

// findCollection returns nil if there is no collection with name.
func findCollection(r *request, name string, shouldCount bool) (*collection, error) {
	var admin struct{ Collection *collection }
	err := r.queryAdmin(`query ($name: String!, $shouldCount: Boolean!) {
		admin { collection(name: $name) { name visibility pickWeight termCount @include(if: $shouldCount) } }
	}`, variables{"name": name, "shouldCount": shouldCount}, &admin)
	return admin.Collection, err
}

// getCollection returns the collection that the request names, without its TermCount.
func getCollection(r *request) (collection, error) {
	return requireCollection(findCollection(r, r.getParam("collection"), false))
}

func getCountedCollection(r *request) (collection, error) {
	return requireCollection(findCollection(r, r.getParam("collection"), true))
}

func requireCollection(c *collection, err error) (collection, error) {
	switch {
	case err != nil:
		return collection{}, err
	case c == nil:
		return collection{}, apierror.New(apierror.NotFound, "Collection not found. It may have been deleted.")
	}
	return *c, nil
}
