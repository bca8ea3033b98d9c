package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// pinyin-pro stores its data as JavaScript object literals.
var (
	characterEntryPattern = regexp.MustCompile(`(?m)^ +['"]?([^'":\n]+)['"]?: \[([^\]]+)\]`) // 'háng xíng': ['行', ...]
	quotedCharPattern     = regexp.MustCompile(`['"](.)['"]`)
	phraseEntryPattern    = regexp.MustCompile(`(?m)^ +['"]?(\p{Han}+)['"]?: ['"]([^'"]+)['"]`) // 银行: 'yín háng'
)

// A reading has one toneless syllable for each character of a word.
type reading []string

// A listEntry is an entry of one of the word lists of @pinyin-pro/data.
type listEntry struct {
	reading   reading
	frequency float64
}

// sourceData is the content of the pinyin-pro packages. Its keys are not folded.
type sourceData struct {
	characters map[rune][]string    // all syllables, including archaic ones
	surnames   map[string]reading   // single and compound
	builtIn    map[string]reading   // the phrases that pinyin-pro itself uses
	modern     map[string]listEntry // dictionary headwords; a subset of complete
	complete   map[string]listEntry // the vocabulary of a corpus; readings outside modern are unreliable
}

func parseSourceData(files map[string]string) (*sourceData, error) {
	getModule := func(name string) string { return files["dist/esm/data/"+name+".mjs"] }
	source := &sourceData{
		characters: parseCharacters(getModule("dict1")),
		surnames:   parsePhrases(getModule("surname")),
		builtIn:    parsePhrases(getModule("dict2") + getModule("dict3") + getModule("dict4") + getModule("dict5")),
	}
	var err error
	if source.modern, err = parseWordList(files["json/modern.json"]); err != nil {
		return nil, fmt.Errorf("parse modern.json: %w", err)
	}
	if source.complete, err = parseWordList(files["json/complete.json"]); err != nil {
		return nil, fmt.Errorf("parse complete.json: %w", err)
	}
	return source, nil
}

func parseCharacters(module string) map[rune][]string {
	characters := map[rune][]string{}
	for _, entry := range characterEntryPattern.FindAllStringSubmatch(module, -1) {
		for _, char := range quotedCharPattern.FindAllStringSubmatch(entry[2], -1) {
			characters[[]rune(char[1])[0]] = parseTonelessSyllables(entry[1])
		}
	}
	return characters
}

func parsePhrases(module string) map[string]reading {
	phrases := map[string]reading{}
	for _, entry := range phraseEntryPattern.FindAllStringSubmatch(module, -1) {
		if phrase, syllables := entry[1], parseTonelessSyllables(entry[2]); isUsableEntry(phrase, syllables) {
			phrases[phrase] = syllables
		}
	}
	return phrases
}

func parseWordList(document string) (map[string]listEntry, error) {
	var rows map[string][2]any // 银行: ["yín háng", frequency]
	if err := json.Unmarshal([]byte(document), &rows); err != nil {
		return nil, err
	}
	entries := map[string]listEntry{}
	for text, row := range rows {
		if syllables := parseTonelessSyllables(fmt.Sprint(row[0])); isUsableEntry(text, syllables) {
			frequency, _ := row[1].(float64)
			entries[text] = listEntry{syllables, frequency}
		}
	}
	return entries, nil
}

func isUsableEntry(text string, r reading) bool {
	return len(r) == utf8.RuneCountInString(text) && !excludedWordPattern.MatchString(text)
}

// parseTonelessSyllables splits syllables at whitespace, removes tone marks, and replaces ü with v.
func parseTonelessSyllables(syllables string) []string {
	decomposed := strings.ReplaceAll(norm.NFD.String(syllables), "u\u0308", "v")
	return strings.Fields(strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return r
	}, decomposed))
}
