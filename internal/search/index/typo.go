package index

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/form"
)

// typoFormKinds are the forms of a text that are matched with a typo.
const typoFormKinds form.KindSet = 1<<form.Spaced | 1<<form.Pinyin | 1<<form.PinyinWithHan

// visitEdits applies each edit of the Damerau-Levenshtein distance to the start of rest, and
// searches below node for the result.
func (w *walker) visitEdits(node trieNode, rest string) {
	if w.kind.IncludesHan() && len(rest) > w.input.tailLen {
		return // an edit of the Han characters is found in the Spaced form
	}
	t := w.table
	char, size := utf8.DecodeRuneInString(rest)
	afterChar, canEditChar := rest[size:], isEditable(char)
	// Deleting the last character after a digit would let it stand for the next digit.
	if canEditChar && (afterChar != "" || !followsDigit(w.input.compact, size)) {
		w.visit(node, afterChar, false) // deletion
		if afterChar == "" {
			return // deleting the last character subsumes every other edit of it
		}
		if next, nextSize := utf8.DecodeRuneInString(afterChar); isEditable(next) {
			w.visit(node, afterChar[:nextSize]+rest[:size]+afterChar[nextSize:], false) // transposition
		}
	}

	// Insertion before char, after which rest follows, and substitution, after which afterChar does.
	suffixes := []string{rest, afterChar}
	if !canEditChar {
		suffixes = suffixes[:1]
	}
	if node.depth == 0 && t.firstRuneIndex != nil {
		for _, suffix := range suffixes {
			for _, entry := range t.findFirstRunes(suffix) {
				w.visit(t.descend(node, string(entry.firstRune())), suffix, false)
			}
		}
		return
	}
	for keyChar, child := range t.iterateChildren(node, &w.budget) {
		if isEditable(keyChar) {
			for _, suffix := range suffixes {
				w.visit(child, suffix, false)
			}
		}
	}
}

// isEditable reports whether a typo may involve char, which is not so for a marker, a separator
// or a digit. A different digit is a different number, not a misspelling.
func isEditable(char rune) bool {
	return 'a' <= char && char <= 'z' || char > ' ' && !isDigit(char) && !form.IsSeparator(char)
}

func isDigit(char rune) bool {
	return '0' <= char && char <= '9' || char >= '〇' && strings.ContainsRune("〇零一二三四五六七八九十", char)
}

// followsDigit reports whether a digit precedes the last suffixLen bytes of compact.
func followsDigit(compact string, suffixLen int) bool {
	previous, _ := utf8.DecodeLastRuneInString(compact[:len(compact)-suffixLen])
	return isDigit(previous)
}

// mayStartWithinOneEdit is a fast filter for a Spaced or Pinyin form. After one edit, two of the first
// three characters of compact are still among the first four of the form.
func mayStartWithinOneEdit(terminated, compact string) bool {
	var head [4]rune
	headLen := 0
	for _, r := range terminated {
		if r == rune(form.UmlautMarker[0]) {
			return true
		}
		if r > ' ' {
			head[headLen] = r
			if headLen++; headLen == len(head) {
				break
			}
		}
	}
	sharedCount := 0
	for range 3 {
		r, size := utf8.DecodeRuneInString(compact)
		if compact = compact[size:]; slices.Contains(head[:], r) {
			sharedCount++
		}
	}
	return sharedCount >= 2
}

// A firstRuneEntry packs a hash of a key's second and third characters (high 32 bits) with
// its first (low 32 bits). The trie's root can have thousands of children, too many
// to try for an edit at position 0. The entries select the few that can match.
type firstRuneEntry uint64

func (e firstRuneEntry) firstRune() rune { return rune(uint32(e)) }

var bigramHashSeed = maphash.MakeSeed()

// hashBigram returns an entry with the hash of the first two characters of s, spaces aside, and a
// first rune of 0. thirdEnd is the end offset of the third character, or 0 if s has none.
func hashBigram(s string) (entry firstRuneEntry, thirdEnd int) {
	var bigram [2]rune
	count := 0
	for offset, r := range s {
		if r == ' ' {
			continue
		}
		if r == rune(terminator[0]) {
			break
		}
		if count == len(bigram) {
			thirdEnd = offset + utf8.RuneLen(r)
			break
		}
		bigram[count] = r
		count++
	}
	return firstRuneEntry(maphash.Comparable(bigramHashSeed, bigram) << 32), thirdEnd
}

// buildFirstRuneIndex builds t.firstRuneIndex from the sorted items.
func (t *keyTable) buildFirstRuneIndex(items []sortItem) {
	var entries []firstRuneEntry
	var previous sortItem
	previousLen := abbreviatedKeyLen + 1 // the bytes of previous that determined its entry
	for _, item := range items {
		// This skips most keys without reading their text, which would be a CPU cache miss.
		if bits.LeadingZeros64(item.abbreviatedKey^previous.abbreviatedKey)/8 >= previousLen {
			continue
		}
		text := t.records[key(item.value).offset():]
		firstRune, size := utf8.DecodeRuneInString(text)
		if !isEditable(firstRune) {
			continue
		}
		// A key that matches after an edit of its first character has at least minTypoPrefixLen.
		entry, thirdEnd := hashBigram(text[size:])
		if thirdEnd == 0 {
			continue
		}
		previous, previousLen = item, size+thirdEnd
		if entry |= firstRuneEntry(firstRune); len(entries) == 0 || entry != entries[len(entries)-1] {
			entries = appendPreemptibly(entries, entry)
		}
	}
	slices.Sort(entries)
	entries = slices.Compact(entries)
	t.firstRuneIndex = copyPreemptibly(entries, len(entries))
}

// findFirstRunes returns the entries of the keys that may continue with suffix after their first character.
func (t *keyTable) findFirstRunes(suffix string) []firstRuneEntry {
	minEntry, _ := hashBigram(suffix)
	lo, _ := slices.BinarySearch(t.firstRuneIndex, minEntry)
	hi, _ := slices.BinarySearch(t.firstRuneIndex, minEntry|(1<<32-1))
	return t.firstRuneIndex[lo:hi]
}
