package console

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// variables are the variables of an operation, or the fields of an input object.
type variables = map[string]any

// lenientJSON accepts the duplicate names and unpaired surrogates that a JSONObject from an imported file can have.
var lenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// decodingOptions match a GraphQL field to the Go field of the same name, so that results need no struct tags.
var decodingOptions = json.JoinOptions(json.MatchCaseInsensitiveNames(true), lenientJSON)

// query executes document as the signed-in key, and decodes the response's data into the struct that
// result points to. A null leaves the zero value. The first top-level error is returned as an *apierror.Error.
func (r *request) query(document string, vars variables, result any) error {
	rawRequest, err := json.Marshal(variables{"query": document, "variables": vars}, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return &apierror.Error{Code: apierror.BadUserInput, Message: "The input contains invalid UTF-8 or a number that is not finite.", Cause: err}
	}
	response := r.deps.Execute(r.ctx, rawRequest)
	if len(response.Errors) == 0 {
		return json.Unmarshal(response.Data, result, decodingOptions)
	}
	gqlErr := response.Errors[0]
	field, _ := gqlErr.Extensions["field"].(string)
	retryAfterSeconds, _ := gqlErr.Extensions["retryAfterSeconds"].(int)
	return userError{apierror.Code(fmt.Sprint(gqlErr.Extensions["code"])), gqlErr.Message, field, retryAfterSeconds}.toError()
}

// queryAdmin is query for a document whose only root field is admin. It decodes that field.
func (r *request) queryAdmin(document string, vars variables, result any) error {
	return r.query(document, vars, &struct{ Admin any }{result})
}

type userError struct {
	Code              apierror.Code
	Message, Field    string
	RetryAfterSeconds int
}

func (e userError) toError() error {
	return &apierror.Error{Code: e.Code, Message: e.Message, Field: e.Field, RetryAfter: time.Duration(e.RetryAfterSeconds) * time.Second}
}

const userErrorsFragment = ` fragment Errors on UserError { code message field retryAfterSeconds }`

// mutate executes a document with one root field, which must select errors { ...Errors }. It returns
// the first of those as an *apierror.Error, or else decodes the field into payload, unless that is nil.
func (r *request) mutate(document string, vars variables, payload any) error {
	var payloadByField map[string]jsontext.Value
	if err := r.query(document+userErrorsFragment, vars, &payloadByField); err != nil {
		return err
	}
	for _, rawPayload := range payloadByField {
		var result struct{ Errors []userError }
		if err := json.Unmarshal(rawPayload, &result, decodingOptions); err != nil {
			return err
		}
		if len(result.Errors) > 0 {
			return result.Errors[0].toError()
		}
		if payload != nil {
			return json.Unmarshal(rawPayload, payload, decodingOptions)
		}
	}
	return nil
}

// nullIfEmpty returns the value of an optional variable.
func nullIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}
