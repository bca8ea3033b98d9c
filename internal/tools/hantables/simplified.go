package main

import (
	"iter"
	"strings"
)

// renderSimplifiedTable returns lines of two characters: a traditional or regional variant,
// and the simplified character that it folds to.
func renderSimplifiedTable(files map[string]string) ([]string, error) {
	// parents is a union-find forest whose roots are simplified characters. OpenCC converts the
	// two initial entries only within phrases, but they are frequent: 瞭解 to 了解, 憑藉 to 凭借.
	parents := map[string]string{"瞭": "了", "藉": "借"}
	findRoot := func(char string) string {
		for parents[char] != "" {
			char = parents[char]
		}
		return char
	}
	mergeSets := func(from, to string) {
		if from, to = findRoot(from), findRoot(to); from != to {
			parents[from] = to
		}
	}

	for char, forms := range iterateOpenCCEntries(files["data/TSCharacters.txt"]) {
		// A character that is its own first form is also a simplified character. Its other forms
		// are different words (沈 and 沉), except for rare ones outside the Basic Multilingual
		// Plane, which take 4 bytes.
		mergeSets(char, forms[0])
		for _, form := range forms[1:] {
			if len(form) == 4 {
				mergeSets(form, char)
			}
		}
	}
	for standard, variants := range iterateOpenCCEntries(files["data/TWVariants.txt"] + files["data/HKVariants.txt"]) {
		for _, variant := range variants {
			if variant != "么" { // the Taiwanese variant of 幺, but far more frequent as the 么 of 什么
				mergeSets(variant, standard)
			}
		}
	}

	var lines []string
	for char := range parents {
		lines = append(lines, char+findRoot(char))
	}
	return lines, nil
}

// iterateOpenCCEntries yields each key of an OpenCC dictionary with its values.
func iterateOpenCCEntries(dictionary string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for line := range strings.Lines(dictionary) {
			fields := strings.Fields(line)
			if len(fields) > 1 && line[0] != '#' && !yield(fields[0], fields[1:]) {
				return
			}
		}
	}
}
