package model

import (
	"encoding/base64"
	"strings"
)

// CursorPrefix starts the cursors of one kind of list, so that a list rejects the cursors of another.
type CursorPrefix string

// The prefixes of the lists that are sorted by a string.
const (
	ProfileCursor CursorPrefix = "p"
	TeamCursor    CursorPrefix = "t"
)

// Encode returns the cursor of sortKey, or "" if sortKey is "".
func (p CursorPrefix) Encode(sortKey string) string {
	if sortKey == "" {
		return ""
	}
	return string(p) + base64.RawURLEncoding.EncodeToString([]byte(sortKey))
}

// Decode is the inverse of Encode. It returns "" if cursor is malformed.
func (p CursorPrefix) Decode(cursor string) (sortKey string) {
	encoded, hasPrefix := strings.CutPrefix(cursor, string(p))
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	if !hasPrefix || err != nil {
		return ""
	}
	return string(decoded)
}
