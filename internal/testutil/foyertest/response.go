package foyertest

import (
	"net/http"

	"github.com/tidwall/gjson"
)

// Response is an HTTP response, or one result of a subscription, in which case only Body is set.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Get returns the value at a gjson path relative to "data", such as "me.history.nodes.0.title".
func (r Response) Get(path string) gjson.Result { return gjson.Get(r.Body, "data."+path) }

// Strings returns the elements of the array at path, such as "me.history.nodes.#.documentId".
func (r Response) Strings(path string) []string {
	values := []string{}
	for _, element := range r.Get(path).Array() {
		values = append(values, element.String())
	}
	return values
}

// ErrorCode returns the code of the first error, or "" if there is none. If the body is not a GraphQL
// response, it returns the text of the HTTP status.
func (r Response) ErrorCode() string {
	if !gjson.Get(r.Body, "data").Exists() && !r.FirstError().Exists() {
		return http.StatusText(r.Status)
	}
	return r.FirstError().Get("code").Str
}

// FirstError returns the object with the first error's code, field and retryAfterSeconds. A top-level
// error takes precedence over an error in a mutation payload.
func (r Response) FirstError() gjson.Result {
	if topLevelError := gjson.Get(r.Body, "errors.0"); topLevelError.Exists() {
		return topLevelError.Get("extensions")
	}
	return gjson.Get(r.Body, "data|@values|#.errors|@flatten|0")
}
