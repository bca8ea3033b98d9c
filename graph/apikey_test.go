package graph_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const (
	createAPIKeyMutation = `mutation ($input: CreateApiKeyInput!) { createApiKey(input: $input) { secret ` + foyertest.ErrorFields + ` } }`
	sessionCountQuery    = `{ admin { sessionCount } }`
)

func TestAPIKey_WorksAtOnceAndIsRevokedOnEveryServer(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		first, second := foyertest.StartOn(t, redis.URL), foyertest.StartOn(t, redis.URL)
		admin := first.Admin()
		key := admin.CreateAPIKey("ACCOUNTS_READ", "METRICS_READ", "ACCOUNTS_READ")
		key.WithServer(second).MustExecute(sessionCountQuery, nil)
		assert.Equal(t, "FORBIDDEN", key.WithToken(key.Token+"A").Execute(sessionCountQuery, nil).ErrorCode())

		var listed foyertest.Response
		foyertest.WaitUntil(t, "the use is recorded", func() bool {
			listed = admin.MustExecute(`{ admin { apiKeys { id name scopes expiresAt lastUsedAt } } }`, nil)
			return listed.Get("admin.apiKeys.0.lastUsedAt").Str != ""
		})
		assert.Equal(t, []string{key.ID}, listed.Strings("admin.apiKeys.#.id"))
		assert.Equal(t, []string{"ACCOUNTS_READ", "METRICS_READ"}, listed.Strings("admin.apiKeys.0.scopes"))
		for _, master := range redis.Masters {
			assert.NotContains(t, master.Client().HGet(t.Context(), "foyer:{backend}:apikeys", key.ID).Val(), key.Token[len(key.Token)-20:])
		}

		admin.MustMutate(`$id: ID!`, `revokeApiKey(id: $id)`, foyertest.Vars{"id": key.ID})
		assert.Equal(t, "FORBIDDEN", key.Execute(sessionCountQuery, nil).ErrorCode())
		time.Sleep(2 * time.Second) // the documented bound, which does not depend on load
		assert.Equal(t, "FORBIDDEN", key.WithServer(second).Execute(sessionCountQuery, nil).ErrorCode())
		assert.Equal(t, "NOT_FOUND", admin.Mutate(`$id: ID!`, `revokeApiKey(id: $id)`, foyertest.Vars{"id": key.ID}).ErrorCode())
		assert.Empty(t, redis.ListKeys("*apikeys*"))
		assert.NotContains(t, first.Log()+second.Log(), key.Token)
	})
}

func TestAPIKey_Expires(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	admin := foyertest.StartWithClock(t, clock).Admin()
	input := foyertest.Vars{"name": "job", "scopes": "ACCOUNTS_READ", "expiresAt": clock.Now().Add(time.Hour)}
	key := admin.WithToken(admin.MustExecute(createAPIKeyMutation, foyertest.Vars{"input": input}).Get("createApiKey.secret").Str)

	clock.Advance(time.Hour - time.Millisecond)
	key.MustExecute(sessionCountQuery, nil)
	clock.Advance(time.Millisecond)
	assert.Equal(t, "FORBIDDEN", key.Execute(sessionCountQuery, nil).ErrorCode())
}

func TestCreateAPIKey_RejectsInvalidInputAndExcessKeys(t *testing.T) {
	t.Parallel()
	admin := startServer(t).Admin()
	for _, test := range []struct {
		field string
		value any
	}{
		{"name", " "}, {"name", "a\nb"}, {"name", strings.Repeat("a", 129)}, {"scopes", []string{}},
		{"expiresAt", "2020-01-01T00:00:00Z"}, {"expiresAt", "0001-01-01T00:00:00Z"}, {"expiresAt", "9999-12-31T23:00:00-10:00"},
	} {
		input := foyertest.Vars{"name": "job", "scopes": "ADMIN"}
		input[test.field] = test.value
		response := admin.Execute(createAPIKeyMutation, foyertest.Vars{"input": input})
		assert.Equal(t, "INVALID_INPUT", response.ErrorCode(), input)
		assert.Equal(t, test.field, response.FirstError().Get("field").Str)
	}
	assert.Empty(t, admin.ListEvents())

	for range 200 {
		admin.CreateAPIKey("METRICS_READ")
	}
	assert.Equal(t, "LIMIT_REACHED", admin.Execute(createAPIKeyMutation, foyertest.Vars{"input": foyertest.Vars{"name": "job", "scopes": "ADMIN"}}).ErrorCode())
	assert.Len(t, admin.ListEvents(), 200)
}

func TestMetrics_RequireScopeAndSurviveRedisOutage(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	server := foyertest.StartOn(t, redis.URL)
	scraper, reader := server.Admin().CreateAPIKey("METRICS_READ"), server.Admin().CreateAPIKey("TERMS_READ")
	assert.Equal(t, http.StatusOK, scraper.Send(http.MethodGet, "/metrics", "").Status)
	assert.Equal(t, http.StatusForbidden, reader.Send(http.MethodGet, "/metrics", "").Status)

	for _, master := range redis.Masters {
		master.Stop()
	}
	foyertest.WaitUntil(t, "a key that may have been revoked is not trusted", func() bool {
		return reader.Execute(`{ admin { __typename } }`, nil).Status == http.StatusServiceUnavailable
	})
	assert.Equal(t, http.StatusOK, scraper.Send(http.MethodGet, "/metrics", "").Status)
	assert.Equal(t, http.StatusUnauthorized, scraper.WithToken(scraper.Token+"A").Send(http.MethodGet, "/metrics", "").Status)
}

func TestAPIKey_HasBackendLimitsUnlessItOnlyReadsMetrics(t *testing.T) {
	t.Parallel()
	admin := startServer(t).Admin()
	largeVars := foyertest.Vars{"unused": strings.Repeat("a", 1<<20)}
	admin.CreateAPIKey("TERMS_WRITE").MustExecute(`{ __typename }`, largeVars)
	assert.Equal(t, http.StatusRequestEntityTooLarge, admin.CreateAPIKey("METRICS_READ").Execute(`{ __typename }`, largeVars).Status)
}

func TestAPIKeysCommand_CreatesListsAndRevokes(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	run := func(args ...string) string {
		return foyertest.MustRunCommand(t, "", append(append([]string{"api-keys"}, args...), "--redis-url="+server.Redis.URL)...)
	}
	key := server.Anonymous().WithToken(strings.TrimSpace(run("create", "--name=support desk", "--scopes=EVENTS_READ,ACCOUNTS_READ", "--expires-in=1h")))
	created := key.ListEvents()[0]
	assert.Equal(t, "api_key.created by cli", created.Get("type").Str+" by "+created.Get("actor").Str)
	id := created.Get("resourceId").Str
	assert.Regexp(t, `\n`+id+` +ACCOUNTS_READ,EVENTS_READ +20\S+ +20\S+ +\S+ +support desk\n$`, run("list"))

	run("revoke", id)
	foyertest.WaitUntil(t, "the key is rejected", func() bool { return key.Execute(sessionCountQuery, nil).ErrorCode() == "FORBIDDEN" })
	status, _, stderr := foyertest.RunCommand(t, "", "api-keys", "create", "--name=a", "--scopes=READ", "--redis-url="+server.Redis.URL)
	require.Equal(t, 1, status)
	assert.Contains(t, stderr, "scopes must contain one or more of [ACCOUNTS_READ ")
}
