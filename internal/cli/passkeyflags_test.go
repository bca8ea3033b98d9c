package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestServe_PrintsLocalhostInLocalMode(t *testing.T) {
	t.Parallel()
	server := foyertest.StartOn(t, "")
	assert.Contains(t, server.Log(), strings.Replace(server.URL, "127.0.0.1", "localhost", 1)+"/graphql")
	assert.Contains(t, server.Log(), "for localhost, on any port")
	assert.Contains(t, server.Anonymous().Send("GET", "/.well-known/openid-configuration", "").Body, `"issuer":"`+server.URL+`"`)
}
