package index

import (
	"strings"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// minInnerMatchLen is the number of characters that a match must cover if it starts inside a word.
const minInnerMatchLen = 2

// restrictStyle returns the style for the next character of a match that still has to cover
// minCharCount. Initials from the start of an inner match would match too much.
func restrictStyle(style pinyin.Style, minCharCount int) pinyin.Style {
	if style == pinyin.Abbreviated && minCharCount > 0 {
		return pinyin.Full
	}
	return style
}

// soundTableIDs are the tables of Sound forms.
var soundTableIDs = [...]tableID{formTag(form.Sound).tableID(), newAliasTag(form.Sound).tableID(), innerSoundTable}

// mayMatchSounds returns false only if word matches no key of t, a table of Sound forms, in the given style.
func (t *keyTable) mayMatchSounds(word string, style pinyin.Style) bool {
	return len(t.keys) > 0 && (style == pinyin.Fuzzy || t.soundFilter.mayMatch(word))
}

// A soundWalk is the parameters of one search of a table of Sound forms.
type soundWalk struct {
	*walker
	groups *[256]form.SoundGroup
	style  pinyin.Style
	// isInner is set for innerSoundTable. A match at a word start must instead use a reading, or
	// end with a space after a Han character: the table of Spaced forms has all others.
	isInner bool
}

// walkSounds is like [walker.walk] for a table of Sound forms. Homophones aside, it returns the keys
// at which [scanner.matchFrom] accepts word, and [walker.walk] does not in the Spaced form.
func (w *walker) walkSounds(table *keyTable, word string, style pinyin.Style, isInner bool) []trieNode {
	if !table.mayMatchSounds(word, style) {
		return nil
	}
	w.table, w.nodes = table, w.nodes[:0]
	lastChar, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(word, " "))
	walk := soundWalk{w, form.GetSoundGroups(), style, isInner}
	walk.visit(table.root(), word, strings.HasSuffix(word, " ") && pinyin.HasReading(lastChar))
	return w.nodes
}

func (w *soundWalk) visit(node trieNode, rest string, isBeyondSpaced bool) {
	if node.isEmpty() || !w.budget.tryConsume() {
		return
	}
	minCharCount := 0
	if w.isInner {
		minCharCount = minInnerMatchLen - node.depth/len(form.SoundCode{})
	}
	if rest = strings.TrimPrefix(rest, " "); rest == "" {
		if minCharCount <= 0 && (w.isInner || isBeyondSpaced) {
			w.nodes = append(w.nodes, node)
		}
		return
	}
	t, style := w.table, restrictStyle(w.style, minCharCount)
	char, size := utf8.DecodeRuneInString(rest)
	code := form.GetSoundCode(char)
	if !isLetter(rest[0]) {
		w.visit(t.descend(node, string(code[:])), rest[size:], isBeyondSpaced)
		return
	}
	letter := form.NewLetterSet(rest[0])
	childLo, childHi := t.getChildBranches(node)
	for i, label := range t.labels[childLo:childHi] {
		if w.groups[label].FirstLetters&letter != 0 {
			w.visitGroup(t.getBranchNode(node, childLo+i, childHi), label, rest, style, isBeyondSpaced)
		}
	}
	if childLo == childHi {
		for label, groupNode := range t.iterateLabels(node) {
			if w.groups[label].FirstLetters&letter != 0 {
				w.visitGroup(groupNode, label, rest, style, isBeyondSpaced)
			}
		}
	}
}

// visitGroup consumes the start of rest, which is a letter, with each code of one group.
func (w *soundWalk) visitGroup(node trieNode, groupLabel byte, rest string, style pinyin.Style, isBeyondSpaced bool) {
	t, readings := w.table, w.groups[groupLabel].Readings
	if code := form.GetSoundCode(rune(rest[0])); groupLabel == code[0] {
		w.visit(t.descend(node, string(code[1:])), rest[1:], isBeyondSpaced)
		return
	}
	for member, child := range t.iterateLabels(node) {
		for length := range pinyin.MatchReadings(readings[member], rest, style).Descending {
			if t.mayContinueWithSound(child, rest[length:]) {
				w.visit(child, rest[length:], true)
			}
		}
	}
}

// mayContinueWithSound returns false only if rest starts with a letter that spells no code after node.
func (t *keyTable) mayContinueWithSound(node trieNode, rest string) bool {
	if rest = strings.TrimPrefix(rest, " "); rest == "" || node.branchIndex == noBranch {
		return true
	}
	letter := form.NewLetterSet(rest[0])
	return t.nextLetters[node.branchIndex]&letter == letter
}

// buildNextLetters sets t.nextLetters, from the sorted items and the bounds of the branches.
func (t *keyTable) buildNextLetters(items []sortItem, bounds []branchBounds) {
	groups := form.GetSoundGroups()
	t.nextLetters = make([]form.LetterSet, len(bounds))
	for i, b := range bounds {
		if b.depth == abbreviatedKeyLen {
			t.nextLetters[i] = ^form.LetterSet(0)
		} else if int(b.depth)%len(form.SoundCode{}) == 0 {
			for _, item := range items[t.branches[i].firstKey:b.hi] {
				t.nextLetters[i] |= groups[item.byteAt(int(b.depth))].FirstLetters
			}
		}
	}
}
