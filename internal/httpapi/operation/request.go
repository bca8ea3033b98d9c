package operation

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/vektah/gqlparser/v2/gqlerror"
)

// maxJSONValues limits the JSON values in a request, which bounds the time to decode it.
const maxJSONValues = 10_000

// Request is a GraphQL request as a client sends it.
type Request struct {
	Query         string     `json:"query"`
	OperationName string     `json:"operationName"`
	Variables     Variables  `json:"variables"`
	Extensions    Extensions `json:"extensions"`
}

// Extensions are the request extensions that the server supports.
type Extensions struct {
	PersistedQuery *PersistedQuery `json:"persistedQuery"`
}

// DecodeJSON decodes a JSON request. Its errors are safe to return to the client: they never
// quote the input, which may contain a password. isBackend raises the limit on JSON values.
func DecodeJSON(data []byte, isBackend bool) (*Request, *gqlerror.Error) {
	req := new(Request)
	if err := unmarshalJSON("The request", data, req, isBackend); err != nil {
		return nil, err
	}
	return req, req.requireDocument()
}

// DecodeURL is DecodeJSON for the query string of a URL.
func DecodeURL(rawQuery string) (*Request, *gqlerror.Error) {
	params, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, newBadInputError("The URL's parameters are not encoded properly.")
	}
	// The query is cloned because a cached substring would retain the whole URL.
	req := &Request{Query: strings.Clone(params.Get("query")), OperationName: params.Get("operationName")}
	if !utf8.ValidString(req.Query) {
		return nil, newBadInputError("The query parameter is not UTF-8.")
	}
	if text := params.Get("variables"); text != "" {
		if err := unmarshalJSON("The variables parameter", []byte(text), &req.Variables, false); err != nil {
			return nil, err
		}
	}
	if text := params.Get("extensions"); text != "" {
		if err := unmarshalJSON("The extensions parameter", []byte(text), &req.Extensions, false); err != nil {
			return nil, err
		}
	}
	return req, req.requireDocument()
}

func (r *Request) requireDocument() *gqlerror.Error {
	if r.Query == "" && r.Extensions.PersistedQuery == nil {
		return newBadInputError("The request has no query.")
	}
	return nil
}

// decodeOptions match JavaScript's JSON.parse: the last of duplicate names takes effect. An
// unpaired surrogate, as in a string truncated inside an emoji, becomes U+FFFD.
var decodeOptions = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	jsonv1.MergeWithLegacySemantics(true), // otherwise a duplicate is merged into the first value
	jsontext.AllowInvalidUTF8(true),
)

// unmarshalJSON decodes data into target. subject names data in error messages.
func unmarshalJSON(subject string, data []byte, target any, isBackend bool) *gqlerror.Error {
	// Windows editors and shells start files with a byte order mark.
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !utf8.Valid(data) { // The decoder would silently replace the invalid bytes.
		return newBadInputError("%s is not UTF-8.", subject)
	}
	if err := checkJSONLimits(subject, data, scaleLimit(maxJSONValues, isBackend)); err != nil {
		return err
	}
	err := json.Unmarshal(data, target, decodeOptions)
	if typeErr, ok := errors.AsType[*json.SemanticError](err); ok {
		if typeErr.JSONPointer == "" {
			return newBadInputError("%s must be one JSON object.", subject)
		}
		return newBadInputError("%s has a value of the wrong type for %s.", subject, typeErr.JSONPointer.LastToken())
	}
	if err != nil {
		return newBadInputError("%s is not valid JSON.", subject)
	}
	return nil
}

// checkJSONLimits limits the nesting depth and the number of values in data, without allocating them.
func checkJSONLimits(subject string, data []byte, maxValueCount int) *gqlerror.Error {
	depth, valueCount, isInString := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			isInString = !isInString
		case isInString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			valueCount++
			if depth++; depth > maxNestingDepth {
				return newTooComplexError("%s nests JSON more than %d deep.", subject, maxNestingDepth)
			}
		case c == '}' || c == ']':
			depth--
		case c == ',':
			valueCount++
		}
	}
	if valueCount > maxValueCount {
		return newTooComplexError("%s has more than %d JSON values.", subject, maxValueCount)
	}
	return nil
}
