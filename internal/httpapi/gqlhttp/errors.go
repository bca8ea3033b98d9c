package gqlhttp

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/metrics"
)

// defaultRetryDelay is the Retry-After of a status 503.
const defaultRetryDelay = 5 * time.Second

// NewErrorList returns a list of one error with code and message.
func NewErrorList(code apierror.Code, message string) gqlerror.List {
	return gqlerror.List{{Message: message, Extensions: map[string]any{"code": string(code)}}}
}

// GetErrorCode returns the code in the extensions of err, or "".
func GetErrorCode(err *gqlerror.Error) string {
	code, _ := err.Extensions["code"].(string)
	return code
}

// HasErrorCode reports whether the extensions of err contain code.
func HasErrorCode(err *gqlerror.Error, code apierror.Code) bool {
	return GetErrorCode(err) == string(code)
}

// ErrorWriter writes the responses to requests that are rejected before execution, and counts them in Metrics.
type ErrorWriter struct {
	Metrics      *metrics.Metrics
	PresentError graphql.ErrorPresenterFunc
}

// WriteError writes a response with one error.
func (e *ErrorWriter) WriteError(w http.ResponseWriter, r *http.Request, status int, code apierror.Code, message string) {
	e.WriteErrors(w, r, status, NewErrorList(code, message))
}

// WriteErrors writes a response with errs, which must not be empty.
func (e *ErrorWriter) WriteErrors(w http.ResponseWriter, r *http.Request, status int, errs gqlerror.List) {
	e.Metrics.CountRejection(GetErrorCode(errs[0]))
	body := GetBuffer()
	defer PutBuffer(body)
	EncodeResponse(body, &graphql.Response{Errors: errs})
	WriteResponse(w, r, status, body.Bytes())
}

// WriteRetryableError writes a response with a retry delay. Its status is 429 if cause is
// RATE_LIMITED and otherwise 503, except that an EventSource receives an empty stream.
func (e *ErrorWriter) WriteRetryableError(w http.ResponseWriter, r *http.Request, cause error) {
	gqlErr := e.PresentError(r.Context(), cause)
	status, delay := http.StatusServiceUnavailable, defaultRetryDelay
	if apiErr, ok := errors.AsType[*apierror.Error](cause); ok && apiErr.Code == apierror.RateLimited {
		status, delay = http.StatusTooManyRequests, time.Duration(apiErr.GetRetryAfterSeconds())*time.Second
	}
	if r.Method == http.MethodGet && acceptsOnlyEventStream(r) {
		e.Metrics.CountRejection(GetErrorCode(gqlErr))
		writeReconnectStream(w, gqlErr.Message, delay)
		return
	}
	w.Header().Set("Retry-After", strconv.Itoa(int(delay.Seconds())))
	e.WriteErrors(w, r, status, gqlerror.List{gqlErr})
}
