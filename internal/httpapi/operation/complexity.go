package operation

import (
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// complexityWalker walks an unvalidated document with its fragments expanded, and stops at
// the first exceeded limit. It counts every node that it visits, which bounds both this
// walk and the later passes over the same nodes.
//
// It ignores type conditions and directives, so each count is an upper bound.
type complexityWalker struct {
	schema      *ast.Schema
	fragments   map[string]*ast.FragmentDefinition
	isExpanding map[string]bool // by fragment name, to detect cycles
	maxNodes    int
	documentStats
	operationStats
	err *gqlerror.Error
}

// documentStats describes a whole document.
type documentStats struct {
	nodeCount     int  // selections, directives and values
	hasDirectives bool // if so, the selected fields may depend on variables
}

// operationStats describes the operation or fragment definition that is being walked.
type operationStats struct {
	aliasCount          int
	expensiveFieldCount int
	responseFieldCount  int
}

// selectionContext describes the position of a selection set in its operation.
type selectionContext struct {
	parentType    *ast.Definition // nil if the schema has no such type
	fieldDepth    int
	fragmentDepth int
	objectCount   int       // the product of the sizes of the enclosing lists
	parentPage    sizeBound // the page size of the enclosing field
}

// checkComplexity applies the limits on the size of doc and of each of its operations.
func checkComplexity(schema *ast.Schema, doc *ast.QueryDocument, maxNodes int) (documentStats, *gqlerror.Error) {
	if len(doc.Fragments) > maxFragments {
		return documentStats{}, newTooComplexError("The document has more than %d fragments.", maxFragments)
	}
	w := complexityWalker{
		schema:      schema,
		fragments:   make(map[string]*ast.FragmentDefinition, len(doc.Fragments)),
		isExpanding: map[string]bool{},
		maxNodes:    maxNodes,
	}
	for _, fragment := range doc.Fragments {
		if w.fragments[fragment.Name] == nil { // The validator also uses the first of duplicate names.
			w.fragments[fragment.Name] = fragment
		}
	}
	for _, op := range doc.Operations {
		w.operationStats = operationStats{}
		w.checkLimit(len(op.VariableDefinitions), maxVariables, "The operation has more than %d variables.")
		w.walkSelections(op.SelectionSet, selectionContext{parentType: getRootType(schema, op.Operation), objectCount: 1, parentPage: noPageSize})
	}
	// The validator also visits each fragment definition separately, even an unused one.
	for _, fragment := range doc.Fragments {
		w.operationStats = operationStats{}
		w.walkFragment(fragment, selectionContext{parentPage: noPageSize})
	}
	return w.documentStats, w.err
}

func getRootType(schema *ast.Schema, kind ast.Operation) *ast.Definition {
	switch kind {
	case ast.Mutation:
		return schema.Mutation
	case ast.Subscription:
		return schema.Subscription
	default:
		return schema.Query
	}
}

// checkLimit records an error if count exceeds limit, which is the argument of format.
func (w *complexityWalker) checkLimit(count, limit int, format string) {
	if count > limit && w.err == nil {
		w.err = newTooComplexError(format, limit)
	}
}

// countNode counts one node and reports whether the walk should continue.
func (w *complexityWalker) countNode() bool {
	w.nodeCount++
	w.checkLimit(w.nodeCount, w.maxNodes, "With its fragments expanded, the document has more than %d selections and values.")
	return w.err == nil
}

func (w *complexityWalker) walkSelections(set ast.SelectionSet, current selectionContext) {
	w.checkLimit(current.fragmentDepth, maxNestingDepth, "The document nests fragments more than %d deep.")
	for _, selection := range set {
		if !w.countNode() {
			return
		}
		switch s := selection.(type) {
		case *ast.Field:
			w.walkField(s, current)
		case *ast.InlineFragment:
			w.walkDirectives(s.Directives)
			w.walkSelections(s.SelectionSet, w.enterFragment(s.TypeCondition, current))
		case *ast.FragmentSpread:
			w.walkDirectives(s.Directives)
			// The validator reports unknown fragments and cycles.
			if fragment := w.fragments[s.Name]; fragment != nil && !w.isExpanding[s.Name] {
				w.walkFragment(fragment, current)
			}
		}
	}
}

func (w *complexityWalker) walkFragment(fragment *ast.FragmentDefinition, current selectionContext) {
	w.isExpanding[fragment.Name] = true
	w.walkDirectives(fragment.Directives)
	w.walkSelections(fragment.SelectionSet, w.enterFragment(fragment.TypeCondition, current))
	w.isExpanding[fragment.Name] = false
}

func (w *complexityWalker) enterFragment(typeCondition string, current selectionContext) selectionContext {
	if typeCondition != "" {
		current.parentType = w.schema.Types[typeCondition]
	}
	current.fragmentDepth++
	return current
}

func (w *complexityWalker) walkField(field *ast.Field, current selectionContext) {
	if field.Alias != field.Name {
		w.aliasCount++
	}
	if current.fieldDepth == 0 && expensiveFields[field.Name] {
		w.expensiveFieldCount++
	}
	w.responseFieldCount += current.objectCount
	w.checkLimit(w.expensiveFieldCount, maxExpensiveFields, "The operation has more than %d fields that check a credential, start a sign-in or an enrollment, or send mail.")
	w.checkLimit(w.aliasCount, maxAliases, "The operation has more than %d aliases.")
	w.checkLimit(current.fieldDepth+1, maxFieldDepth, "The operation is more than %d fields deep.")
	w.checkLimit(w.responseFieldCount, maxResponseFields, "The operation could return more than %d fields. Request smaller pages or fewer fields.")
	w.walkArguments(field.Arguments)
	w.walkDirectives(field.Directives)
	if len(field.SelectionSet) > 0 {
		w.walkSelections(field.SelectionSet, w.enterField(field, current))
	}
}

// enterField returns the context of field's selection set. For a field of an interface,
// the sizes are the largest of any implementation.
func (w *complexityWalker) enterField(field *ast.Field, current selectionContext) selectionContext {
	child := selectionContext{fieldDepth: current.fieldDepth + 1, fragmentDepth: current.fragmentDepth, objectCount: current.objectCount}
	if current.parentType == nil {
		return child
	}
	declared := current.parentType.Fields.ForName(field.Name)
	if declared == nil {
		return child
	}
	child.parentType = w.schema.Types[declared.Type.Name()]
	for objectType := range iterateConcreteTypes(w.schema, current.parentType) {
		sizes := getFieldSizes(w.schema, field, declared, objectType, current.parentPage)
		child.objectCount = max(child.objectCount, current.objectCount*sizes.values.count)
		child.parentPage = child.parentPage.union(sizes.childPage)
	}
	return child
}

func (w *complexityWalker) walkDirectives(directives ast.DirectiveList) {
	w.hasDirectives = w.hasDirectives || len(directives) > 0
	for _, directive := range directives {
		if !w.countNode() {
			return
		}
		w.walkArguments(directive.Arguments)
	}
}

func (w *complexityWalker) walkArguments(args ast.ArgumentList) {
	for _, arg := range args {
		w.walkValue(arg.Value)
	}
}

func (w *complexityWalker) walkValue(value *ast.Value) {
	if !w.countNode() {
		return
	}
	for _, child := range value.Children {
		w.walkValue(child.Value)
	}
}
