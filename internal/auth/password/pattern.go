package password

import (
	_ "embed" // for the list of fragments
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/foyer/foyer/internal/search/pinyin"
)

// As in zxcvbn, a password is segmented into single characters, dictionary words, dates,
// keyboard walks and copies of earlier text. Each segment has a cost in bits, roughly log2
// of its guess count. The password is predictable if its minimum-cost segmentation, found
// by dynamic programming, costs less than minBits.
const (
	minBits = 21

	fragmentBits = 6
	syllableBits = 7
	commonBits   = 14
	yearBits     = 7
	dateBits     = 15
	copyBits     = 3
	walkTurnBits = 2

	// Segmentation takes cubic time and runs before any rate limit, so its input length is bounded.
	maxSearchLength = 40
	maxCopyDistance = 12
	maxWordLength   = 16
	minCopyLength   = 2
	minWalkLength   = 4
)

//go:embed fragments.txt
var fragmentsText string

// loadWordBits returns the cost of each fragment, and of each pinyin syllable that is a
// character's default reading.
var loadWordBits = sync.OnceValue(func() map[string]float64 {
	wordBits := map[string]float64{}
	for char := range pinyin.IterateCharacters() {
		wordBits[pinyin.GetReadings(char)[0].String()] = syllableBits
	}
	for line := range strings.Lines(fragmentsText) {
		if !strings.HasPrefix(line, "#") {
			for fragment := range strings.FieldsSeq(line) {
				wordBits[fragment] = fragmentBits
			}
		}
	}
	return wordBits
})

// segmentMatcher calls emit with the end index and cost of each segment that starts at text[start].
type segmentMatcher func(text []rune, start int, emit func(end int, bits float64))

var segmentMatchers = []segmentMatcher{matchCharacter, matchWords, matchDates, matchWalks, matchCopies, matchMirror}

// isPredictable reports whether password, which must be normalized, follows a guessable pattern.
func isPredictable(password string) bool {
	text := []rune(chineseDigits.Replace(password))
	if period := findPeriod(text); period > 0 && period < MinLength {
		return true
	}
	if len(text) > maxSearchLength {
		// Too long to segment: reject only a repeated predictable unit with a short suffix.
		const maxSuffixLength = 4
		period := findPeriod(text[:len(text)-maxSuffixLength])
		return period > 0 && (period < MinLength || isPredictable(string(text[:period])))
	}
	// prefixBits[i] is the minimum cost of a segmentation of text[:i].
	prefixBits := slices.Repeat([]float64{math.Inf(1)}, len(text)+1)
	prefixBits[0] = 0
	for start := range text {
		if prefixBits[start] >= minBits {
			continue
		}
		for _, match := range segmentMatchers {
			match(text, start, func(end int, bits float64) { prefixBits[end] = min(prefixBits[end], prefixBits[start]+bits) })
		}
	}
	return prefixBits[len(text)] < minBits
}

var chineseDigits = strings.NewReplacer("零", "0", "〇", "0", "一", "1", "二", "2", "三", "3", "四", "4", "五", "5", "六", "6", "七", "7", "八", "8", "九", "9")

// findPeriod returns the length of the shortest unit, of at most maxSearchLength, whose
// repetition gives text, or 0. At least minOverlap characters or a whole unit must repeat.
func findPeriod(text []rune) int {
	const minOverlap = 8
	for period := 1; period <= maxSearchLength && len(text)-period >= min(period, minOverlap); period++ {
		if slices.Equal(text[period:], text[:len(text)-period]) {
			return period
		}
	}
	return 0
}

// getCharacterBits returns about log2 of the size of char's class.
func getCharacterBits(char rune) float64 {
	switch {
	case char > unicode.MaxASCII:
		return 12
	case unicode.IsDigit(char):
		return 4 // above log2(10), since random digits often form short patterns by chance
	case unicode.IsLetter(char):
		return math.Log2(26)
	default:
		return math.Log2(32)
	}
}

func matchCharacter(text []rune, start int, emit func(int, float64)) {
	emit(start+1, getCharacterBits(text[start]))
}

func matchWords(text []rune, start int, emit func(int, float64)) {
	for end := start + 2; end <= min(len(text), start+maxWordLength); end++ {
		word := string(text[start:end])
		if bits, ok := loadWordBits()[word]; ok {
			emit(end, bits)
		} else if isCommon(word) {
			emit(end, commonBits)
		}
	}
}

var dateLayoutBits = map[string]float64{"2006": yearBits, "20060102": dateBits, "02012006": dateBits, "01022006": dateBits}

// matchDates matches years and dates from 1940 to 2039.
func matchDates(text []rune, start int, emit func(int, float64)) {
	for layout, bits := range dateLayoutBits {
		end := min(len(text), start+len(layout))
		if date, err := time.Parse(layout, string(text[start:end])); err == nil && date.Year() >= 1940 && date.Year() < 2040 {
			emit(end, bits)
		}
	}
}

// matchWalks matches runs of adjacent keys. The first step and each change of direction cost walkTurnBits.
func matchWalks(text []rune, start int, emit func(int, float64)) {
	for _, k := range keyboards {
		bits, direction := getCharacterBits(text[start]), keyOffset{row: math.MaxInt}
		for i := start + 1; i < len(text); i++ {
			step, isAdjacent := k.getStep(text[i-1], text[i])
			if !isAdjacent {
				break
			}
			if step != direction {
				bits, direction = bits+walkTurnBits, step
			}
			if i+1-start >= minWalkLength {
				emit(i+1, bits)
			}
		}
	}
}

// matchCopies matches text in which each character equals the one a fixed distance before it, shifted
// by a fixed small step in code points or on the keyboard. Distance 1 matches "aaaa", "9876" and
// "asdf"; greater distances match "12341234", "a1b2c3", "111222" and "1qaz2wsx".
func matchCopies(text []rune, start int, emit func(int, float64)) {
	for _, getStep := range []func(from, to rune) (keyOffset, bool){getCodePointStep, keyboards[0].getStep} {
		for distance := 1; distance <= min(start, maxCopyDistance); distance++ {
			firstStep, _ := getStep(text[start-distance], text[start])
			for i := start; i < len(text); i++ {
				if step, ok := getStep(text[i-distance], text[i]); !ok || step != firstStep {
					break
				}
				if i+1-start >= max(minCopyLength, distance) {
					emit(i+1, copyBits+math.Log2(float64(distance)))
				}
			}
		}
	}
}

// getCodePointStep returns to - from as a column offset, and whether it is at most 2 in magnitude.
func getCodePointStep(from, to rune) (keyOffset, bool) {
	step := int(to - from)
	return keyOffset{column: step}, -2 <= step && step <= 2
}

// matchMirror matches the preceding text in reverse, as in "123321" and "12321".
func matchMirror(text []rune, start int, emit func(int, float64)) {
	for _, source := range []int{start - 1, start - 2} {
		for n := 0; n <= source && start+n < len(text) && text[start+n] == text[source-n]; n++ {
			if n+1 > minCopyLength {
				emit(start+n+1, copyBits)
			}
		}
	}
}
