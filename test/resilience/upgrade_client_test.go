package resilience

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// upgradeClient sends operations to a release binary or to the current server. Unlike foyertest.Client, it
// needs only a URL.
type upgradeClient struct {
	baseURL                    string
	token, clientIP, userAgent string
}

// startUpgradeServer calls serve with a server's arguments, and waits until that server is ready. serve must return
// when ctx is canceled, which happens when stop is called or the test ends.
func startUpgradeServer(t *testing.T, redisURL, smtpURL string, serve func(ctx context.Context, args []string)) (client upgradeClient, stop func()) {
	address := fmt.Sprint("127.0.0.1:", redistest.ReservePort(t))
	args := []string{
		"serve", "--listen=" + address, "--data-dir=" + t.TempDir(), "--redis-url=" + redisURL, "--smtp-url=" + smtpURL,
		"--admin-key=" + foyertest.AdminKey, "--trusted-proxies=127.0.0.1", "--redis-timeout=5s", "--drain-delay=0s",
	}
	ctx, cancel := context.WithCancel(t.Context())
	var server sync.WaitGroup
	server.Go(func() { serve(ctx, args) })
	stop = func() { cancel(); server.Wait() }
	t.Cleanup(stop)

	client = upgradeClient{baseURL: "http://" + address, clientIP: "192.0.2.1"}
	waitForStatusOK(t, client.baseURL+"/readyz")
	return client, stop
}

func (c upgradeClient) withToken(token string) upgradeClient {
	c.token = token
	return c
}

func (c upgradeClient) withDevice(clientIP, userAgent string) upgradeClient {
	c.clientIP, c.userAgent = clientIP, userAgent
	return c
}

func (c upgradeClient) execute(t *testing.T, operation string) foyertest.Response {
	t.Helper()
	body, err := json.Marshal(map[string]string{"query": operation})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), foyertest.DefaultTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.baseURL+"/graphql", bytes.NewReader(body))
	require.NoError(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Forwarded-For": {c.clientIP}, "User-Agent": {c.userAgent}}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return foyertest.Response{Status: response.StatusCode, Header: response.Header, Body: string(responseBody)}
}

// mustExecutef formats an operation and requires it to succeed.
func (c upgradeClient) mustExecutef(t *testing.T, format string, args ...any) foyertest.Response {
	t.Helper()
	response := c.execute(t, fmt.Sprintf(format, args...))
	require.Empty(t, response.ErrorCode(), "%s: %s", format, response.Body)
	return response
}

// mustMutatef formats a mutation field with its arguments, and requires it to succeed.
func (c upgradeClient) mustMutatef(t *testing.T, format string, args ...any) {
	t.Helper()
	c.mustExecutef(t, "mutation { "+format+" { errors { code message } } }", args...)
}

// login identifies the account by identifierField, which is "username" or "email".
func (c upgradeClient) login(t *testing.T, identifierField, identifier, password string) foyertest.Response {
	t.Helper()
	return c.execute(t, fmt.Sprintf(`mutation { login(input: {%s: %q, password: %q}) { token errors { code } } }`, identifierField, identifier, password))
}

func (c upgradeClient) getUserID(t *testing.T, username string) string {
	t.Helper()
	return c.withToken(foyertest.AdminKey).mustExecutef(t, `{ admin { account(username: %q) { id } } }`, username).Get("admin.account.id").Str
}

// getCityWeight returns the weight of the best completion of prefix in the collection "cities".
func (c upgradeClient) getCityWeight(t *testing.T, prefix string) float64 {
	t.Helper()
	return c.mustExecutef(t, `{ complete(prefix: %q, collection: "cities") { weight } }`, prefix).Get("complete.0.weight").Float()
}
