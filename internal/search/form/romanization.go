package form

import (
	"slices"
	"strings"
	"sync"

	"github.com/foyer/foyer/internal/search/pinyin"
)

// Markers in a romanized form. They never occur in folded text.
const (
	SyllableEnd  = "\x01" // input may have a separator here
	HanMarker    = "\x02" // the next rune is the Han character of the preceding syllable
	UmlautMarker = "V"    // ü, which matches u or v
)

// GetRetroflexMarker returns the marker for the initial ch, sh or zh that starts with letter,
// or "" for any other letter. The marker matches input with or without the h.
func GetRetroflexMarker(letter byte) string {
	if i := strings.IndexByte("csz", letter); i >= 0 {
		return "CSZ"[i : i+1]
	}
	return ""
}

// HasInitials reports whether forms of kind k abbreviate each syllable to its initial.
func (k Kind) HasInitials() bool { return k == Initials || k == InitialsWithHan }

// Romanize returns the letters and markers for syllable in a form of kind k.
func (k Kind) Romanize(syllable pinyin.Syllable) string {
	if k.HasInitials() {
		return loadRomanizations()[syllable].initial
	}
	return loadRomanizations()[syllable].full
}

type romanization struct{ full, initial string }

// loadRomanizations returns a table that is indexed by pinyin.Syllable.
var loadRomanizations = sync.OnceValue(func() []romanization {
	syllables := pinyin.ListSyllables()
	table := make([]romanization, slices.Max(syllables)+1)
	for _, s := range syllables {
		r := romanization{s.String(), s.Initial()}
		if i := s.UmlautIndex(); i >= 0 {
			r.full = r.full[:i] + UmlautMarker + r.full[i+1:]
		}
		if len(r.initial) > 1 {
			r.initial = GetRetroflexMarker(r.initial[0])
		}
		table[s] = r
	}
	return table
})
