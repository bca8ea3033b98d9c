package pinyin

// A Syllable identifies a toneless pinyin syllable. The IDs are dense, from 1 to the length of
// [ListSyllables], and may change between builds. Zero means no reading.
type Syllable uint16

// String returns the spelling of s, such as "lv", "nve" or "ju": v stands for ü wherever
// pinyin writes the diaeresis. It returns "" for zero.
func (s Syllable) String() string { return loadCharacters().spellings[s] }

// ListSyllables returns every syllable, in ascending order of ID.
func ListSyllables() []Syllable {
	syllables := make([]Syllable, len(loadCharacters().spellings)-1)
	for i := range syllables {
		syllables[i] = Syllable(i + 1)
	}
	return syllables
}
