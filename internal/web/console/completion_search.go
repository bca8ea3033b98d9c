package console

import (
	"strings"
	"unicode/utf16"

	"github.com/foyer/foyer/internal/autocomplete"
)

// matchExplanations describes each value of the schema's MatchKind.
var matchExplanations = map[string]string{
	"EXACT":  "Equals the text",
	"PREFIX": "Starts the text",
	"WORD":   "Matches a word in the text",
	"ALIAS":  "Matches an alias",
	"PINYIN": "Matches the pinyin",
	"TYPO":   "Matches with one typo",
}

type suggestion struct {
	TermID, Text, Match string
	Weight              weight
	Highlights          []struct{ Start, Length int }
	Aliases             []string // only of an ALIAS match, which has no highlights
}

// GetExplanation says why s matched.
func (s suggestion) GetExplanation() string { return matchExplanations[s.Match] }

type textSegment struct {
	Text          string
	IsHighlighted bool
}

// SplitSegments splits the text at its highlights, which are in UTF-16 code units.
func (s suggestion) SplitSegments() (segments []textSegment) {
	units, offset := utf16.Encode([]rune(s.Text)), 0
	appendUntil := func(end int, isHighlighted bool) {
		if end > offset {
			segments, offset = append(segments, textSegment{string(utf16.Decode(units[offset:end])), isHighlighted}), end
		}
	}
	for _, highlight := range s.Highlights {
		appendUntil(highlight.Start, false)
		appendUntil(highlight.Start+highlight.Length, true)
	}
	appendUntil(len(units), false)
	return segments
}

// searchResults is one page of what complete returns.
type searchResults struct {
	connection[suggestion]
	Summary string
}

// searchTerms returns the completions of the query parameter q, or nil if that is blank.
func searchTerms(r *request, source termSource) (*searchResults, error) {
	const limit = 50 // the maximum of complete
	if strings.TrimSpace(r.getParam("q")) == "" {
		return nil, nil
	}
	vars := variables{"prefix": r.getParam("q"), "collection": source.Collection.Name, "limit": limit}
	if source.TeamID != "" {
		vars["teamIds"] = []string{source.TeamID}
	}
	r.ctx = autocomplete.WithoutTracking(r.ctx)
	var data struct{ Complete []suggestion }
	err := r.query(`query ($prefix: String!, $collection: String!, $teamIds: [ID!], $limit: Int!) {
		complete(prefix: $prefix, collection: $collection, teamIds: $teamIds, limit: $limit) { termId text weight match highlights { start length } }
	}`, vars, &data)
	if err != nil {
		return nil, err
	}
	results := &searchResults{paginate(data.Complete, r.getParam("after"), pageSize), formatCount(len(data.Complete), "match")}
	if len(data.Complete) == limit {
		results.Summary = "The first " + results.Summary
	}
	for i, s := range results.Nodes {
		if s.Match != "ALIAS" {
			continue
		}
		stored, err := source.findTerm(r, s.TermID)
		if err != nil {
			return nil, err
		} else if stored != nil {
			results.Nodes[i].Aliases = stored.Aliases
		}
	}
	return results, nil
}
