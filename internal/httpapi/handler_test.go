package httpapi_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const registerWithCookie = `mutation { register(input: {username: "ann", email: "ann@example.com", password: "` + foyertest.Password + `", useCookie: true}) { token } }`

func TestProductionMode_UsesSecureDefaults(t *testing.T) {
	t.Parallel()
	client := foyertest.Start(t, "--public-url=https://foyer.example.com", "--trusted-proxies=none", "--smtp-url=none").Anonymous()
	response := client.MustExecute(registerWithCookie, nil)
	assert.Equal(t, "null", response.Get("register.token").Raw)
	assert.Regexp(t, `^__Host-foyer_session=foyer_\S+; Path=/; Max-Age=\d+; HttpOnly; Secure; SameSite=Lax$`, response.Header.Get("Set-Cookie"))
	assert.Equal(t, "no-store", response.Header.Get("Cache-Control"))
	assert.Equal(t, "FORBIDDEN", client.WithHeader("Origin", "http://localhost:5173").Execute(`{ __typename }`, nil).ErrorCode())
	assert.NotContains(t, client.Send(http.MethodGet, "/", "").Body, "GraphiQL")
}

func TestLocalMode_RejectsProxiedRequestsAndUnknownHosts(t *testing.T) {
	t.Parallel()
	client := foyertest.Start(t).Anonymous()
	assert.Regexp(t, `--public-url and --trusted-proxies`, client.WithClientIP("203.0.113.9").Execute(`{ __typename }`, nil).Body)
	assert.Equal(t, "FORBIDDEN", client.WithHeader("Host", "rebound.example").Execute(`{ __typename }`, nil).ErrorCode())
	assert.Contains(t, client.Send(http.MethodGet, "/", "").Body, "mutation Register")
	assert.Equal(t, foyertest.ReadSchema(t), client.Send(http.MethodGet, "/schema.graphqls", "").Body)
}

func TestInvalidRequest_ReturnsBoundedErrorWithoutSecrets(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	encodeBody := func(text string) string { return fmt.Sprintf(`{"query": %q}`, text) }
	var logins, exponentialFragments strings.Builder
	for i := range 100 {
		fmt.Fprintf(&logins, `l%d: login(input: {username: "ann", password: "hunter2"}) { token } `, i)
	}
	for i := range 30 {
		fmt.Fprintf(&exponentialFragments, `fragment f%d on Query { ...f%d ...f%[2]d } `, i, i+1)
	}
	for _, testCase := range []struct {
		body   string
		status int
		code   string
	}{
		{`{"query": "mutation { login", "variables": {"password": "hunter2"`, 400, "BAD_USER_INPUT"},
		{encodeBody(`mutation { login(input: {password: "hunter2" "hunter2"}) { token } }`), 400, "GRAPHQL_PARSE_FAILED"},
		{encodeBody(`mutation { login(input: "hunter2") { token } }`), 400, "GRAPHQL_VALIDATION_FAILED"},
		{encodeBody(`mutation { ` + logins.String() + ` }`), 400, "QUERY_TOO_COMPLEX"},
		{encodeBody(`mutation { ...all } fragment all on Mutation { ` + logins.String() + ` }`), 400, "QUERY_TOO_COMPLEX"},
		{encodeBody(`{ ...f0 } ` + exponentialFragments.String() + `fragment f30 on Query { __typename }`), 400, "QUERY_TOO_COMPLEX"},
		{encodeBody(strings.Repeat(" ", 256<<10) + `{ __typename }`), 413, "QUERY_TOO_COMPLEX"},
	} {
		response := server.Anonymous().WithHeader("Accept", "application/graphql-response+json").Send(http.MethodPost, "/graphql", testCase.body)
		assert.Equal(t, testCase.status, response.Status, response.Body)
		assert.Equal(t, testCase.code, response.ErrorCode(), response.Body)
		assert.Less(t, len(response.Body), 1000)
		assert.NotContains(t, response.Body, "hunter2")
	}
	assert.NotContains(t, server.Log(), "hunter2")
	assert.Empty(t, server.Redis.ListKeys("*:limit:*"), "a login attempt was counted")
}

func TestPersistedQuery_SupportsGet(t *testing.T) {
	t.Parallel()
	server := foyertest.StartOn(t, foyertest.NewRedis(t).URL) // One server, since persisted queries are cached per process.
	ann := server.SignUp("ann")
	const query = `{ me { username } }`
	hashOnlyPath := "/graphql?extensions=" + url.QueryEscape(fmt.Sprintf(`{"persistedQuery": {"version": 1, "sha256Hash": "%x"}}`, sha256.Sum256([]byte(query))))
	assert.Equal(t, "PERSISTED_QUERY_NOT_FOUND", ann.Send(http.MethodGet, hashOnlyPath, "").ErrorCode())
	assert.NotEmpty(t, ann.Send(http.MethodGet, hashOnlyPath+"&query="+url.QueryEscape(`{ __typename }`), "").ErrorCode())
	require.Empty(t, ann.Send(http.MethodGet, hashOnlyPath+"&query="+url.QueryEscape(query), "").ErrorCode())
	assert.Equal(t, `{"data":{"me":{"username":"ann"}}}`, ann.Send(http.MethodGet, hashOnlyPath, "").Body)
	assert.Equal(t, `{"data":{"me":null}}`, server.Anonymous().Send(http.MethodGet, hashOnlyPath, "").Body)
}

func TestMetrics_RequireAdminKeyAndHaveBoundedLabels(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	ann := server.SignUp("ann")
	ann.Execute(`query ClientDefined { clientdefined: admin { sessionCount } }`, nil)
	ann.Execute(`{ clientdefined }`, nil)
	assert.Equal(t, http.StatusUnauthorized, ann.Send(http.MethodGet, "/metrics", "").Status)
	assert.NotContains(t, strings.ToLower(server.Admin().Send(http.MethodGet, "/metrics", "").Body), "clientdefined")
	for _, series := range []string{
		`foyer_graphql_requests_total{field="register"}`,
		`foyer_graphql_duration_seconds_count{field="admin"}`,
		`foyer_graphql_errors_total{code="FORBIDDEN",field="admin"}`,
		`foyer_requests_refused_total{code="GRAPHQL_VALIDATION_FAILED"}`,
	} {
		assert.EqualValues(t, 1, server.GetMetric(series), series)
	}
	assert.Positive(t, server.GetMetric("foyer_sessions"))
	assert.Positive(t, server.GetMetric("foyer_redis_duration_seconds_count"))
}

func TestInternalError_ExposesOnlyRequestID(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	ann := server.SignUp("ann")
	for _, master := range server.Redis.Masters {
		for _, key := range master.Client().Keys(t.Context(), "*:sess:*").Val() {
			require.NoError(t, master.Client().Set(t.Context(), key, "corrupt", 0).Err())
		}
	}
	response := ann.Execute(`{ me { id } }`, nil)
	id := response.Header.Get("X-Request-Id")
	assert.Equal(t, `{"code":"INTERNAL","requestId":"`+id+`"}`, response.FirstError().Raw)
	assert.NotContains(t, response.Body, "WRONGTYPE")
	assert.Regexp(t, `WRONGTYPE.*request_id=`+id, server.Log())
}

func TestAdminKey_AcceptsMultipleKeys(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t, "--admin-key=a second key, with a comma", "--admin-key=the-third-admin-key, the-fourth-admin-key")
	for key, isAccepted := range map[string]bool{
		foyertest.AdminKey:           true,
		"a second key, with a comma": true,
		"the-third-admin-key":        true,
		"the-fourth-admin-key":       true,
		"a second key":               false,
		"with a comma":               false,
	} {
		assert.Equal(t, isAccepted, server.Anonymous().WithToken(key).Execute(`{ admin { sessionCount } }`, nil).ErrorCode() == "", key)
	}
}
