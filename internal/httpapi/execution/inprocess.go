package execution

import (
	"bytes"
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/platform/quota"
)

// ExecuteInProcess executes a JSON request for a query or a mutation as the
// Principal in ctx, with the limits of a backend. The result is never nil.
func (e *Engine) ExecuteInProcess(ctx context.Context, rawRequest []byte) *graphql.Response {
	const isBackend = true
	request, decodeErr := operation.DecodeJSON(rawRequest, isBackend)
	if decodeErr != nil {
		return &graphql.Response{Errors: gqlerror.List{decodeErr}}
	}
	op, errs := e.Prepare(ctx, new(quota.Ticket), request, isBackend)
	if errs != nil {
		return &graphql.Response{Errors: errs}
	}
	response := e.Execute(ctx, op, nil, new(bytes.Buffer))
	if response == nil {
		return &graphql.Response{Errors: gqlerror.List{e.PresentError(ctx, context.DeadlineExceeded)}}
	}
	return response
}
