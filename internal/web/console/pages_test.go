package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// createAccount creates an account with the email USERNAME@example.com through the console, and returns its page and its ID.
func (b browser) createAccount(username string) (_ document, id string) {
	b.t.Helper()
	page := b.get("/admin/accounts/new").findForm("Create account").withValues("email", username+"@example.com", "username", username, "sendInvitation", "").submit()
	id, isCreated := strings.CutPrefix(page.location, "/admin/accounts/view?id=")
	require.True(b.t, isCreated, page.getText())
	return page, id
}

func TestPages(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t, "--require-verified-email")
	admin, operator := server.Admin(), signIn(t, server, foyertest.AdminKey)
	readAccount := func(id, fields string) string {
		return admin.MustExecute(`query ($id: ID) { admin { account(id: $id) { `+fields+` } } }`, foyertest.Vars{"id": id}).Get("admin.account").Raw
	}

	t.Run("a page names the scope that is missing", func(t *testing.T) {
		_, id := operator.createAccount("scoped")
		reader := signIn(t, server, admin.CreateAPIKey("ACCOUNTS_READ").Token)
		for path, scope := range map[string]string{
			"/keys": "ADMIN", "/webhooks": "ADMIN", "/end-all-sessions": "ADMIN", "/teams": "TEAMS_WRITE", "/events": "EVENTS_READ",
			"/accounts/new": "ACCOUNTS_WRITE", "/accounts/delete?id=" + id: "ACCOUNTS_WRITE",
		} {
			response := reader.get("/admin" + path)
			assert.Equal(t, http.StatusForbidden, response.status, path)
			assert.Contains(t, response.getText(), "needs scope "+scope, path)
		}
		page := reader.get("/admin/accounts/view?id=" + id)
		assert.Contains(t, page.getText(), "needs scope ACCOUNTS_WRITE")
		assert.Contains(t, page.getText(), "needs scope EVENTS_READ")
		assert.NotContains(t, page.getText(), "Delete account")
		assert.Equal(t, http.StatusForbidden, reader.post("/admin/accounts/delete?id="+id, page.findForm("Sign out").values).status)
		assert.JSONEq(t, `{"username": "scoped"}`, readAccount(id, "username"))

		assert.Contains(t, signIn(t, server, admin.CreateAPIKey("METRICS_READ").Token).get("/admin/").getText(), "needs scope ACCOUNTS_READ")
		assert.Contains(t, signIn(t, server, admin.CreateAPIKey("ACCOUNTS_WRITE").Token).get("/admin/accounts/new").getText(), "needs scope ACCOUNTS_READ")
	})

	t.Run("a change names the signed-in key, and does not use the operator's language", func(t *testing.T) {
		key := admin.CreateAPIKey("ACCOUNTS_READ", "ACCOUNTS_WRITE")
		_, id := signIn(t, server, key.Token).withHeader("Accept-Language", "de").createAccount("attributed")
		assert.Contains(t, operator.get("/admin/events?q="+id).getText(), "account.created "+id+" api_key:"+key.ID)
		assert.JSONEq(t, `{"locale": null}`, readAccount(id, "locale"))
	})

	t.Run("a stale edit form keeps other changes", func(t *testing.T) {
		page, id := operator.createAccount("edited")
		staleForm := page.followLink("Edit account and roles").findForm("Save")
		const metadata = `{"customer":9007199254740993}`
		page.followLink("Edit account and roles").findForm("Save").withValues("roles", "editor, billing,", "appMetadata", metadata, "emailVerified", "on").submit()

		rejected := staleForm.withValues("displayName", "Edited", "username", "not valid").submit()
		assert.Equal(t, http.StatusBadRequest, rejected.status)
		assert.Regexp(t, `name="username"[^>]+aria-invalid`, rejected.source)
		saved := rejected.findForm("Save").withValues("username", "edited").submit()
		assert.Equal(t, `{"displayName":"Edited","emailVerified":true,"appMetadata":`+metadata+`}`, readAccount(id, "displayName emailVerified appMetadata"))
		assert.Contains(t, readAccount(id, "roles"), `"billing"`)
		assert.Contains(t, saved.source, "9007199254740993")

		editForm := saved.followLink("Edit account and roles").findForm("Save")
		assert.Contains(t, editForm.withValues("appMetadata", "[1]").submit().getText(), "must be a JSON object")
		assert.Contains(t, editForm.withValues("displayName", "\xff").submit().getText(), "invalid UTF-8")
		assert.Contains(t, editForm.submit().getText(), "No field was changed.")
	})

	t.Run("a stale edit form does not overwrite a change to the same field", func(t *testing.T) {
		page, id := operator.createAccount("contested")
		openForm := func() form { return page.followLink("Edit account and roles").findForm("Save") }
		openForm().withValues("roles", "admin", "appMetadata", `{"a": 1}`).submit()
		staleForm := openForm()
		openForm().withValues("roles", "", "appMetadata", `{"b": 2}`, "email", "other@example.com").submit()

		rejected := staleForm.withValues("roles", "admin, editor", "appMetadata", "{}", "emailVerified", "on", "displayName", "Typed").submit()
		assert.Equal(t, http.StatusConflict, rejected.status)
		for _, currentValue := range []string{"empty", `“{ "b": 2 }”`, "“other@example.com”"} {
			assert.Contains(t, rejected.getText(), "The current value is "+currentValue)
		}
		assert.JSONEq(t, `{"roles": [], "emailVerified": false, "displayName": null}`, readAccount(id, "roles emailVerified displayName"))

		retry := rejected.findForm("Save")
		assert.Equal(t, "admin, editor", retry.values.Get("roles"))
		retry.withValues("roles", "editor", "original.appMetadata", strings.ReplaceAll(retry.values.Get("original.appMetadata"), "\n", "\r\n")).submit()
		assert.JSONEq(t, `{"roles": ["editor"], "appMetadata": {}, "email": "other@example.com", "emailVerified": true, "displayName": "Typed"}`,
			readAccount(id, "roles appMetadata email emailVerified displayName"))
	})

	t.Run("team forms do not overwrite a role or a name", func(t *testing.T) {
		_, id := operator.createAccount("owner")
		addition := operator.get("/admin/teams/new").findForm("Create team").withValues("id", "roles").submit().followLink("Add member")
		page := addition.findForm("Add member").withValues("account", id, "role", "member").submit()
		for _, edit := range [][2]string{{"Change role", "role"}, {"Rename", "name"}} {
			staleForm := page.followLink(edit[0]).findForm("Save")
			page.followLink(edit[0]).findForm("Save").withValues(edit[1], "first").submit()
			assert.Equal(t, http.StatusConflict, staleForm.withValues(edit[1], "second").submit().status, edit[0])
		}
		addAgain := func(b browser, role string) string {
			return b.get(addition.location).findForm("Add member").withValues("account", id, "role", role).submit().getText()
		}
		writer := signIn(t, server, admin.CreateAPIKey("TEAMS_WRITE").Token)
		assert.Contains(t, addAgain(operator, "guest"), "is already a member")
		assert.Contains(t, addAgain(writer, "guest"), "Role needs scope ACCOUNTS_READ")
		assert.Contains(t, addAgain(writer, ""), "is a member of the team")
		assert.JSONEq(t, `{"teams": [{"name": "first", "role": "first"}]}`, readAccount(id, "teams { name role }"))
		page.followLink("Delete team").findForm("Delete team").submit()
	})

	t.Run("an account without a lockout can be unlocked", func(t *testing.T) {
		page, _ := operator.createAccount("unlocked")
		assert.Contains(t, page.getText(), "IP address")
		assert.Contains(t, page.findForm("Unlock").submit().getText(), "The account was unlocked.")
	})

	t.Run("the sign-in status lists every cause", func(t *testing.T) {
		page, _ := operator.createAccount("blocked")
		text := page.followLink("Disable account").findForm("Disable account").submit().getText()
		for _, cause := range []string{"cannot sign in", "is disabled", "has no password", "email is not verified"} {
			assert.Contains(t, text, cause)
		}
	})

	t.Run("paging lists each match once, with an exact match first", func(t *testing.T) {
		var expected []string
		for i := range 30 {
			expected = append(expected, fmt.Sprintf("paged%d@example.com", i+1))
			admin.MustMutate("$email: String!, $username: String", "createAccount(input: {email: $email, username: $username, sendInvitation: false})",
				foyertest.Vars{"email": expected[i], "username": strings.TrimSuffix(fmt.Sprint("paged", i+1), "30")})
		}
		emailPattern := regexp.MustCompile(`paged\d+@example.com`)
		firstPage := operator.get("/admin/accounts?q=paged")
		lastPage := firstPage.followLink("Next page")
		actual := emailPattern.FindAllString(firstPage.getText()+lastPage.getText(), -1)
		assert.ElementsMatch(t, expected, actual)
		assert.Equal(t, "paged30@example.com", actual[0])
		assert.NotContains(t, lastPage.getText(), "Next page")
		assert.Equal(t, firstPage.location, lastPage.followLink("First page").location)
		assert.NotContains(t, server.Log(), "paged")
	})

	t.Run("a stale team form does not recreate a team or a membership", func(t *testing.T) {
		operator.createAccount("member")
		const teamID = "../a&b #c"
		creation := func() document {
			return operator.get("/admin/teams/new").findForm("Create team").withValues("id", teamID).submit()
		}
		addition := creation().followLink("Add member").findForm("Add member")
		assert.Contains(t, creation().getText(), "is taken by another team")
		assert.Contains(t, addition.withValues("account", "nobody").submit().getText(), "must identify one account")
		page := addition.withValues("account", "member@example.com").submit()

		roleForm := page.followLink("Change role").findForm("Save").withValues("role", "owner")
		renameForm := page.followLink("Rename").findForm("Save").withValues("name", "Renamed")
		page.followLink("Remove").findForm("Remove member").submit()
		assert.Equal(t, http.StatusNotFound, roleForm.submit().status)
		page.followLink("Delete team").findForm("Delete team").submit()
		assert.Equal(t, http.StatusNotFound, renameForm.submit().status)
		assert.Contains(t, operator.get("/admin/teams?q="+url.QueryEscape(teamID)).getText(), "No team has this ID")
	})

	t.Run("invalid parameters are client errors", func(t *testing.T) {
		for _, path := range []string{
			"/", "/accounts", "/accounts/view", "/accounts/edit", "/accounts/delete", "/teams", "/teams/view", "/teams/rename",
			"/teams/members/role", "/teams/members/remove", "/keys", "/keys/revoke", "/webhooks", "/webhooks/delete", "/events",
		} {
			for _, value := range []string{"", "-1", "%00", "%ff", strings.Repeat("9", 300)} {
				for _, params := range []string{"?id=X&account=X&q=X&days=X", "?after=X&online=X"} {
					response := operator.get("/admin" + path + strings.ReplaceAll(params, "X", value))
					assert.Less(t, response.status, http.StatusInternalServerError, response.location)
				}
			}
		}
	})
}
