package fold

import (
	"math/bits"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Accents is a set of the combining marks from U+0300 to U+033F, which folding removes.
type Accents uint64

const firstAccent = '\u0300'

// AccentLeadByte is the first byte of each accent in UTF-8. Folded text never contains it.
const AccentLeadByte = "\xcc"

// Accents that are referred to by name.
const (
	Diaeresis Accents = 1 << ('\u0308' - firstAccent)
	stroke    Accents = 1 << ('\u0335' - firstAccent)
)

// GetAccents returns the accents that r loses when it is folded by itself. A mark that
// forms a distinct letter, such as that of й, is not an accent of the letter.
func GetAccents(r rune) Accents {
	if r < 'À' || r > maxAccentedRune {
		return 0
	}
	return loadAccents()[r]
}

// Append appends the marks in a to dst, in code point order.
func (a Accents) Append(dst []byte) []byte {
	for ; a != 0; a &= a - 1 {
		dst = utf8.AppendRune(dst, firstAccent+rune(bits.TrailingZeros64(uint64(a))))
	}
	return dst
}

const maxAccentedRune = 0x1fff // the end of the Greek Extended block

var loadAccents = sync.OnceValue(func() *[maxAccentedRune + 1]Accents {
	var table [maxAccentedRune + 1]Accents
	for char := range rune(len(table)) {
		for _, mark := range norm.NFD.String(string(char)) {
			if firstAccent <= mark && mark < firstAccent+64 && !strings.ContainsRune(norm.NFD.String(String(string(char))), mark) {
				table[char] |= 1 << (mark - firstAccent)
			}
		}
	}
	for _, char := range "đħłøŧɨʉ" { // Unicode does not decompose a stroke
		table[char], table[unicode.ToUpper(char)] = stroke, stroke
	}
	return &table
})
