package fold

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
)

func TestString_FoldsEachScript(t *testing.T) {
	for text, expected := range map[string]string{
		"  New \t York\u00a0":  "new york ",
		"İıI Łódź Straße Ærø":  "iii lodz strasse aero",
		"Οδυσσέας":             "οδυσσεασ",
		"ＲＩＯ’ｓ ﬁ ①":            "rio's fi 1",
		"C++ C# 🍕 ❤️":          "c++ c# 🍕 ❤",
		"so\u00adft\u200b\x00": "soft",
		"ガス ｶﾞｽ カ\u3099 ﾊﾟ":    "がす がす が ぱ",
		"Йод Їжак Ёлка за́мок": "йод їжак елка замок",
		"किताब ไม้":            "किताब ไม้",
		"שָׁלוֹם أَحْمَد":      "שלום احمد",
		"닭 과 ㄳ":                "ㄷㅏㄹㄱ ㄱㅗㅏ ㄱㅅ",
		"開通 裡裏 看著 瞭解 衞生":       "开通 里里 看着 了解 卫生",
		"沈阳 什么":                "沈阳 什么",
		"٢٠٢٧ ۴ ३ ๙ مكتبة":     "2027 4 3 9 مكتبه",
		"a\xffb":               "a\ufffdb",
	} {
		assert.Equal(t, expected, String(text))
	}
}

func TestDeriveTermID_IgnoresCaseWhitespaceAndComposition(t *testing.T) {
	for expected, texts := range map[string][]string{
		"":         {"", " \t\u3000"},
		"bmw":      {"bmw", "BMW", "bmw ", " Bmw"},
		"new york": {"New  York", "new\u00a0york", "NEW\tYORK\n"},
		"résumé":   {"Résumé", "RE\u0301SUME\u0301"},
		"strasse":  {"Straße", "STRASSE"},
		"οδοσ":     {"ΟΔΟΣ", "οδος"},
		"ꮳꮃꭹ":      {"ᏣᎳᎩ", "ꮳꮃꭹ"},
		"開通 ガ":     {"開通 ガ"},
	} {
		for _, text := range texts {
			assert.Equal(t, expected, DeriveTermID(text), "%q", text)
		}
	}
}

func TestString_SatisfiesInvariantsForEveryRune(t *testing.T) {
	for r := range rune(0x1ffff) {
		if HasCombiningMark("a"+string(r)) != IsCombiningMark(r) {
			t.Errorf("HasCombiningMark disagrees with IsCombiningMark for %+q", r)
		}
		if text := "a" + string(r); unicode.IsGraphic(r) || r < 0x100 {
			if violation := findInvariantViolation(text); violation != "" {
				t.Errorf("%+q: %s", text, violation)
			}
		}
	}
}

func FuzzString_SatisfiesInvariants(f *testing.F) {
	for _, seed := range []string{"İstanbul ", "ｶﾞｽ", "и\u0301\u0306", "장바구니", "開通", "\xff\x00", "¨ ﷺ"} {
		f.Add(seed)
	}
	f.Fuzz(requireFoldingInvariants)
}

func TestString_SatisfiesInvariantsForRandomText(t *testing.T) {
	// The first code points of ranges that folding changes.
	blockStarts := []rune{0, 0x80, 0x100, 0x300, 0x380, 0x400, 0x580, 0x600, 0x900, 0x1100, 0x1e80, 0x2000, 0x3000, 0x3080, 0x3300, 0x958b, 0xac00, 0xfb00, 0xff60, 0x1f350}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		text := make([]rune, 1+rng.IntN(8))
		for i := range text {
			text[i] = blockStarts[rng.IntN(len(blockStarts))] + rng.Int32N(0x80)
		}
		requireFoldingInvariants(t, string(text))
	}
}

func requireFoldingInvariants(t *testing.T, text string) {
	require.Empty(t, findInvariantViolation(text), "%+q", text)
	folded := String(text)
	for end := range text {
		if !strings.ContainsFunc(text[end:], IsCombiningMark) {
			require.True(t, strings.HasPrefix(folded, String(text[:end])), "%+q truncated at byte %d", text, end)
		}
	}
}

// findInvariantViolation describes the first invariant that String(text) violates, or returns "".
func findInvariantViolation(text string) string {
	folded := String(text)
	switch {
	case !utf8.ValidString(folded):
		return "result is not valid UTF-8"
	case strings.ContainsFunc(folded, func(r rune) bool { return unicode.IsControl(r) || 'A' <= r && r <= 'Z' }):
		return "result contains a control character or upper-case ASCII"
	case strings.HasPrefix(folded, " ") || strings.Contains(folded, "  "):
		return "result contains a leading or repeated space"
	case String(folded) != folded:
		return "folding is not idempotent"
	case utf8.RuneCountInString(text) <= 2 && String(norm.NFD.String(text)) != folded && norm.NFC.IsNormalString(text):
		return "NFC and NFD inputs fold differently"
	}
	return ""
}

func TestString_StopsAtMaxLen(t *testing.T) {
	ligature := String("ﷺ")
	text := strings.Repeat("ﷺ", 512)
	assert.Less(t, len(String(text)), MaxLen(text)+len(ligature))
	assert.True(t, strings.HasPrefix(String(text), String(text[:len(text)/2])))
	assert.Equal(t, text, DeriveTermID(text), "term IDs are not truncated")
}

func TestAppendMark_ComposesAsNFC(t *testing.T) {
	composedCount := 0
	for base := range rune(0x3100) {
		letter := string(base)
		if norm.NFC.PropertiesString(letter).BoundaryAfter() || unicode.In(base, unicode.Latin, unicode.Greek, unicode.Mark) || String(letter) != letter {
			continue
		}
		for _, mark := range "\u0300\u0301\u0304\u0306\u0308\u030b\u030f\u0338\u0340\u0341\u3099\u309a" {
			expected := norm.NFC.String(letter + string(mark))
			if utf8.RuneCountInString(expected) == 1 && !strings.ContainsAny(expected, "ёѐѝ") {
				assert.Equal(t, expected, string(appendMark([]byte(letter), mark)))
				composedCount++
			}
		}
	}
	assert.Greater(t, composedCount, 50)
}
