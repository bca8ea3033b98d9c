package console_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func assertDeniesFraming(t *testing.T, response document) {
	t.Helper()
	assert.Contains(t, response.header.Get("Content-Security-Policy"), "frame-ancestors 'none'", response.location)
}

func TestConsole_IsolatesItsOrigin(t *testing.T) {
	t.Parallel()
	const appOrigin = "http://localhost:5173"
	server := foyertest.Start(t, "--allowed-origins="+appOrigin)
	operator := signIn(t, server, foyertest.AdminKey)
	assertNoTeams := func(t *testing.T) {
		assert.Empty(t, server.Admin().MustExecute(`{ admin { teams { nodes { id } } } }`, nil).Strings("admin.teams.nodes.#.id"))
	}

	t.Run("an allowed app origin can neither read nor write", func(t *testing.T) {
		creation := operator.get("/admin/teams/new").findForm("Create team").withValues("id", "forged")
		for _, app := range []browser{
			operator.withHeader("Origin", appOrigin, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "empty"),
			operator.withHeader("Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "iframe"),
			operator.withHeader("Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "script"),
			operator.withHeader("Origin", appOrigin),
		} {
			for _, response := range []document{app.get("/admin/keys"), app.post(creation.action, creation.values), app.trySignIn(foyertest.AdminKey), app.send(http.MethodOptions, "/admin/keys", nil)} {
				assert.Equal(t, http.StatusForbidden, response.status, app.header)
				assert.Empty(t, response.header.Get("Access-Control-Allow-Origin"))
				assert.NotContains(t, response.source, "formToken")
			}
		}
		navigation := operator.withHeader("Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "document")
		assert.Equal(t, http.StatusOK, navigation.get("/admin/keys").status)
		assert.Equal(t, http.StatusForbidden, navigation.post(creation.action, creation.values).status)
		assertNoTeams(t)
	})

	t.Run("a write needs a form token of its session", func(t *testing.T) {
		otherToken := signIn(t, server, foyertest.AdminKey).get("/admin/teams/new").findForm("Create team").values.Get("formToken")
		for _, token := range []string{"", "nonce.mac", otherToken} {
			for _, path := range []string{"/admin/teams/new", "/admin/sign-out"} {
				assert.Equal(t, http.StatusForbidden, operator.post(path, url.Values{"id": {"forged"}, "formToken": {token}}).status)
			}
		}
		assert.True(t, operator.isSignedIn())
		assertNoTeams(t)
	})

	t.Run("an unsigned flash cookie is ignored", func(t *testing.T) {
		forged := operator.withHeader("Cookie", "foyer_console_flash=c3VjY2VzczpGb3JnZWQ.mac")
		assert.NotContains(t, forged.get("/admin/keys").getText(), "Forged")
	})

	t.Run("no response can be framed", func(t *testing.T) {
		anonymous := newBrowser(t, server).withoutRedirects()
		for _, row := range []struct {
			response       document
			expectedStatus int
		}{
			{operator.get("/admin/"), http.StatusOK},
			{anonymous.get("/admin/sign-in"), http.StatusOK},
			{anonymous.get("/admin/static/console.css"), http.StatusOK},
			{anonymous.get("/admin"), http.StatusSeeOther},
			{anonymous.get("/admin/keys"), http.StatusSeeOther},
			{anonymous.get("/admin/missing"), http.StatusNotFound},
			{anonymous.get("/admin/static/"), http.StatusNotFound},
			{anonymous.get("/admin//keys"), http.StatusNotFound},
			{operator.get("/admin/sign-out"), http.StatusMethodNotAllowed},
			{operator.get("/admin/accounts/unlock"), http.StatusMethodNotAllowed},
			{operator.send(http.MethodDelete, "/admin/keys", nil), http.StatusMethodNotAllowed},
			{anonymous.withHeader("Host", "rebound.example.com").get("/admin/"), http.StatusForbidden},
			{anonymous.withHeader("X-Forwarded-For", "192.0.2.1").get("/admin/"), http.StatusForbidden},
		} {
			assert.Equal(t, row.expectedStatus, row.response.status, row.response.location)
			assertDeniesFraming(t, row.response)
		}
	})
}

func TestConsole_NeedsFlagOutsideLocalMode(t *testing.T) {
	t.Parallel()
	productionFlags := []string{"--public-url=https://example.com/foyer", "--trusted-proxies=none", "--smtp-url=none"}
	disabled := foyertest.Start(t, productionFlags...)
	for _, response := range []document{newBrowser(t, disabled).get("/admin"), newBrowser(t, disabled).trySignIn(foyertest.AdminKey)} {
		assert.Equal(t, http.StatusNotFound, response.status)
		assertDeniesFraming(t, response)
	}
	assert.NotContains(t, disabled.Log(), "Console")

	enabled := foyertest.StartOn(t, disabled.Redis.URL, append(productionFlags, "--console")...)
	assert.Contains(t, enabled.Log(), "https://example.com/foyer/admin  (sign in with the value of --admin-key)")
	cookie := createSession(t, enabled, foyertest.AdminKey)
	assert.Equal(t, []any{"__Secure-foyer_console", "/foyer/admin", true}, []any{cookie.Name, cookie.Path, cookie.Secure})
	assert.Contains(t, newBrowser(t, enabled).withCookie(cookie).get("/admin/").source, `href="/foyer/admin/keys"`)
}

func TestConsole_RefusesAppOrigins(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t, "--public-url=https://example.com", "--trusted-proxies=none", "--smtp-url=none", "--console",
		"--allowed-origins=https://EXAMPLE.com:443", "--app-url=https://app.example.com/home")
	operator := newBrowser(t, server).withCookie(createSession(t, server, foyertest.AdminKey))
	for _, b := range []browser{
		operator.withHeader("Host", "example.com"),
		operator.withHeader("Host", "APP.example.com:443"),
		operator.withHeader("Origin", "https://example.com", "Sec-Fetch-Site", "same-origin"), // The proxy has rewritten Host.
	} {
		for _, response := range []document{b.get("/admin/keys"), b.trySignIn(foyertest.AdminKey)} {
			assert.Equal(t, http.StatusForbidden, response.status, b.header)
			assert.Contains(t, response.getText(), "second host name")
		}
	}
	assert.True(t, operator.withHeader("Host", "admin.example.com").isSignedIn())
}
