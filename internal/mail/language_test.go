package mail

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMatchLanguage_SelectsPreferredSupportedLanguage(t *testing.T) {
	for locale, expected := range map[string]Language{
		"": English, "fr": English, "!!": English, "en-GB,zh;q=0.8": English,
		"zh": Chinese, "zh-CN": Chinese, "zh-Hant-TW": Chinese, "fr,zh;q=0.8,en;q=0.5": Chinese,
	} {
		assert.Equal(t, expected, MatchLanguage(locale), locale)
	}
	assert.Equal(t, Chinese, MatchLanguage("", "fr", "zh", "en"))
}

func TestFindLanguage_SelectsClosestVariant(t *testing.T) {
	supported := []Language{"zh-Hant", Chinese, "en-GB", English, "pt-PT", "pt-BR", "de-CH"}
	for preference, expected := range map[string]Language{
		"zh": Chinese, "zh-SG": Chinese, "zh-TW": "zh-Hant", "zh-HK": "zh-Hant", "en": English, "en-US": English, "en-AU": "en-GB",
		"pt": "pt-BR", "pt-PT": "pt-PT", "de-DE,en": "de-CH", "fr,*": "",
	} {
		assert.Equal(t, expected, findLanguage(preference, supported), preference)
	}
}

func TestFindLanguage_MatchesEquivalentCodes(t *testing.T) {
	for preference, expected := range map[string]Language{
		"nb-NO": "no", "no": "nb", "nn-NO": "no", "nn": "nb", "iw-IL": "he", "in": "id", "tl": "fil", "mo": "ro", "sh": "sr-Latn",
		"cmn": Chinese, "zh-cmn-Hans": Chinese, "arb": "ar", "ar-EG": "arb", "swh": "sw", "zsm": "ms", "deu": "de",
	} {
		assert.Equal(t, expected, findLanguage(preference+",en", []Language{English, expected}), preference)
	}
	for preference, expected := range map[string]Language{"nb-NO": "no", "no": "no", "nn-NO": "nn", "cmn-TW": "zh-Hant", "da": ""} {
		assert.Equal(t, expected, findLanguage(preference, []Language{"nn", "no", Chinese, "zh-Hant"}), preference)
	}
}

func TestNormalizeAcceptLanguage_BoundsAndOrdersTags(t *testing.T) {
	for header, expected := range map[string]string{
		"": "", "<b>": "", "en;q=0.5, zh-cn, fr;q=0": "zh-CN,en", "de-DE-1996-x-private": "de-DE",
		strings.Repeat("de,", 100): "de,de,de,de,de,de,de,de", strings.Repeat("de,", 1000): "",
	} {
		assert.Equal(t, expected, NormalizeAcceptLanguage(header), header)
	}
}
