// Package plan executes the most common kind of operation without gqlgen's executor.
//
// An operation has a plan if its fields with resolvers form one chain from the root, as in
// { me { username history { nodes { title } } } }. Such resolvers cannot run concurrently,
// so a plan calls them in order and then writes the response with package fastjson. The
// generator in internal/tools/gqlgen emits the calls, to the same resolvers and directives.
//
// A plan produces only responses without errors. In any other case gqlgen executes the
// operation, and receives the results that the plan has so far, so that no resolver runs twice.
package plan

import (
	"context"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/graph/fastjson"
)

// Resolver is the generated code for one field that has a resolver.
type Resolver struct {
	// Resolve decodes the arguments, and calls the field's directive and resolver on parent.
	// It returns ErrNotCalled instead if parent is null or the Decoder has failed.
	Resolve func(ctx context.Context, parent any, decoder *Decoder) (any, error)
	// Write writes a result of Resolve.
	Write fastjson.WriteFunc
}

// Resolvers maps a schema coordinate, such as Account.history, to its Resolver.
type Resolvers map[string]Resolver

// Plan is a prepared operation. It is safe for concurrent use.
type Plan struct {
	rootType string
	steps    []step
}

// maxStepCount lets an execution keep its state in one allocation.
const maxStepCount = 3

// step is the call of one resolver, on the result of the preceding step.
type step struct {
	Resolver
	objectType string
	field      *fastjson.Field
}

// New returns the plan of a validated query or mutation, or nil if it has none.
// root is the operation's selection set, whose fields must not depend on variables.
func New(schema *ast.Schema, resolvers Resolvers, document *ast.QueryDocument, operation ast.Operation, root *fastjson.Selection) *Plan {
	rootType := map[ast.Operation]*ast.Definition{ast.Query: schema.Query, ast.Mutation: schema.Mutation}[operation]
	if rootType == nil {
		return nil
	}
	p := planner{
		ctx:       graphql.WithOperationContext(context.Background(), &graphql.OperationContext{Doc: document}),
		schema:    schema,
		resolvers: resolvers,
	}
	fields := root.Collect(p.ctx, []string{rootType.Name})
	if len(fields) != 1 || resolvers[rootType.Name+"."+fields[0].Name].Resolve == nil || !p.addSteps(rootType, root, 0) {
		return nil
	}
	return &Plan{rootType: rootType.Name, steps: p.steps}
}

type planner struct {
	ctx       context.Context // for collecting fields
	schema    *ast.Schema
	resolvers Resolvers
	steps     []step
}

// outsideChain is the step index for the selection set of a list, or of a field without a resolver.
const outsideChain = -1

// addSteps adds the resolver fields at and below selection, and reports whether they extend the
// chain. stepIndex is the index of the only step that selection itself may contain.
func (p *planner) addSteps(object *ast.Definition, selection *fastjson.Selection, stepIndex int) bool {
	if object.Kind != ast.Object {
		return false // The selected fields depend on the result's type.
	}
	fields := selection.Collect(p.ctx, []string{object.Name})
	for i := range fields {
		field, childStepIndex := &fields[i], outsideChain
		// Validation may have bound the field to an interface, whose arguments can differ.
		definition := object.Fields.ForName(field.Name)
		if resolver, ok := p.resolvers[object.Name+"."+field.Name]; ok {
			// A result is identified by its ast.Field, which a fragment on a recursive type can select at two depths.
			isRepeated := slices.ContainsFunc(p.steps, func(s step) bool { return s.field.Field == field.Field })
			if stepIndex != len(p.steps) || stepIndex == maxStepCount || definition != field.Definition || isRepeated {
				return false
			}
			p.steps = append(p.steps, step{resolver, object.Name, field})
			if definition.Type.Elem == nil {
				childStepIndex = stepIndex + 1
			}
		}
		if len(field.SelectionSet) > 0 && !p.addSteps(p.schema.Types[definition.Type.Name()], &field.Selection, childStepIndex) {
			return false
		}
	}
	return true
}
