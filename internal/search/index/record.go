package index

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strings"

	"github.com/foyer/foyer/internal/search/form"
)

// terminator ends each normalized form in a record. It never occurs in folded text,
// and sorts before every other byte.
const terminator = "\x00"

// A record is a term, without its weight, and its normalized forms. The encoding is:
//
//	record = folded terminator flags field* formList
//	field  = uvarint(length) bytes      (one for each has* flag that is set)
type record struct {
	terminatedFolded          string
	folded, text, id, payload string
	aliases                   string // encoded: field*
	forms                     formList
	isSpaced                  bool // folded is the first Spaced form, so forms omits it
}

// Record flags. Most terms need no field: they have only a text, and an ID that equals
// the text or its folded form.
const (
	hasText = 1 << iota // if unset, the text equals the folded text
	hasID               // if neither this nor idEqualsText is set, the ID equals the folded text
	idEqualsText
	hasPayload
	hasAliases
	isSpaced
)

func appendRecord(dst []byte, t Term, analyzer *form.Analyzer) []byte {
	analyzer.SetText(t.Text)
	folded := analyzer.TrimmedFolded()
	dst = append(append(dst, folded...), terminator...)
	flagsOffset := len(dst)
	dst = append(dst, 0)
	addField := func(flag byte, field string) {
		dst[flagsOffset] |= flag
		dst = appendField(dst, field)
	}

	if t.Text != string(folded) {
		addField(hasText, t.Text)
	}
	if t.ID == t.Text {
		dst[flagsOffset] |= idEqualsText
	} else if t.ID != string(folded) {
		addField(hasID, t.ID)
	}
	if t.Payload != "" {
		addField(hasPayload, t.Payload)
	}
	if len(t.Aliases) > 0 {
		var aliases []byte
		for _, alias := range t.Aliases {
			aliases = appendField(aliases, alias)
		}
		addField(hasAliases, string(aliases))
	}

	for kind, text := range analyzer.IterateForms(form.AllKinds) {
		if kind == form.Spaced && bytes.Equal(text, folded) {
			dst[flagsOffset] |= isSpaced
		} else {
			dst = appendForm(dst, formTag(kind), text)
		}
	}
	for _, alias := range t.Aliases {
		analyzer.SetText(alias)
		for kind, text := range analyzer.IterateForms(aliasFormKinds) {
			dst = appendForm(dst, newAliasTag(kind), text)
		}
	}
	return dst
}

func decodeRecord(encoded string) (r record) {
	foldedLen := strings.IndexByte(encoded, terminator[0])
	flags, rest := encoded[foldedLen+1], encoded[foldedLen+2:]
	r.terminatedFolded, r.folded = encoded[:foldedLen+1], encoded[:foldedLen]
	r.text, r.id = r.folded, r.folded
	if flags&hasText != 0 {
		r.text, rest = cutField(rest)
	}
	if flags&idEqualsText != 0 {
		r.id = r.text
	}
	if flags&hasID != 0 {
		r.id, rest = cutField(rest)
	}
	if flags&hasPayload != 0 {
		r.payload, rest = cutField(rest)
	}
	if flags&hasAliases != 0 {
		r.aliases, rest = cutField(rest)
	}
	r.forms, r.isSpaced = formList(rest), flags&isSpaced != 0
	return r
}

// iterateForms yields each form of the text and then of the aliases, with its terminator.
func (r *record) iterateForms() iter.Seq2[formTag, string] {
	return func(yield func(formTag, string) bool) {
		if !r.isSpaced || yield(formTag(form.Spaced), r.terminatedFolded) {
			r.forms.iterateForms()(yield)
		}
	}
}

func (r *record) decodeAliases() (aliases []string) {
	for rest := r.aliases; rest != ""; {
		var alias string
		alias, rest = cutField(rest)
		aliases = append(aliases, alias)
	}
	return aliases
}

func appendField(dst []byte, field string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

func cutField(s string) (field, rest string) {
	length, varintLen := binary.Uvarint([]byte(s[:min(len(s), binary.MaxVarintLen64)]))
	return s[varintLen:][:length], s[varintLen:][length:]
}
