package redisproc

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRepairIncrement_QuarantinesEveryInterruptedWrite(t *testing.T) {
	t.Parallel()
	const committed = "#TS:1\r\n*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$4\r\n\r\n\x00*\r\n"
	const transaction = "*1\r\n$5\r\nMULTI\r\n*2\r\n$3\r\nDEL\r\n$1\r\nk\r\n*1\r\n$4\r\nexec\r\n"
	for length := range len(transaction) + 1 {
		zeroCount := []int{0, 1, 2*scanBufferSize + 1}[length%3]
		dir := t.TempDir()
		path := filepath.Join(dir, "incr.aof")
		writeFile(t, path, committed+transaction[:length]+strings.Repeat("\x00", zeroCount))
		require.NoError(t, repairIncrement(dir, path, true, discardLog))

		quarantinePaths := listQuarantineFiles(dir, incompletePrefix)
		if length == 0 || length == len(transaction) {
			assert.Equal(t, committed+transaction[:length], readFile(t, path))
			assert.Empty(t, quarantinePaths)
			continue
		}
		assert.Equal(t, committed, readFile(t, path))
		require.Len(t, quarantinePaths, 1, "length=%d", length)
		assert.Equal(t, transaction[:length], readFile(t, quarantinePaths[0]))
	}
}

func TestRepairIncrement_LeavesFileUnchangedOnError(t *testing.T) {
	t.Parallel()
	const command = "*2\r\n$3\r\nDEL\r\n$1\r\nk\r\n"
	for name, test := range map[string]struct {
		tail, expectedError string
		isEarlierFile       bool
		blocksQuarantine    bool
	}{
		"zeros before a command":    {tail: "\x00\x00" + command, expectedError: "offset 20"},
		"negative length":           {tail: "*1\r\n$-1\r\n" + command, expectedError: "offset 20"},
		"argument count too high":   {tail: "*3" + command[2:] + command, expectedError: "offset 20"},
		"incomplete earlier file":   {tail: "*2\r\n$3", isEarlierFile: true, expectedError: "offset 20"},
		"tail that cannot be saved": {tail: "*2\r\n$3", blocksQuarantine: true, expectedError: "free 6 bytes"},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "incr.aof")
		writeFile(t, path, command+test.tail)
		if test.blocksQuarantine {
			writeFile(t, filepath.Join(dir, quarantineDirName), "")
		}
		assert.ErrorContains(t, repairIncrement(dir, path, !test.isEarlierFile, discardLog), test.expectedError, name)
		assert.Equal(t, command+test.tail, readFile(t, path), name)
	}
}

func TestStart_FailsIfDataWouldBeLost(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		corrupt     func(t *testing.T, aofDir string)
		expectedFix string
	}{
		"manifest without its last line": {func(t *testing.T, aofDir string) {
			firstLine, _, _ := strings.Cut(readFile(t, filepath.Join(aofDir, manifestName)), "\n")
			writeFile(t, filepath.Join(aofDir, manifestName), firstLine+"\n")
		}, "rebuild the manifest"},
		"empty manifest": {func(t *testing.T, aofDir string) {
			writeFile(t, filepath.Join(aofDir, manifestName), "")
		}, "rebuild the manifest"},
		"no AOF directory": {func(t *testing.T, aofDir string) {
			require.NoError(t, os.RemoveAll(aofDir))
		}, "restore a backup"},
		"only a snapshot": {func(t *testing.T, aofDir string) {
			require.NoError(t, os.Rename(filepath.Join(aofDir, initialBaseName), filepath.Join(aofDir, "..", snapshotName)))
			require.NoError(t, os.RemoveAll(aofDir))
		}, "rename it to appendonly.aof"},
		"backup and AOF both present": {func(t *testing.T, aofDir string) {
			writeFile(t, filepath.Join(aofDir, "..", singleAOFName), readFile(t, filepath.Join(aofDir, initialBaseName)))
		}, "move appendonlydir away"},
		"no incremental file": {func(t *testing.T, aofDir string) {
			require.NoError(t, os.Remove(globFiles(aofDir, "*.incr.aof")[0]))
		}, "restore a backup"},
		"truncated base file": {func(t *testing.T, aofDir string) {
			require.NoError(t, os.Truncate(filepath.Join(aofDir, initialBaseName), 40))
		}, "restore a backup"},
	} {
		t.Run(name, func(t *testing.T) {
			config, redisDir := createDataDir(t)
			test.corrupt(t, filepath.Join(redisDir, aofDirName))
			_, err := Start(t.Context(), config)
			assert.ErrorContains(t, err, test.expectedFix)
		})
	}
}

func TestStart_ResumesInterruptedFirstStart(t *testing.T) {
	t.Parallel()
	config, redisDir := createDataDir(t)
	for _, path := range globFiles(redisDir, memoryFloorName, aofDirName+"/*.manifest", aofDirName+"/*.incr.aof") {
		require.NoError(t, os.Remove(path))
	}
	_, client := mustOpen(t, Start, config)
	writeTestKey(t, client)
}
