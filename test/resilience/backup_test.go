package resilience

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// The steps follow "Backups" in docs/operations.md.
func TestBackup_RestoresAndCopiesAllData(t *testing.T) {
	t.Parallel()
	dir := createShortTempDir(t)
	original := foyertest.StartOn(t, "", withFastHashFlags("--data-dir="+dir, "--history-limit=2")...)
	ann := original.SignUp("ann")
	ann.AddFriend(original.SignUp("bob"))
	require.True(t, tryRecordOperation(ann, "a") && tryRecordOperation(ann, "b"))
	original.Admin().MustExecute(putTermMutation, nil)
	assertDataIntact := func(t *testing.T, s *foyertest.Server) {
		client := ann.WithServer(s)
		assert.Equal(t, []string{"bob"}, client.MustExecute(`{ me { friends { nodes { username } } } }`, nil).Strings("me.friends.nodes.#.username"))
		assert.Equal(t, []string{"redis"}, client.MustExecute(completeQuery, nil).Strings("complete.#.text"))
		assert.True(t, tryRecordOperation(client.MustLogin("ann"), "c"))
		assert.Equal(t, []string{"c", "b"}, listDocumentIDs(client))
	}

	t.Run("RDB snapshot of a running server", func(t *testing.T) {
		require.NoError(t, dialBuiltInRedis(t, dir).Save(t.Context()).Err())
		restored := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(restored, "redis"), 0o700))
		require.NoError(t, os.Rename(filepath.Join(dir, "redis", "dump.rdb"), filepath.Join(restored, "redis", "appendonly.aof")))
		foyertest.StartOn(t, "", "--data-dir="+restored).Stop()
		assertDataIntact(t, foyertest.StartOn(t, "", "--data-dir="+restored))
	})
	original.Stop()
	t.Run("copy of the data directory", func(t *testing.T) {
		restored := t.TempDir()
		require.NoError(t, os.CopyFS(restored, os.DirFS(dir)))
		assertDataIntact(t, foyertest.StartOn(t, "", "--data-dir="+restored))
	})
	for name, url := range map[string]string{"foyer copy to a node": redistest.StartNode(t).URL(), "foyer copy to a cluster": redistest.StartCluster(t).URL()} {
		t.Run(name, func(t *testing.T) {
			status, _, stderr := foyertest.RunCommand(t, "", "copy", "--data-dir="+dir, "--to="+url)
			require.Zero(t, status, stderr)
			targetServer := foyertest.StartOn(t, url)
			assertDataIntact(t, targetServer)
			targetServer.Stop()
			_, _, stderr = foyertest.RunCommand(t, "", "copy", "--data-dir="+dir, "--to="+url)
			assert.Contains(t, stderr, "already contains Foyer data")
		})
	}
}
