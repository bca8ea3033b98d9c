package pinyin

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// A Style is a set of ways in which input may spell a syllable. In every style but Literal,
// ü may be typed as u or v, and the input may end inside a syllable.
type Style uint8

// The styles.
const (
	Literal     Style = iota // none: input must have the character itself
	Full                     // zhang
	Abbreviated              // zhang, zh, z
	Fuzzy                    // zhang, zang, zhan, zan
	styleCount
)

// A LengthSet is a set of lengths of spellings. None has more than 7 letters.
type LengthSet uint8

// Descending yields the lengths in s, longest first.
func (s LengthSet) Descending(yield func(int) bool) {
	for s != 0 && yield(bits.Len8(uint8(s))-1) {
		s &^= 1 << (bits.Len8(uint8(s)) - 1)
	}
}

// MatchReadings returns each length of a prefix of input that spells one of readings in the
// given style. input must not be empty.
func MatchReadings(readings []Syllable, input string, style Style) (lengths LengthSet) {
	spellings := loadSpellings()
	for _, syllable := range readings {
		for _, spelling := range spellings[syllable][style] {
			length := 0
			for length < len(spelling) && length < len(input) && spelling[length] == input[length] {
				length++
			}
			if length == len(spelling) || length == len(input) {
				lengths |= 1 << length
			}
		}
	}
	return lengths
}

// Initial returns the first letter of s, with the h of zh, ch and sh.
func (s Syllable) Initial() string {
	name := s.String()
	if strings.HasPrefix(name[1:], "h") {
		return name[:2]
	}
	return name[:1]
}

// UmlautIndex returns the index of the letter in s.String() that denotes ü, or -1.
func (s Syllable) UmlautIndex() int {
	name := s.String()
	if strings.ContainsAny(name[:1], "jqxy") && strings.HasPrefix(name[1:], "u") { // pinyin omits the dots after these
		return 1
	}
	return strings.IndexByte(name, 'v')
}

// Spellings returns the ways in which input may spell s. The result must not be modified.
func (s Syllable) Spellings(style Style) []string { return loadSpellings()[s][style] }

// loadSpellings returns a table that is indexed by Syllable.
var loadSpellings = sync.OnceValue(func() [][styleCount][]string {
	syllables := ListSyllables()
	table := make([][styleCount][]string, slices.Max(syllables)+1)
	for _, s := range syllables {
		name := s.String()
		full := []string{name}
		if i := s.UmlautIndex(); i >= 0 {
			full = []string{name[:i] + "u" + name[i+1:], name[:i] + "v" + name[i+1:]}
		}
		table[s][Full] = full
		table[s][Abbreviated] = slices.Compact(slices.Concat(full, []string{s.Initial(), name[:1]}))
		table[s][Fuzzy] = listFuzzySpellings(full, s.Initial())
	}
	return table
})

var confusedInitials = map[string]string{"zh": "z", "z": "zh", "ch": "c", "c": "ch", "sh": "s", "s": "sh", "n": "l", "l": "n"}

// listFuzzySpellings returns spellings, which start with initial, and their variants with the
// confused initial, with -n and -ng exchanged, and with both.
func listFuzzySpellings(spellings []string, initial string) []string {
	fuzzy := slices.Clone(spellings)
	if confused, ok := confusedInitials[initial]; ok {
		for _, spelling := range spellings {
			fuzzy = append(fuzzy, confused+spelling[len(initial):])
		}
	}
	for _, spelling := range fuzzy {
		if strings.HasSuffix(spelling, "ng") {
			fuzzy = append(fuzzy, strings.TrimSuffix(spelling, "g"))
		} else if strings.HasSuffix(spelling, "n") {
			fuzzy = append(fuzzy, spelling+"g")
		}
	}
	return fuzzy
}
