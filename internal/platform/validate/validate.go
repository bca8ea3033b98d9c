// Package validate provides the input validators that all features share. Each returns nil or an
// apierror.InvalidField error. Use cmp.Or to return the first error of several validators.
package validate

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// MaxJSONBytes limits every JSON object, in its compact encoding.
const MaxJSONBytes = 4096

// MaxPageSize is the maximum number of items in one page of a list.
const MaxPageSize = 100

// MaxEventPageSize replaces MaxPageSize for the event feed.
const MaxEventPageSize = 1000

// MaxMatchingLength is the maximum number of characters in the matching argument of a list of users.
const MaxMatchingLength = 256

// The limits of an account's roles. Joined by commas they fit in a proxy's 4 KiB buffer for response headers.
const (
	MaxRoleCount = 32
	MaxRoleBytes = 64
)

// Required rejects text that is empty or only whitespace.
func Required(field, text string) error {
	if strings.TrimSpace(text) == "" {
		return apierror.InvalidField(field, "must not be blank")
	}
	return nil
}

// Length rejects text that is not valid UTF-8 or has more than limit characters.
func Length(field, text string, limit int) error {
	if len(text) > limit && (len(text) > limit*utf8.UTFMax || utf8.RuneCountInString(text) > limit) {
		return apierror.InvalidField(field, "must be at most %d characters", limit)
	}
	return ByteLength(field, text, len(text))
}

// SingleLine is like Length, but also rejects ASCII control characters, including line breaks.
// It accepts C1 controls, which real name lists contain as a result of encoding errors.
func SingleLine(field, text string, limit int) error {
	if err := Length(field, text, limit); err != nil {
		return err
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '\x7f' }) {
		return apierror.InvalidField(field, "must not contain control characters")
	}
	return nil
}

// ByteLength rejects text that is not valid UTF-8 or is longer than limit bytes.
func ByteLength(field, text string, limit int) error {
	if len(text) > limit {
		return apierror.InvalidField(field, "must be at most %d bytes", limit)
	}
	if !utf8.ValidString(text) {
		return apierror.InvalidField(field, "must be valid UTF-8")
	}
	return nil
}

// JSONSize rejects an encoded object that is longer than MaxJSONBytes.
func JSONSize(field, object string) error {
	return ByteLength(field, object, MaxJSONBytes)
}

// Range rejects a value outside minValue to maxValue, inclusive.
func Range(field string, value, minValue, maxValue int) error {
	if value < minValue || value > maxValue {
		return apierror.InvalidField(field, "must be from %d to %d", minValue, maxValue)
	}
	return nil
}

// Count rejects a list of more than limit items.
func Count(field string, count, limit int) error {
	if count > limit {
		return apierror.InvalidField(field, "must contain at most %d items", limit)
	}
	return nil
}

// TeamID rejects a string that no team can have as its ID. It rejects surrounding
// white space because a file of terms could not represent it.
func TeamID(field, id string) error {
	const maxTeamIDBytes = 128
	if err := cmp.Or(Required(field, id), ByteLength(field, id, maxTeamIDBytes), SingleLine(field, id, maxTeamIDBytes)); err != nil {
		return err
	}
	if id != strings.TrimSpace(id) {
		return apierror.InvalidField(field, "must not start or end with white space")
	}
	return nil
}
