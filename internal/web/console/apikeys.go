package console

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

var adminScope = []auth.Scope{auth.ScopeAdmin}

var apiKeyPages = []page{
	{path: "/keys", scopes: adminScope, show: showAPIKeys},
	{path: "/keys/new", scopes: adminScope, show: showAPIKeyForm, submit: createAPIKey},
	{path: "/keys/revoke", scopes: adminScope, show: confirmRevokeAPIKey, submit: revokeAPIKey},
}

type apiKey struct {
	ID, Name                         string
	Scopes                           []string
	CreatedAt, ExpiresAt, LastUsedAt time.Time
	IsExpired                        bool
}

// listAPIKeys returns all keys, newest first.
func listAPIKeys(r *request) ([]apiKey, error) {
	var admin struct{ APIKeys []apiKey }
	err := r.queryAdmin(`query { admin { apiKeys { id name scopes createdAt expiresAt lastUsedAt } } }`, nil, &admin)
	for i, key := range admin.APIKeys {
		admin.APIKeys[i].IsExpired = !key.ExpiresAt.IsZero() && !key.ExpiresAt.After(r.deps.Now())
	}
	slices.Reverse(admin.APIKeys)
	return admin.APIKeys, err
}

func showAPIKeys(r *request) (view, error) {
	keys, err := listAPIKeys(r)
	return view{"keys", paginate(keys, r.getParam("after"), pageSize)}, err
}

func showAPIKeyForm(r *request) (view, error) {
	var data struct {
		Scope struct {
			EnumValues []struct{ Name, Description string }
		}
	}
	err := r.query(`query { scope: __type(name: "Scope") { enumValues { name description } } }`, nil, &data)
	var scopes []option
	for _, value := range data.Scope.EnumValues {
		scopes = append(scopes, option{value.Name, strings.ReplaceAll(value.Description, "`", "")})
	}
	return view{"key_new", scopes}, err
}

// createdSecret is the data of the only page that displays a new secret.
type createdSecret struct{ Title, Subject, Secret, Usage, ListPath string }

// showSecretOnce returns the outcome that displays created. The secret is not stored, so a repeated submission gets recovery instead.
func showSecretOnce(created createdSecret, recovery string) outcome {
	return outcome{
		Location:     created.ListPath,
		ReplayNotice: defaultReplayNotice + " A secret is shown only once. If you did not copy it, " + recovery,
		view:         &view{"secret", created},
	}
}

func createAPIKey(r *request) (outcome, error) {
	input := variables{"name": r.getField("name"), "scopes": r.getFields("scopes")}
	if lifetime := r.getField("lifetimeDays"); lifetime != "" {
		dayCount, err := strconv.ParseUint(lifetime, 10, 16)
		if err != nil {
			return outcome{}, apierror.InvalidField("lifetimeDays", "must be a number of days")
		}
		input["expiresAt"] = r.deps.Now().UTC().AddDate(0, 0, int(dayCount))
	}
	var payload struct{ Secret string }
	err := r.mutate(`mutation ($input: CreateApiKeyInput!) { createApiKey(input: $input) { secret errors { ...Errors } } }`, variables{"input": input}, &payload)
	return showSecretOnce(createdSecret{
		Title: "API key created", Subject: r.getField("name"), Secret: payload.Secret, ListPath: "/keys",
		Usage: "Send it in the Authorization header as a bearer token.",
	}, "revoke the new key and create another."), err
}

func confirmRevokeAPIKey(r *request) (view, error) {
	keys, err := listAPIKeys(r)
	if err != nil {
		return view{}, err
	}
	index := slices.IndexFunc(keys, func(key apiKey) bool { return key.ID == r.getParam("id") })
	if index < 0 {
		return view{}, apierror.New(apierror.NotFound, "API key not found. It may have been revoked already.")
	}
	consequence := "Every server rejects the key within 2 seconds, and its console sessions end. This cannot be undone."
	if keys[index].ID == r.caller.Principal.APIKeyID() {
		consequence += " You are signed in with this key."
	}
	return newConfirmation(confirmation{
		Title: "Revoke this API key?", Subject: keys[index].Name, Consequence: consequence, Button: "Revoke key", CancelLocation: "/keys",
	}), nil
}

func revokeAPIKey(r *request) (outcome, error) {
	err := r.mutate(`mutation ($id: ID!) { revokeApiKey(id: $id) { errors { ...Errors } } }`, variables{"id": r.getParam("id")}, nil)
	return redirectTo("/keys", "The API key was revoked."), err
}
