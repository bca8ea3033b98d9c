package pinyin

import (
	"slices"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/search/fold"
)

func TestGetReadings_ReturnsCommonReadingsWithDefaultFirst(t *testing.T) {
	for char, expected := range map[rune]string{
		'重': "zhong chong", '行': "xing hang heng", '乐': "le lao yue", '长': "chang zhang", '薄': "bao bo",
		'血': "xue xie", '谁': "shui shei", '这': "zhe zhei", '曾': "ceng zeng", '干': "gan qian", '簿': "bu bo",
		'绿': "lv lu", '虐': "nve", '居': "ju", '〇': "ling",
		// The source data also has zhou, fou, ru, xi, an and shen for these.
		'调': "tiao diao", '不': "bu", '女': "nv", '腊': "la", '广': "guang", '信': "xin",
	} {
		assert.Equal(t, expected, formatSyllables(GetReadings(char)), "%c", char)
	}
}

func TestGetReadings_ReturnsNilForOtherRunes(t *testing.T) {
	for _, char := range []rune{-1, 0, 'a', 'あ', '。', unicode.MaxRune} {
		assert.Nil(t, GetReadings(char), "%U", char)
		assert.False(t, HasReading(char), "%U", char)
	}
}

// The index stores a character's set of first letters as one byte.
func TestGetReadings_HasAtMost200FirstLetterSets(t *testing.T) {
	letterSets := map[uint32]bool{}
	for char := range IterateCharacters() {
		var letterSet uint32
		for _, syllable := range GetReadings(char) {
			letterSet |= 1 << (syllable.String()[0] - 'a')
		}
		letterSets[letterSet] = true
	}
	assert.LessOrEqual(t, len(letterSets), 200)
}

func TestIterateCharacters_YieldsEveryCharacterWithReading(t *testing.T) {
	var expected []rune
	for char := range unicode.MaxRune + 1 {
		if HasReading(char) {
			expected = append(expected, char)
		}
	}
	require.Greater(t, len(expected), 20000)
	assert.Equal(t, expected, slices.Collect(IterateCharacters()))
}

func TestGetReadings_IsInvariantUnderFolding(t *testing.T) {
	for char := range IterateCharacters() {
		folded := []rune(fold.String(string(char)))[0]
		require.ElementsMatch(t, GetReadings(folded), GetReadings(char), "%c", char)
	}
}

func TestListSyllables_ReturnsDenseIDsWithDistinctSpellings(t *testing.T) {
	syllables, spellings := ListSyllables(), map[string]bool{}
	for i, syllable := range syllables {
		require.Equal(t, Syllable(i+1), syllable)
		require.Regexp(t, `^(m|ng|[a-z]*[aeiouv][a-z]*)$`, syllable.String())
		require.NotRegexp(t, `^[jqxy]v`, syllable.String())
		spellings[syllable.String()] = true
	}
	assert.Greater(t, len(syllables), 400)
	assert.Len(t, spellings, len(syllables))
	assert.Empty(t, Syllable(0).String())
}
