package graph_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// fieldsByScope is written by hand, so that a wrong @auth directive fails the test.
var fieldsByScope = map[string][]string{
	"ACCOUNTS_READ":  {"account", "accounts", "accountCount", "sessionCount", "onlineCount", "onlineAccounts", "dailyStats"},
	"ACCOUNTS_WRITE": {"setAccountDisabled", "purgeAccount", "createAccount", "updateAccount", "unlockAccount", "sendPasswordReset", "revokeAccountSessions", "resetSecondFactors"},
	"HISTORY_WRITE":  {"recordOperation", "recordOperations", "updateDocuments", "removeHistoryEntry"},
	"TERMS_READ":     {"collection", "collections"},
	"TERMS_WRITE":    {"putTerms", "removeTerms", "configureCollection", "deleteCollection", "clearMisses"},
	"TEAMS_WRITE":    {"team", "teams", "putTeam", "deleteTeam", "putTeamMembers", "removeTeamMembers"},
	"EVENTS_READ":    {"events"},
	"METRICS_READ":   {},
	"ADMIN":          {"apiKeys", "webhooks", "createApiKey", "revokeApiKey", "createWebhook", "deleteWebhook", "revokeAllSessions"},
}

func isDenied(response foyertest.Response) bool {
	return response.ErrorCode() == "FORBIDDEN" || response.ErrorCode() == "UNAUTHENTICATED"
}

func TestScopes_GrantOnlyTheirOwnFields(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		server := foyertest.StartOn(t, redis.URL)
		schema := gqlparser.MustLoadSchema(&ast.Source{Input: foyertest.ReadSchema(t)})
		operations := map[string]string{}
		for template, object := range map[string]*ast.Definition{"{ % }": schema.Query, "mutation { % }": schema.Mutation, "{ admin { % } }": schema.Types["Admin"]} {
			for _, field := range object.Fields {
				if rule := field.Directives.ForName("auth"); rule != nil && rule.ArgumentMap(nil)["anonymous"] != true && field.Name != "admin" {
					operations[field.Name] = strings.Replace(template, "%", formatField(schema, field), 1)
				}
			}
		}
		listAllowedFields := func(caller foyertest.Client) (allowed []string) {
			for name, operation := range operations {
				response := caller.Execute(operation, nil)
				require.NotContains(t, response.ErrorCode(), "GRAPHQL_", operation)
				if !isDenied(response) {
					allowed = append(allowed, name)
				}
			}
			return allowed
		}

		assert.Empty(t, listAllowedFields(server.Anonymous()))
		require.Len(t, auth.Scopes, len(schema.Types["Scope"].EnumValues))
		for _, scope := range schema.Types["Scope"].EnumValues {
			expected := append([]string{"scopes"}, fieldsByScope[scope.Name]...)
			for otherScope, fields := range fieldsByScope {
				if scope.Name == "ADMIN" && otherScope != "ADMIN" {
					expected = append(expected, fields...)
				}
			}
			assert.ElementsMatch(t, expected, listAllowedFields(server.Admin().CreateAPIKey(scope.Name)), scope.Name)
		}
	})
}

func TestScopes_GuardArgumentsAndCollections(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--geo-db="+foyertest.WriteGeoIPDatabase(t))
	admin := server.Admin()
	admin.MustMutate("", `configureCollection(input: {name: "private", visibility: SIGNED_IN})`, nil)
	admin.PutTeamTerms("t", foyertest.Vars{"text": "plan"})
	for _, scope := range auth.Scopes {
		key := admin.CreateAPIKey(string(scope))
		for operation, requiredScope := range map[string]auth.Scope{
			`{ locate(ip: "192.0.2.1") { __typename } }`:                             auth.ScopeAccountsRead,
			`{ complete(collection: "private", prefix: "p") { text } }`:              auth.ScopeTermsRead,
			`{ popular(collection: "private") { text } }`:                            auth.ScopeTermsRead,
			`{ complete(collection: "docs", prefix: "p", teamIds: ["t"]) { text } }`: auth.ScopeTermsRead,
		} {
			assert.Equal(t, scope != requiredScope && scope != auth.ScopeAdmin, isDenied(key.Execute(operation, nil)), "%s with %s", operation, scope)
		}
	}
}

// The fields are those of Account that read more than its own record, so a new one is covered too.
func TestAccountsWrite_ReadsNoRelatedData(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	server.SignUp("bob")
	writer, reader := server.Admin().CreateAPIKey("ACCOUNTS_WRITE"), server.Admin().CreateAPIKey("ACCOUNTS_WRITE", "ACCOUNTS_READ")
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: foyertest.ReadSchema(t)})
	var checkedFields []string
	for _, field := range schema.Types["Account"].Fields {
		if schema.Types[field.Type.Name()].IsLeafType() && field.Name != "online" {
			continue
		}
		checkedFields = append(checkedFields, field.Name)
		selection := `setAccountDisabled(id: "` + ann.ID + `", disabled: false) { account { ` + formatField(schema, field) + ` } }`
		reader.MustExecute(`mutation { `+selection+` }`, nil)
		assert.Equal(t, "FORBIDDEN", writer.Execute(`mutation { `+selection+` }`, nil).ErrorCode(), field.Name)
		if field.Name == "history" { // A session of another user does not help.
			login := `login(input: {username: "bob", password: "` + foyertest.Password + `"}) { token } `
			assert.Equal(t, "FORBIDDEN", writer.Execute(`mutation { `+login+selection+` }`, nil).ErrorCode())
		}
	}
	assert.Subset(t, checkedFields, []string{"history", "sessions", "friends", "teams", "recentPicks", "online"})
}
