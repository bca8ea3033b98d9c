package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const (
	maxUserIDLength       = 64
	generatedUserIDLength = 20 // base32 characters: 100 bits
)

// NewUserID returns a random user ID.
func NewUserID() string { return strings.ToLower(rand.Text()[:generatedUserIDLength]) }

// isGeneratedUserID reports whether NewUserID can return id.
func isGeneratedUserID(id string) bool {
	return len(id) == generatedUserIDLength && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// IsValidUserID reports whether id has 1 to 64 ASCII letters, digits, hyphens and underscores.
// A user ID is part of key names, so no other string may be passed as one.
func IsValidUserID(id string) bool {
	return id != "" && len(id) <= maxUserIDLength && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// WithUserField sets the field of a *UserIDError to fieldFormat, formatted with the
// index of its user in userIDs. It returns any other error unchanged.
func WithUserField(err error, fieldFormat string, userIDs []string) error {
	if userErr, ok := errors.AsType[*UserIDError](err); ok {
		return apierror.WithField(err, fmt.Sprintf(fieldFormat, slices.Index(userIDs, userErr.UserID)))
	}
	return err
}
