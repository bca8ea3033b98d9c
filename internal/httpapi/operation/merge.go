package operation

import (
	"slices"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// mergeChecker implements the specification's FieldsInSetCanMerge. gqlparser's rule compares
// every pair of fields, which is slow on a small hostile document. This one visits each
// response path once, and requires of all the fields at that path that:
//
//   - They have the same response shape. That relation is transitive, so each field is
//     compared with the first only.
//   - Any two have the same signature, unless they are mutually exclusive. That relation is
//     not transitive, so where signatures differ the distinct variants are compared in
//     pairs, at most maxMergeComparisons times in a document.
//
// checkComplexity has bounded the number of fields, with fragments expanded.
type mergeChecker struct {
	schema          *ast.Schema
	signatures      signatureCache
	typePaths       map[typePath]*typePath // interns them, so that equal paths have equal pointers
	comparisonCount int
}

// typePath is a linked list of the parent types of a field and of its ancestors.
type typePath struct {
	objectType *ast.Definition // nil for an interface or union
	ancestors  *typePath
}

// fieldOccurrence is a field at one position of the operation, with fragments expanded.
type fieldOccurrence struct {
	field *ast.Field
	path  *typePath
}

// checkFieldMerging returns the first conflict in doc, which must have passed validateDocument.
func checkFieldMerging(schema *ast.Schema, doc *ast.QueryDocument, signatures signatureCache) *gqlerror.Error {
	c := mergeChecker{schema: schema, signatures: signatures, typePaths: map[typePath]*typePath{}}
	for _, op := range doc.Operations {
		if err := c.checkFields(c.appendOccurrences(nil, op.SelectionSet, nil)); err != nil {
			return err
		}
	}
	return nil
}

func (c *mergeChecker) appendOccurrences(list []fieldOccurrence, set ast.SelectionSet, ancestors *typePath) []fieldOccurrence {
	for field := range iterateFields(set) {
		path := typePath{ancestors: ancestors}
		if field.ObjectDefinition.Kind == ast.Object {
			path.objectType = field.ObjectDefinition
		}
		if c.typePaths[path] == nil {
			c.typePaths[path] = new(path)
		}
		list = append(list, fieldOccurrence{field, c.typePaths[path]})
	}
	return list
}

// checkFields checks all the fields below one response path, recursively.
func (c *mergeChecker) checkFields(fields []fieldOccurrence) *gqlerror.Error {
	for _, group := range groupByResponseKey(fields, func(o fieldOccurrence) *ast.Field { return o.field }) {
		if err := c.checkSignatures(group); err != nil {
			return err
		}
		var subfields []fieldOccurrence
		for _, o := range group {
			if first, other := getFieldType(group[0].field), getFieldType(o.field); !c.hasSameShape(first, other) {
				return newConflictError(o.field, "they return the types "+first.String()+" and "+other.String())
			}
			subfields = c.appendOccurrences(subfields, o.field.SelectionSet, o.path)
		}
		if err := c.checkFields(subfields); err != nil {
			return err
		}
	}
	return nil
}

// checkSignatures checks the names and arguments of the fields at one response path.
func (c *mergeChecker) checkSignatures(group []fieldOccurrence) *gqlerror.Error {
	differsFromFirst := func(o fieldOccurrence) bool {
		return c.signatures.getSignature(o.field) != c.signatures.getSignature(group[0].field)
	}
	if !slices.ContainsFunc(group[1:], differsFromFirst) {
		return nil
	}

	type variant struct {
		signature signature
		path      *typePath
	}
	var variants []variant
	isCompared := map[variant]bool{}
	for _, o := range group {
		current := variant{c.signatures.getSignature(o.field), o.path}
		if isCompared[current] {
			continue
		}
		if c.comparisonCount += len(variants); c.comparisonCount > maxMergeComparisons {
			return newTooComplexError("Merging the document's fields takes more than %d comparisons. Give different fields different aliases.", maxMergeComparisons)
		}
		for _, previous := range variants {
			if previous.signature != current.signature && !areMutuallyExclusive(previous.path, current.path) {
				return newConflictError(o.field, "they differ in name or arguments")
			}
		}
		variants, isCompared[current] = append(variants, current), true
	}
	return nil
}

// areMutuallyExclusive reports whether two paths of equal length have different object
// types at some level, in which case their fields never apply to the same value.
func areMutuallyExclusive(a, b *typePath) bool {
	for ; a != b; a, b = a.ancestors, b.ancestors {
		if a.objectType != b.objectType && a.objectType != nil && b.objectType != nil {
			return true
		}
	}
	return false
}

// hasSameShape is the specification's SameResponseShape, without its recursion into subfields.
func (c *mergeChecker) hasSameShape(a, b *ast.Type) bool {
	switch {
	case a.NonNull != b.NonNull, (a.Elem == nil) != (b.Elem == nil):
		return false
	case a.Elem != nil:
		return c.hasSameShape(a.Elem, b.Elem)
	default:
		return a.NamedType == b.NamedType || c.schema.Types[a.NamedType].IsCompositeType() && c.schema.Types[b.NamedType].IsCompositeType()
	}
}

var typenameType = ast.NonNullNamedType("String", nil)

// getFieldType returns the type of field. gqlparser incorrectly declares __typename as nullable.
func getFieldType(field *ast.Field) *ast.Type {
	if field.Name == "__typename" {
		return typenameType
	}
	return field.Definition.Type
}

func newConflictError(field *ast.Field, reason string) *gqlerror.Error {
	return toClientError(errcode.ValidationFailed,
		gqlerror.ErrorPosf(field.Position, "Fields %q conflict because %s. Give them different aliases.", field.Alias, reason))
}
