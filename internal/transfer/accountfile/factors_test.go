package accountfile

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/totp"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/internal/testutil/passkeytest"
)

// The SHA-1 key of RFC 6238's test vectors.
const testSeed, testSecret = "12345678901234567890", "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ" //nolint:gosec // It is published.

func readPlainRecord(t *testing.T, members string) account.Record {
	t.Helper()
	return readOneRecord(t, "", `{"id": "1", "username": "ann", "hash": "!", `+members+`}`)
}

var validTOTPSecrets = []string{
	testSecret, "gezd gnbv gy3t qojq gezd gnbv gy3t qojq", testSecret + "========",
	"otpauth://totp/Shop:ann%40example.com?secret=" + testSecret + "&issuer=Shop",
	"otpauth://totp/Shop: ann?algorithm=sha1&digits=6&period=30&secret=" + testSecret,
}

func TestRead_DecodesTOTPSecret(t *testing.T) {
	for _, secret := range validTOTPSecrets {
		record := readOneRecord(t, "", "username,hash,totp_secret\nann,!,"+secret)
		require.NoError(t, record.Err, secret)
		assert.Equal(t, testSeed, string(record.TOTP.PlainSeed), secret)
	}
}

func TestRead_RejectsRowWithInvalidFactor(t *testing.T) {
	const uri, identity = `"totpSecret": "otpauth://totp/a?secret=` + testSecret, `{"issuer": "https://a.example", "subject": "1", "provider": "a"}`
	const passkey = `{"name": "Key", "createdAt": "2024-01-01T00:00:00Z", "credential": ` + passkeytest.StoredCredential + `}`
	changePasskey := func(old, replacement string) string {
		return `"passkeys": [` + strings.Replace(passkey, old, replacement, 1) + `]`
	}
	for members, expectedError := range map[string]string{
		`"totpSecret": "GEZDGNBV"`:                      "10 to 128 bytes",
		`"totpSecret": "` + testSecret + `A"`:           "not Base32",
		`"totpSecret": "31323334353637383930"`:          "not Base32",
		uri + `&digits=8"`:                              "6 digits",
		uri + `&period=60"`:                             "6 digits",
		uri + `&algorithm=SHA256"`:                      "6 digits",
		uri + `&digits=8;"`:                             "malformed",
		strings.Replace(uri, "/totp", "/hotp", 1) + `"`: "6 digits",

		`"sealedTotp": {"lastStep": 1}`:                                      "sealedTotp must be",
		`"sealedTotp": {"seed": "AQID", "recoveryCodeDigests": [""]}`:        "sealedTotp must be",
		`"sealedTotp": {"seed": "AQID"}, "totpSecret": "` + testSecret + `"`: "both",

		`"passkeys": 2`:                                                   "passkeys must be JSON",
		changePasskey(`"Key"`, "7"):                                       `wrong type at "/0/name"`,
		`"passkeys": [` + passkey + `,` + passkey + `]`:                   "passkeys[1]: duplicate",
		`"passkeys": [` + strings.Repeat(passkey+",", 10) + passkey + `]`: "the limit is 10",
		changePasskey(`"publicKey":"p`, `"publicKey":"A`):                 "COSE",
		changePasskey("Key", `\u0000`):                                    "control characters",
		changePasskey("2024-01-01T00:00:00Z", ""):                         "createdAt",

		`"oidcIdentities": [` + identity + `,` + identity + `]`:                "oidcIdentities[1]: duplicate",
		`"oidcIdentities": [{"issuer": "https://a.example", "provider": "a"}]`: "subject",
	} {
		err := readPlainRecord(t, members).Err
		require.ErrorContains(t, err, expectedError, members)
		assert.NotContains(t, err.Error(), testSecret)
	}
}

// planImport returns the result of a dry run of record on an empty store.
func planImport(t *testing.T, record account.Record) (lastResult account.ImportResult) {
	t.Helper()
	importer := account.Importer{
		LoadKeyring: func() (secret.Keyring, error) { return secret.NewKeyring(secret.GenerateKey()) },
		Options:     account.ImportOptions{DryRun: true},
	}
	for result, err := range importer.Import(t.Context(), func(yield func(account.Record, error) bool) { yield(record, nil) }) {
		require.NoError(t, err)
		lastResult = result
	}
	return lastResult
}

func TestRead_ImportsOrCountsFactorsOfVendor(t *testing.T) {
	const standardParameters = `"subType":"totp","digits":6,"counter":0,"period":30,"algorithm":"HmacSHA1"`
	formatOTP := func(secret, parameters string) string {
		return fmt.Sprintf(`{"type": "otp", "secretData": %q, "credentialData": %q}`, `{"value":"`+secret+`"}`, "{"+parameters+"}")
	}
	formatKeycloakFile := func(credentials ...string) string {
		return `{"users": [{"username": "ann", "credentials": [` + strings.Join(credentials, ",") + `]}]}`
	}
	standardOTP := formatOTP(testSeed, standardParameters)
	const firebaseRow = "fb1,a@example.com,true,,,,,%s,a@gmail.com,,,,,,,,,,,,,,,1622534400250,,,false,,"
	for _, c := range []struct {
		source, text, expectedSeed, expectedSubjects string
		expectedOmittedCount                         int
	}{
		{"keycloak", formatKeycloakFile(standardOTP), testSeed, "", 0},
		{"keycloak", formatKeycloakFile(formatOTP(testSecret, standardParameters+`,"secretEncoding":"BASE32"`)), testSeed, "", 0},
		{"keycloak", formatKeycloakFile(`{"type": "webauthn"}`, standardOTP, formatOTP(testSecret, standardParameters)), testSeed, "", 2},
		{"keycloak", formatKeycloakFile(strings.Replace(standardOTP, "SHA1", "SHA256", 1)), "", "", 1},
		{"keycloak", formatKeycloakFile(strings.Replace(standardOTP, "totp", "hotp", 1)), "", "", 1},
		{"auth0", `{"user_id": "auth0|1", "multifactor": ["guardian"], "mfa_factors": [{"totp": {"secret": "` + testSecret + `"}}]}`, testSeed, "", 0},
		{"auth0", `{"user_id": "auth0|1", "mfa_factors": [{"phone": {"value": "+15550100"}}, {"totp": {"secret": "?"}}]}`, "", "", 2},
		{"auth0", `{"user_id": "auth0|1", "multifactor": ["guardian"]}`, "", "", 1},
		{"auth0", `{"user_id": "google-oauth2|1077", "identities": [{"provider": "google-oauth2", "user_id": "1077"}]}`, "", "1077", 0},
		{"auth0", `{"user_id": "github|5", "identities": [{"provider": "github", "user_id": 5}, {"provider": "google-oauth2", "user_id": "1078"}]}`, "", "1078", 0},
		{"firebase", `{"users": [{"localId": "a", "mfaInfo": [{}], "providerUserInfo": [{"providerId": "apple.com", "rawId": "5"}, {"providerId": "google.com", "rawId": "1077"}]}]}`, "", "1077", 1},
		{"firebase", fmt.Sprintf(firebaseRow, "107700000000000000001"), "", "107700000000000000001", 0},
		{"firebase", fmt.Sprintf(firebaseRow, "1.077E+20"), "", "", 1},
		{"supabase", "id,email,encrypted_password,has_mfa,totp_secret\n1,a@example.com,,t," + testSecret, testSeed, "", 0},
		{"supabase", "id,email,encrypted_password,has_mfa,totp_secret\n1,a@example.com,,t,{}", "", "", 1},
		{"django", "id,username,password,totp_secret\n1,ann,!," + testSecret, testSeed, "", 0},
	} {
		record := readOneRecord(t, c.source, c.text)
		require.NoError(t, record.Err, c.text)
		var subjects []string
		for _, identity := range record.Identities {
			assert.Equal(t, "https://accounts.google.com", identity.Issuer)
			subjects = append(subjects, identity.Subject)
		}
		assert.Equal(t, c.expectedSubjects, strings.Join(subjects, " "), c.text)
		assert.Equal(t, c.expectedSeed, string(cmp.Or(record.TOTP, &account.TOTPRecord{}).PlainSeed), c.text)
		result := planImport(t, record)
		assert.Equal(t, c.expectedOmittedCount, result.OmittedFactorCount, c.text)
		assert.Equal(t, c.expectedOmittedCount, strings.Count(strings.Join(result.Messages, "\n"), "was not imported"), c.text)
	}
}

func FuzzParseTOTPSecret_AcceptsOnlyWhatEncodesTheSeed(f *testing.F) {
	for _, secret := range validTOTPSecrets {
		f.Add(secret)
	}
	f.Fuzz(func(t *testing.T, text string) {
		seed, err := parseTOTPSecret(text)
		if err != nil || strings.Contains(text, ":") {
			return
		}
		// The last character may have unused bits.
		encoded := totp.SeedEncoding.EncodeToString(seed)
		require.Contains(t, strings.ToUpper(strings.Join(strings.Fields(text), "")), encoded[:max(len(encoded)-1, 0)])
	})
}
