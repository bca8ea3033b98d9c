// Package apierror defines the client-visible errors.
// Any other error is a bug, and is reported to clients only as INTERNAL.
package apierror

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Code classifies an Error. Its value is the error code in the API.
type Code string

// Codes of top-level errors.
const (
	Unauthenticated Code = "UNAUTHENTICATED"
	Forbidden       Code = "FORBIDDEN"
	BadUserInput    Code = "BAD_USER_INPUT"
	QueryTooComplex Code = "QUERY_TOO_COMPLEX"
	Unavailable     Code = "UNAVAILABLE"
	Internal        Code = "INTERNAL"
)

// Codes of user errors, which the end user can correct. A mutation returns them in its payload.
const (
	InvalidInput       Code = "INVALID_INPUT"
	EmailTaken         Code = "EMAIL_TAKEN"
	UsernameTaken      Code = "USERNAME_TAKEN"
	WeakPassword       Code = "WEAK_PASSWORD"
	InvalidCredentials Code = "INVALID_CREDENTIALS"
	InvalidToken       Code = "INVALID_TOKEN"
	EmailNotVerified   Code = "EMAIL_NOT_VERIFIED"
	AccountDisabled    Code = "ACCOUNT_DISABLED"
	NotFound           Code = "NOT_FOUND"
	LimitReached       Code = "LIMIT_REACHED"
	RateLimited        Code = "RATE_LIMITED"

	SecondFactorRequired     Code = "SECOND_FACTOR_REQUIRED"
	ReauthenticationRequired Code = "REAUTHENTICATION_REQUIRED"
	InvalidCode              Code = "INVALID_CODE"
)

// Error is an error whose Message is safe to return to clients.
type Error struct {
	Code       Code
	Message    string
	Field      string        // the invalid input field, if any
	RetryAfter time.Duration // the minimum delay before a retry, if Code is RateLimited
	Cause      error         // for logs and the CLI; never returned to clients
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Message + ": " + e.Cause.Error()
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.Cause }

// New returns an Error with a formatted Message and no Field.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// ErrInvalidCursor means that the argument after is not a cursor from a page of the same list.
var ErrInvalidCursor = InvalidField("after", "must be a cursor from this list")

// InvalidField returns an InvalidInput error whose Message is field followed by the formatted constraint:
//
//	InvalidField("title", "must be at most %d characters", 512)
func InvalidField(field, format string, args ...any) error {
	return &Error{Code: InvalidInput, Field: field, Message: field + " " + fmt.Sprintf(format, args...)}
}

// HasCode reports whether err is, or wraps, an Error with this code.
func HasCode(err error, code Code) bool {
	apiErr, ok := errors.AsType[*Error](err)
	return ok && apiErr.Code == code
}

// WithField returns a copy of a NotFound or LimitReached error, with field as its Field.
// It returns any other error unchanged.
func WithField(err error, field string) error {
	apiErr, ok := errors.AsType[*Error](err)
	if !ok || apiErr.Code != NotFound && apiErr.Code != LimitReached {
		return err
	}
	return &Error{Code: apiErr.Code, Field: field, Message: apiErr.Message}
}

// InItem converts an Error for a field of one item of list to one with a path such as
// "terms[2].text". It returns any other error unchanged.
func InItem(err error, list string, index int) error {
	apiErr, ok := errors.AsType[*Error](err)
	if !ok || apiErr.Field == "" {
		return err
	}
	path := fmt.Sprintf("%s[%d].", list, index)
	itemErr := &Error{Code: apiErr.Code, Field: path + apiErr.Field, Message: apiErr.Message}
	if apiErr.Code == InvalidInput { // Its message starts with the field.
		itemErr.Message = path + apiErr.Message
	}
	return itemErr
}

// GetRetryAfterSeconds returns RetryAfter rounded up, and at least 1.
func (e *Error) GetRetryAfterSeconds() int { return max(1, int(math.Ceil(e.RetryAfter.Seconds()))) }
