package console

import (
	"cmp"

	"github.com/foyer/foyer/internal/platform/apierror"
)

func showCollections(r *request) (view, error) {
	var admin struct{ Collections []collection }
	err := r.queryAdmin(`query { admin { collections { name visibility pickWeight termCount } } }`, nil, &admin)
	return view{"completion", paginate(admin.Collections, r.getParam("after"), pageSize)}, err
}

func showCollectionForm(*request) (view, error) { return view{template: "completion_new"}, nil }

func showCollectionSettings(r *request) (view, error) {
	c, err := getCollection(r)
	return view{"completion_settings", c}, err
}

func configureCollection(r *request, input variables) error {
	return r.mutate(`mutation ($input: ConfigureCollectionInput!) { configureCollection(input: $input) { errors { ...Errors } } }`, variables{"input": input}, nil)
}

func createCollection(r *request) (outcome, error) {
	c := collection{Name: r.getTrimmedField("name"), Visibility: r.getField("visibility")}
	switch existing, err := findCollection(r, c.Name, false); {
	case err != nil:
		return outcome{}, err
	case existing != nil:
		return outcome{}, apierror.InvalidField("name", "is that of an existing collection")
	}
	err := configureCollection(r, variables{"name": c.Name, "visibility": c.Visibility})
	return redirectTo(c.buildLocation("/completion/terms"), "The collection was created."), err
}

// updateCollection leaves a change to PUBLIC to publishCollection, which has a confirmation.
func updateCollection(r *request) (outcome, error) {
	c, err := getCollection(r)
	if err != nil {
		return outcome{}, err
	}
	if err := r.checkConflicts(map[string]any{"visibility": c.Visibility, "pickWeight": c.PickWeight}); err != nil {
		return outcome{}, err
	}
	input, result := variables{"name": c.Name}, redirectTo(c.buildLocation("/completion/settings"), "The settings were saved.")
	switch visibility := r.getField("visibility"); {
	case !r.isChanged("visibility"):
	case visibility == publicVisibility:
		result = redirectTo(c.buildLocation("/completion/publish"), "")
	default:
		input["visibility"] = visibility
	}
	if r.isChanged("pickWeight") {
		if input["pickWeight"], err = r.getWeight("pickWeight"); err != nil {
			return outcome{}, err
		}
		result.message = cmp.Or(result.message, "The pick weight was saved.")
	}
	return result, configureCollection(r, input)
}

func confirmPublishCollection(r *request) (view, error) {
	c, err := getCountedCollection(r)
	return newConfirmation(confirmation{
		Title: "Make this collection public?", Subject: c.Name, Button: "Make public", CancelLocation: c.buildLocation("/completion/settings"),
		Consequence: "Anyone will be able to read its terms and their payloads, without signing in. It has " + formatCount(c.TermCount, "term") + ".",
	}), err
}

func publishCollection(r *request) (outcome, error) {
	c, err := getCollection(r)
	if err == nil {
		err = configureCollection(r, variables{"name": c.Name, "visibility": publicVisibility})
	}
	return redirectTo(c.buildLocation("/completion/settings"), "The collection is now public."), err
}

func confirmDeleteCollection(r *request) (view, error) {
	c, err := getCountedCollection(r)
	return newConfirmation(confirmation{
		Title: "Delete this collection?", Subject: c.Name, Button: "Delete collection", CancelLocation: c.buildLocation("/completion/settings"),
		Consequence: "This deletes " + formatCount(c.TermCount, "term") + ", with all popularity scores and misses. It cannot be undone.",
	}), err
}

func deleteCollection(r *request) (outcome, error) {
	err := r.mutate(`mutation ($name: String!) { deleteCollection(name: $name) { errors { ...Errors } } }`, variables{"name": r.getParam("collection")}, nil)
	return redirectTo("/completion", "The collection was deleted."), err
}
