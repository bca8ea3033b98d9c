package operation

import (
	"cmp"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/platform/validate"
)

const (
	// defaultListSize is the assumed length of a list that has no size argument.
	defaultListSize = 10
	// meanFieldCount is the mean number of fields of a type, for introspection.
	meanFieldCount = 4
)

// unpagedListSizes overrides defaultListSize, by item type.
var unpagedListSizes = map[string]int{
	"ApiKey":     200, // the limit
	"DailyStats": 366, // the limit
	"Identity":   20,  // the limit per user
	"Provider":   20,  // the limit
	"Webhook":    20,  // the limit
	"Session":    20,  // the default of --max-sessions-per-user
	"Team":       200, // the limit per user
	"TextRange":  8,   // one for each word of a prefix
	"UserError":  1,
}

// scalarListSizes overrides defaultListSize for a list of scalars, by coordinate.
var scalarListSizes = map[string]int{"Account.roles": validate.MaxRoleCount, "Term.aliases": 32}

// maxPageSizes overrides validate.MaxPageSize, by the type of a paged field.
var maxPageSizes = map[string]int{"EventConnection": validate.MaxEventPageSize}

// sizeBound is an upper bound on a number of items. The zero value is the identity of union.
type sizeBound struct {
	count int
	// variable, if not empty, gives a tighter bound than count at request time.
	variable string
	// mayBeUnpaged means that the bound also covers a field with no size argument.
	mayBeUnpaged bool
}

// noPageSize is the page size of a field that has no size argument.
var noPageSize = sizeBound{mayBeUnpaged: true}

// union returns a bound that covers both b and other.
func (b sizeBound) union(other sizeBound) sizeBound {
	result := sizeBound{count: max(b.count, other.count), mayBeUnpaged: b.mayBeUnpaged || other.mayBeUnpaged}
	if b.count == 0 || other.count == 0 || b.variable == other.variable {
		result.variable = cmp.Or(b.variable, other.variable)
	}
	return result
}

// withFallback returns b with its unpaged case, if any, replaced by fallback.
func (b sizeBound) withFallback(fallback sizeBound) sizeBound {
	if !b.mayBeUnpaged {
		return b
	}
	b.mayBeUnpaged = false
	return b.union(fallback)
}

// fieldSizes are the bounds for a field of one object type.
type fieldSizes struct {
	page      sizeBound // the field's size argument
	values    sizeBound // the length of the field's list, or 1 if it is not a list
	childPage sizeBound // the page size for the lists in its selection set: a connection's nodes and edges
}

// getFieldSizes returns the bounds for field when it is executed on objectType. declared is
// its definition in the parent type that the document names, which may be an interface.
func getFieldSizes(schema *ast.Schema, field *ast.Field, declared *ast.FieldDefinition, objectType *ast.Definition, parentPage sizeBound) fieldSizes {
	def := getImplementation(objectType, declared)
	page := getPageSize(field, def)
	if def != declared { // gqlgen takes the default values of arguments from the interface.
		page = page.union(getPageSize(field, declared))
	}
	if def.Type.Elem == nil {
		return fieldSizes{page: page, values: sizeBound{count: 1}, childPage: page}
	}
	unpaged := sizeBound{count: getUnpagedListSize(schema, objectType, def)}
	return fieldSizes{page: page, values: page.withFallback(parentPage).withFallback(unpaged), childPage: noPageSize}
}

// getImplementation returns objectType's definition of a field, or declared for __typename, which has none.
func getImplementation(objectType *ast.Definition, declared *ast.FieldDefinition) *ast.FieldDefinition {
	return cmp.Or(objectType.Fields.ForName(declared.Name), declared)
}

// getPageSize returns the number of items that field requests with its size argument.
func getPageSize(field *ast.Field, def *ast.FieldDefinition) sizeBound {
	maxSize := cmp.Or(maxPageSizes[def.Type.Name()], validate.MaxPageSize)
	for _, param := range def.Arguments {
		if param.Name != "first" && param.Name != "limit" && param.Name != "ids" {
			continue
		}
		value := param.DefaultValue
		if arg := field.Arguments.ForName(param.Name); arg != nil {
			value = arg.Value
		}
		switch {
		case value == nil:
		case value.Kind == ast.Variable:
			return sizeBound{count: maxSize, variable: value.Raw}
		case value.Kind == ast.ListValue:
			return sizeBound{count: clampPageSize(len(value.Children), maxSize)}
		case value.Kind == ast.IntValue && param.Type.Elem == nil:
			if size, err := strconv.Atoi(value.Raw); err == nil {
				return sizeBound{count: clampPageSize(size, maxSize)}
			}
		}
		return sizeBound{count: maxSize}
	}
	return noPageSize
}

func clampPageSize(size, maxSize int) int { return min(max(size, 1), maxSize) }

// getUnpagedListSize returns the assumed length of a list field of objectType that has no size argument.
func getUnpagedListSize(schema *ast.Schema, objectType *ast.Definition, def *ast.FieldDefinition) int {
	if size, ok := scalarListSizes[objectType.Name+"."+def.Name]; ok {
		return size
	}
	if !objectType.BuiltIn {
		size := 1
		for itemType := range iterateConcreteTypes(schema, schema.Types[def.Type.Name()]) {
			size = max(size, cmp.Or(unpagedListSizes[itemType.Name], defaultListSize))
		}
		return size
	}
	switch def.Name {
	case "types":
		return len(schema.Types)
	case "fields":
		return meanFieldCount
	default:
		return 1
	}
}
