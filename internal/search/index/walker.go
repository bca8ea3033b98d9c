package index

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// A walker finds the nodes of a key table whose keys start with an input, by depth-first search.
// The input may omit any space or marker of a form. A space in the input must be at a
// boundary in the form if it is last, or if the form is romanized; otherwise it is ignored.
type walker struct {
	table  *keyTable
	kind   form.Kind
	input  input
	budget stepBudget
	nodes  []trieNode
}

// walk returns the nodes that in matches in table, which has forms of the given kind, with at most
// one typo if allowsTypo. Their ranges may overlap, and the result is valid until the next
// call. It stops when w.budget is exhausted.
func (w *walker) walk(table *keyTable, kind form.Kind, in input, allowsTypo bool) []trieNode {
	w.table, w.kind, w.input, w.nodes = table, kind, in, w.nodes[:0]
	allowsTypo = allowsTypo && in.isLongEnoughForTypo
	if kind.IsRomanized() {
		w.visit(table.root(), in.spaced, allowsTypo)
	} else {
		w.visit(table.root(), in.compact, allowsTypo)
	}
	return w.nodes
}

// visit searches below node for rest, the unconsumed part of the input.
func (w *walker) visit(node trieNode, rest string, allowsTypo bool) {
	if node.isEmpty() || !w.budget.tryConsume() {
		return
	}
	if rest == "" {
		w.nodes = append(w.nodes, node)
		return
	}
	t := w.table
	char, afterChar := cutRune(rest)
	if rest == " " {
		w.visit(t.descend(node, terminator), "", false)
	}
	if w.kind.IsRomanized() {
		w.visitRomanized(node, char, afterChar, allowsTypo)
	} else {
		w.visit(t.descend(node, char), afterChar, allowsTypo)
	}

	if t.mayContinueWithMarker(node) {
		w.visitOmitted(node, rest, allowsTypo)
	}
	if w.kind == form.Accented && (w.input.mayOmitAccents || hasOnlyAccents(rest)) {
		for _, afterAccent := range t.iterateLabels(t.descend(node, fold.AccentLeadByte)) {
			w.visit(afterAccent, rest, allowsTypo)
		}
	}
	if allowsTypo {
		w.visitEdits(node, rest)
	}
}

// hasOnlyAccents reports whether rest is the accents of the input's last letter, to which the
// user may be about to add more.
func hasOnlyAccents(rest string) bool {
	return 2*strings.Count(rest, fold.AccentLeadByte) == len(rest)
}

// visitRomanized consumes char, the next character of the input, in a romanized form.
func (w *walker) visitRomanized(node trieNode, char, rest string, allowsTypo bool) {
	t := w.table
	if r, _ := utf8.DecodeRuneInString(char); pinyin.HasReading(r) {
		readings := pinyin.GetReadings(r)
		for i, reading := range readings {
			letters := w.kind.Romanize(reading)
			if !slices.ContainsFunc(readings[:i], func(s pinyin.Syllable) bool { return w.kind.Romanize(s) == letters }) {
				w.visit(t.descend(t.descend(t.descend(node, letters), form.HanMarker), char), rest, allowsTypo)
			}
		}
		return
	}

	w.visit(t.descend(node, char), rest, allowsTypo)
	switch char {
	case " ":
		w.visit(t.descend(node, form.SyllableEnd), rest, allowsTypo)
	case "u", "v":
		w.visit(t.descend(node, form.UmlautMarker), rest, allowsTypo)
	case "c", "s", "z":
		if w.kind.HasInitials() {
			afterMarker := t.descend(node, form.GetRetroflexMarker(char[0]))
			w.visit(afterMarker, rest, allowsTypo)
			if afterH, ok := strings.CutPrefix(rest, "h"); ok {
				w.visit(afterMarker, afterH, allowsTypo)
			}
		}
	}
}

// visitOmitted skips each space or marker with which a key of node continues.
func (w *walker) visitOmitted(node trieNode, rest string, allowsTypo bool) {
	t := w.table
	if rest != " " {
		w.visit(t.descend(node, " "), rest, allowsTypo)
	}
	if w.kind.IsRomanized() && rest != " " {
		w.visit(t.descend(node, form.SyllableEnd), rest, allowsTypo)
	}
	if w.kind.IncludesHan() && len(rest) <= w.input.tailLen {
		for _, afterHan := range t.iterateChildren(t.descend(node, form.HanMarker), &w.budget) {
			w.visit(afterHan, rest, allowsTypo)
		}
	}
}
