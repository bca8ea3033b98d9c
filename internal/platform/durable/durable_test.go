package durable_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/durable"
)

func TestCreateFile_ConcurrentCallersAllReadTheFirstContents(t *testing.T) {
	const callerCount = 8
	directory := t.TempDir()
	path := filepath.Join(directory, "secret.key")
	var createErrors [callerCount]error
	var contents [callerCount][]byte
	var callers sync.WaitGroup
	for i := range callerCount {
		callers.Go(func() {
			createErrors[i] = durable.CreateFile(path, []byte(strconv.Itoa(i)))
			var err error
			contents[i], err = os.ReadFile(path)
			assert.NoError(t, err)
		})
	}
	callers.Wait()

	creator, err := strconv.Atoi(string(contents[0]))
	require.NoError(t, err)
	for i := range callerCount {
		assert.Equal(t, contents[0], contents[i])
		if i == creator {
			assert.NoError(t, createErrors[i])
		} else {
			assert.ErrorIs(t, createErrors[i], fs.ErrExist)
		}
	}
	entries, err := os.ReadDir(directory)
	require.NoError(t, err)
	assert.Len(t, entries, 1, "no temporary file remains")
}
