package autocomplete

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// termReadBytes is what each requested term is charged to a quota.ScanBudget. It allows a request about 8,000 terms.
const termReadBytes = 2 << 10

// StoredTerm is a term as it is in Redis. Its weight excludes its popularity score.
type StoredTerm = store.Term

// TermSource selects the stored terms to read.
type TermSource struct {
	Collection Collection
	// TeamID is required for a TEAM collection, and must be nil for any other. An unknown team has no terms.
	TeamID *string
	// Budget bounds the reads of one request over all collections.
	Budget *quota.ScanBudget
}

// InTeam returns s with TeamID set.
func (s TermSource) InTeam(teamID *string) TermSource {
	s.TeamID = teamID
	return s
}

// TermPage is one page of a collection's stored terms.
type TermPage struct {
	Terms                  []StoredTerm
	StartCursor, EndCursor string // "" if the page has no such position
	HasMore                bool
}

// FindCollection returns the collection with this name, or nil.
func (s *Service) FindCollection(ctx context.Context, name string) (*Collection, error) {
	if ValidateCollectionName("name", name) != nil {
		return nil, nil //nolint:nilerr // No collection has an invalid name.
	}
	switch collection, err := s.deps.Terms.GetCollection(ctx, name); {
	case errors.Is(err, store.ErrCollectionNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return &collection, nil
	}
}

// FindTerm returns the stored term with id, or nil.
func (s *Service) FindTerm(ctx context.Context, source TermSource, id string) (*StoredTerm, error) {
	location, err := s.beginRead(ctx, source, 1)
	if location == nil || isInvalidTermID(id) {
		return nil, err
	}
	terms, err := location.terms.Get(ctx, location.name, []string{id})
	if err != nil || terms[0].Text == "" {
		return nil, err
	}
	return &terms[0], nil
}

// ListTerms returns up to first of the stored terms that follow the cursor after, in no particular order.
func (s *Service) ListTerms(ctx context.Context, source TermSource, first int, after string) (TermPage, error) {
	position, err := decodeTermCursor(after)
	if err := cmp.Or(validate.Range("first", first, 1, validate.MaxPageSize), err); err != nil {
		return TermPage{}, err
	}
	location, err := s.beginRead(ctx, source, first)
	if location == nil {
		return TermPage{}, err
	}
	page, err := location.terms.ReadPage(ctx, location.name, position, first)
	return TermPage{page.Terms, encodeTermCursor(page.Start), encodeTermCursor(page.End), page.HasMore}, err
}

// beginRead charges the read of termCount terms, and returns their location. That is nil for an unknown team, and after an error.
func (s *Service) beginRead(ctx context.Context, source TermSource, termCount int) (*termLocation, error) {
	if err := cmp.Or(validateTeamID(source.TeamID), source.Budget.Check(ctx)); err != nil {
		return nil, err
	}
	source.Budget.ChargeFilter(0, termCount*termReadBytes)
	switch name, isPartitioned := source.Collection.Name, source.Collection.PartitionName != ""; {
	case isPartitioned && source.TeamID == nil:
		return nil, store.NewTeamRequiredError(name)
	case !isPartitioned && source.TeamID != nil:
		return nil, store.NewNotTeamCollectionError("teamId", name)
	case !isPartitioned:
		return &termLocation{terms: s.deps.Terms, name: name}, nil
	}
	switch team, err := s.deps.Teams.Get(ctx, *source.TeamID); {
	case errors.Is(err, store.ErrTeamNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return &termLocation{s.deps.Terms.InTeam(team.TeamRef), source.Collection.PartitionName, team.TeamRef}, nil
	}
}

func encodeTermCursor(position store.TermPosition) string {
	if position == (store.TermPosition{}) {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d:%d:%s", position.StepStart, position.StepEnd, position.LastID))
}

func decodeTermCursor(cursor string) (position store.TermPosition, err error) {
	if cursor == "" {
		return position, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	parts := strings.SplitN(string(text), ":", 3)
	if err != nil || len(parts) != 3 {
		return position, apierror.ErrInvalidCursor
	}
	stepStart, startErr := strconv.ParseUint(parts[0], 10, 64)
	stepEnd, endErr := strconv.ParseUint(parts[1], 10, 64)
	if startErr != nil || endErr != nil {
		return position, apierror.ErrInvalidCursor
	}
	return store.TermPosition{StepStart: stepStart, StepEnd: stepEnd, LastID: parts[2]}, nil
}
