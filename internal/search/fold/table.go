package fold

import (
	_ "embed"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	pageSize      = 256
	maxMappedRune = 0x33fff // above the last Unicode block of Han characters
)

// A page caches the folded forms of pageSize consecutive runes, which take about a microsecond
// each to compute. Pages are built on first use. The form of rune i of the page is
// forms[offsets[i]:offsets[i+1]].
type page struct {
	forms   string
	offsets [pageSize + 1]uint16
}

var pages [maxMappedRune/pageSize + 1]atomic.Pointer[page]

// getFoldedForm returns the cached folded form of r, which must not exceed maxMappedRune.
func getFoldedForm(r rune) string {
	slot, i := &pages[uint32(r)/pageSize], uint32(r)%pageSize
	p := slot.Load()
	if p == nil {
		p = newPage(r - rune(i))
		slot.Store(p)
	}
	return p.forms[p.offsets[i]:p.offsets[i+1]]
}

func newPage(firstRune rune) *page {
	var p page
	var forms []byte
	for i := range rune(pageSize) {
		forms = append(forms, computeFoldedForm(firstRune+i)...)
		p.offsets[i+1] = uint16(len(forms))
	}
	p.forms = string(forms)
	return &p
}

// computeFoldedForm returns the folded form of char, without using the page cache.
func computeFoldedForm(char rune) []byte {
	if unicode.IsSpace(char) {
		return []byte{' '}
	}
	if replacement, ok := loadCustomMappings()[char]; ok {
		return []byte(replacement)
	}
	decomposed := norm.NFKD.String(string(char))
	if decomposed[0] == ' ' { // a spacing accent such as ¨ must not fold to a space
		decomposed = norm.NFD.String(string(char))
	}
	var form []byte
	for _, component := range decomposed {
		if IsCombiningMark(component) {
			form = appendMark(form, component)
			continue
		}
		for _, r := range foldCase(string(component)) {
			form = appendMappedRune(form, r)
		}
	}
	return form
}

// appendMappedRune appends the folded form of r, which must be decomposed and case-folded.
func appendMappedRune(form []byte, r rune) []byte {
	if replacement, ok := loadCustomMappings()[r]; ok {
		return append(form, replacement...)
	}
	switch {
	case unicode.In(r, ignorableRanges...):
		return form
	case 'ァ' <= r && r <= 'ヶ', r == 'ヽ':
		r += 'ぁ' - 'ァ'
	case unicode.IsDigit(r):
		zero := r // Unicode assigns digits in runs from 0 to 9, which may be adjacent
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		r = '0' + (r-zero)%10
	}
	return utf8.AppendRune(form, r)
}

//go:generate go run ../../tools/hantables simplified.txt
//go:embed simplified.txt
var simplifiedTable string

// loadCustomMappings returns the foldings that Unicode's decompositions do not define.
var loadCustomMappings = sync.OnceValue(func() map[rune]string {
	mappings := map[rune]string{}
	for replacement, chars := range map[string]string{
		"'": "‘’‚‛ʼʻʹʾʿ′´`", `"`: "“”„‟", "-": "‐‒–—―−", "·": "・‧", "/": "⁄",
		"ae": "æ", "oe": "œ", "th": "þ", "d": "đðɖɗ", "b": "ɓ", "e": "əǝɛ", "h": "ħ",
		"i": "ıɨ", "k": "ƙ", "l": "ł", "n": "ŋ", "o": "øɔ", "t": "ŧ", "u": "ʉ",
		"ي": "ىی", "ك": "ک", // Arabic and Persian keyboards produce different code points for these
		"ه": "ة", // commonly typed without its dots
	} {
		for _, char := range chars {
			mappings[char] = replacement
		}
	}

	// Hangul folds to its keystroke sequence. An input method attaches a consonant to the end
	// of one syllable until a vowel moves it to the next, so only keystrokes preserve prefixes.
	for firstRune, keystrokes := range map[rune]string{
		'\u1100': "ㄱ ㄲ ㄴ ㄷ ㄸ ㄹ ㅁ ㅂ ㅃ ㅅ ㅆ ㅇ ㅈ ㅉ ㅊ ㅋ ㅌ ㅍ ㅎ",
		'\u111a': "ㄹㅎ",
		'\u1121': "ㅂㅅ",
		'\u1161': "ㅏ ㅐ ㅑ ㅒ ㅓ ㅔ ㅕ ㅖ ㅗ ㅗㅏ ㅗㅐ ㅗㅣ ㅛ ㅜ ㅜㅓ ㅜㅔ ㅜㅣ ㅠ ㅡ ㅡㅣ ㅣ",
		'\u11a8': "ㄱ ㄲ ㄱㅅ ㄴ ㄴㅈ ㄴㅎ ㄷ ㄹ ㄹㄱ ㄹㅁ ㄹㅂ ㄹㅅ ㄹㅌ ㄹㅍ ㄹㅎ ㅁ ㅂ ㅂㅅ ㅅ ㅆ ㅇ ㅈ ㅊ ㅋ ㅌ ㅍ ㅎ",
	} {
		for i, jamo := range strings.Fields(keystrokes) {
			mappings[firstRune+rune(i)] = jamo
		}
	}

	_, pairs, _ := strings.Cut(simplifiedTable, "\n") // skip the header line
	for pair := range strings.FieldsSeq(pairs) {
		traditional, size := utf8.DecodeRuneInString(pair)
		mappings[traditional] = pair[size:]
	}
	return mappings
})
