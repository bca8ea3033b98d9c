package httpapi_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

var productionFlags = []string{"--public-url=https://foyer.example.com", "--smtp-url=none"}

func TestOrigin_RejectsCrossSiteRequestForgery(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t, "--allowed-origins=https://app.example.com")
	browser := server.Anonymous().WithCookies()
	browser.MustExecute(registerWithCookie, nil)
	const logout = `mutation { logout { errors { code } } }`
	const jsonBody = `{"query": "` + logout + `"}`

	for contentType, body := range map[string]string{
		"text/plain":                        jsonBody,
		"text/plain; application/json":      jsonBody,
		"application/x-www-form-urlencoded": "query=" + url.QueryEscape(logout),
		"multipart/form-data; boundary=x":   "--x\r\nContent-Disposition: form-data; name=\"operations\"\r\n\r\n" + jsonBody + "\r\n--x--",
	} {
		assert.Equal(t, http.StatusUnsupportedMediaType, browser.WithHeader("Content-Type", contentType).Send(http.MethodPost, "/graphql", body).Status)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, browser.Send(http.MethodGet, "/graphql?query="+url.QueryEscape(logout), "").Status)
	for _, origin := range []string{"https://evil.example", "null", "https://app.example.com.evil.example", "http://app.example.com", "http://localhost.evil.example"} {
		crossOrigin := browser.WithHeader("Origin", origin)
		response := crossOrigin.Execute(logout, nil)
		assert.Equal(t, "FORBIDDEN", response.ErrorCode(), origin)
		assert.Empty(t, response.Header.Get("Access-Control-Allow-Origin"))
		_, status := crossOrigin.Dial(foyertest.TransportWS)
		assert.Equal(t, http.StatusForbidden, status)
	}
	assert.False(t, browser.WithHeader("Sec-Fetch-Site", "cross-site").IsSignedIn())

	for _, origin := range []string{"https://app.example.com", "http://localhost:5173"} {
		app := browser.WithHeader("Origin", origin)
		assert.True(t, app.IsSignedIn())
		preflight := app.WithHeader("Access-Control-Request-Method", "POST").WithHeader("Access-Control-Request-Headers", "content-type").Send(http.MethodOptions, "/graphql", "")
		assert.Equal(t, origin, preflight.Header.Get("Access-Control-Allow-Origin"))
		assert.Equal(t, "true", preflight.Header.Get("Access-Control-Allow-Credentials"))
	}
}

func TestOrigin_AcceptsNativeWebSocketClients(t *testing.T) {
	t.Parallel()
	production := foyertest.Start(t, append(productionFlags, "--trusted-proxies=none")...).Anonymous()
	local := foyertest.Start(t, "--public-url=http://localhost:8080").Anonymous()
	for _, testCase := range []struct {
		client       foyertest.Client
		host, origin string
		isAccepted   bool
	}{
		{production, "foyer.example.com", "wss://foyer.example.com", true},
		{production, "127.0.0.1:8080", "wss://foyer.example.com:443", true},
		{production, "foyer.example.com", "wss://other.example.com", false},
		{production, "10.0.2.2:8080", "http://10.0.2.2:8080", false},
		{local, "10.0.2.2:8080", "http://10.0.2.2:8080", true},
		{local, "192.168.1.5:8080", "ws://192.168.1.5:8080", true},
		{local, "10.0.2.2:8080", "http://10.0.2.2:9000", false},
		{local, "localhost:8080", "http://10.0.2.2:8080", false},
		{local, "rebound.example", "http://rebound.example", false},
	} {
		client := testCase.client.WithHeader("Host", testCase.host).WithHeader("Origin", testCase.origin)
		_, status := client.Dial(foyertest.TransportWS)
		assert.Equal(t, testCase.isAccepted, status == http.StatusSwitchingProtocols, "socket with Host %s and Origin %s", testCase.host, testCase.origin)
		assert.Equal(t, testCase.isAccepted, client.Execute(meQuery, nil).ErrorCode() == "", "POST with Host %s and Origin %s", testCase.host, testCase.origin)
	}
}

func TestCrossSiteGet_RejectsRateLimitedFields(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	sendGet := func(client foyertest.Client, query string) foyertest.Response {
		return client.Send(http.MethodGet, "/graphql?query="+url.QueryEscape(query), "")
	}
	for _, site := range []string{"cross-site", "same-site"} {
		crossSite := server.Anonymous().WithHeader("Sec-Fetch-Site", site)
		for _, field := range []string{`resetTokenValid(token: "x")`, `usernameAvailable(username: "ann")`} {
			assert.Equal(t, "FORBIDDEN", sendGet(crossSite, `{ __typename ... { `+foyertest.RepeatTemplate(100, "a#: "+field)+` } }`).ErrorCode())
		}
		assert.Empty(t, sendGet(crossSite, `{ me { id } complete(prefix: "a") { text } }`).ErrorCode())
	}
	assert.Empty(t, server.Redis.ListKeys("*:limit:*"))

	allowedOrigin := server.Anonymous().WithHeader("Sec-Fetch-Site", "cross-site").WithHeader("Origin", "http://localhost:5173")
	assert.True(t, sendGet(allowedOrigin, `{ usernameAvailable(username: "ann") }`).Get("usernameAvailable").Bool())
}
