package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// The cases are derived from the schema, so a new root field is covered without a change to this test.
func TestAuthDirective_RejectsUnauthorizedCallersOnEveryRootField(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	user := server.SignUp("ann")
	revoked := user.MustLogin("ann")
	revoked.MustExecute(logoutMutation, nil)
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: foyertest.ReadSchema(t)})

	var anonymousFields []string
	for operationType, root := range map[string]*ast.Definition{"query": schema.Query, "mutation": schema.Mutation, "subscription": schema.Subscription} {
		for _, field := range root.Fields {
			if strings.HasPrefix(field.Name, "__") {
				continue
			}
			rule := field.Directives.ForName("auth").ArgumentMap(nil)
			if rule["anonymous"] == true {
				anonymousFields = append(anonymousFields, field.Name)
				continue
			}
			expectedCode, callers := "FORBIDDEN", map[string]foyertest.Client{
				"anonymous": server.Anonymous(), "malformed token": server.Anonymous().WithToken("malformed"), "revoked session": revoked,
			}
			if rule["session"] == true {
				expectedCode = "UNAUTHENTICATED"
			} else {
				callers["user"] = user
			}
			if rule["scope"] == nil && rule["apiKey"] != true {
				callers["admin"] = server.Admin()
			}
			operation := operationType + " { " + formatField(schema, field) + " }"
			for name, caller := range callers {
				var response foyertest.Response
				if operationType == "subscription" {
					response = caller.WithHeader("Accept", "text/event-stream").Execute(operation, nil)
				} else {
					response = caller.Execute(operation, nil)
				}
				assert.Contains(t, response.Body, `"code":"`+expectedCode+`"`, "%s as %s", operation, name)
			}
		}
	}
	// Opening a field to anonymous callers must be deliberate.
	assert.ElementsMatch(t, []string{
		"me", "complete", "popular", "usernameAvailable", "resetTokenValid", "locate",
		"register", "login", "logout", "requestPasswordReset", "resetPassword", "requestEmailVerification", "verifyEmail",
		"signInMethods", "completeLogin", "beginPasskeyLogin", "loginWithPasskey", "requestLoginCode", "loginWithCode", "beginProviderLogin", "loginWithProvider",
	}, anonymousFields)
}

func TestAuthDirective_RestrictsOnlyNonNullArguments(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	owner, other := server.SignUp("ann"), server.SignUp("bob")
	for field, mutation := range map[string]string{
		"recordOperation":    `mutation($id: ID) { recordOperation(input: {documentId: "d", operation: "view", accountId: $id}) { errors { code } } }`,
		"removeHistoryEntry": `mutation($id: ID) { removeHistoryEntry(documentId: "d", accountId: $id) { errors { code } } }`,
	} {
		for _, caller := range []foyertest.Client{server.Anonymous(), other, owner} {
			for _, id := range []string{owner.ID, ""} {
				response := caller.Execute(mutation, foyertest.Vars{"id": id})
				require.Equal(t, "FORBIDDEN", response.ErrorCode())
				assert.Contains(t, response.Body, `"path":["`+field+`"]`)
				assert.Contains(t, response.Body, `"locations":[{"line":1,"column":21}]`)
			}
		}
		owner.MustExecute(mutation, foyertest.Vars{"id": nil})
		owner.MustExecute(mutation, nil)
		server.Admin().MustExecute(mutation, foyertest.Vars{"id": owner.ID})
	}
}

// formatField returns a selection of field with a valid value for each required argument.
func formatField(schema *ast.Schema, field *ast.FieldDefinition) string {
	var arguments []string
	for _, argument := range field.Arguments {
		if argument.Type.NonNull && argument.DefaultValue == nil {
			arguments = append(arguments, argument.Name+": "+formatValue(schema, argument.Type))
		}
	}
	selection := field.Name
	if len(arguments) > 0 {
		selection += "(" + strings.Join(arguments, ", ") + ")"
	}
	if !schema.Types[field.Type.Name()].IsLeafType() {
		selection += " { __typename }"
	}
	return selection
}

func formatValue(schema *ast.Schema, valueType *ast.Type) string {
	definition := schema.Types[valueType.Name()]
	switch {
	case definition.Name == "Boolean":
		return "true"
	case definition.Kind == ast.Enum:
		return definition.EnumValues[0].Name
	case definition.Kind != ast.InputObject:
		return `"value"` // coerced to a list where one is required
	}
	var fields []string
	for _, field := range definition.Fields {
		if field.Type.NonNull {
			fields = append(fields, fmt.Sprintf("%s: %s", field.Name, formatValue(schema, field.Type)))
		}
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
