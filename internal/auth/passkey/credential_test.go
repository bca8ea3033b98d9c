package passkey

import (
	"strings"
	"testing"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/passkeytest"
)

func TestParseStored_AcceptsOnlyUsableRecords(t *testing.T) {
	authenticator := passkeytest.New(t)
	authenticator.CredentialID = []byte("abc")
	response, err := protocol.ParseCredentialCreationResponseBytes([]byte(authenticator.Create(t, `{"challenge": "AAAA"}`)))
	require.NoError(t, err)
	credential, err := webauthn.NewCredential(nil, response)
	require.NoError(t, err)
	stored, err := encodeCredential(*credential)
	require.NoError(t, err)
	assert.Less(t, len(stored), 400, stored)

	id, err := ParseStored(stored)
	require.NoError(t, err)
	assert.Equal(t, "ungWv48Bz-pBQUDeXa4iIw", id, "the first half of the SHA-256 of abc")

	for text, expectedError := range map[string]string{
		stored[1:]: "JSON",
		stored + strings.Repeat(" ", maxStoredBytes):   "at most 4096 bytes",
		strings.Replace(stored, "internal", "\xff", 1): "UTF-8",
		strings.Replace(stored, `"YWJj"`, `""`, 1):     "no id",
		`{"id": "YWJj", "publicKey": "YWJj"}`:          "COSE key",
		"null":                                         "no id",
	} {
		_, err := ParseStored(text)
		assert.ErrorContains(t, err, expectedError)
	}
}
