package foyertest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FindModuleRoot returns the directory that contains go.mod.
func FindModuleRoot(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// ReadSchema returns the contents of schema.graphqls.
func ReadSchema(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(FindModuleRoot(t), "schema.graphqls"))
	require.NoError(t, err)
	return string(text)
}
