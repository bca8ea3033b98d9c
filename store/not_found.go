package store

import (
	"errors"
	"fmt"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// NewCollectionNotFoundError returns an error that matches ErrCollectionNotFound and quotes up to 64 characters of name.
func NewCollectionNotFoundError(name string) error {
	return &notFoundError{ErrCollectionNotFound, fmt.Sprintf("collection %.64q not found", name)}
}

// NewTermNotFoundError returns an error that matches ErrTermNotFound and quotes up to 256 characters of id.
func NewTermNotFoundError(id string) error {
	return &notFoundError{ErrTermNotFound, fmt.Sprintf("term %.256q not found", id)}
}

// NewTeamNotFoundError returns an error that matches ErrTeamNotFound and quotes up to 128 characters of id.
func NewTeamNotFoundError(id string) error {
	return &notFoundError{ErrTeamNotFound, fmt.Sprintf("team %.128q not found", id)}
}

// NewUserNotFoundError returns a *UserIDError that matches ErrUserNotFound and quotes up to 64 characters of id.
func NewUserNotFoundError(id string) error {
	return &UserIDError{id, &notFoundError{ErrUserNotFound, fmt.Sprintf("account %.64q not found", id)}}
}

// UserIDError is an error that concerns one of the users of a call.
type UserIDError struct {
	UserID string
	Err    error
}

func (e *UserIDError) Error() string { return e.Err.Error() }

func (e *UserIDError) Unwrap() error { return e.Err }

// notFoundError replaces the message of a sentinel error, and retains its code and field.
type notFoundError struct {
	sentinel *apierror.Error
	message  string
}

func (e *notFoundError) Error() string { return e.message }

func (e *notFoundError) Is(target error) bool { return errors.Is(e.sentinel, target) }

func (e *notFoundError) Unwrap() error {
	return &apierror.Error{Code: e.sentinel.Code, Field: e.sentinel.Field, Message: e.message}
}
