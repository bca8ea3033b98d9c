package accountfile

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/passkey"
	"github.com/foyer/foyer/internal/testutil/passkeytest"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/store"
)

func TestWrite_RoundTripsEveryFieldInEveryFormat(t *testing.T) {
	texts := rapid.OneOf(
		rapid.SampledFrom([]string{"NULL", "null", `\N`, "'NULL", `''\N`, "# x", "=1+1", "'=1+1", "'", `"`, `a,"b";c`, "小明", "auth0|1", "1.0"}),
		rapid.StringMatching(`['"#=\\,;Na{\[]{1,4}`),
	)
	createdAt := time.UnixMilli(1622534400250).UTC()
	passkeyID, err := passkey.ParseStored(passkeytest.StoredCredential)
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		drawText := func() string { return texts.Draw(t, "text") }
		drawBool := func() *bool { return new(rapid.Bool().Draw(t, "flag")) }
		expected := account.Record{
			ID: rapid.SampledFrom([]string{"NULL", "null", "-1", "007", "1e5"}).Draw(t, "id"), Source: "django", SourceID: drawText(),
			Username: new(drawText()), LoginName: new(drawText()), Email: new("a@example.com"), PasswordHash: new(""),
			EmailVerified: drawBool(), Disabled: drawBool(), RegisteredAt: createdAt,
			Profile: account.ProfileValues{
				"displayName": drawText(), "avatarUrl": "https://example.com/?a&b", "phone": "+1 2", "locale": "en",
				"appearOffline": account.EncodeBool(true), "attributes": `{"n":9007199254740993}`,
			},
			Roles: &[]string{"NULL", "=a b"}, AppMetadata: new(`{"a":["\"<"]}`),
			Memberships: []account.Membership{{TeamID: "团队", TeamName: new(drawText()), Role: new("")}},
			TOTP: &account.TOTPRecord{TOTP: store.TOTP{
				Seed: store.SealedValue(rapid.SliceOfN(rapid.Byte(), 1, 60).Draw(t, "seed")), LastStep: 59_000_000, RecoveryCodeDigests: []string{"0a", "1e5"},
			}},
			Passkeys:   []store.Passkey{{ID: passkeyID, Name: drawText(), CreatedAt: createdAt, Credential: passkeytest.StoredCredential}},
			Identities: []store.Identity{{Issuer: "https://example.com/?a&b", Subject: drawText(), Provider: "corp", Email: drawText(), LinkedAt: createdAt}},
		}
		for _, format := range []tabular.Format{tabular.CSV, tabular.TSV, tabular.JSONL} {
			var file bytes.Buffer
			require.NoError(t, Write(&file, format, func(yield func(account.Record, error) bool) { yield(expected, nil) }))
			text := file.String()
			actual, err := collectRecords(&file, Options{Warn: func(message string) { t.Error(message) }})
			require.NoError(t, err, text)
			require.Len(t, actual, 1, text)
			actual[0].Line = 0
			require.Equal(t, expected, actual[0], text)
		}
	})
}

func TestWrite_StreamsRecords(t *testing.T) {
	record := account.Record{
		ID: "1", Username: new("ann"), LoginName: new(""), Email: new(""), PasswordHash: new(""),
		EmailVerified: new(false), Disabled: new(false), Roles: new([]string), AppMetadata: new(""), TOTP: &account.TOTPRecord{},
	}
	for _, format := range []tabular.Format{tabular.CSV, tabular.TSV, tabular.JSONL} {
		var file bytes.Buffer
		require.NoError(t, Write(&file, format, func(yield func(account.Record, error) bool) {
			for range 1000 {
				require.True(t, yield(record, nil))
			}
			require.NotZero(t, file.Len(), "%s output must start before the last record", format)
		}))
	}
}
