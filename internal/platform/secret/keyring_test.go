package secret

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/store"
)

func mustNewKeyring(t *testing.T, keys ...string) Keyring {
	keyring, err := NewKeyring(keys...)
	require.NoError(t, err)
	return keyring
}

func TestOpen_RequiresSameIDAndUnmodifiedValue(t *testing.T) {
	keyring := mustNewKeyring(t, GenerateKey())
	rapid.Check(t, func(t *rapid.T) {
		id := store.SecretID{Purpose: store.WebhookSecret, Owner: rapid.String().Draw(t, "owner")}
		plaintext := rapid.SliceOf(rapid.Byte()).Draw(t, "plaintext")
		sealed, err := keyring.Seal(id, plaintext)
		require.NoError(t, err)
		opened, err := keyring.Open(id, sealed)
		require.NoError(t, err)
		assert.Equal(t, string(plaintext), string(opened))

		for _, otherID := range []store.SecretID{{Purpose: id.Purpose, Owner: id.Owner + "x"}, {Purpose: store.SigningKeySecret, Owner: id.Owner}} {
			_, err = keyring.Open(otherID, sealed)
			assert.ErrorContains(t, err, "copied from another owner")
		}
		index, modified := rapid.IntRange(0, len(sealed)-1).Draw(t, "index"), []byte(sealed)
		modified[index]++
		for _, invalid := range []store.SealedValue{store.SealedValue(modified), sealed[:index]} {
			_, err = keyring.Open(id, invalid)
			assert.Error(t, err)
		}
	})
}

func TestKeyring_SealsWithFirstKeyAndOpensWithAny(t *testing.T) {
	first, second, id := GenerateKey(), GenerateKey(), store.SecretID{Purpose: store.WebhookSecret, Owner: "a"}
	sealed, err := mustNewKeyring(t, first, second).Seal(id, []byte("plaintext"))
	require.NoError(t, err)
	assert.NotContains(t, sealed, "plaintext")

	_, err = mustNewKeyring(t, second, first).Open(id, sealed)
	assert.NoError(t, err)
	_, err = mustNewKeyring(t, second).Open(id, sealed)
	assert.ErrorIs(t, err, ErrUnknownKey)
	_, err = Keyring{}.Open(id, sealed)
	assert.ErrorIs(t, err, ErrNoKey)
	_, err = Keyring{}.Seal(id, nil)
	assert.ErrorIs(t, err, ErrNoKey)
}

func TestNewKeyring_RejectsWeakKeyWithoutQuotingIt(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	for _, weakKey := range []string{
		"hunter2", "correct horse battery staple, and several more words", GenerateKey()[:40], strings.Repeat("changeme", 8),
		encode(bytes.Repeat([]byte{0xff}, 32)), encode([]byte("the quick brown fox jumps over the lazy dog\n")),
	} {
		_, err := NewKeyring(GenerateKey(), weakKey)
		require.ErrorContains(t, err, "key 2 must be", weakKey)
		assert.NotContains(t, err.Error(), weakKey)
	}
}
