package console_test

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

var apiKeySecret = regexp.MustCompile(`foyer-key_\w+`)

func TestAPIKeyPages_ApplyEachFormOnce(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	operator := signIn(t, server, foyertest.AdminKey)
	listKeyNames := func() []string {
		return server.Admin().MustExecute(`{ admin { apiKeys { name } } }`, nil).Strings("admin.apiKeys.#.name")
	}

	withoutScopes := operator.get("/admin/keys").followLink("New key").findForm("Create key").withValues("name", "billing")
	for range 2 {
		rejected := withoutScopes.submit()
		assert.Equal(t, http.StatusBadRequest, rejected.status)
		assert.Contains(t, rejected.getText(), "Scopes must contain one or more")
		assert.Equal(t, "billing", rejected.findForm("Create key").values.Get("name"))
	}

	creation := withoutScopes.withValues("scopes", "EVENTS_READ", "lifetimeDays", "30")
	responses := make([]document, 8)
	var submissions sync.WaitGroup
	for i := range responses {
		submissions.Go(func() { responses[i] = creation.submit() })
	}
	submissions.Wait()
	var secrets []string
	for _, response := range responses {
		if secret := apiKeySecret.FindString(response.source); secret != "" {
			secrets = append(secrets, secret)
		} else {
			assert.Equal(t, "/admin/keys", response.location)
		}
	}
	require.Len(t, secrets, 1)
	assert.Contains(t, creation.submit().getText(), "revoke the new key and create another")
	assert.Equal(t, []string{"billing"}, listKeyNames())
	assert.Equal(t, "admin_key", server.Anonymous().WithToken(secrets[0]).ListEvents()[0].Get("actor").Str)
	assert.NotContains(t, server.Log(), secrets[0])

	confirmation := operator.get("/admin/keys").followLink("Revoke")
	assert.Len(t, listKeyNames(), 1)
	revocation := confirmation.findForm("Revoke key")
	assert.Contains(t, revocation.submit().getText(), "The API key was revoked.")
	assert.Contains(t, revocation.submit().getText(), "already been submitted")
	assert.Empty(t, listKeyNames())
	assert.NotContains(t, operator.get("/admin/keys").getText(), "already been submitted")

	// A value of the wrong type causes a server error, after which the console cannot know what was written.
	server.Admin().CreateAPIKey("EVENTS_READ")
	redisKey := server.Redis.ListKeys("*apikeys")[0]
	client := server.Redis.FindClient(redisKey)
	uncertain := operator.withoutRedirects().get("/admin/keys/new").findForm("Create key").withValues("name", "uncertain", "scopes", "EVENTS_READ")
	require.NoError(t, client.Set(t.Context(), redisKey, "not a hash", 0).Err())
	assert.Equal(t, "/admin/keys", uncertain.submit().header.Get("Location"))
	require.NoError(t, client.Del(t.Context(), redisKey).Err())
	assert.Contains(t, operator.get("/admin/keys").getText(), "may not have been applied")
	uncertain.submit()
	assert.Empty(t, listKeyNames())

	oversized := operator.get("/admin/keys/new").findForm("Create key").upload("file", "large.txt", []byte(strings.Repeat("x", 260<<10)))
	assert.Equal(t, http.StatusRequestEntityTooLarge, oversized.status)
	assert.Contains(t, oversized.getText(), "exceeds the limit of 256 KiB")
}
