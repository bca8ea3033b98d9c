package form

import (
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// A script is the Unicode script of a letter, or one of the constants below.
type script uint8

const (
	symbol    script = iota // significant, and a word by itself: +, $, emoji
	separator               // white space and most punctuation
	digit
	inherited // a mark, or a letter of several scripts such as ー: continues any word
	han
	hiragana
	katakana
	firstOtherScript
)

// isUnspaced reports whether s is written without spaces, so that a match may start at any character.
func (s script) isUnspaced() bool { return han <= s && s <= katakana }

// A class is the properties of a character that determine word boundaries.
type class struct {
	script           script
	isUpper, isLower bool
}

// A classTable is indexed by rune, up to the last Unicode block of Han characters.
type classTable [0x34000]class

func (t *classTable) get(r rune) class {
	if uint(r) < uint(len(t)) {
		return t[r]
	}
	return class{script: symbol}
}

var loadClasses = sync.OnceValue(func() *classTable {
	var table classTable
	updateClasses := func(chars *unicode.RangeTable, update func(c *class)) {
		rangetable.Visit(chars, func(r rune) {
			if int(r) < len(table) {
				update(&table[r])
			}
		})
	}
	setScript := func(s script, tables ...*unicode.RangeTable) {
		for _, chars := range tables {
			updateClasses(chars, func(c *class) { c.script = s })
		}
	}

	setScript(inherited, unicode.Letter, unicode.Nl)
	scriptsByName := map[string]script{"Common": inherited, "Han": han, "Hiragana": hiragana, "Katakana": katakana}
	nextScript := firstOtherScript
	for name, chars := range unicode.Scripts {
		s, ok := scriptsByName[name]
		if !ok {
			s = nextScript
			nextScript++
		}
		updateClasses(chars, func(c *class) {
			if c.script == inherited {
				c.script = s
			}
		})
	}
	setScript(inherited, unicode.Mark)
	setScript(digit, unicode.Digit)
	setScript(separator, unicode.Punct, unicode.White_Space, rangetable.New('|', '<', '>', '~'))
	setScript(symbol, rangetable.New('#', '%'))
	updateClasses(unicode.Upper, func(c *class) { c.isUpper = true })
	updateClasses(unicode.Lower, func(c *class) { c.isLower = true })
	return &table
})

// IsUnspaced reports whether r is a Han or kana character.
func IsUnspaced(r rune) bool { return r >= '々' && loadClasses().get(r).script.isUnspaced() }

// StartsWithUnspaced reports whether [IsUnspaced] is true for the first rune of s.
func StartsWithUnspaced(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return IsUnspaced(r)
}

// IsSeparator reports whether r is white space, or punctuation that input may omit.
func IsSeparator(r rune) bool { return loadClasses().get(r).script == separator }

func startsWithSeparator(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return IsSeparator(r)
}
