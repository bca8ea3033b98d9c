package resilience

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// forEachFile calls visit for each regular file under dir. It skips the files that a running server removes during the walk.
func forEachFile(dir string, visit func(path string)) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			visit(path)
		}
		return nil
	})
}

func findFilesContaining(dir, text string) (paths []string) {
	forEachFile(dir, func(path string) {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			paths = append(paths, path)
		}
	})
	return paths
}

func TestDeleteAccount_ErasesUserDataFromDiskWithin24Hours(t *testing.T) {
	t.Parallel()
	const email, title = "ann@example.com", "Secret plan"
	dataDir := t.TempDir()
	flags := withFastHashFlags("--data-dir=" + dataDir)
	server := foyertest.StartOn(t, "", flags...)
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	ann.AddFriend(bob)
	ann.MustExecute(`mutation ($title: String) { recordOperation(input: {documentId: "a", operation: "view", title: $title}) { errors { code } } }`,
		foyertest.Vars{"title": title})
	ann.MustExecute(`mutation { requestPasswordReset(email: "ann@example.com") { errors { code } } }`, nil)
	foyertest.WaitUntil(t, "the mail is written", func() bool {
		return len(findFilesContaining(filepath.Join(dataDir, "mail"), "reset-password")) > 0 && server.GetMetric("foyer_outbox_depth") == 0
	})
	ann.MustExecute(`mutation ($password: String!) { deleteAccount(password: $password) { errors { code } } }`,
		foyertest.Vars{"password": foyertest.Password})
	server.Stop()
	require.NotEmpty(t, findFilesContaining(dataDir, title))

	forEachFile(dataDir, func(path string) {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-23*time.Hour-30*time.Minute)))
	})
	server = foyertest.StartOn(t, "", flags...)
	for _, text := range []string{title, email} {
		foyertest.WaitUntil(t, text+" is erased", func() bool { return len(findFilesContaining(dataDir, text)) == 0 })
	}
	require.True(t, bob.WithServer(server).IsSignedIn())
}
