package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestMailTemplates_WritesValidFilesAndKeepsEdits(t *testing.T) {
	t.Parallel()
	templateDirectory, sampleDirectory := filepath.Join(t.TempDir(), "templates"), t.TempDir()
	status, stdout, stderr := foyertest.RunCommand(t, "", "mail", "templates", templateDirectory)
	require.Zero(t, status, stderr)
	assert.Contains(t, stdout, " 0 already there")

	require.NoError(t, os.WriteFile(filepath.Join(templateDirectory, "email-changed.en.txt"), []byte("Subject: Edited for {{.AppName}}\n\nText"), 0o600))
	require.NoError(t, os.Remove(filepath.Join(templateDirectory, "layout.html")))
	_, stdout, _ = foyertest.RunCommand(t, "", "mail", "templates", templateDirectory)
	assert.Contains(t, stdout, ": 1 written")

	status, _, stderr = foyertest.RunCommand(t, "", "mail", "preview", sampleDirectory, "--mail-templates", templateDirectory, "--mail-from", "Notes <a@example.com>")
	require.Zero(t, status, stderr)
	sample, err := os.ReadFile(filepath.Join(sampleDirectory, "email-changed.en.eml"))
	require.NoError(t, err)
	assert.Contains(t, string(sample), "Subject: Edited for Notes\r\n")

	symlink := filepath.Join(t.TempDir(), "symlink")
	require.NoError(t, os.Symlink(templateDirectory, symlink))
	for _, directory := range []string{templateDirectory, templateDirectory + "/samples", symlink + "/samples/new"} {
		_, _, stderr = foyertest.RunCommand(t, "", "mail", "preview", directory, "--mail-templates", templateDirectory)
		assert.Contains(t, stderr, "is within the --mail-templates directory")
	}
	assert.NoDirExists(t, templateDirectory+"/samples")
	foyertest.MustRunCommand(t, "", "mail", "preview", templateDirectory+"-samples", "--mail-templates", templateDirectory)
}

func TestServe_RejectsInvalidMailFlagsBeforeWritingData(t *testing.T) {
	t.Parallel()
	invalidDirectory, dataDirectory := t.TempDir(), filepath.Join(t.TempDir(), "data")
	require.NoError(t, os.WriteFile(filepath.Join(invalidDirectory, "layout.txt"), []byte("\n{{.Text}}"), 0o600))
	for flag, expected := range map[string]string{
		"--mail-templates=" + invalidDirectory:                "--mail-templates " + invalidDirectory + ": layout.txt:2:2: unknown variable .Text",
		"--mail-templates=" + invalidDirectory + "/missing":   "no such file or directory",
		"--mail-templates=" + filepath.Dir(dataDirectory):     "--data-dir " + dataDirectory + " is within the --mail-templates directory",
		"--mail-reply-to=help":                                "--mail-reply-to must be one address",
		"--mail-reply-to=a@example.com, b@example.com":        "--mail-reply-to must be one address",
		"--mail-reply-to=a@example.com\r\nBcc: b@example.com": "--mail-reply-to must be one address",
		"--mail-reply-to=客服@example.com":                      "--mail-reply-to must be one address",
	} {
		status, _, stderr := foyertest.RunCommand(t, "", "serve", "--data-dir", dataDirectory, flag)
		assert.Equal(t, 2, status, flag)
		assert.Contains(t, stderr, expected)
	}
	assert.NoDirExists(t, dataDirectory)
}
