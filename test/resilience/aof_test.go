package resilience

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const aofEntryCount = 20

// aofFixture is the data directory of a stopped server. Its user has the history entries entry-00 to entry-19.
type aofFixture struct {
	dataDir string
	aofPath string
	aof     []byte
	user    foyertest.Client
}

func newAOFFixture(t *testing.T) aofFixture {
	f := aofFixture{dataDir: t.TempDir()}
	server := f.startServer(t)
	f.user = server.SignUp("ann")
	for i := range aofEntryCount {
		require.True(t, tryRecordOperation(f.user, fmt.Sprintf("entry-%02d", i)))
	}
	server.Stop()
	f.aofPath = findOneFile(t, f.dataDir, "redis/appendonlydir/*.incr.aof")
	var err error
	f.aof, err = os.ReadFile(f.aofPath)
	require.NoError(t, err)
	return f
}

func (f aofFixture) startServer(t *testing.T) *foyertest.Server {
	return foyertest.StartOn(t, "", withFastHashFlags("--data-dir="+f.dataDir)...)
}

// requireStartupError runs a server that must exit with status 1, and returns its stderr.
func (f aofFixture) requireStartupError(t *testing.T) string {
	status, _, stderr := foyertest.RunCommand(t, "", "--listen=127.0.0.1:0", "--data-dir="+f.dataDir)
	require.Equal(t, 1, status, stderr)
	return stderr
}

// runSuggestedCommand runs the indented shell command of an error message in the AOF directory.
func (f aofFixture) runSuggestedCommand(t *testing.T, message string) {
	command := regexp.MustCompile(`(?m)^    (\S.*)$`).FindStringSubmatch(message)
	require.NotNil(t, command, message)
	shell := exec.CommandContext(t.Context(), "sh", "-c", command[1])
	shell.Dir = filepath.Dir(f.aofPath)
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func findOneFile(t *testing.T, dir, pattern string) string {
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	require.Len(t, paths, 1, pattern)
	return paths[0]
}

// The recovery steps follow "Repairing an AOF" in docs/operations.md.
func TestAOF_CorruptLengthIsQuarantinedAndRecoverable(t *testing.T) {
	t.Parallel()
	f := newAOFFixture(t)
	intact, corrupt := []byte("$8\r\nentry-05"), []byte("$8000000\r\nentry-05")
	corruptAOF := bytes.Replace(f.aof, intact, corrupt, 1)
	require.NoError(t, os.WriteFile(f.aofPath, corruptAOF, 0o600))

	server := f.startServer(t)
	assert.Len(t, listDocumentIDs(f.user.WithServer(server)), 5)
	server.Stop()
	quarantinePath := findOneFile(t, f.dataDir, "redis/quarantine/corrupt-*.aof")
	assert.Regexp(t, `ERROR.*`+regexp.QuoteMeta(quarantinePath), server.Log())
	tail, err := os.ReadFile(quarantinePath)
	require.NoError(t, err)
	remaining, err := os.ReadFile(f.aofPath)
	require.NoError(t, err)
	assert.Equal(t, corruptAOF, slices.Concat(remaining[:len(corruptAOF)-len(tail)], tail), "the truncated AOF and the quarantined tail must concatenate to the corrupt AOF")

	require.NoError(t, os.WriteFile(f.aofPath, append(remaining, bytes.Replace(tail, corrupt, intact, 1)...), 0o600))
	assert.Len(t, listDocumentIDs(f.user.WithServer(f.startServer(t))), aofEntryCount)
}

func TestAOF_TruncatesZeroFilledTail(t *testing.T) {
	t.Parallel()
	f := newAOFFixture(t)
	require.NoError(t, os.WriteFile(f.aofPath, append(f.aof, make([]byte, 4096)...), 0o600))
	server := f.startServer(t)
	assert.Len(t, listDocumentIDs(f.user.WithServer(server)), aofEntryCount)
	assert.Contains(t, server.Log(), "zero_bytes=4096")
}

func TestAOF_MissingManifestFailsWithRepairCommand(t *testing.T) {
	t.Parallel()
	f := newAOFFixture(t)
	require.NoError(t, os.Remove(findOneFile(t, f.dataDir, "redis/appendonlydir/*.manifest")))
	f.runSuggestedCommand(t, f.requireStartupError(t))
	assert.Len(t, listDocumentIDs(f.user.WithServer(f.startServer(t))), aofEntryCount)
}

func TestAOF_InvalidSyntaxFailsWithRepairCommand(t *testing.T) {
	t.Parallel()
	f := newAOFFixture(t)
	corruptAOF := strings.Replace(string(f.aof), "$8\r\nentry-05", "$3\r\nentry-05", 1)
	require.NoError(t, os.WriteFile(f.aofPath, []byte(corruptAOF), 0o600))
	message := f.requireStartupError(t)
	unchanged, err := os.ReadFile(f.aofPath)
	require.NoError(t, err)
	assert.Equal(t, corruptAOF, string(unchanged))

	f.runSuggestedCommand(t, message)
	assert.Len(t, listDocumentIDs(f.user.WithServer(f.startServer(t))), 5)
}
