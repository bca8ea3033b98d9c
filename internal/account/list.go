package account

import (
	"cmp"
	"context"
	"encoding/base64"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// Page is one page of a list of accounts.
type Page = store.UserPage

// Count returns the number of accounts.
func (s *Service) Count(ctx context.Context) (int, error) { return s.deps.Users.Count(ctx) }

// List returns up to first accounts after a cursor: those that match, or the newest if matching is blank.
func (s *Service) List(ctx context.Context, first int, after, matching string, budget *quota.ScanBudget) (Page, error) {
	if err := validate.Length("matching", matching, validate.MaxMatchingLength); err != nil {
		return Page{}, err
	}
	return readPage(ctx, first, after, budget, func(position string) (Page, error) {
		if strings.TrimSpace(matching) == "" {
			return s.deps.Users.ListNewest(ctx, position, first)
		}
		return s.deps.Users.Search(ctx, matching, position, first)
	})
}

// ListOnline returns up to first online accounts after a cursor.
func (s *Service) ListOnline(ctx context.Context, first int, after string, budget *quota.ScanBudget) (Page, error) {
	return readPage(ctx, first, after, budget, func(position string) (Page, error) { return s.deps.Users.ListOnline(ctx, position, first) })
}

// readPage validates the paging arguments, charges budget, and converts between opaque cursors and the store's.
func readPage(ctx context.Context, first int, after string, budget *quota.ScanBudget, read func(position string) (Page, error)) (Page, error) {
	encoding := base64.RawURLEncoding
	position, err := encoding.DecodeString(after)
	if err != nil {
		err = apierror.ErrInvalidCursor
	}
	if err := cmp.Or(validate.Range("first", first, 1, validate.MaxPageSize), err); err != nil {
		return Page{}, err
	}
	if err := budget.ReserveRead(ctx, store.GetMaxUserPageReads(first)); err != nil {
		return Page{}, err
	}
	page, err := read(string(position))
	page.StartCursor, page.EndCursor = encoding.EncodeToString([]byte(page.StartCursor)), encoding.EncodeToString([]byte(page.EndCursor))
	return page, err
}
