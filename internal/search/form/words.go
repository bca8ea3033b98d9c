package form

import (
	"strings"
	"unicode/utf8"
)

// SplitInput returns, for each spelling of the input, the words that may match in any order.
// A word ends at a separator, and where Chinese or Japanese text starts or ends. An apostrophe,
// or one punctuation mark between digits, stays in its word as a space: xi'an, 2027-01-08.
// The last word keeps a trailing separator, as a space.
func (a *Analyzer) SplitInput() (spellings [][]string) {
	for _, s := range a.listSpellings() {
		var words []string
		var word strings.Builder
		isAfterUnspaced := false
		for i, char := range s.chars {
			script := loadClasses().get(char).script
			endsWord := char == ' ' && i+1 < len(s.chars) && !a.isInsideWord(s, i) ||
				char != ' ' && script != inherited && script.isUnspaced() != isAfterUnspaced
			if endsWord && word.Len() > 0 {
				words = append(words, strings.TrimSuffix(word.String(), " "))
				word.Reset()
			}
			if char != ' ' || word.Len() > 0 {
				word.WriteRune(char)
			}
			if char != ' ' && script != inherited {
				isAfterUnspaced = script.isUnspaced()
			}
		}
		spellings = append(spellings, append(words, word.String()))
	}
	return spellings
}

// isInsideWord reports whether the boundary s.chars[i], which is not last, joins the parts of one word.
func (a *Analyzer) isInsideWord(s spelling, i int) bool {
	separators := a.folded[s.offsets[i]:s.offsets[i+1]]
	if i == 0 || utf8.RuneCount(separators) > 1 || separators[0] == ' ' {
		return false
	}
	return separators[0] == '\'' || loadClasses().get(s.chars[i-1]).script == digit && loadClasses().get(s.chars[i+1]).script == digit
}
