package operation

import (
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator/core"

	"github.com/foyer/foyer/graph/fastjson"
	"github.com/foyer/foyer/graph/plan"
)

// The memory that a cached analysis retains in addition to the document's text, rounded up.
const (
	bytesPerToken     = 320
	bytesPerNode      = 128
	bytesPerError     = 1024
	bytesPerEntry     = 1024
	bytesPerOperation = 1024 // with its plan
)

// source is the input of analyzeDocument, and the key under which its result is cached.
type source struct {
	text      string
	isBackend bool // selects the limit multiplier
}

// analysis is the result of the checks that do not depend on variables. It has either
// errs or operations.
type analysis struct {
	errs       gqlerror.List
	operations []*Operation
	tokenCount int // bounds the size of the syntax tree
	nodeCount  int // bounds the number of fields in the selection caches
}

func newFailedAnalysis(errs ...*gqlerror.Error) *analysis { return &analysis{errs: errs} }

// estimateBytes returns the memory that a retains, rounded up, for a document with this text.
func (a *analysis) estimateBytes(text string) int {
	return bytesPerEntry + len(a.operations)*bytesPerOperation + 2*len(text) + a.tokenCount*bytesPerToken + a.nodeCount*bytesPerNode + len(a.errs)*bytesPerError
}

// selectOperation returns the operation with this name or, if name is empty, the only one.
func (a *analysis) selectOperation(name string) (*Operation, *gqlerror.Error) {
	if name == "" {
		if len(a.operations) > 1 {
			return nil, newValidationError("The document has several operations. Choose one with operationName.")
		}
		return a.operations[0], nil
	}
	for _, op := range a.operations {
		if op.Definition.Name == name {
			return op, nil
		}
	}
	return nil, newValidationError("The document has no operation named %q.", name)
}

// analyzeDocument parses and validates src, and builds its operations. The cheapest
// checks run first, and each bounds the work of the following ones.
func analyzeDocument(schema *ast.Schema, resolvers plan.Resolvers, src source) *analysis {
	input := &ast.Source{Input: src.text}
	tokenCount, limitErr := countTokens(input, scaleLimit(maxTokens, src.isBackend))
	if limitErr != nil {
		return newFailedAnalysis(limitErr)
	}
	doc, err := parser.ParseQuery(input)
	if err != nil {
		return newFailedAnalysis(newSyntaxError(err))
	}
	if len(doc.Operations) == 0 {
		return newFailedAnalysis(newValidationError("The document has no operation."))
	}
	stats, limitErr := checkComplexity(schema, doc, scaleLimit(maxNodes, src.isBackend))
	if limitErr != nil {
		return newFailedAnalysis(limitErr)
	}

	var events core.Events
	isUsedAsNonNull := observeNonNullUses(&events)
	if errs := validateDocument(schema, doc, &events); errs != nil {
		return newFailedAnalysis(errs...)
	}
	signatures := signatureCache{}
	if err := checkFieldMerging(schema, doc, signatures); err != nil {
		return newFailedAnalysis(err)
	}

	result := &analysis{tokenCount: tokenCount, nodeCount: stats.nodeCount}
	documentWork := int64(len(src.text) + stats.nodeCount*selectionWork)
	for _, def := range doc.Operations {
		op := &Operation{Text: src.text, Document: doc, Definition: def, rootFieldByKey: map[string]string{}}
		if !stats.hasDirectives {
			op.Selection = fastjson.NewSelection(def.SelectionSet)
		}
		op.costModel, op.RepeatedFields = buildCostModel(schema, def, signatures, documentWork)
		for field := range iterateFields(def.SelectionSet) {
			op.rootFieldByKey[field.Alias] = field.Name
			if !slices.Contains(op.RootFields, field.Name) {
				op.RootFields = append(op.RootFields, field.Name)
			}
		}
		for _, variable := range def.VariableDefinitions {
			if !variable.Type.NonNull && isUsedAsNonNull[variable] {
				op.nonNullVariables = append(op.nonNullVariables, variable.Variable)
			}
		}
		result.operations = append(result.operations, op)
	}
	// This is a separate pass because operations share fragments.
	for _, op := range result.operations {
		op.RetainedBytes = result.estimateBytes(src.text)
		adaptForExecutor(op.Definition.SelectionSet)
		if op.Selection != nil {
			op.Plan = plan.New(schema, resolvers, doc, op.Definition.Operation, op.Selection)
		}
	}
	return result
}

// adaptForExecutor makes two changes to a validated selection set, recursively:
//
//   - It removes @defer, as a server may. gqlgen would leave the deferred fields for a
//     later payload, which no transport here sends.
//   - It clears each field's ObjectDefinition. gqlgen merges two fields only if those types
//     are equal or one implements the other, so a field selected through two interfaces,
//     or through a union and its member, would be executed and written twice.
func adaptForExecutor(set ast.SelectionSet) {
	isDefer := func(d *ast.Directive) bool { return d.Name == "defer" }
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			s.ObjectDefinition = nil
			adaptForExecutor(s.SelectionSet)
		case *ast.InlineFragment:
			s.Directives = slices.DeleteFunc(s.Directives, isDefer)
			adaptForExecutor(s.SelectionSet)
		case *ast.FragmentSpread:
			s.Directives = slices.DeleteFunc(s.Directives, isDefer)
			adaptForExecutor(s.Definition.SelectionSet)
		}
	}
}

// observeNonNullUses returns the set of variables that are used in a non-null position.
// The set is populated when validation runs with events.
func observeNonNullUses(events *core.Events) map[*ast.VariableDefinition]bool {
	uses := map[*ast.VariableDefinition]bool{}
	events.OnValue(func(w *core.Walker, v *ast.Value) {
		if w.CurrentOperation != nil && v.VariableDefinition != nil && v.ExpectedType != nil && v.ExpectedType.NonNull {
			uses[v.VariableDefinition] = true
		}
	})
	return uses
}
