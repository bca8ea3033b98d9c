package console

import (
	"encoding/json/jsontext"
	"errors"
	"maps"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const (
	maxFormBytes  = 256 << 10
	uploadTimeout = 5 * time.Minute // to receive a file, and again to process it

	formTokenField = "formToken"
	// originalPrefix starts the name of the hidden field with the value that a field had when its form was loaded.
	originalPrefix = "original."

	unchangedMessage = "No field was changed."
)

var errInvalidFormToken = apierror.New(apierror.Forbidden, "This form belongs to another session, so nothing was changed. Reload its page and try again.")

// parseForm reads a URL-encoded or multipart body of up to maxBytes into memory.
func (r *request) parseForm(maxBytes int64) error {
	r.http.Body = http.MaxBytesReader(r.writer, r.http.Body, maxBytes)
	err := r.http.ParseForm()
	if err == nil {
		err = r.http.ParseMultipartForm(maxBytes)
	}
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return newTooLargeError(maxBytes)
	} else if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return apierror.New(apierror.BadUserInput, "The form is incomplete or malformed, so nothing was changed.")
	}
	return nil
}

func newTooLargeError(maxBytes int64) error {
	return apierror.New(bodyTooLarge, "The upload or form exceeds the limit of %s, so nothing was changed.", humanize.IBytes(uint64(maxBytes)))
}

// parseSignedForm is parseForm for a form with a token of this session, and files of up to maxUploadBytes.
func (r *request) parseSignedForm(maxUploadBytes int64) error {
	err := r.parseForm(maxFormBytes + maxUploadBytes)
	if maxUploadBytes > 0 && apierror.HasCode(err, bodyTooLarge) {
		return newTooLargeError(maxUploadBytes)
	} else if err != nil {
		return err
	}
	if _, ok := r.verifyValue(formTokenField, r.getField(formTokenField)); !ok {
		return errInvalidFormToken
	}
	return nil
}

// getField returns the submitted value of the field with name.
func (r *request) getField(name string) string { return r.http.PostForm.Get(name) }

func (r *request) getTrimmedField(name string) string { return strings.TrimSpace(r.getField(name)) }

func (r *request) isChecked(name string) bool { return r.getField(name) != "" }

// getFields returns the values of the checkboxes with name that are checked.
func (r *request) getFields(name string) []string { return r.http.PostForm[name] }

// isChanged reports whether the operator edited the field with name. An update sends
// only such fields, so that a form that was loaded before another change does not undo it.
func (r *request) isChanged(name string) bool {
	return r.getField(name) != r.getField(originalPrefix+name)
}

// keepChanges deletes the entries of input that name an unchanged field, and returns input.
func (r *request) keepChanges(input variables) variables {
	maps.DeleteFunc(input, func(name string, _ any) bool { return !r.isChanged(name) })
	return input
}

// getList splits a field at any of separators, trims the items, and omits empty ones.
func (r *request) getList(name, separators string) (items []string) {
	for item := range strings.FieldsFuncSeq(r.getField(name), func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// getJSONObject returns a field as a JSONObject variable, which is null if the field is blank.
func (r *request) getJSONObject(name string) (any, error) {
	value := jsontext.Value(r.getTrimmedField(name))
	switch {
	case len(value) == 0:
		return nil, nil
	case !value.IsValid() || value.Kind() != '{':
		return nil, apierror.InvalidField(name, `must be a JSON object, such as {"plan": "pro"}`)
	}
	return value, nil
}

// openUpload returns the file in the field with name, on a page with maxUploadBytes. It is in memory and need not be closed.
func (r *request) openUpload(name string) (multipart.File, *multipart.FileHeader, error) {
	file, header, err := r.http.FormFile(name)
	if err != nil {
		return nil, nil, apierror.InvalidField(name, "is required: choose a file")
	}
	return file, header, nil
}

// field is the data of the "field" component.
type field struct {
	Name, Label, Hint string
	Type              string // "textarea", "select", "checkboxes", or the type of an input element
	Value, Original   string
	Options           []option
	IsRequired        bool
	Error             string

	checkedValues []string
}

type option struct{ Value, Label string }

// IsChecked reports whether value is one of the checked "checkboxes".
func (f field) IsChecked(value string) bool { return slices.Contains(f.checkedValues, value) }

// newField returns a text field with value or, if the form is being displayed again, with the submitted value and its error.
func (r *request) newField(name, label string, value any) field {
	text := formatFieldValue(value)
	f := field{Name: name, Label: label, Type: "text", Value: text, Original: text}
	if r.formError == nil || len(r.http.PostForm) == 0 {
		return f
	}
	f.Value, f.Original, f.checkedValues = r.getField(name), r.getField(originalPrefix+name), r.getFields(name)
	// The error's field may be a path, such as "terms[0].text".
	if slices.Contains(strings.FieldsFunc(r.formError.Field, func(c rune) bool { return strings.ContainsRune(".[]", c) }), name) {
		f.Error = r.formError.Message
	}
	if storedText, hasConflict := r.conflicts[name]; hasConflict {
		f.markConflict(storedText)
	}
	return f
}
