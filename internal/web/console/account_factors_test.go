package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/passkeytest"
)

func TestAccountPage_ShowsAndResetsFactors(t *testing.T) {
	t.Parallel()
	const markup, location = `<img src=x>&amp;`, "/admin/accounts/view?id=ann"
	server := foyertest.Start(t)
	row := fmt.Sprintf(`[{"id": "ann", "username": "ann", "hash": "!", "totpSecret": "GEZDGNBVGY3TQOJQ",
		"passkeys": [{"name": "name%s", "createdAt": "2024-01-01T00:00:00Z", "credential": %s}],
		"oidcIdentities": [{"issuer": "https://id.example.com", "subject": "1", "provider": "provider%[1]s", "email": "email%[1]s"}]}]`,
		markup, passkeytest.StoredCredential)
	foyertest.MustRunCommand(t, row, "accounts", "import", "--redis-url="+server.Redis.URL, "--secret-key="+foyertest.SecretKey)

	reader := signIn(t, server, server.Admin().CreateAPIKey("ACCOUNTS_READ").Token)
	page := reader.get(location)
	for _, expected := range []string{"This user can sign in", "Unused recovery codes: 0", "name" + markup, "Never", "provider" + markup, "email" + markup} {
		assert.Contains(t, page.getText(), expected)
	}
	assert.NotContains(t, page.source, "<img src=x>")
	assert.NotContains(t, page.getText(), "Reset second factors")
	assert.Equal(t, http.StatusForbidden, reader.post("/admin/accounts/reset-factors?id=ann", page.findForm("Sign out").values).status)

	operator := signIn(t, server, server.Admin().CreateAPIKey("ACCOUNTS_READ", "ACCOUNTS_WRITE").Token)
	confirmation := operator.get(location).followLink("Reset second factors").findForm("Reset second factors")
	assert.Contains(t, operator.get(location).getText(), "Unused recovery codes")
	text := confirmation.submit().getText()
	// The passkey was the only way to sign in, because the server does not have the identity's provider.
	for _, expected := range []string{"second factors were reset", "cannot sign in", "provider" + markup} {
		assert.Contains(t, text, expected)
	}
	for _, unexpected := range []string{"Unused recovery codes", "name" + markup, "Reset second factors"} {
		assert.NotContains(t, text, unexpected)
	}
}
