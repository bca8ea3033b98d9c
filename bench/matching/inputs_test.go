package main

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInputKinds_GenerateExpectedInputs(t *testing.T) {
	for _, row := range []struct {
		kindName, text string
		expected       []string // every possible input
	}{
		{"later word", "New-York", []string{"y", "yo", "yor", "york"}},
		{"accented", "Köln", []string{"kö", "köl", "köln"}},
		{"accented", "がっこう", nil},
		{"initials", "重庆", []string{"c", "cq"}},
		{"reordered words", "Red Shoes", []string{"shoes re"}},
		{"skipped words", "Red Running Shoes", []string{"red sho", "red shoe"}},
		{"inner pinyin", "北京大学", []string{"jingda", "daxue", "jingdaxue"}},
		{"fuzzy pinyin", "上海", []string{"sanhai"}},
		{"typo", "10115", nil},
	} {
		kind := latencyKinds[slices.IndexFunc(latencyKinds, func(kind inputKind) bool { return kind.name == row.kindName })]
		rng, inputs := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
		for range 200 {
			inputs[kind.generateInput(rng, row.text)] = true
		}
		delete(inputs, "")
		assert.ElementsMatch(t, row.expected, slices.Collect(maps.Keys(inputs)), "%s of %q", row.kindName, row.text)
	}
}
