package operation

import (
	"iter"
	"slices"
	"strings"
	"unique"

	"github.com/vektah/gqlparser/v2/ast"
)

// iterateFields yields the fields of a validated selection set and of its fragments,
// whatever their type conditions and directives.
func iterateFields(set ast.SelectionSet) iter.Seq[*ast.Field] {
	return func(yield func(*ast.Field) bool) { yieldFields(set, yield) }
}

func yieldFields(set ast.SelectionSet, yield func(*ast.Field) bool) bool {
	for _, selection := range set {
		var shouldContinue bool
		switch s := selection.(type) {
		case *ast.Field:
			shouldContinue = yield(s)
		case *ast.InlineFragment:
			shouldContinue = yieldFields(s.SelectionSet, yield)
		case *ast.FragmentSpread:
			shouldContinue = yieldFields(s.Definition.SelectionSet, yield)
		}
		if !shouldContinue {
			return false
		}
	}
	return true
}

// groupByResponseKey groups items by the response key of their field, in order of first occurrence.
func groupByResponseKey[T any](items []T, getField func(T) *ast.Field) (groups [][]T) {
	indexByKey := map[string]int{}
	for _, item := range items {
		key := getField(item).Alias
		i, ok := indexByKey[key]
		if !ok {
			i, indexByKey[key] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// iterateConcreteTypes yields the object types of an interface or union. For any other
// type it yields def itself.
func iterateConcreteTypes(schema *ast.Schema, def *ast.Definition) iter.Seq[*ast.Definition] {
	return func(yield func(*ast.Definition) bool) {
		if !def.IsAbstractType() {
			yield(def)
			return
		}
		// The possible types of an interface include the interfaces that implement it.
		for _, possible := range schema.GetPossibleTypes(def) {
			if possible.Kind == ast.Object && !yield(possible) {
				return
			}
		}
	}
}

// signature is a field's name and arguments, in a canonical form.
type signature = unique.Handle[string]

// signatureCache computes each field's signature once, however often its fragment is spread.
type signatureCache map[*ast.Field]signature

func (c signatureCache) getSignature(field *ast.Field) signature {
	result, ok := c[field]
	if !ok {
		args := ast.Value{Kind: ast.ObjectValue}
		for _, arg := range field.Arguments {
			args.Children = append(args.Children, &ast.ChildValue{Name: arg.Name, Value: arg.Value})
		}
		var text strings.Builder
		text.WriteString(field.Name)
		writeCanonicalValue(&text, &args)
		result = unique.Make(text.String())
		c[field] = result
	}
	return result
}

// writeCanonicalValue writes value with the fields of each input object sorted by name.
func writeCanonicalValue(text *strings.Builder, value *ast.Value) {
	if len(value.Children) == 0 {
		text.WriteString(value.String())
		return
	}
	text.WriteByte('(')
	// List items have no names, so the stable sort preserves their order.
	compareNames := func(a, b *ast.ChildValue) int { return strings.Compare(a.Name, b.Name) }
	for _, child := range slices.SortedStableFunc(slices.Values(value.Children), compareNames) {
		text.WriteString(child.Name + ":")
		writeCanonicalValue(text, child.Value)
		text.WriteByte(',')
	}
	text.WriteByte(')')
}
