package form

import (
	"bytes"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// MaxWords is the number of words of a text at which a match can start. It is the length of
// the longest title, so only a text that folding has expanded can exceed it.
const MaxWords = 512

// An Analyzer splits one text at a time into words, and renders its forms. It reuses its
// buffers, so a result is valid only until the next text is set. The zero value is ready to use.
type Analyzer struct {
	text    string
	folded  []byte
	sources []source // parallel to folded; set at the first byte of each rune

	// spellings[0] is the characters of the Spaced form, and spellings[1] their respelling.
	spellings [2]spelling

	hanCount                                   int
	hasUnspaced, hasAccents, hasPunctuatedWord bool
	mayRespell, hasRespelling                  bool

	reader    pinyin.Reader
	originals []rune // scratch buffer for reader
	current   rendering
	buf       []byte
}

// A source is the origin of a folded character.
type source struct {
	original rune // 0 for all but the first character that a rune folds to
	accents  fold.Accents
}

// A spelling is a sequence of folded characters, in which a space is a word boundary.
type spelling struct {
	chars   []rune
	offsets []int32 // parallel to chars; in Analyzer.folded
}

func (s *spelling) reset() { s.chars, s.offsets = s.chars[:0], s.offsets[:0] }

func (s *spelling) append(char rune, offset int32) {
	s.chars, s.offsets = append(s.chars, char), append(s.offsets, offset)
}

func (s *spelling) endsWithBoundary() bool { return len(s.chars) > 0 && s.chars[len(s.chars)-1] == ' ' }

// SetText analyzes a text that is to be searched. A word starts after a separator or a symbol,
// where the script changes, and at a camelCase hump.
func (a *Analyzer) SetText(text string) {
	a.foldText(text)
	a.splitWords(true)
	if s := &a.spellings[0]; s.endsWithBoundary() {
		s.chars, s.offsets = s.chars[:len(s.chars)-1], s.offsets[:len(s.chars)-1]
	}
	a.respell(false)
}

// SetInput analyzes typed input. Its forms have a space only where it has separators,
// including any trailing ones.
func (a *Analyzer) SetInput(input string) {
	a.foldText(input)
	a.splitWords(false)
	a.respell(true)
}

// Folded returns the result of [fold.String] for the text.
func (a *Analyzer) Folded() []byte { return a.folded }

// TrimmedFolded returns the folded text without its trailing space.
func (a *Analyzer) TrimmedFolded() []byte { return bytes.TrimSuffix(a.folded, []byte(" ")) }

// foldText sets a.folded and a.sources.
func (a *Analyzer) foldText(text string) {
	folded, sources, maxLen := a.folded[:0], a.sources[:0], fold.MaxLen(text)
	for _, r := range text {
		if len(folded) >= maxLen {
			break
		}
		if lower := r | ('a' - 'A'); 'a' <= lower && lower <= 'z' {
			folded, sources = append(folded, byte(lower)), append(sources, source{original: r})
			continue
		}
		var base rune
		var baseLen int
		if fold.IsCombiningMark(r) {
			base, baseLen = utf8.DecodeLastRune(folded)
		}
		previousLen := len(folded)
		if folded = fold.AppendRune(folded, r); len(folded) > previousLen {
			sources = append(sources, source{r, fold.GetAccents(r)})
			for len(sources) < len(folded) {
				sources = append(sources, source{})
			}
		} else if baseLen > 0 {
			if composed, _ := utf8.DecodeLastRune(folded); composed == base {
				sources[previousLen-baseLen].accents |= fold.GetAccents(r)
			}
		}
	}
	a.text, a.folded, a.sources = text, folded, sources
}

// splitWords sets a.spellings[0]. Unless infersBoundaries is set, only separators end a word.
func (a *Analyzer) splitWords(infersBoundaries bool) {
	classes, s := loadClasses(), &a.spellings[0]
	s.reset()
	a.hanCount, a.hasUnspaced, a.hasAccents, a.hasPunctuatedWord, a.mayRespell = 0, false, false, false, false
	previous, wordCount, lowerLatin := class{script: separator}, 1, classes.get('a')
	for offset, char := range string(a.folded) {
		source := a.sources[offset]
		if previous == lowerLatin && 'a' <= source.original && source.original <= 'z' && source.accents == 0 { // the common case
			s.append(char, int32(offset))
			continue
		}
		current := classes.get(source.original)
		if folded := classes.get(char); folded.script != hiragana || current.script != katakana {
			current.script = folded.script
		}

		isBoundary := current.script == separator
		if infersBoundaries && !isBoundary && previous.script != separator && current.script != inherited {
			isBoundary = current.script != previous.script || current.script == symbol ||
				current.isUpper && (previous.isLower || previous.isUpper && a.isLowerAt(offset+utf8.RuneLen(char)))
		}
		if isBoundary && !s.endsWithBoundary() && wordCount < MaxWords {
			s.append(' ', int32(offset))
			wordCount++
		}

		if current.script == separator {
			a.hasPunctuatedWord = a.hasPunctuatedWord || char != ' ' && (offset == 0 || a.folded[offset-1] == ' ')
		} else {
			s.append(char, int32(offset))
			a.hasAccents = a.hasAccents || source.accents != 0
			a.mayRespell = a.mayRespell || source.accents&fold.Diaeresis != 0 || char == arabicArticle[0] || char == '#'
			a.hasUnspaced = a.hasUnspaced || current.script.isUnspaced()
			if current.script == han && pinyin.HasReading(char) {
				a.hanCount++
			}
		}
		if current.script != inherited || previous.script == separator {
			previous = current
		}
	}
}

// isLowerAt reports whether a lower-case letter folds to the character at offset in a.folded.
func (a *Analyzer) isLowerAt(offset int) bool {
	return offset < len(a.sources) && loadClasses().get(a.sources[offset].original).isLower
}
