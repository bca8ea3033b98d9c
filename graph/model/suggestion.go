package model

import "github.com/foyer/foyer/internal/search/index"

// Suggestion adapts an index.Hit to the schema. Most fields are methods, so that
// highlights are computed only if they are selected.
type Suggestion struct {
	Hit    index.Hit
	TeamID *string
	Recent bool
}

// TermID identifies the term in its collection.
func (s *Suggestion) TermID() string { return s.Hit.ID }

// Text is the term as it was stored.
func (s *Suggestion) Text() string { return s.Hit.Text }

// Weight includes the term's popularity score.
func (s *Suggestion) Weight() float64 { return s.Hit.Weight }

var matchKinds = [...]MatchKind{
	index.Exact:  MatchKindExact,
	index.Prefix: MatchKindPrefix,
	index.Word:   MatchKindWord,
	index.Alias:  MatchKindAlias,
	index.Pinyin: MatchKindPinyin,
	index.Typo:   MatchKindTypo,
}

// Match is the way in which the prefix matched the term.
func (s *Suggestion) Match() MatchKind { return matchKinds[s.Hit.Kind] }

// Highlights are the parts of Text that the prefix matched.
func (s *Suggestion) Highlights() []index.Range { return s.Hit.Highlights() }

// Payload is nil for a term that has none.
func (s *Suggestion) Payload() *JSONObject {
	if s.Hit.Payload == "" {
		return nil
	}
	return new(JSONObject(s.Hit.Payload))
}
