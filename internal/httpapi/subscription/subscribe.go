package subscription

import (
	"context"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/graph"
	"github.com/foyer/foyer/internal/httpapi/execution"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/realtime"
)

// startCost covers reading and indexing the user's friends.
var startCost = quota.Cost{Work: quota.ExclusiveWork / 2}

// startSubscription starts op, or returns the errors that reject it. Until ctx ends or stop is
// called, each response is passed to send, which must not retain it. If the resolver ends the
// subscription, onEnd receives the reason. Delivery on conn must be paused.
func (h *Handler) startSubscription(ctx context.Context, conn *realtime.Conn, op operation.Prepared, send func(*graphql.Response), onEnd func(reason error)) (stop func(), errs gqlerror.List) {
	start := time.Now()
	operationContext := execution.NewOperationContext(op)
	// Validation does not evaluate @skip and @include, which can depend on variables.
	if len(graphql.CollectFields(operationContext, op.Definition.SelectionSet, []string{"Subscription"})) != 1 {
		h.deps.Metrics.CountRejection(string(apierror.BadUserInput))
		return nil, gqlhttp.NewErrorList(apierror.BadUserInput, "A subscription must select exactly one field.")
	}
	ticket, err := h.reserveQuota(conn, startCost)
	if err != nil {
		return nil, gqlerror.List{h.deps.Engine.PresentError(ctx, err)}
	}
	defer ticket.Close()
	release, err := conn.ReserveSubscription(op.RetainedBytes)
	if err != nil {
		h.deps.Metrics.CountRejection(string(apierror.QueryTooComplex))
		return nil, gqlerror.List{h.deps.Engine.PresentError(ctx, err)}
	}
	ctx, cancel := context.WithCancel(ctx)
	stop = sync.OnceFunc(func() { cancel(); release() })
	context.AfterFunc(ctx, stop)

	var responses execution.ResponseIterator
	stream := &graph.Stream{Conn: conn, End: onEnd}
	stream.Flush = func() {
		defer h.recoverPanic(ctx, conn)
		if response := responses.Next(); response != nil {
			send(response)
			conn.Throttle(len(response.Data))
		}
	}
	responses = h.deps.Engine.StartSubscription(ctx, op, operationContext, stream)
	h.deps.Metrics.ObserveRequest(op.RootFields, time.Since(start))
	if stream.IsStarted {
		return stop, nil
	}
	defer stop()
	return nil, responses.Next().Errors
}

// reserveQuota returns a Ticket, which must be closed, with cost reserved for conn's quota key.
// A failure cancels conn, since clients retry after a disconnection but not after an error message.
func (h *Handler) reserveQuota(conn *realtime.Conn, cost quota.Cost) (quota.Ticket, error) {
	ticket, err := h.deps.Scheduler.Admit(conn.QuotaKey())
	if err == nil {
		err = ticket.Reserve(conn.Context(), cost)
	}
	if err != nil {
		conn.Cancel(&apierror.Error{Code: apierror.Unavailable, Message: "the caller has too many requests in flight; reconnect", Cause: err})
		ticket.Close()
		return quota.Ticket{}, err
	}
	return ticket, nil
}
