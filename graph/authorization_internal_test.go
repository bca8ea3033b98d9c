package graph

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

func TestNewSchema_EveryRootFieldHasAuthorizationRule(t *testing.T) {
	_, err := NewSchema(Services{})
	require.NoError(t, err)
}

func TestValidateAuthorizationRules_ReportsEachRootFieldWithoutRule(t *testing.T) {
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: `
		directive @auth on FIELD_DEFINITION
		type Query { guarded: Int @auth, read: Int }
		type Mutation { write: Int }
		type Subscription { watch: Int }
		type Admin { count: Int }`})
	require.EqualError(t, validateAuthorizationRules(schema), "field Query.read has no @auth directive\n"+
		"field Mutation.write has no @auth directive\n"+
		"field Subscription.watch has no @auth directive\n"+
		"field Admin.count has no @auth directive")
}

func TestIsNull_DistinguishesNullFromZeroValues(t *testing.T) {
	for _, null := range []any{nil, (*string)(nil), []string(nil), map[string]any(nil)} {
		require.True(t, isNull(null), "%#v", null)
	}
	for _, zero := range []any{false, 0, "", new(""), []string{}, struct{}{}} {
		require.False(t, isNull(zero), "%#v", zero)
	}
}
