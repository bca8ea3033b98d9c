package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

func TestCheckInterfaceDirectives_RejectsExecutedDirectives(t *testing.T) {
	checkField := func(field string) error {
		schema := gqlparser.MustLoadSchema(&ast.Source{Input: `
			directive @auth on FIELD_DEFINITION | ARGUMENT_DEFINITION
			type Query { node: Node @auth }
			type User implements Node { name(locale: String @auth): String @auth }
			interface Node { ` + field + ` }`})
		return checkInterfaceDirectives(schema, func(directive string) bool { return directive == "auth" })
	}
	assert.NoError(t, checkField(`name(locale: String): String @deprecated`))
	assert.ErrorContains(t, checkField(`name(locale: String): String @auth`), "@auth on Node.name has no effect")
	assert.ErrorContains(t, checkField(`name(locale: String @auth): String`), "@auth on Node.name(locale:) has no effect")
}
