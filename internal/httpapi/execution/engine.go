// Package execution prepares GraphQL operations within the caller's quota and
// executes them, by their plans or with gqlgen. Every transport uses it.
package execution

import (
	"context"
	"log/slog"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/graph"
	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/platform/metrics"
	"github.com/foyer/foyer/internal/platform/quota"
)

// Engine prepares and executes the operations of one schema. It is safe for concurrent use.
type Engine struct {
	preparer     *operation.Preparer
	schema       graph.Schema
	executor     *executor.Executor // of subscriptions
	presentError graphql.ErrorPresenterFunc
	metrics      *metrics.Metrics
}

// NewEngine returns an Engine for schema. It counts errors in registry and logs the internal ones.
func NewEngine(schema graph.Schema, registry *metrics.Metrics, log *slog.Logger) *Engine {
	engine := &Engine{
		preparer:     operation.NewPreparer(schema.Schema(), schema.PlanResolvers),
		schema:       schema,
		executor:     executor.New(schema.ExecutableSchema),
		presentError: graph.NewErrorPresenter(log),
		metrics:      registry,
	}
	engine.executor.SetErrorPresenter(engine.presentError)
	engine.executor.SetRecoverFunc(graph.RecoverPanic)
	return engine
}

// PresentError converts err to the error that a client may see, as for a resolver's error.
func (e *Engine) PresentError(ctx context.Context, err error) *gqlerror.Error {
	return e.presentError(ctx, err)
}

// exclusiveCost is reserved for work whose cost is not known in advance.
var exclusiveCost = quota.Cost{Work: quota.ExclusiveWork}

// GetDecodingCost returns the cost of decoding rawRequest, and of each use of its variables.
func GetDecodingCost(rawRequest []byte) quota.Cost {
	if len(rawRequest) > quota.MaxUntrackedBytes {
		return exclusiveCost
	}
	return quota.Cost{}
}

// Prepare is operation.Preparer.Prepare, with the validation of an uncached document charged to ticket.
func (e *Engine) Prepare(ctx context.Context, ticket *quota.Ticket, request *operation.Request, isBackend bool) (operation.Prepared, gqlerror.List) {
	return e.preparer.Prepare(request, isBackend, func() *gqlerror.Error {
		if err := ticket.Reserve(ctx, exclusiveCost); err != nil {
			return e.presentError(ctx, err)
		}
		return nil
	})
}
