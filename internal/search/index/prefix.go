package index

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// minTypoPrefixLen is the minimum number of characters, separators aside, that is matched with a typo.
const minTypoPrefixLen = 4

// A prefix is the parsed form of Query.Prefix.
type prefix struct {
	raw    string
	folded string // empty if the prefix cannot match anything
	// startsWithSeparator is set for a prefix such as .net, which the second tier matches literally.
	// Ignoring the dot there would rank "network" above ".NET Core".
	startsWithSeparator bool
	inputs              []input // one for each spelling; none if the prefix has only separators
	accented            input   // for Accented forms; only compact is set, and only if the prefix has accents
}

// An input is a spelling of a prefix, without leading separators. A space stands for any others.
type input struct {
	spaced              string
	compact             string // spaced, with only its trailing space
	tailLen             int    // the number of bytes of spaced after its last Han character
	isLongEnoughForTypo bool
	// mayOmitAccents lets an Accented form have more accents than the input on any letter, and
	// not only on the last.
	mayOmitAccents bool
}

// parse sets p, reusing its buffers. It leaves the prefix in analyzer.
func (p *prefix) parse(raw string, analyzer *form.Analyzer) {
	*p = prefix{raw: raw, inputs: p.inputs[:0]}
	if len(raw) > maxPrefixLen && utf8.RuneCountInString(raw) > maxPrefixLen {
		return
	}
	analyzer.SetInput(raw)
	p.folded = reuseString(raw, analyzer.Folded())
	for kind, text := range analyzer.IterateForms(1<<form.Spaced | 1<<form.Accented) {
		var spaced string
		spaced, p.startsWithSeparator = strings.CutPrefix(reuseString(p.folded, text), " ")
		if kind == form.Accented {
			p.accented.compact = removeInnerSpaces(spaced)
		} else if spaced != "" {
			p.inputs = append(p.inputs, newInput(spaced))
		}
	}
}

// reuseString converts b to a string, without allocating if it equals s.
func reuseString(s string, b []byte) string {
	if s == string(b) {
		return s
	}
	return string(b)
}

func newInput(spaced string) input {
	tail := spaced
	if i := strings.LastIndexFunc(spaced, pinyin.HasReading); i >= 0 {
		_, tail = cutRune(spaced[i:])
	}
	return input{spaced: spaced, compact: removeInnerSpaces(spaced), tailLen: len(tail), isLongEnoughForTypo: isLongEnoughForTypo(spaced)}
}

func removeInnerSpaces(s string) string {
	return strings.Replace(s, " ", "", strings.Count(strings.TrimSuffix(s, " "), " "))
}

// canMatch reports whether in can match a Spaced or a romanized form of the given kind. Pinyin
// must follow any Han characters.
func (in input) canMatch(kind form.Kind) bool {
	if !kind.IsRomanized() {
		return kind == form.Spaced
	}
	tail := in.spaced[len(in.spaced)-in.tailLen:]
	return kind.IncludesHan() == (tail != in.spaced) && strings.ContainsFunc(tail, func(r rune) bool { return 'a' <= r && r <= 'z' })
}

// allowsTypo reports whether the prefix is long enough to be matched with a typo, both as
// typed and as folded. Either count alone can be too high: a Hangul syllable folds to
// several jamo, and a letter with an accent can remain two runes when typed.
func (p *prefix) allowsTypo() bool {
	return len(p.inputs) > 0 && p.inputs[0].isLongEnoughForTypo && isLongEnoughForTypo(norm.NFC.String(p.raw))
}

// isLongEnoughForTypo reports whether s has a letter, and minTypoPrefixLen characters that are
// not separators.
func isLongEnoughForTypo(s string) bool {
	count := 0
	for _, r := range s {
		if 'a' <= r && r <= 'z' || !form.IsSeparator(r) {
			count++
		}
	}
	return count >= minTypoPrefixLen && strings.ContainsFunc(s, unicode.IsLetter)
}
