// Package testschema is a generated executor for the tests of package fastjson. Its schema has
// interfaces, a union, and directives on non-root fields.
package testschema

//go:generate go run ../../../../internal/tools/gqlgen
