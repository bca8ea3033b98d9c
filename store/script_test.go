package store

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Lua would report an undefined constant only when its branch runs.
func TestLuaConstants_AreDefinedAndUsed(t *testing.T) {
	commentsAndStrings := regexp.MustCompile(`(?m)--.*$|'[^']*'`)
	localDeclaration, constantName := regexp.MustCompile(`local [A-Z_, ]+ =`), regexp.MustCompile(`\b[A-Z][A-Z_]+\b`)
	paths, err := fs.Glob(luaFiles, "lua/*/*.lua")
	require.NoError(t, err)
	unused := maps.Clone(luaConstants)
	for _, path := range paths {
		source := commentsAndStrings.ReplaceAllString(readLuaSource(path), "")
		var localNames []string
		for _, declaration := range localDeclaration.FindAllString(source, -1) {
			localNames = append(localNames, constantName.FindAllString(declaration, -1)...)
		}
		for _, name := range constantName.FindAllString(source, -1) {
			_, isShared := luaConstants[name]
			assert.NotEqual(t, isShared, slices.Contains(localNames, name), "%s: %s must be defined in exactly one of Go and Lua", path, name)
			delete(unused, name)
		}
	}
	assert.Empty(t, unused)
}
