package geoip

import (
	"cmp"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// maxLanguageTagLen is the tag length that RFC 5646 requires implementations to support.
const maxLanguageTagLen = 35

// parseLanguage parses a BCP 47 tag. It returns English if tag is invalid.
func parseLanguage(tag string) language.Tag {
	if len(tag) > maxLanguageTagLen {
		return language.English
	}
	parsed, err := language.Parse(tag)
	if err != nil || parsed.IsRoot() {
		return language.English
	}
	return parsed
}

// localizedNames maps a language tag to the name of a country, region or city.
type localizedNames map[string]any

// findName returns the name for the exact tag lang, or else for another tag with the same base
// language: zh matches zh-CN, and pt matches pt-BR. It returns "" if there is neither.
func (n localizedNames) findName(lang language.Tag) string {
	key := lang.String()
	if _, hasExactTag := n[key]; !hasExactTag {
		base, _ := lang.Base()
		key = ""
		for tag := range n {
			// Select the smallest tag, so that the result does not depend on map iteration order.
			if tagBase, _, _ := strings.Cut(tag, "-"); tagBase == base.String() && (key == "" || tag < key) {
				key = tag
			}
		}
	}
	name, _ := n[key].(string)
	return name
}

func (n localizedNames) findNameOrEnglish(lang language.Tag) string {
	return cmp.Or(n.findName(lang), n.findName(language.English))
}

// getCountryName returns the name from databaseNames or, if there is none, the Unicode CLDR name
// for code. Files in the flat layout have only the code.
func getCountryName(code string, databaseNames localizedNames, lang language.Tag) string {
	if name := databaseNames.findNameOrEnglish(lang); name != "" {
		return name
	}
	region, err := language.ParseRegion(code)
	if err != nil {
		return ""
	}
	if namer := display.Regions(lang); namer != nil {
		if name := namer.Name(region); name != "" {
			return name
		}
	}
	return display.English.Regions().Name(region)
}
