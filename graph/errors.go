package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

// NewErrorPresenter returns the function that converts errors for clients. An apierror.Error keeps its code
// and message. Any other error is logged and presented as INTERNAL, with the request ID of the log line.
func NewErrorPresenter(log *slog.Logger) graphql.ErrorPresenterFunc {
	return func(ctx context.Context, err error) *gqlerror.Error {
		gqlErr := graphql.DefaultErrorPresenter(ctx, err)
		if gqlErr.Extensions["code"] != nil {
			return gqlErr // a parse or validation error
		}
		apiErr := toAPIError(ctx, err, gqlErr)
		extensions := map[string]any{"code": string(apiErr.Code)}
		switch apiErr.Code {
		case apierror.InvalidInput:
			extensions["code"] = string(apierror.BadUserInput)
		case apierror.RateLimited:
			extensions["retryAfterSeconds"] = apiErr.GetRetryAfterSeconds()
		case apierror.Internal:
			extensions["requestId"] = auth.RequestFromContext(ctx).ID
			log.ErrorContext(ctx, "internal error", "error", err)
		}
		if apiErr.Field != "" {
			extensions["field"] = apiErr.Field
		}
		return &gqlerror.Error{Message: apiErr.Message, Path: gqlErr.Path, Locations: gqlErr.Locations, Extensions: extensions}
	}
}

func toAPIError(ctx context.Context, err error, gqlErr *gqlerror.Error) *apierror.Error {
	if apiErr, ok := errors.AsType[*apierror.Error](err); ok {
		return apiErr
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return apierror.New(apierror.Unavailable, "the request timed out; try again")
	}
	// Args is nil for a field with arguments only if unmarshaling them failed.
	if field := graphql.GetFieldContext(ctx); field != nil && field.Args == nil && field.Field.Field != nil && len(field.Field.Arguments) > 0 {
		return apierror.New(apierror.BadUserInput, "%s: %s", gqlErr.Path, gqlErr.Message)
	}
	return apierror.New(apierror.Internal, "internal error")
}

// RecoverPanic converts a resolver's panic into an error that the error presenter logs.
func RecoverPanic(_ context.Context, panicValue any) error {
	return &apierror.Error{Code: apierror.Internal, Message: "internal error", Cause: fmt.Errorf("panic: %v\n%s", panicValue, debug.Stack())}
}

// splitUserErrors returns a mutation's error as the payload's errors if
// its code is a UserErrorCode, and otherwise as a top-level error.
func splitUserErrors(err error) ([]model.UserError, error) {
	apiErr, ok := errors.AsType[*apierror.Error](err)
	if !ok || !model.UserErrorCode(apiErr.Code).IsValid() {
		return nil, err
	}
	userError := model.UserError{Code: model.UserErrorCode(apiErr.Code), Message: apiErr.Message, Field: nilIfZero(apiErr.Field)}
	if apiErr.Code == apierror.RateLimited {
		userError.RetryAfterSeconds = new(apiErr.GetRetryAfterSeconds())
	}
	return []model.UserError{userError}, nil
}

// newResultPayload returns the result of a mutation that returned err, which may be nil.
func newResultPayload(err error) (*model.ResultPayload, error) {
	userErrors, err := splitUserErrors(err)
	return &model.ResultPayload{Errors: userErrors}, err
}
