package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestCompletionPages_ChangeOnlyWhatWasAsked(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	admin, operator := server.Admin(), signIn(t, server, foyertest.AdminKey)
	readCollection := func(name, selection string) string {
		return admin.MustExecute(`{ admin { collection(name: "`+name+`") { `+selection+` } } }`, nil).Get("admin.collection").Raw
	}
	admin.MustMutate("", `putTerms(terms: [{id: "007", text: "Mumbai", weight: 0.30000000000000004, aliases: ["Bombay, India"], payload: {n: 9007199254740993}}, {text: "Pune"}])`, nil)
	server.WaitForIndexSync()
	const editLocation = "/admin/completion/terms/edit?collection=default&id=007"

	t.Run("edit", func(t *testing.T) {
		server.SignUp("ann").MustMutate("", `recordPick(termId: "007")`, nil)
		staleForm := operator.get(editLocation).findForm("Save term")
		assert.Equal(t, "0.30000000000000004", staleForm.values.Get("weight"))
		admin.MustMutate("", `putTerms(terms: [{id: "007", weight: 5}])`, nil)
		staleForm.withValues("text", "Mumbai City", "payload", `{"m": 1.10,`+staleForm.values.Get("payload")[1:]).submit()
		const selection = `term(id: "007") { text weight aliases payload }`
		assert.Equal(t, `{"term":{"text":"Mumbai City","weight":5,"aliases":["Bombay, India"],"payload":{"m":1.10,"n":9007199254740993}}}`, readCollection("default", selection))

		for field, value := range map[string]string{"text": " ", "weight": "NaN", "payload": "[]"} {
			assert.Equal(t, http.StatusBadRequest, operator.get(editLocation).findForm("Save term").withValues(field, value).submit().status, field)
		}
		operator.get(editLocation).findForm("Save term").withValues("aliases", "", "payload", "").submit()
		assert.Equal(t, `{"term":{"text":"Mumbai City","weight":5,"aliases":[],"payload":null}}`, readCollection("default", selection))
	})

	t.Run("stale forms overwrite nothing", func(t *testing.T) {
		admin.MustMutate("", `putTerms(collection: "contested", terms: [{text: "a", aliases: ["x", "y"]}])`, nil)
		for _, edit := range []struct{ path, button, field, first, second string }{
			{"terms/edit", "Save term", "text", "b", "c"},
			{"terms/edit", "Save term", "weight", "2", "3"},
			{"terms/edit", "Save term", "aliases", "x", "x\ny\nz"},
			{"terms/edit", "Save term", "payload", `{"n":1}`, "{}"},
			{"settings", "Save settings", "pickWeight", "2", "3"},
		} {
			location := "/admin/completion/" + edit.path + "?collection=contested&id=a"
			staleForm := operator.get(location).findForm(edit.button)
			operator.get(location).findForm(edit.button).withValues(edit.field, edit.first).submit()
			assert.Equal(t, http.StatusConflict, staleForm.withValues(edit.field, edit.second).submit().status, edit.field)
		}
		assert.JSONEq(t, `{"pickWeight": 2, "term": {"text": "b", "weight": 2, "aliases": ["x"], "payload": {"n": 1}}}`,
			readCollection("contested", `pickWeight term(id: "a") { text weight aliases payload }`))
	})

	t.Run("add does not overwrite", func(t *testing.T) {
		form := operator.get("/admin/completion/terms/new?collection=default").findForm("Add term")
		assert.Contains(t, form.withValues("text", " PUNE ").submit().getText(), "is already that of the term “Pune”")
		assert.Equal(t, http.StatusBadRequest, form.withValues("text", "Delhi", "id", "007").submit().status)
		assert.Equal(t, http.StatusOK, form.withValues("text", "PUNE", "id", "pune-2").submit().status)
		assert.Equal(t, `{"termCount":3,"term":{"text":"Pune"}}`, readCollection("default", `termCount term(id: "pune") { text }`))

		duplicate := operator.get("/admin/completion/new").findForm("Create collection").withValues("name", "default").submit()
		assert.Contains(t, duplicate.getText(), "existing collection")
	})

	t.Run("stale forms recreate nothing", func(t *testing.T) {
		admin.MustMutate("", `putTerms(collection: "gone", terms: [{text: "a"}])`, nil)
		forms := []form{
			operator.get("/admin/completion/terms/edit?collection=gone&id=a").findForm("Save term"),
			operator.get("/admin/completion/terms/new?collection=gone&text=b").findForm("Add term"),
			operator.get("/admin/completion/settings?collection=gone").findForm("Save settings"),
			operator.get("/admin/completion/publish?collection=gone").findForm("Make public"),
		}
		admin.MustMutate("", `deleteCollection(name: "gone")`, nil)
		for _, staleForm := range forms {
			assert.Equal(t, http.StatusNotFound, staleForm.submit().status, staleForm.action)
		}
		assert.Equal(t, "null", readCollection("gone", "name"))
	})

	t.Run("searches are not counted", func(t *testing.T) {
		assert.Contains(t, operator.get("/admin/completion/terms?collection=default&q=pun").getText(), "2 matches")
		assert.Contains(t, operator.get("/admin/completion/terms?collection=default&q=zebra").getText(), "No term matches")
		assert.Equal(t, `{"misses":[]}`, readCollection("default", "misses { prefix }"))
		assert.Equal(t, "[0,0]", admin.MustExecute(`{ admin { dailyStats(days: 2) { searches } } }`, nil).Get("admin.dailyStats.#.searches").Raw)
	})

	t.Run("lists have pages", func(t *testing.T) {
		admin.MustMutate("", `putTerms(collection: "paged", terms: [`+foyertest.RepeatTemplate(26, `{text: "item #"} `)+`])`, nil)
		server.WaitForIndexSync()
		for _, query := range []string{"", "&q=item"} {
			secondPage := operator.get("/admin/completion/terms?collection=paged" + query).followLink("Next page")
			assert.Regexp(t, `Actions item ?\d+ [^R]*Remove First page`, secondPage.getText())
		}
	})

	t.Run("scopes", func(t *testing.T) {
		reader, writer := signIn(t, server, admin.CreateAPIKey("TERMS_READ").Token), signIn(t, server, admin.CreateAPIKey("TERMS_WRITE").Token)
		const query = "?collection=default&id=007"
		for _, path := range []string{"", "/terms", "/misses"} {
			page := reader.get("/admin/completion" + path + query)
			require.Equal(t, http.StatusOK, page.status, path)
			assert.NotRegexp(t, "New collection|Add term|Edit|Remove|Import|Settings", page.getText())
			assert.Equal(t, http.StatusForbidden, writer.get("/admin/completion"+path+query).status, path)
		}
		for _, path := range []string{"/new", "/settings", "/publish", "/delete", "/import", "/terms/new", "/terms/edit", "/terms/remove", "/misses/alias", "/misses/clear"} {
			location := "/admin/completion" + path + query
			assert.Equal(t, http.StatusOK, operator.get(location).status, path)
			for _, b := range []browser{reader, writer} {
				assert.Equal(t, http.StatusForbidden, b.post(location, b.get("/admin/").findForm("Sign out").values).status, path)
			}
		}
	})
}
