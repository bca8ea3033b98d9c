package plan

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
)

// Decoder converts the arguments of one field to their Go types, for generated code.
// It records that a conversion failed but not why: gqlgen repeats it, and reports the error.
type Decoder struct {
	field     *ast.Field
	variables map[string]any
	hasFailed bool
}

// HasFailed reports whether any value that d returned is invalid.
func (d *Decoder) HasFailed() bool { return d.hasFailed }

// GetArgument returns the argument at index in the field's definition, or false if it is omitted and has no default.
func (d *Decoder) GetArgument(index int) (value any, isPresent bool) {
	definition := d.field.Definition.Arguments[index]
	literal := definition.DefaultValue
	switch argument := d.field.Arguments.ForName(definition.Name); {
	case argument == nil:
	case argument.Value.Kind != ast.Variable:
		literal = argument.Value
	default:
		if value, isPresent = d.variables[argument.Value.Raw]; isPresent {
			return value, true
		}
	}
	return d.Check(literal.Value(d.variables)), literal != nil
}

// Check returns value, and fails d if err is not nil.
func (d *Decoder) Check[T any](value T, err error) T {
	d.hasFailed = d.hasFailed || err != nil
	return value
}

// Assert returns value as a T, and fails d if it has another type.
func (d *Decoder) Assert[T any](value any) T {
	typed, ok := value.(T)
	d.hasFailed = d.hasFailed || !ok
	return typed
}

// Unmarshal decodes a scalar or an enum that implements graphql.Unmarshaler.
func (d *Decoder) Unmarshal[T any, P interface {
	*T
	graphql.Unmarshaler
}](value any) (result T) {
	err := P(&result).UnmarshalGQL(value)
	return d.Check(result, err)
}

// DecodeList decodes each item of a list.
func (d *Decoder) DecodeList[T any](value any, decodeItem func(any) T) []T {
	items := d.Assert[[]any](value)
	list := make([]T, len(items))
	for i, item := range items {
		list[i] = decodeItem(item)
	}
	return list
}

// ApplyDirective passes the decoded value of an argument or an input field through its directive.
func (d *Decoder) ApplyDirective[T any](value T, directive func(next graphql.Resolver) (any, error)) T {
	return d.Assert[T](d.Check(directive(func(context.Context) (any, error) { return value, nil })))
}
