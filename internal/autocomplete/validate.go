package autocomplete

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/store"
)

// These limits apply to both the API and imports. Lengths are in characters.
const (
	maxTextLength           = 256
	maxIDLength             = 256
	maxAliasCount           = 32
	maxCollectionNameLength = 64
	// maxWeight is small enough that no sum of weights overflows.
	maxWeight = 1e100
	// maxIDBytes bounds derived ids too: folding at most triples the length of a text.
	maxIDBytes = 3 * maxTextLength * utf8.UTFMax
)

var errTextRequired = apierror.InvalidField("text", "is required for a new term")

// ValidateCollectionName returns an error for field unless name is a valid collection name.
func ValidateCollectionName(field, name string) error {
	if err := cmp.Or(validate.Required(field, name), validate.Length(field, name, maxCollectionNameLength)); err != nil {
		return err
	}
	for _, r := range name {
		if !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_.", r) {
			return apierror.InvalidField(field, "must contain only letters, digits, hyphens, underscores and dots")
		}
	}
	return nil
}

// toChange validates and normalizes t. If t has no id, one is derived from its text.
func (t Term) toChange() (change store.TermChange, err error) {
	if t.Text != nil {
		if change.Text, err = normalizeText("text", *t.Text); err != nil {
			return change, err
		}
	}
	switch {
	case t.ID != nil:
		change.ID, err = *t.ID, validateID(*t.ID, change.Text)
	case t.Text != nil:
		change.ID = fold.DeriveTermID(change.Text)
	default:
		err = errTextRequired
	}
	change.Weight, change.Payload = t.Weight, t.Payload
	err = cmp.Or(err,
		validateWeight("weight", t.Weight),
		validate.JSONSize("payload", t.Payload),
		validate.Count("aliases", len(t.Aliases), maxAliasCount),
	)
	if err != nil || t.Aliases == nil {
		return change, err
	}
	change.Aliases = make([]string, len(t.Aliases))
	for i, alias := range t.Aliases {
		if change.Aliases[i], err = normalizeText("aliases", alias); err != nil {
			return change, err
		}
	}
	return change, nil
}

// DeriveTermID returns the id of a term that has text and is put without an id.
func DeriveTermID(text string) string { return fold.DeriveTermID(trimText(text)) }

// trimText also removes a byte-order mark, which a client that reads a file may send with its first line.
func trimText(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

// normalizeText trims the white space around text, and validates the result.
func normalizeText(field, text string) (string, error) {
	text = trimText(text)
	return text, cmp.Or(validate.Required(field, text), validate.SingleLine(field, text, maxTextLength))
}

func validateTeamID(teamID *string) error {
	if teamID == nil {
		return nil
	}
	return validate.TeamID("teamId", *teamID)
}

func validateID(id, text string) error {
	if err := validate.Required("id", id); err != nil {
		return err
	}
	if id != strings.TrimSpace(id) {
		return apierror.InvalidField("id", "must not start or end with white space")
	}
	err := validate.SingleLine("id", id, maxIDLength)
	// A derived id may exceed maxIDLength, because folding can lengthen text: ß becomes ss.
	if err != nil && id == fold.DeriveTermID(text) {
		return nil
	}
	return err
}

// isInvalidTermID reports whether no term can have id, in which case it need not be sent to Redis.
func isInvalidTermID(id string) bool { return len(id) > maxIDBytes || !utf8.ValidString(id) }

func validateWeight(field string, weight *float64) error {
	if weight == nil || *weight >= 0 && *weight <= maxWeight {
		return nil
	}
	return apierror.InvalidField(field, "must be a number from 0 to %g", maxWeight)
}
