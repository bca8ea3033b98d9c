// Package history records the operations of each user on documents, and reads them back
// in pages, optionally filtered by operation, team and title.
package history

import (
	"cmp"
	"context"

	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

const (
	maxDocumentIDBytes = 256
	maxOperationLength = 64
	maxTitleLength     = 512
	// maxBatchLength limits each list of a call that writes to several histories.
	maxBatchLength = 1000
)

// Types of the store that are part of this package's API.
type (
	// Entry is the latest operation on one document.
	Entry = store.HistoryEntry
	// Page is a page of entries, newest first.
	Page = store.HistoryPage
	// Operation is an operation to record.
	Operation = store.Operation
	// OptionalUpdate preserves, sets or clears an optional string.
	OptionalUpdate = store.OptionalUpdate
)

// Deps are the dependencies of a Service.
type Deps struct {
	Histories *store.History
	Teams     *store.Teams
	// DocumentQueue is the queue of the jobs of UpdateDocuments, which the Service handles.
	DocumentQueue *store.JobQueue
	// Memory bounds the snapshots of long histories that filters reuse.
	Memory *lru.Budget
}

// Service validates and executes reads and writes of histories.
type Service struct {
	deps      Deps
	histories *lru.Cache[string, *cachedHistory] // by user ID
}

// NewService returns a Service that uses deps.
func NewService(deps Deps) *Service {
	return &Service{deps: deps, histories: lru.NewCache[string, *cachedHistory](deps.Memory)}
}

// Clear deletes all entries of a user's history.
func (s *Service) Clear(ctx context.Context, user store.UserRef) error {
	return s.deps.Histories.Clear(ctx, user)
}

// Record validates op, and makes it the newest entry of a user's history.
func (s *Service) Record(ctx context.Context, user store.UserRef, op Operation) (Entry, error) {
	if err := validateOperation(op); err != nil {
		return Entry{}, err
	}
	return s.deps.Histories.Record(ctx, user, op)
}

// Remove deletes the entry for documentID from a user's history.
func (s *Service) Remove(ctx context.Context, user store.UserRef, documentID string) error {
	if err := validateDocumentID(documentID); err != nil {
		return err
	}
	return s.deps.Histories.Remove(ctx, user, documentID)
}

func validateOperation(op Operation) error {
	err := cmp.Or(
		validateDocumentID(op.DocumentID),
		validate.Required("operation", op.Operation),
		validate.Length("operation", op.Operation, maxOperationLength),
		validateTexts(op.Title, op.Metadata),
	)
	if op.TeamID != nil {
		err = cmp.Or(err, validate.TeamID("teamId", *op.TeamID))
	}
	return err
}

func validateTexts(title, metadata OptionalUpdate) (err error) {
	if title.Value != nil {
		err = validate.Length("title", *title.Value, maxTitleLength)
	}
	if metadata.Value != nil {
		err = cmp.Or(err, validate.JSONSize("metadata", *metadata.Value))
	}
	return err
}

func validateDocumentID(id string) error {
	return cmp.Or(validate.Required("documentId", id), validate.ByteLength("documentId", id, maxDocumentIDBytes))
}
