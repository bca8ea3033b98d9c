package index

import (
	"iter"
	"strings"

	"github.com/foyer/foyer/internal/search/form"
)

// A formTag is the kind of a form, and whether it is an alias's. Converting a form.Kind
// gives the tag for a text.
type formTag uint8

const formTagCount = 2 * formTag(form.KindCount)

// aliasFormKinds are the forms that are stored for an alias.
const aliasFormKinds = form.AllKinds &^ (1<<form.PartialInput | 1<<form.Accented)

func newAliasTag(kind form.Kind) formTag { return formTag(form.KindCount + kind) }
func (t formTag) kind() form.Kind        { return form.Kind(t) % form.KindCount }
func (t formTag) isAlias() bool          { return form.Kind(t) >= form.KindCount }

// A formList is a sequence of encoded forms:
//
//	formList = (formTag bytes terminator)*
type formList string

func appendForm(dst []byte, tag formTag, text []byte) []byte {
	return append(append(append(dst, byte(tag)), text...), terminator...)
}

// iterateForms yields each form of l, with its terminator.
func (l formList) iterateForms() iter.Seq2[formTag, string] {
	return func(yield func(formTag, string) bool) {
		for rest := string(l); rest != ""; {
			end := 2 + strings.IndexByte(rest[1:], terminator[0])
			if !yield(formTag(rest[0]), rest[1:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

func trimTerminator(terminated string) string { return terminated[:len(terminated)-len(terminator)] }
