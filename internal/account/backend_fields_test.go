package account

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseRoles_TrimsAndDropsDuplicates(t *testing.T) {
	roles, err := ParseRoles([]string{"org:editor", " Super Admin ", "org:editor", "ORG:editor"})
	require.NoError(t, err)
	assert.Equal(t, []string{"org:editor", "Super Admin", "ORG:editor"}, roles)
}

func TestParseRoles_RejectsWhatAHeaderCannotCarry(t *testing.T) {
	for _, role := range []string{"", " ", "a,b", `"a"`, "a\r\nb", "a\x00b", "a\x1fb", "a\x7f", "管理员", "\xff", strings.Repeat("a", 65)} {
		_, err := ParseRoles([]string{"valid", role})
		assert.ErrorContains(t, err, "roles", "%q", role)
	}
}

func TestParseRoles_LimitsTheCount(t *testing.T) {
	var roles []string
	for i := range 32 {
		roles = append(roles, fmt.Sprintf("%064d", i))
	}
	parsed, err := ParseRoles(append(roles, roles[0]))
	require.NoError(t, err)
	assert.Equal(t, roles, parsed)
	_, err = ParseRoles(append(roles, "extra"))
	assert.ErrorContains(t, err, "at most 32")
}

func TestParseAppMetadata_AcceptsOnlyObjects(t *testing.T) {
	for text, expected := range map[string]string{" ": "", "{}": "{}", ` { "b" : 1.50, "a": ["<é>"] } `: `{"b":1.50,"a":["<é>"]}`} {
		actual, err := ParseAppMetadata(text)
		require.NoError(t, err, text)
		assert.Equal(t, expected, actual)
	}
	for _, text := range []string{"null", "[]", `"a"`, "{", "{}{}", `{"a":1,"a":2}`, "{\"a\":\"\xff\"}", `{"a":"` + strings.Repeat("x", 4096) + `"}`} {
		_, err := ParseAppMetadata(text)
		assert.ErrorContains(t, err, "appMetadata", text)
	}
}
