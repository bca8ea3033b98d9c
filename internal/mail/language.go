package mail

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// Language is a BCP 47 tag in its canonical spelling.
type Language string

// The languages of the built-in messages, and of the pages that they link to.
const (
	English Language = "en"
	Chinese Language = "zh-Hans"
)

func (l Language) toTag() language.Tag { return language.Make(string(l)) }

// canonicalizeTag also replaces the dominant member of a macrolanguage with that, such as nb with no, and cmn with zh.
func canonicalizeTag(tag language.Tag) language.Tag {
	tag, _ = language.All.Canonicalize(tag) // It returns no errors.
	return tag
}

// getBaseLanguage returns the code that tag shares with the variants that can substitute for it.
func getBaseLanguage(tag language.Tag) string {
	base, _ := canonicalizeTag(tag).Base()
	if base.String() == "nn" { // Nynorsk is the other member of the macrolanguage Norwegian.
		return "no"
	}
	return base.String()
}

// expandSubtags returns l with its most likely script and region. zh, zh-CN and zh-Hans have the same result.
func (l Language) expandSubtags() string {
	tag := canonicalizeTag(l.toTag())
	base, _ := tag.Base()
	script, _ := tag.Script()
	region, _ := tag.Region()
	return fmt.Sprint(base, "-", script, "-", region)
}

// MatchLanguage returns the preferred built-in language in the first of preferences that has one.
// Each is a locale or an Accept-Language header. The default is English.
func MatchLanguage(preferences ...string) Language {
	for _, preference := range preferences {
		if match := findLanguage(preference, []Language{English, Chinese}); match != "" {
			return match
		}
	}
	return English
}

// findLanguage returns the member of supported that is closest to the first tag in preference whose base language is supported, or "".
func findLanguage(preference string, supported []Language) Language {
	tags, _, _ := language.ParseAcceptLanguage(preference) // An invalid locale yields no tags.
	for _, tag := range tags {
		base := getBaseLanguage(tag)
		variants := slices.DeleteFunc(slices.Clone(supported), func(candidate Language) bool { return getBaseLanguage(candidate.toTag()) != base })
		if len(variants) == 0 {
			continue
		}
		// The matcher's default is the first variant, which must be the most general one.
		slices.SortFunc(variants, func(a, b Language) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
		variantTags := make([]language.Tag, len(variants))
		for i, variant := range variants {
			variantTags[i] = canonicalizeTag(variant.toTag())
		}
		_, index, _ := language.NewMatcher(variantTags).Match(canonicalizeTag(tag))
		return variants[index]
	}
	return ""
}

// NormalizeAcceptLanguage returns the first tags of an Accept-Language header in the order of
// preference, separated by commas. The result has a bounded length, and is "" for an invalid header.
func NormalizeAcceptLanguage(header string) string {
	const maxHeaderBytes, maxTagCount = 1024, 8
	if len(header) > maxHeaderBytes {
		return ""
	}
	tags, _, _ := language.ParseAcceptLanguage(header)
	var names []string
	for _, tag := range tags[:min(len(tags), maxTagCount)] {
		tag, _ = language.Compose(tag.Raw()) // drops variants and extensions
		names = append(names, tag.String())
	}
	return strings.Join(names, ",")
}
