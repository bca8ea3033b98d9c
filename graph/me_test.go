package graph_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// testMeProjectsEachField compares each field of me, selected alone, with its value in a read of the whole account.
func testMeProjectsEachField(t *testing.T, f allMethodsFixture) {
	user := f.signUpWithAllFactors()
	user.MustMutate(`$attributes: JSONObject`, `updateProfile(input: {displayName: "Ann", avatarUrl: "https://example.com/a.png", phone: "+14155550100",
		locale: "de", appearOffline: true, attributes: $attributes})`, foyertest.Vars{"attributes": foyertest.Vars{"a": 1}})
	f.Admin().MustMutate(`$id: ID!, $metadata: JSONObject`, `updateAccount(id: $id, input: {roles: ["editor"], appMetadata: $metadata})`,
		foyertest.Vars{"id": user.ID, "metadata": foyertest.Vars{"b": 2}})
	selections := strings.Fields(`username email emailVerified displayName avatarUrl phone locale attributes roles appMetadata
		registeredAt disabled appearOffline totpEnabled recoveryCodeCount passkeys{id} identities{provider}`)
	whole := user.MustExecute(`{ me { `+strings.Join(selections, " ")+` } }`, nil)
	for _, selection := range selections {
		name, _, _ := strings.Cut(selection, "{")
		expected := whole.Get("me." + name).Raw
		assert.NotContains(t, []string{"", "null", "[]"}, expected, name)
		for _, otherSelection := range []string{"", "history { totalCount }"} {
			assert.Equal(t, expected, user.MustExecute(`{ me { `+selection+` `+otherSelection+` } }`, nil).Get("me."+name).Raw, name)
		}
	}
}
