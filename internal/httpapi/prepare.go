package httpapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/internal/httpapi/execution"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/quota"
)

// rejection is the response to a request that was read but will not be executed.
type rejection struct {
	status int
	errs   gqlerror.List
}

func newRejection(status int, code apierror.Code, message string) *rejection {
	return &rejection{status, gqlhttp.NewErrorList(code, message)}
}

func (h *handler) writeRejection(w http.ResponseWriter, r *http.Request, rejected *rejection) {
	switch rejected.status {
	case http.StatusServiceUnavailable:
		h.errorWriter.WriteRetryableError(w, r, rejected.errs[0])
		return
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", "POST")
	}
	h.errorWriter.WriteErrors(w, r, rejected.status, rejected.errs)
}

// prepareOperation decodes and validates rawRequest, and reserves the operation's cost with ticket.
func (h *handler) prepareOperation(ctx context.Context, r *http.Request, ticket *quota.Ticket, rawRequest []byte, isBackend bool) (request *operation.Request, op operation.Prepared, _ *rejection) {
	reserveCost := func(cost quota.Cost) *rejection {
		if err := ticket.Reserve(ctx, cost); err != nil {
			return &rejection{http.StatusServiceUnavailable, gqlerror.List{h.engine.PresentError(ctx, err)}}
		}
		return nil
	}
	decodingCost := execution.GetDecodingCost(rawRequest)
	if rejected := reserveCost(decodingCost); rejected != nil {
		return nil, op, rejected
	}
	var decodeErr *gqlerror.Error
	if r.Method == http.MethodGet {
		request, decodeErr = operation.DecodeURL(r.URL.RawQuery)
	} else {
		request, decodeErr = operation.DecodeJSON(rawRequest, isBackend)
	}
	if decodeErr != nil {
		return nil, op, &rejection{http.StatusBadRequest, gqlerror.List{decodeErr}}
	}
	op, errs := h.engine.Prepare(ctx, ticket, request, isBackend)
	if errs != nil {
		return nil, op, &rejection{getDocumentErrorStatus(r, errs[0]), errs}
	}
	if rejected := checkTransport(r, op); rejected != nil {
		return nil, op, rejected
	}
	return request, op, reserveCost(quota.Cost{ResponseBytes: op.Cost.ResponseBytes, Work: op.Cost.Work + decodingCost.Work})
}

func getDocumentErrorStatus(r *http.Request, err *gqlerror.Error) int {
	switch code := gqlhttp.GetErrorCode(err); {
	case code == string(apierror.Unavailable):
		return http.StatusServiceUnavailable
	case gqlhttp.AcceptsGraphQLResponse(r) && code != operation.PersistedQueryNotFound:
		return http.StatusBadRequest
	default:
		// Clients that accept only application/json, and persisted query
		// clients, parse the errors only if the status is 200.
		return http.StatusOK
	}
}

// checkTransport rejects an operation that r's method or headers do not allow.
func checkTransport(r *http.Request, op operation.Prepared) *rejection {
	switch {
	case op.Definition.Operation == ast.Subscription && !gqlhttp.AcceptsEventStream(r):
		return newRejection(http.StatusBadRequest, apierror.BadUserInput, "A subscription needs a WebSocket, or Accept: text/event-stream.")
	case op.Definition.Operation == ast.Mutation && r.Method != http.MethodPost:
		return newRejection(http.StatusMethodNotAllowed, apierror.BadUserInput, "Send a mutation by POST.")
	case r.Method == http.MethodGet && isCrossSiteWithoutOrigin(r) && !isAllowedCrossSite(op.RootFields):
		return newRejection(http.StatusForbidden, apierror.Forbidden, "A cross-site GET without an Origin header may select only "+strings.Join(crossSiteFields, ", ")+".")
	}
	return nil
}
