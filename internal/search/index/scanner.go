package index

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// A scanner matches a prefix against one form at a time, without an index. Each method takes the
// form with its terminator, and finds no more matches once s.budget is exhausted.
type scanner struct {
	walker
	singleKeyTable keyTable
	singleKey      [1]key
	options        [maxPatternWords][]form.Span // the matches of each word of a pattern
	assigned       []form.Span                  // parallel to the words of a pattern
}

// bytesPerStep is the length of text that is searched for match starts in the time of one step.
const bytesPerStep = 16

// minHanLeadByte is the lowest first byte of a Han character in UTF-8.
const minHanLeadByte = 0xe3

// findLiteral returns the first match of a folded prefix in a Folded or a PartialInput form.
func findLiteral(kind form.Kind, terminated, folded string) (form.Span, bool) {
	for start := range kind.IterateStarts(trimTerminator(terminated)) {
		if strings.HasPrefix(terminated[start:], folded) {
			return form.Span{Start: start, End: start + len(folded)}, true
		}
	}
	return form.Span{}, false
}

// walkFrom returns the longest match of in at start, by the rules of [walker].
func (s *scanner) walkFrom(kind form.Kind, terminated string, start int, in input, allowsTypo bool) (span form.Span, ok bool) {
	if s.budget < 0 || allowsTypo && !kind.IncludesHan() && !mayStartWithinOneEdit(terminated[start:], in.compact) {
		return span, false
	}
	s.singleKey[0] = newKey(0, start)
	s.singleKeyTable.records, s.singleKeyTable.keys = terminated, s.singleKey[:]
	for _, node := range s.walk(&s.singleKeyTable, kind, in, allowsTypo) {
		span, ok = form.Span{Start: start, End: max(span.End, start+node.depth)}, true
	}
	return span, ok
}

// findContiguous returns the first match of any of inputs, by the rules of [walker].
func (s *scanner) findContiguous(kind form.Kind, terminated string, inputs []input, allowsTypo bool) (form.Span, bool) {
	for _, in := range inputs {
		if kind != form.Accented && !in.canMatch(kind) {
			continue
		}
		for start := range kind.IterateStarts(trimTerminator(terminated)) {
			if span, ok := s.walkFrom(kind, terminated, start, in, allowsTypo); ok {
				return span, true
			}
		}
	}
	return form.Span{}, false
}

// matchesAnyPattern reports whether one of patterns matches a Spaced form in its own style or, if that is
// higher, in maxStyle. It leaves the match of each word in s.assigned.
func (s *scanner) matchesAnyPattern(terminated string, patterns []pattern, maxStyle pinyin.Style) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool {
		p.style = min(p.style, maxStyle)
		return s.matchesPattern(terminated, p)
	})
}

func (s *scanner) matchesPattern(terminated string, p pattern) bool {
	for n := range p.words {
		i := (p.typoIndex + 1 + n) % len(p.words) // the typo is last, because it costs the most
		if s.collectOptions(terminated, p, i); len(s.options[i]) == 0 {
			return false
		}
	}
	s.assigned = s.assigned[:0]
	for i := range p.words {
		s.assigned = append(s.assigned, form.Span{Start: -1})
		if !s.assignOption(i, &[maxPatternWords]bool{}) {
			return false
		}
	}
	return true
}

// collectOptions sets s.options[i] to the matches of word i, with those at a word start first. It
// stops at one per word of p, which is enough to leave one for this word.
func (s *scanner) collectOptions(terminated string, p pattern, i int) {
	text, word := trimTerminator(terminated), p.words[i]
	s.options[i] = s.options[i][:0]
	addOption := func(span form.Span, ok bool) (isFull bool) {
		if ok {
			s.options[i] = append(s.options[i], span)
		}
		return len(s.options[i]) == len(p.words)
	}

	if s.budget -= stepBudget(len(text) / bytesPerStep); s.budget < 0 {
		return
	}
	if i == p.typoIndex {
		for start := range form.Spaced.IterateStarts(text) {
			if addOption(s.walkFrom(form.Spaced, terminated, start, word, true)) {
				return
			}
		}
		return
	}
	// A match starts with the word's first character or, if that is a letter, with a Han character.
	first, mayBePinyin := word.spaced[0], p.style != pinyin.Literal && isLetter(word.spaced[0])
	for _, isInner := range [...]bool{false, true} {
		for start := range len(text) {
			if b := text[start]; b != first && (b < minHanLeadByte || !mayBePinyin) || isInner == (start == 0 || text[start-1] == ' ') {
				continue
			}
			if !isInner && addOption(s.matchFrom(text, start, word.spaced, p.style, 0)) ||
				isInner && form.StartsWithUnspaced(text[start:]) && addOption(s.matchFrom(text, start, word.spaced, p.style, minInnerMatchLen)) {
				return
			}
		}
	}
}

// assignOption gives word i an option whose start no other word has, by searching for an augmenting
// path (Kuhn's algorithm for bipartite matching).
func (s *scanner) assignOption(i int, isVisited *[maxPatternWords]bool) bool {
	isVisited[i] = true
	for _, option := range s.options[i] {
		owner := slices.IndexFunc(s.assigned, func(span form.Span) bool { return span.Start == option.Start })
		if owner < 0 || !isVisited[owner] && s.assignOption(owner, isVisited) {
			s.assigned[i] = option
			return true
		}
	}
	return false
}

// matchFrom matches word against at least minCharCount characters of the Spaced form text, from start.
// A Han character matches itself, or any of its readings in the given style.
func (s *scanner) matchFrom(text string, start int, word string, style pinyin.Style, minCharCount int) (form.Span, bool) {
	end, ok := s.findMatchEnd(text, start, word, style, minCharCount)
	return form.Span{Start: start, End: end}, ok
}

func (s *scanner) findMatchEnd(text string, offset int, rest string, style pinyin.Style, minCharCount int) (end int, ok bool) {
	if rest == "" {
		return offset, minCharCount <= 0
	}
	isAtSpace := offset < len(text) && text[offset] == ' '
	if rest == " " { // input methods add a space after any Chinese word
		previous, _ := utf8.DecodeLastRuneInString(text[:offset])
		return offset, minCharCount <= 0 && (offset == len(text) || isAtSpace || pinyin.HasReading(previous))
	}
	if offset == len(text) || !s.budget.tryConsume() {
		return 0, false
	}
	if rest = strings.TrimPrefix(rest, " "); isAtSpace {
		offset++
	}
	char, size := utf8.DecodeRuneInString(text[offset:])
	if typed, _ := utf8.DecodeRuneInString(rest); typed == char {
		return s.findMatchEnd(text, offset+size, rest[size:], style, minCharCount-1)
	}
	if size == 1 || !isLetter(rest[0]) {
		return 0, false
	}
	for length := range pinyin.MatchReadings(pinyin.GetReadings(char), rest, restrictStyle(style, minCharCount)).Descending {
		if end, ok = s.findMatchEnd(text, offset+size, rest[length:], style, minCharCount-1); ok {
			break
		}
	}
	return end, ok
}
