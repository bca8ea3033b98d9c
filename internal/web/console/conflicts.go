package console

import (
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
)

var errEditConflict = apierror.New(conflict,
	"Nothing was saved, because the marked fields were changed after this form was loaded. Check your input against their current values, and save again.")

// formValueNormalizer removes the changes that rendering and submitting a form make to a value.
var formValueNormalizer = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")

// checkConflicts returns errEditConflict if the operator has edited a field whose stored value has changed
// since the form was loaded. storedValues has each field's value as its template passes it to newField.
func (r *request) checkConflicts(storedValues map[string]any) error {
	for name, storedValue := range storedValues {
		if r.isChanged(name) {
			r.recordConflict(name, storedValue)
		}
	}
	if len(r.conflicts) > 0 {
		return errEditConflict
	}
	return nil
}

// recordConflict adds the field with name to r.conflicts, unless storedValue is its original or its submitted value.
func (r *request) recordConflict(name string, storedValue any) {
	storedText := formatFieldValue(storedValue)
	for _, text := range []string{r.getField(originalPrefix + name), r.getField(name)} {
		if formValueNormalizer.Replace(text) == formValueNormalizer.Replace(storedText) {
			return
		}
	}
	if r.conflicts == nil {
		r.conflicts = map[string]string{}
	}
	r.conflicts[name] = storedText
}

// markConflict displays storedText, and makes it the original value, so that the next submission can replace it.
func (f *field) markConflict(storedText string) {
	if f.Value == f.Original {
		f.Value = storedText
	}
	f.Original, f.Error = storedText, "The current value is “"+storedText+"”"
	if storedText == "" {
		f.Error = "The current value is empty"
	}
}
