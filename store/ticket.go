package store

import (
	"context"
	"errors"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

var consumeTicketScript = loadScript("tickets/consume", rdb.Keys("ticketKey"), rdb.Idempotent)

// ErrTicketNotFound means that a ticket is unknown, consumed or expired.
var ErrTicketNotFound = errors.New("ticket not found")

// TicketRef identifies a ticket. Only a digest of Secret is stored.
type TicketRef struct {
	Kind   string
	Secret string
}

// Tickets stores single-use records that expire within minutes, such as the challenge of a login.
// A ticket is a string: its expiry time, and then its payload.
type Tickets struct {
	db  *rdb.Client
	now func() time.Time
}

// Put creates or replaces a ticket.
func (t *Tickets) Put(ctx context.Context, ref TicketRef, payload []byte, ttl time.Duration) error {
	record := encodeExpiringRecord(t.now().Add(ttl), payload)
	return t.db.Do(ctx, "set", ticketKey(ref), record, "px", ttl.Milliseconds()).Err()
}

// Get returns the payload of a ticket, or ErrTicketNotFound.
func (t *Tickets) Get(ctx context.Context, ref TicketRef) ([]byte, error) {
	record, err := t.db.Do(ctx, "get", ticketKey(ref)).Text()
	switch {
	case rdb.IgnoreNil(err) != nil:
		return nil, err
	case len(record) < millisSize || !readMillis(record).After(t.now()):
		return nil, ErrTicketNotFound
	}
	return []byte(record[millisSize:]), nil
}

// Consume deletes a ticket that Get has returned. Of concurrent calls, all but one return ErrTicketNotFound.
func (t *Tickets) Consume(ctx context.Context, ref TicketRef) error {
	return checkInteger(t.db.Eval(ctx, consumeTicketScript.NewCall().Key("ticketKey", ticketKey(ref))).MapNil(ErrTicketNotFound))
}
