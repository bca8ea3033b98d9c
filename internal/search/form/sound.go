package form

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/pinyin"
)

// A SoundCode identifies the set of all common readings of a Han character, regardless of context.
// One key in the [Sound] form therefore serves every combination of readings. The first byte is
// the group of the sets with the same first letters, and the second is the set in that group.
// Any other character has a hash as its code. Neither byte is zero.
//
// Homophones share a code, so a match of a Sound form must be verified against the Spaced form.
type SoundCode [2]byte

// firstHashGroup is the first byte from which a SoundCode is a hash.
const firstHashGroup = 224

// GetSoundCode returns the code of a folded character.
func GetSoundCode(char rune) SoundCode {
	if pinyin.HasReading(char) {
		return loadSounds().codes[char]
	}
	return hashCharacter(char)
}

func hashCharacter(char rune) SoundCode {
	const hashGroupCount = 256 - firstHashGroup
	return SoundCode{byte(firstHashGroup + char%hashGroupCount), byte(1 + char/hashGroupCount%255)}
}

// A SoundGroup describes the codes that share a first byte.
type SoundGroup struct {
	// FirstLetters has each letter with which input can spell a code of the group, in any style.
	FirstLetters LetterSet
	// Readings is indexed by the second byte of a code.
	Readings  [][]pinyin.Syllable
	spellings [][pinyin.Fuzzy + 1][]string // by the second byte, and then by style
}

// GetSpellings returns the distinct ways in which ASCII input may spell the code with that second byte.
func (g *SoundGroup) GetSpellings(member byte, style pinyin.Style) []string {
	if int(member) >= len(g.spellings) {
		return nil
	}
	return g.spellings[member][style]
}

// setSpellings sets the result of GetSpellings to that of list for each style.
func (g *SoundGroup) setSpellings(member byte, list func(pinyin.Style) []string) {
	g.spellings = append(g.spellings, make([][pinyin.Fuzzy + 1][]string, int(member)+1-len(g.spellings))...)
	for style := range pinyin.Fuzzy + 1 {
		g.spellings[member][style] = list(style)
	}
}

// GetSoundGroups returns the group for each first byte. That of a hash has no readings.
func GetSoundGroups() *[256]SoundGroup { return &loadSounds().groups }

// A LetterSet is a bitset of the letters a to z.
type LetterSet uint32

// NewLetterSet returns the set of char, which is empty unless that is a letter.
func NewLetterSet(char byte) LetterSet {
	if char < 'a' || char > 'z' {
		return 0
	}
	return 1 << (char - 'a')
}

// IterateSoundStarts yields the offsets in the Sound form of spaced at which a match can start,
// and whether each is the start of a word. The others are Han or kana characters that are not last.
func IterateSoundStarts(spaced string) iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		lastUnspaced := strings.LastIndexFunc(spaced, IsUnspaced)
		offset := 0
		for i, char := range spaced {
			if i > lastUnspaced {
				return
			}
			if char == ' ' {
				continue
			}
			startsWord := i == 0 || spaced[i-1] == ' '
			if (startsWord || IsUnspaced(char) && i+utf8.RuneLen(char) < len(spaced)) && !yield(offset, startsWord) {
				return
			}
			offset += len(SoundCode{})
		}
	}
}

type soundTable struct {
	codes  []SoundCode // indexed by rune
	groups [256]SoundGroup
}

var loadSounds = sync.OnceValue(func() *soundTable {
	var table soundTable
	groupsByLetters, codesByReadings := map[LetterSet]byte{}, map[string]SoundCode{}
	var key []byte
	for char := range pinyin.IterateCharacters() {
		readings := pinyin.GetReadings(char)
		key = key[:0]
		for _, syllable := range readings {
			key = append(append(key, syllable.String()...), ' ')
		}
		code, ok := codesByReadings[string(key)]
		if !ok {
			letters := collectFirstLetters(readings)
			if groupsByLetters[letters] == 0 {
				groupsByLetters[letters] = byte(len(groupsByLetters) + 1)
				table.groups[groupsByLetters[letters]] = SoundGroup{FirstLetters: letters, Readings: [][]pinyin.Syllable{nil}}
			}
			group := &table.groups[groupsByLetters[letters]]
			if len(groupsByLetters) >= firstHashGroup || len(group.Readings) > 255 {
				panic(fmt.Sprintf("form: the readings of %c exceed the range of SoundCode", char))
			}
			code = SoundCode{groupsByLetters[letters], byte(len(group.Readings))}
			codesByReadings[string(key)], group.Readings = code, append(group.Readings, readings)
			group.setSpellings(code[1], func(style pinyin.Style) []string { return listSpellings(readings, style) })
		}
		table.codes = append(table.codes, make([]SoundCode, int(char)-len(table.codes))...)
		table.codes = append(table.codes, code)
	}
	for char := range rune(utf8.RuneSelf) {
		code := hashCharacter(char)
		table.groups[code[0]].FirstLetters |= NewLetterSet(byte(char))
		table.groups[code[0]].setSpellings(code[1], func(pinyin.Style) []string { return []string{string(char)} })
	}
	return &table
})

func listSpellings(readings []pinyin.Syllable, style pinyin.Style) (spellings []string) {
	for _, syllable := range readings {
		spellings = append(spellings, syllable.Spellings(style)...)
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
}

func collectFirstLetters(readings []pinyin.Syllable) (letters LetterSet) {
	for _, syllable := range readings {
		for _, spelling := range syllable.Spellings(pinyin.Fuzzy) {
			letters |= NewLetterSet(spelling[0])
		}
	}
	return letters
}
