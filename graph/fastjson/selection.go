package fastjson

import (
	"context"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
)

// Selection is a selection set that caches its collected fields: for all the items of a
// list and, with WithSelectionCache, for all requests.
//
// It caches them for one object type only, so that its memory is bounded by the document's
// size. On an interface or union, the fields of the other types are collected each time.
type Selection struct {
	set    ast.SelectionSet
	cached atomic.Pointer[collectedFields]
}

type collectedFields struct {
	objectType string
	fields     []Field
}

// Field is a collected field and its merged selection set.
type Field struct {
	*ast.Field
	Selection
}

// ToCollectedField returns f as gqlgen represents it.
func (f *Field) ToCollectedField() graphql.CollectedField {
	return graphql.CollectedField{Field: f.Field, Selections: f.set}
}

// NewSelection returns the root selection of an operation.
func NewSelection(set ast.SelectionSet) *Selection { return &Selection{set: set} }

// typeConditions has, for each object type that belongs to an interface or union, the type
// conditions that match it.
var typeConditions = map[string][]string{}

// RegisterTypeConditions records the type conditions that match an object type: its own name,
// followed by those of its interfaces and unions. Generated code calls it during initialization.
func RegisterTypeConditions(typeNames []string) { typeConditions[typeNames[0]] = typeNames }

type rootSelectionKey struct{}

// WithSelectionCache returns a context for executing the operation that root was created from.
// The operation's selected fields must not depend on its variables. A nil root disables caching.
func WithSelectionCache(ctx context.Context, root *Selection) context.Context {
	return context.WithValue(ctx, rootSelectionKey{}, root)
}

// CollectSelected returns the subfields of the field being resolved, for a value of the
// object type types[0].
func CollectSelected(ctx context.Context, types []string) []Field {
	operation := graphql.GetOperationContext(ctx)
	return getSelection(ctx, operation, graphql.GetFieldContext(ctx)).collect(operation, types)
}

// Collect returns the fields that s selects on a value of the object type types[0].
func (s *Selection) Collect(ctx context.Context, types []string) []Field {
	return s.collect(graphql.GetOperationContext(ctx), types)
}

// getSelection returns the selection set of fc, from the cache in ctx if there is one.
func getSelection(ctx context.Context, operation *graphql.OperationContext, fc *graphql.FieldContext) *Selection {
	if root, _ := ctx.Value(rootSelectionKey{}).(*Selection); root != nil {
		return root.findDescendant(operation, fc)
	}
	return NewSelection(fc.Field.Selections)
}

// findDescendant returns the selection at fc's path below the root selection s.
func (s *Selection) findDescendant(operation *graphql.OperationContext, fc *graphql.FieldContext) *Selection {
	if fc == nil {
		return s
	}
	parent := s.findDescendant(operation, fc.Parent)
	if fc.Field.Field == nil { // a list item, or the operation itself
		return parent
	}
	fields, ok := parent.getCachedFields(fc.Object)
	if !ok {
		fields = parent.collect(operation, []string{fc.Object})
	}
	for i := range fields {
		if fields[i].Field == fc.Field.Field {
			return &fields[i].Selection
		}
	}
	return NewSelection(fc.Field.Selections)
}

func (s *Selection) getCachedFields(objectType string) (fields []Field, ok bool) {
	if cached := s.cached.Load(); cached != nil && cached.objectType == objectType {
		return cached.fields, true
	}
	return nil, false
}

// collect returns the fields that s selects on the object type types[0].
// gqlgen evaluates the fragments, @skip and @include, and merges the fields.
func (s *Selection) collect(operation *graphql.OperationContext, types []string) []Field {
	objectType := types[0]
	if fields, ok := s.getCachedFields(objectType); ok {
		return fields
	}
	if conditions, ok := typeConditions[objectType]; ok {
		types = conditions
	}
	collected := graphql.CollectFields(operation, s.set, types)
	fields := make([]Field, len(collected))
	for i, field := range collected {
		fields[i].Field, fields[i].set = field.Field, field.Selections
	}
	s.cached.CompareAndSwap(nil, &collectedFields{objectType, fields})
	return fields
}
