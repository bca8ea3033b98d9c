// Package ticket holds the state of a sign-in between two requests. A ticket is a value that
// is stored under the digest of a secret, expires within minutes, and can be consumed once.
package ticket

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"time"

	"github.com/foyer/foyer/store"
)

// Issuer stores the tickets of one kind, whose values are T in JSON.
type Issuer[T any] struct {
	Store *store.Tickets
	// Kind is part of each key, so that a secret is valid for no other Issuer.
	Kind string
	TTL  time.Duration
	// ErrInvalid is returned for a ticket that is unknown, consumed or expired.
	ErrInvalid error
}

// Issue stores value, and returns its new random secret of 130 bits.
func (i Issuer[T]) Issue(ctx context.Context, value T) (secret string, err error) {
	secret = rand.Text()
	return secret, i.Put(ctx, secret, value)
}

// Put stores value under a secret that the caller has chosen, replacing any earlier value.
func (i Issuer[T]) Put(ctx context.Context, secret string, value T) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return i.Store.Put(ctx, store.TicketRef{Kind: i.Kind, Secret: secret}, payload, i.TTL)
}

// Get returns the value of a ticket without consuming it.
func (i Issuer[T]) Get(ctx context.Context, secret string) (value T, err error) {
	payload, err := i.Store.Get(ctx, store.TicketRef{Kind: i.Kind, Secret: secret})
	if err != nil {
		return value, i.mapError(err)
	}
	err = json.Unmarshal(payload, &value)
	return value, err
}

// Consume deletes a ticket that Get has returned. Of concurrent calls, only one succeeds.
func (i Issuer[T]) Consume(ctx context.Context, secret string) error {
	return i.mapError(i.Store.Consume(ctx, store.TicketRef{Kind: i.Kind, Secret: secret}))
}

// Take is Get and then Consume.
func (i Issuer[T]) Take(ctx context.Context, secret string) (T, error) {
	value, err := i.Get(ctx, secret)
	if err == nil {
		err = i.Consume(ctx, secret)
	}
	return value, err
}

func (i Issuer[T]) mapError(err error) error {
	if errors.Is(err, store.ErrTicketNotFound) {
		return i.ErrInvalid
	}
	return err
}
