package secret

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

func TestReencrypt_KeepsMarkerOfKeyThatSealsDuringScan(t *testing.T) {
	ctx, oldKey, newKey := t.Context(), GenerateKey(), GenerateKey()
	stores, err := store.Open(ctx, store.Config{URL: redistest.StartNode(t).URL(), Timeout: time.Minute})
	require.NoError(t, err)
	defer stores.Close()
	sealWithOldKey := func() {
		_, err := mustNewKeyring(t, oldKey).SealSeed(ctx, stores.Secrets, "ann", []byte("seed"))
		require.NoError(t, err)
	}
	countUnreadable := func() int {
		count, err := mustNewKeyring(t, newKey).CountUnreadable(ctx, stores.Secrets)
		require.NoError(t, err)
		return count
	}

	sealWithOldKey()
	r := &reencryption{keyring: mustNewKeyring(t, newKey, oldKey), secrets: stores.Secrets, users: stores.Users}
	oldMarkers, err := r.reencryptServerSecrets(ctx)
	require.NoError(t, err)
	sealWithOldKey()
	assert.ErrorContains(t, r.deleteMarkers(ctx, oldMarkers), "still encrypts with key 2")
	assert.Equal(t, 1, countUnreadable())

	_, err = r.keyring.Reencrypt(ctx, stores.Secrets, stores.Users)
	require.NoError(t, err)
	assert.Zero(t, countUnreadable())
}
