package fold

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

var caseFolder = cases.Fold() // stateless, so safe for concurrent use

// DeriveTermID returns the default ID of a term with the given text. Texts that differ only in
// case, whitespace or Unicode normalization form have the same ID, and a blank text has an
// empty one. Unlike [String], it preserves accents: "resume" and "résumé" are distinct terms.
func DeriveTermID(text string) string {
	if isASCII(text) {
		return collapseSpaces(strings.ToLower(text))
	}
	return collapseSpaces(norm.NFC.String(foldCase(norm.NFD.String(text))))
}

// foldCase applies Unicode case folding and then lower-cases the result, because caseFolder
// can return Cherokee in either case.
func foldCase(s string) string {
	return strings.ToLower(caseFolder.String(s))
}

// collapseSpaces trims s and replaces each run of whitespace with one U+0020.
func collapseSpaces(s string) string {
	isAfterSpace := true
	for i, r := range s {
		isSpace := unicode.IsSpace(r)
		if isSpace && (isAfterSpace || r != ' ' || i == len(s)-1) {
			return strings.Join(strings.Fields(s), " ")
		}
		isAfterSpace = isSpace
	}
	return s
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] > unicode.MaxASCII {
			return false
		}
	}
	return true
}
