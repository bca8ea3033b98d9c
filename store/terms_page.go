package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/foyer/foyer/store/rdb"
)

// A page is read with HSCAN, so its cost does not depend on the size of the collection. One step of a scan returns any number of
// terms, and a small hash is a single step. So a page sorts the terms of each step by ID, and can end in the middle of one.

// maxScanSteps bounds the work of a page in a hash table that is mostly empty.
const maxScanSteps = 1000

var scanTermsScript = loadScript("terms/scan", rdb.Keys("termsKey"), rdb.Strings("scanCursor"), rdb.Numbers("minCount", "maxSteps"))

// TermPosition is a position in a scan of a collection. The zero value is the start.
type TermPosition struct {
	// StepStart and StepEnd are the HSCAN cursors before and after a step.
	StepStart, StepEnd uint64
	// LastID is the greatest ID in that step that precedes the position.
	LastID string
}

// TermPage is one page of a collection's terms, without their popularity scores.
type TermPage struct {
	Terms []Term
	// Start follows the first term. End follows the last, or is where the scan stopped if the page is short.
	Start, End TermPosition
	HasMore    bool
}

// ReadPage returns up to limit of the terms that follow after. The pages of a scan contain every
// term that exists throughout it, and repeat a term only if the collection changes meanwhile.
func (t *Terms) ReadPage(ctx context.Context, collection string, after TermPosition, limit int) (page TermPage, err error) {
	reply := t.db.Eval(ctx, scanTermsScript.NewCall().
		Key("termsKey", t.keys.termsKey(collection)).
		Arg("scanCursor", strconv.FormatUint(after.StepStart, 10)).
		Arg("minCount", limit+1).
		Arg("maxSteps", maxScanSteps))
	stepStart := after.StepStart
	for i := range reply.Len() {
		step := reply.At(i).Tuple(2)
		stepEnd, err := strconv.ParseUint(step.At(0).Text(), 10, 64)
		if err != nil {
			return TermPage{}, cmp.Or(reply.Err(), err)
		}
		// If a write has moved the end of the step, its terms are not those that LastID was among.
		isResumed := stepStart == after.StepStart && stepEnd == after.StepEnd
		for _, term := range decodeSortedTerms(step.At(1)) {
			switch {
			case isResumed && term.ID <= after.LastID:
				continue
			case len(page.Terms) == limit:
				page.HasMore = true
				return page, reply.Err()
			}
			page.Terms, page.End = append(page.Terms, term), TermPosition{stepStart, stepEnd, term.ID}
			page.Start = cmp.Or(page.Start, page.End)
		}
		stepStart = stepEnd
	}
	if page.HasMore = stepStart != 0; page.HasMore {
		page.End = TermPosition{StepStart: stepStart}
	}
	return page, reply.Err()
}

func decodeSortedTerms(idsAndRecords rdb.Reply) (terms []Term) {
	for id, record := range idsAndRecords.Pairs {
		terms = append(terms, decodeTerm(id, record))
	}
	slices.SortFunc(terms, func(a, b Term) int { return strings.Compare(a.ID, b.ID) })
	return terms
}
