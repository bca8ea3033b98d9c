package execution

import (
	"bytes"
	"cmp"
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/graph"
	"github.com/foyer/foyer/graph/fastjson"
	"github.com/foyer/foyer/graph/generated"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/httpapi/operation"
)

// maxResponseErrors limits the errors in the response to an executed operation.
const maxResponseErrors = 100

// Execute executes a query or a mutation. It returns nil if ctx ended before execution started.
// queryMiddleware runs around each root field of a query; it may be nil, and must be for a mutation.
// The response's Data may alias buffer.
func (e *Engine) Execute(ctx context.Context, op operation.Prepared, queryMiddleware graphql.RootFieldMiddleware, buffer *bytes.Buffer) *graphql.Response {
	if ctx.Err() != nil {
		return nil
	}
	operationContext := NewOperationContext(op)
	if queryMiddleware != nil {
		operationContext.RootResolverMiddleware = queryMiddleware
	}
	ctx = graph.WithRequestCache(ctx, op.RepeatedFields)
	ctx = graphql.WithOperationContext(fastjson.WithSelectionCache(ctx, op.Selection), operationContext)
	if op.Plan != nil && op.Plan.Execute(ctx, buffer) {
		return &graphql.Response{Data: buffer.Bytes()}
	}

	if op.Definition.Operation == ast.Mutation {
		operationContext.RootResolverMiddleware = newMutationMiddleware()
	}
	// gqlgen's Executor would return no response if ctx has ended, although the plan may have run a mutation.
	ctx = graphql.WithResponseContext(ctx, e.presentError, graph.RecoverPanic)
	response := e.schema.Exec(ctx)(ctx)
	response.Errors = graphql.GetErrors(ctx)
	e.countAndTruncateErrors(op.Operation, response)
	return response
}

// newMutationMiddleware returns a middleware that skips the root fields after one that fails with
// a top-level error. Every mutation field is non-null, so the response then has no data: the
// remaining fields would take effect unreported or, during an outage, each wait for Redis in turn.
func newMutationMiddleware() graphql.RootFieldMiddleware {
	var failure graphql.Marshaler
	return func(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
		if failure != nil {
			return failure
		}
		result := next(ctx)
		if result == graphql.Null || result == graphql.RequiredNull {
			failure = result
		}
		return result
	}
}

// StartSubscription calls the resolver of op, which delivers its events through stream.
// operationContext must be NewOperationContext(op).
func (e *Engine) StartSubscription(ctx context.Context, op operation.Prepared, operationContext *graphql.OperationContext, stream *graph.Stream) ResponseIterator {
	// The variables are the same for every event, so the selection can always be cached.
	selection := cmp.Or(op.Selection, fastjson.NewSelection(op.Definition.SelectionSet))
	next, ctx := e.executor.DispatchOperation(fastjson.WithSelectionCache(graph.WithStream(ctx, stream), selection), operationContext)
	return ResponseIterator{ctx: ctx, next: next, op: op.Operation, engine: e}
}

// NewOperationContext returns gqlgen's context for op. It replaces the executor's
// CreateOperationContext, whose validation package operation has already performed.
func NewOperationContext(op operation.Prepared) *graphql.OperationContext {
	return &graphql.OperationContext{
		RawQuery:               op.Text,
		Doc:                    op.Document,
		Operation:              op.Definition,
		OperationName:          op.Definition.Name,
		Variables:              op.Variables,
		RecoverFunc:            graph.RecoverPanic,
		ResolverMiddleware:     generated.FastJSONMiddleware,
		RootResolverMiddleware: func(ctx context.Context, next graphql.RootResolver) graphql.Marshaler { return next(ctx) },
	}
}

// countAndTruncateErrors counts the response's errors in the metrics, and then truncates them to maxResponseErrors.
func (e *Engine) countAndTruncateErrors(op *operation.Operation, response *graphql.Response) {
	for _, err := range response.Errors {
		e.metrics.CountError(op.RootField(err.Path), gqlhttp.GetErrorCode(err))
	}
	response.Errors = response.Errors[:min(len(response.Errors), maxResponseErrors)]
}

// ResponseIterator produces the responses of a subscription.
type ResponseIterator struct {
	ctx    context.Context
	next   graphql.ResponseHandler
	op     *operation.Operation
	engine *Engine
}

// Next returns the next response, or nil if there is none.
func (it ResponseIterator) Next() *graphql.Response {
	response := it.next(it.ctx)
	if response != nil {
		it.engine.countAndTruncateErrors(it.op, response)
	}
	return response
}
