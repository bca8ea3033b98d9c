package operation

import (
	"errors"
	"fmt"
	"strings"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const (
	maxErrors        = 10
	maxMessageLength = 300
)

func newRequestError(code, format string, args ...any) *gqlerror.Error {
	return toClientError(code, gqlerror.Errorf(format, args...))
}

func newValidationError(format string, args ...any) *gqlerror.Error {
	return newRequestError(errcode.ValidationFailed, format, args...)
}

func newTooComplexError(format string, args ...any) *gqlerror.Error {
	return newRequestError(string(apierror.QueryTooComplex), format, args...)
}

func newBadInputError(format string, args ...any) *gqlerror.Error {
	return newRequestError(string(apierror.BadUserInput), format, args...)
}

// toClientError sets the code of err and truncates its message and path, in which gqlparser
// quotes request text of any length.
func toClientError(code string, err error) *gqlerror.Error {
	result, ok := errors.AsType[*gqlerror.Error](err)
	if !ok {
		result = gqlerror.Wrap(err)
	}
	result.Message = truncateText(result.Message)
	for i, element := range result.Path {
		if name, ok := element.(ast.PathName); ok {
			result.Path[i] = ast.PathName(truncateText(string(name)))
		}
	}
	errcode.Set(result, code)
	return result
}

func truncateText(text string) string {
	if len(text) <= maxMessageLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxMessageLength], "") + "…"
}

// newSyntaxError converts a parser error. It redacts an unexpected string, which may be a password.
func newSyntaxError(err error) *gqlerror.Error {
	result := toClientError(errcode.ParseFailed, err)
	if before, _, found := strings.Cut(result.Message, `String "`); found {
		result.Message = before + "String"
	}
	return result
}

// redactLiteral removes the literal at the end of a type-mismatch message, because it may
// be a password. The error's location still identifies it.
func redactLiteral(message string) string {
	end := len(message)
	for _, separator := range []string{": ", ", found "} {
		if i := strings.Index(message, separator); i >= 0 {
			end = min(end, i)
		}
	}
	return strings.TrimSuffix(message[:end], ".") + "."
}

// newVariableError converts a coercion error. It moves the variable's path into the
// message, because an error's path is reserved for response fields.
func newVariableError(err error) *gqlerror.Error {
	result := toClientError(errcode.ValidationFailed, err)
	// gqlparser prints any number that is not an Int as 0.
	result.Message = strings.Replace(result.Message, "cannot use value 0 as Int", "must be a whole number", 1)
	if len(result.Path) > 1 {
		result.Message = fmt.Sprintf("Variable $%s: %s.", result.Path[1:], result.Message)
		result.Path = nil
	}
	return result
}
