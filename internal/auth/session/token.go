package session

import (
	"encoding/base64"

	"github.com/foyer/foyer/internal/auth/internal/token"
	"github.com/foyer/foyer/store"
)

const tokenPrefix = "foyer_"

// GenerateToken returns a new session token of the user with userID, and the ID to store its session under.
func GenerateToken(userID string) (string, ID) {
	text := token.Generate(tokenPrefix, userID)
	return text, ID(token.Hash(text))
}

// ParseToken returns the session that text refers to, without checking that it exists.
// It returns the zero Ref, which the store rejects, if text is malformed.
func ParseToken(text string) Ref {
	userID := token.ParseUserID(tokenPrefix, text)
	if userID == "" {
		return Ref{}
	}
	return store.SessionRef{UserID: userID, SessionID: ID(token.Hash(text))}
}

// FormatID returns the form of id that clients see.
func FormatID(id ID) string { return base64.RawURLEncoding.EncodeToString([]byte(id)) }

// ParseID is the inverse of FormatID. The result for malformed text matches no session.
func ParseID(text string) ID {
	decoded, _ := base64.RawURLEncoding.DecodeString(text)
	return ID(decoded)
}
