package plan

import (
	"bytes"
	"context"
	"errors"

	"github.com/99designs/gqlgen/graphql"

	"github.com/foyer/foyer/graph/fastjson"
)

// ErrNotCalled is the error of a Resolver that has left its field to gqlgen.
var ErrNotCalled = errors.New("the plan did not call the resolver")

// execution is the state of one call of Plan.Execute.
type execution struct {
	plan      *Plan
	operation *graphql.OperationContext
	decoder   Decoder

	results []fastjson.Result // of the steps that have run
	err     error             // of the last of them

	resultArray   [maxStepCount]fastjson.Result
	fieldContexts [1 + maxStepCount]graphql.FieldContext // the first is the operation's own
}

// Execute runs p for the operation in ctx, and appends the response's data to data.
//
// If it returns false it has appended nothing, and gqlgen must execute the operation with the
// same ctx. The operation's ResolverMiddleware then supplies the results of the steps that have run.
func (p *Plan) Execute(ctx context.Context, data *bytes.Buffer) bool {
	e := &execution{plan: p, operation: graphql.GetOperationContext(ctx)}
	e.results = e.resultArray[:0]
	e.operation.RootResolverMiddleware(ctx, e.runSteps)
	if e.err == nil && e.writeData(data) {
		return true
	}
	e.replayResults()
	return false
}

// runSteps is a graphql.RootResolver. It stops after a step that fails, and before one that is not called.
func (e *execution) runSteps(ctx context.Context) graphql.Marshaler {
	e.fieldContexts[0].Object = e.plan.rootType
	ctx = graphql.WithFieldContext(ctx, &e.fieldContexts[0])
	var parent any
	for i := range e.plan.steps {
		step, fieldContext := &e.plan.steps[i], &e.fieldContexts[1+i]
		fieldContext.Object, fieldContext.Field = step.objectType, step.field.ToCollectedField()
		fieldContext.IsMethod, fieldContext.IsResolver = true, true
		ctx = graphql.WithFieldContext(ctx, fieldContext)

		value, err := e.runStep(ctx, step, parent)
		if err == ErrNotCalled { //nolint:errorlint // Only generated code returns it.
			break
		}
		e.results = append(e.results, fastjson.Result{Field: step.field.Field, Value: value, Write: step.Write})
		if e.err = err; err != nil {
			break
		}
		parent = value
	}
	return nil
}

func (e *execution) runStep(ctx context.Context, step *step, parent any) (value any, err error) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			err = e.operation.RecoverFunc(ctx, panicValue)
		}
	}()
	e.decoder = Decoder{field: step.field.Field, variables: e.operation.Variables}
	return step.Resolve(ctx, parent, &e.decoder)
}

func (e *execution) writeData(data *bytes.Buffer) (ok bool) {
	defer func() { _ = recover() }() // A model's method will panic again in gqlgen, which reports it with its path.
	return fastjson.MarshalRoot(data, e.operation, e.plan.steps[0].field, e.results)
}

// replayResults makes gqlgen use e's results instead of calling their directives and resolvers.
func (e *execution) replayResults() {
	middleware := e.operation.ResolverMiddleware
	e.operation.ResolverMiddleware = func(ctx context.Context, next graphql.Resolver) (any, error) {
		field := graphql.GetFieldContext(ctx).Field.Field
		for i, result := range e.results {
			if result.Field != field {
				continue
			}
			next = func(context.Context) (any, error) {
				if i < len(e.results)-1 {
					return result.Value, nil
				}
				return result.Value, e.err
			}
		}
		return middleware(ctx, next)
	}
}
