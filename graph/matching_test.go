package graph_test

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// matchingTable has a header, and a case per line: its kind, terms, prefix and expected text.
// Terms are separated by "|", and may end in "=" and a weight. The expected text must be among
// the results. With a leading "^" it must be the first suggestion, and with "!" it must be absent.
//
//go:embed testdata/matching.tsv
var matchingTable string

// matchingFixture is a set of terms, and the cases that search it.
type matchingFixture struct {
	texts   []string
	weights []float64
	cases   []matchingCase
}

type matchingCase struct {
	kind, prefix, expectedText string
	isFirst, isAbsent          bool
}

// parseMatchingFixtures groups the cases of matchingTable by their terms.
func parseMatchingFixtures(t *testing.T) (fixtures []*matchingFixture) {
	t.Helper()
	fixturesByTerms := map[string]*matchingFixture{}
	for _, line := range strings.Split(strings.TrimSpace(matchingTable), "\n")[1:] {
		fields := strings.Split(line, "\t")
		require.Len(t, fields, 4, line)
		terms := fields[1]
		if fixturesByTerms[terms] == nil {
			fixturesByTerms[terms] = parseMatchingTerms(t, terms)
			fixtures = append(fixtures, fixturesByTerms[terms])
		}
		fixture, c := fixturesByTerms[terms], matchingCase{kind: fields[0], prefix: fields[2]}
		c.expectedText, c.isFirst = strings.CutPrefix(fields[3], "^")
		c.expectedText, c.isAbsent = strings.CutPrefix(c.expectedText, "!")
		require.Contains(t, fixture.texts, c.expectedText, line)
		fixture.cases = append(fixture.cases, c)
	}
	require.NotEmpty(t, fixtures)
	return fixtures
}

func parseMatchingTerms(t *testing.T, terms string) *matchingFixture {
	t.Helper()
	fixture := &matchingFixture{}
	for term := range strings.SplitSeq(terms, "|") {
		text, weightField, _ := strings.Cut(term, "=")
		weight, err := strconv.ParseFloat(cmp.Or(weightField, "1"), 64)
		require.NoError(t, err, term)
		fixture.texts, fixture.weights = append(fixture.texts, text), append(fixture.weights, weight)
	}
	return fixture
}

// assertCases asserts each case on the texts that search returns for its prefix. It ignores
// their order unless isRanked is true.
func (f *matchingFixture) assertCases(t *testing.T, isRanked bool, search func(prefix string) []string) {
	t.Helper()
	for _, c := range f.cases {
		texts := search(c.prefix)
		message := fmt.Sprintf("kind %s, prefix %q, results %q", c.kind, c.prefix, texts)
		switch {
		case c.isAbsent:
			assert.NotContains(t, texts, c.expectedText, message)
		case c.isFirst && isRanked:
			assert.Equal(t, 0, slices.Index(texts, c.expectedText), "index of %q: %s", c.expectedText, message)
		default:
			assert.Contains(t, texts, c.expectedText, message)
		}
	}
}

func TestMatching_FindsTerms(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	fixtures := parseMatchingFixtures(t)
	for i, fixture := range fixtures {
		terms := make([]termInput, len(fixture.texts))
		for j, text := range fixture.texts {
			terms[j] = termInput{"text": text, "weight": fixture.weights[j]}
		}
		server.Admin().MustExecute(putTermsMutation, foyertest.Vars{"terms": terms, "collection": fmt.Sprint("fixture", i)})
	}
	server.WaitForIndexSync()

	for i, fixture := range fixtures {
		fixture.assertCases(t, true, func(prefix string) []string {
			response := completePrefix(server.Admin(), fmt.Sprint("fixture", i), prefix)
			requireSuccess(t, response)
			return response.Strings("complete.#.text")
		})
	}
}

func TestMatching_FindsHistoryTitles(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	for _, fixture := range parseMatchingFixtures(t) {
		ann.MustExecute(`mutation { clearHistory { errors { code } } }`, nil)
		for i, title := range fixture.texts {
			ann.MustExecute(`mutation ($id: ID!, $title: String) {
				recordOperation(input: {documentId: $id, operation: "view", title: $title}) { errors { code } }
			}`, foyertest.Vars{"id": strconv.Itoa(i), "title": title})
		}
		fixture.assertCases(t, false, func(prefix string) []string {
			return ann.MustExecute(historyQuery, foyertest.Vars{"matching": prefix}).Strings("me.history.nodes.#.title")
		})
	}
}

func TestMatching_FindsDisplayNamesOfFriends(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	var friends []foyertest.Client // reused by every fixture; no prefix matches their usernames
	for _, fixture := range parseMatchingFixtures(t) {
		for len(friends) < len(fixture.texts) {
			friend := server.SignUp(fmt.Sprint("qqq", len(friends)))
			ann.AddFriend(friend)
			friends = append(friends, friend)
		}
		displayNames := make([]string, len(friends))
		copy(displayNames, fixture.texts)
		for i, friend := range friends {
			friend.MustExecute(`mutation ($name: String) { updateProfile(input: {displayName: $name}) { errors { code } } }`,
				foyertest.Vars{"name": displayNames[i]})
		}
		fixture.assertCases(t, false, func(prefix string) []string {
			return ann.MustExecute(`query ($prefix: String) { me { friends(matching: $prefix) { nodes { displayName } } } }`,
				foyertest.Vars{"prefix": prefix}).Strings("me.friends.nodes.#.displayName")
		})
	}
}
