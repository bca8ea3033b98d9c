package session

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseToken_ReturnsZeroOrWellFormedRef(f *testing.F) {
	token, id := GenerateToken("user-1_A")
	for _, seed := range []string{token, token[1:], token + "=", "foyer_.", "foyer_{a}." + strings.Repeat("x", 43), ""} {
		f.Add(seed)
	}
	require.Equal(f, Ref{UserID: "user-1_A", SessionID: id}, ParseToken(token))
	f.Fuzz(func(t *testing.T, text string) {
		ref := ParseToken(text)
		if ref == (Ref{}) {
			return
		}
		require.Regexp(t, `^[A-Za-z0-9_-]{1,64}$`, ref.UserID)
		require.Len(t, ref.SessionID, len(id))
		require.Equal(t, text == token, ref.SessionID == id)
	})
}
