package main

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	reconcileInterval = 5 * time.Second
	// A call that timed out can still take effect, so its record is mirrored repeatedly for this long.
	maxCallDelay = time.Minute
)

// recordKey identifies a team or, with one of the other IDs, its member or document.
type recordKey struct{ TeamID, AccountID, DocumentID string }

// outboxEntry marks a record that may differ in Foyer. It is committed before each call to Foyer, so that
// reconcileOutbox repairs any failure or crash. It holds no value, so a retry cannot restore an outdated one.
type outboxEntry struct {
	Key         recordKey
	RetainUntil time.Time
}

func (s *state) withOutboxEntry(key recordKey) *state {
	next := s.clone()
	next.Outbox = append(next.Outbox, outboxEntry{key, time.Now().Add(maxCallDelay)})
	return next
}

// commitPut commits next only after Foyer has accepted the record. Otherwise reconcileOutbox reverts any partial write.
func (s *server) commitPut(ctx context.Context, next *state, key recordKey) error {
	if err := s.db.commit(s.db.snapshot.Load().withOutboxEntry(key)); err != nil {
		return err
	}
	if err := s.foyer.mirrorRecord(ctx, next, key); err != nil {
		return err
	}
	return s.db.commit(next)
}

// commitRemoval commits next first, so that a revocation takes effect here even while Foyer is unavailable.
func (s *server) commitRemoval(ctx context.Context, next *state, key recordKey) error {
	if err := s.db.commit(next.withOutboxEntry(key)); err != nil {
		return err
	}
	if err := s.foyer.mirrorRecord(ctx, next, key); err != nil && !isRejection(err) {
		return err
	}
	return s.db.commit(next)
}

// reconcileOutbox mirrors the committed value of each record in the outbox. An error leaves its entry for the next call.
func (s *server) reconcileOutbox(ctx context.Context, now time.Time) error {
	var errs []error
	for _, entry := range s.db.snapshot.Load().Outbox {
		errs = append(errs, s.reconcileEntry(ctx, entry, now))
	}
	return errors.Join(errs...)
}

func (s *server) reconcileEntry(ctx context.Context, entry outboxEntry, now time.Time) error {
	s.db.writeMu.Lock()
	defer s.db.writeMu.Unlock()
	next := s.db.snapshot.Load().clone()
	if err := s.foyer.mirrorRecord(ctx, next, entry.Key); err != nil && !isRejection(err) {
		return err
	}
	if now.Before(entry.RetainUntil) {
		return nil
	}
	next.Outbox = slices.DeleteFunc(next.Outbox, func(other outboxEntry) bool { return other == entry })
	return s.db.commit(next)
}

// isRejection reports whether Foyer refused the input, such as an account that does not exist. A retry cannot succeed.
func isRejection(err error) bool {
	_, ok := errors.AsType[*apiError](err)
	return ok
}
