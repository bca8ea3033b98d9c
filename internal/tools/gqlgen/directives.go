package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
)

// checkInterfaceDirectives returns an error for each executed directive on a field or argument
// of an interface. gqlgen runs only the directives of object types, so an @auth there would
// have no effect.
func checkInterfaceDirectives(schema *ast.Schema, isExecuted func(directive string) bool) error {
	var errs []error
	checkDirectives := func(coordinate string, directives ast.DirectiveList) {
		for _, directive := range directives {
			if isExecuted(directive.Name) {
				errs = append(errs, fmt.Errorf("@%s on %s has no effect in an interface: move it to each implementation", directive.Name, coordinate))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Types)) {
		if schema.Types[name].Kind != ast.Interface {
			continue
		}
		for _, field := range schema.Types[name].Fields {
			checkDirectives(name+"."+field.Name, field.Directives)
			for _, arg := range field.Arguments {
				checkDirectives(fmt.Sprintf("%s.%s(%s:)", name, field.Name, arg.Name), arg.Directives)
			}
		}
	}
	return errors.Join(errs...)
}
