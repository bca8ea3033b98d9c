package console

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/dustin/go-humanize"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// Error codes that only the console uses.
const (
	methodNotAllowed apierror.Code = "METHOD_NOT_ALLOWED"
	conflict         apierror.Code = "CONFLICT"
	bodyTooLarge     apierror.Code = "BODY_TOO_LARGE"
)

var errPageNotFound = apierror.New(apierror.NotFound, "The console has no page at this address.")

var statusByCode = map[apierror.Code]int{
	apierror.Forbidden:          http.StatusForbidden,
	apierror.InvalidCredentials: http.StatusForbidden,
	apierror.NotFound:           http.StatusNotFound,
	apierror.RateLimited:        http.StatusTooManyRequests,
	apierror.Unavailable:        http.StatusServiceUnavailable,
	apierror.Internal:           http.StatusInternalServerError,
	methodNotAllowed:            http.StatusMethodNotAllowed,
	conflict:                    http.StatusConflict,
	bodyTooLarge:                http.StatusRequestEntityTooLarge,
}

func getStatus(err *apierror.Error) int { return cmp.Or(statusByCode[err.Code], http.StatusBadRequest) }

// isRejection reports whether err guarantees that the failed operation changed nothing.
func isRejection(err *apierror.Error) bool { return getStatus(err) < http.StatusInternalServerError }

// presentError converts err to the error that the operator sees. It logs an unexpected
// one, without the request's query or form, which may contain secrets or searched text.
func (r *request) presentError(err error) *apierror.Error {
	apiErr, isExpected := errors.AsType[*apierror.Error](err)
	if !isExpected {
		r.deps.Log.ErrorContext(r.ctx, "internal error", "page", r.path, "error", err)
	}
	switch {
	case !isExpected || apiErr.Code == apierror.Internal:
		return apierror.New(apierror.Internal, "Internal error. The server's log has the details under request_id=%s.", r.caller.ID)
	case apiErr.Code == apierror.RateLimited:
		now := r.deps.Now()
		return apierror.New(apiErr.Code, "Too many attempts. Try again %s.", humanize.RelTime(now.Add(apiErr.RetryAfter), now, "ago", "from now"))
	}
	return apiErr
}

func (r *request) writeError(err error) {
	apiErr := r.presentError(err)
	status := getStatus(apiErr)
	r.formError = nil
	data := struct {
		Title, Message string
		IsRetryable    bool
	}{http.StatusText(status), apiErr.Message, apiErr.Code == apierror.Unavailable && r.pages[r.path].show != nil}
	if err := r.writeView(status, view{"error", data}); err != nil {
		http.Error(r.writer, r.presentError(err).Message, http.StatusInternalServerError)
	}
}
