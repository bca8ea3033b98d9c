package accountfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/password"
)

func readFixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(content)
}

func newOptions(t testing.TB, source string) Options {
	options := Options{Source: source}
	if source == "firebase" {
		options.HashConfig = readFixture(t, "firebase-hash-config.txt")
	}
	return options
}

func collectRecords(input io.Reader, options Options) (records []account.Record, err error) {
	for record, err := range Read(input, options) {
		if err != nil {
			return records, err
		}
		records = append(records, record)
	}
	return records, nil
}

func readOneRecord(t *testing.T, source, text string) account.Record {
	t.Helper()
	records, err := collectRecords(strings.NewReader(text), newOptions(t, source))
	require.NoError(t, err, text)
	require.Len(t, records, 1, text)
	return records[0]
}

func TestRead_KeepsUsersBeforeASkippedRowWithARequiredColumn(t *testing.T) {
	t.Parallel()
	options := Options{Source: "keycloak", Warn: func(string) {}}
	const realm = `{"users": [{"id": "1", "email": "ann@example.com"}, {"id": "2", "username": "service", "serviceAccountClientId": "billing"}]}`
	records, err := collectRecords(strings.NewReader(realm), options)
	require.NoError(t, err)
	require.Len(t, records, 1)
	assert.Equal(t, new("ann@example.com"), records[0].Email)
}

func TestRead_KeepsStateUnderEveryName(t *testing.T) {
	type state struct{ isDisabled, isDeleted, isVerified bool }
	disabled, deleted, verified := state{isDisabled: true}, state{isDeleted: true}, state{isVerified: true}
	for cells, expected := range map[string]state{
		"blocked=true": disabled, "is_banned=1": disabled, "Enabled=FALSE": disabled, "is_active=f": disabled, "suspended_at=2020-01-01": disabled,
		"banned_until=2999-01-01 00:00:00+00": disabled, "banned_until=infinity": disabled, "blocked=1;enabled=1;disabled=0": disabled,
		"deleted_at=2020-01-01": deleted, "is_deleted=yes": deleted, "deleted=1600000000": deleted,
		"email_confirmed_at=2020-01-01": verified, "confirmed_at=2020-01-01": verified, "email_verified=t": verified,
		"banned_until=2020-01-01": {}, "banned_until=-infinity": {}, "enabled=": {}, "deleted_at=0": {}, "deleted_at=0000-00-00 00:00:00": {},
		"email_confirmed_at=;confirmed_at=2020-01-01": {},
	} {
		header, values, members := "email,hash", "a@example.com,!", `"email":"a@example.com","hash":"!"`
		for cell := range strings.SplitSeq(cells, ";") {
			name, value, _ := strings.Cut(cell, "=")
			header, values, members = header+","+name, values+","+value, fmt.Sprintf("%s,%q:%q", members, name, value)
		}
		for _, text := range []string{header + "\n" + values, "[{" + members + "}]"} {
			r := readOneRecord(t, "", text)
			require.NoError(t, r.Err, text)
			assert.Equal(t, expected, state{r.Disabled != nil && *r.Disabled, r.IsDeleted, r.EmailVerified != nil && *r.EmailVerified}, text)
		}
	}
}

func TestRead_RejectsRowWithUnreadableValue(t *testing.T) {
	const firebaseRow = "fb1,a@example.com,true,,,Ann,%s,,,,,,,,,,,,,,,,,1622534400250,,,true,,\n"
	for _, c := range []struct{ source, text, expectedError string }{
		{"", "email,hash,blocked\na@example.com,!,maybe", "blocked must be true or false"},
		{"", "email,hash,banned_until\na@example.com,!,01/02/2999", "bannedUntil must be a time"},
		{"", "id,email,hash,deleted_at\n1,a@example.com,!,yesterday", "deletedAt must be a time"},
		{"", "email,hash,created_at\na@example.com,!,5/17/2024 9:30", "registeredAt must be a time"},
		{"", "email,hash,created_at\na@example.com,!,45429", "registeredAt must be a time"},
		{"", "id,email,hash\n1.23457E+17,a@example.com,!", "id was rounded"},
		{"", "email,hash\na@example.com,my secret", "unsupported hash format"},
		{"", `{"username":"a","hash":"!","teamMemberships":[{"teamId":"a","Role":"owner"}]}`, `teamMemberships has the unknown key "Role"`},
		{"auth0", `{"user_id":"auth0|1","blocked":"maybe"}`, "blocked must be true or false"},
		{"django", "id,username,password\n1,a,md5$salt$0cc175b9", "unsupported hash format"},
		{"keycloak", `{"users":[{"username":"a","enabled":{}}]}`, "enabled must be true or false"},
		{"keycloak", `{"users":[{"username":"a","credentials":[{"type":"password","value":"my secret"}]}]}`, "kc.sh export"},
		{"firebase", `{"users":[{"localId":"a","passwordHash":"UkVEQUNURUQ="}]}`, "redacted"},
		{"firebase", strings.Replace(fmt.Sprintf(firebaseRow, ""), "true", "", 1), "misaligned"},
		{"firebase", fmt.Sprintf(firebaseRow, "https://example.com/w_1,h_1/a.png"), "misaligned"},
		{"firebase", fmt.Sprintf(firebaseRow, `x,,,,,,,,,,,,,,,,,1622534400250,,,false,"{""role"":""admin""}"`), "misaligned"},
	} {
		err := readOneRecord(t, c.source, c.text).Err
		require.ErrorContains(t, err, c.expectedError, c.text)
		assert.NotContains(t, err.Error(), "my secret")
	}
}

func TestRead_RefusesFileBeforeAnyRecord(t *testing.T) {
	for _, c := range []struct{ source, text, expectedError string }{
		{"", "username,email,pwd\na,a@example.com,x", "no column named passwordHash"},
		{"", strings.Repeat(`{"username":"a","pwd":"x"}`+"\n", 500), "no column named passwordHash"},
		{"", "id,login,password\n1,a,!", "no column named username or email"},
		{"supabase", "id,email\n1,a@example.com", "no column named encrypted_password"},
		{"django", readFixture(t, "supabase.csv"), "--from supabase"},
		{"django", `[{"model":"auth.group","pk":1,"fields":{"name":"a"}}]`, "no users"},
		{"supabase", "", "no users"},
		{"keycloak", `{"realm":"shop"}`, `no array "users"`},
		{"keycloak", "id,username\n1,a", "line 1: invalid JSON"},
		{"keycloak", "{\"users\":\n[\n{\"username\":\n\"a\",,}]}", "line 4: invalid JSON"},
		{"keycloak", `[{"realm":"a","users":[]},{"realm":"b","users":[]}]`, `second array "users"`},
		{"keycloak", `{"users":[{"username":"` + strings.Repeat("a", 2<<20), "limit of 1 MiB"},
	} {
		records, err := collectRecords(strings.NewReader(c.text), newOptions(t, c.source))
		assert.ErrorContains(t, err, c.expectedError)
		assert.Empty(t, records, c.expectedError)
	}
}

func TestRead_ValidatesHashConfig(t *testing.T) {
	config := readFixture(t, "firebase-hash-config.txt")
	for expectedError, options := range map[string]Options{
		"needs --hash-config":   {Source: "firebase"},
		"needs --from firebase": {HashConfig: config},
		"rounds is missing":     {Source: "firebase", HashConfig: strings.Replace(config, "rounds", "round", 1)},
		"at most 256 MiB":       {Source: "firebase", HashConfig: strings.Replace(config, "mem_cost: 14", "mem_cost: 20", 1)},
	} {
		_, err := collectRecords(strings.NewReader(`{"users":[]}`), options)
		assert.ErrorContains(t, err, expectedError)
	}
}

func TestRead_DropsInvalidOptionalValuesOfVendor(t *testing.T) {
	record := readOneRecord(t, "auth0", fmt.Sprintf(`{"user_id":"auth0|1","name":%q,"picture":"http://example.com/a.png","phone_number":"none",`+
		`"locale":"zh-CN","created_at":"never","user_metadata":[],"app_metadata":{"roles":["a,b","editor"],"notes":%[1]q}}`, strings.Repeat("x", 5000)))
	require.NoError(t, record.Err)
	assert.Equal(t, account.ProfileValues{"locale": "zh-CN"}, record.Profile)
	assert.Equal(t, []string{"editor"}, *record.Roles)
	assert.Nil(t, record.AppMetadata)
	assert.Len(t, record.Warnings, 7)
}

func TestRead_KeepsOtherAddressesOutOfDisplayName(t *testing.T) {
	for fields, expected := range map[string]string{
		`"name": "old@example.com"`:                              "",
		`"name": "Ann <old@example.com>", "given_name": "Ann"`:   "Ann",
		`"given_name": "old@example.com", "family_name": "Wong"`: "Wong",
		`"name": "Ann @ Acme Ltd"`:                               "Ann @ Acme Ltd",
	} {
		record := readOneRecord(t, "auth0", `{"user_id": "auth0|1", "email": "new@example.com", `+fields+`}`)
		assert.Equal(t, expected, record.Profile["displayName"], fields)
	}
}

func TestRead_KeepsEmailOutOfDisplayName(t *testing.T) {
	record := readOneRecord(t, "auth0", `{"user_id":"auth0|1","email":"ann@example.com","name":"Ann@example.com"}`)
	assert.Empty(t, record.Profile["displayName"])
}

func TestRead_AcceptsSemicolonsOfSpreadsheet(t *testing.T) {
	assert.Equal(t, "1001", readOneRecord(t, "", "id;email;hash\n1001,0;a@example.com;!").ID)
	// The display name and the provider's are column names, which must not make the row a header.
	record := readOneRecord(t, "firebase", "fb1;a@example.com;true;;;Banned;;1077;;Banned"+strings.Repeat(";", 14)+"1622534400250;;;true")
	require.NoError(t, record.Err)
	assert.Equal(t, []any{1, "Banned", true}, []any{record.Line, record.Profile["displayName"], *record.Disabled})
}

func TestRead_DistinguishesAbsentFromEmpty(t *testing.T) {
	records, err := collectRecords(strings.NewReader(`{"username":"a","hash":"","disabled":false}`+"\n"+`{"username":"b"}`), Options{})
	require.NoError(t, err)
	assert.Equal(t, new(""), records[0].PasswordHash)
	assert.Nil(t, records[1].PasswordHash)
	assert.Nil(t, records[1].Disabled)
}

func TestRead_DecodesUTF16WithCRLF(t *testing.T) {
	for fileName, source := range map[string]string{"django.json": "django", "keycloak-realm.json": "keycloak", "firebase.json": "firebase", "firebase.csv": "firebase"} {
		text := readFixture(t, fileName)
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		require.NoError(t, err)
		expected, err := collectRecords(strings.NewReader(text), newOptions(t, source))
		require.NoError(t, err)
		actual, err := collectRecords(strings.NewReader(encoded), newOptions(t, source))
		require.NoError(t, err)
		assert.Equal(t, expected, actual, fileName)

		_, err = collectRecords(strings.NewReader(encoded), Options{})
		assert.ErrorContains(t, err, "--from "+source)
	}
}

func TestRead_YieldsRecordsBeforeDocumentEnds(t *testing.T) {
	for source, parts := range map[string][2]string{
		"keycloak": {`{"realm":"a","users":[`, `{"username":"a","enabled":true},`},
		"django":   {`[`, `{"model":"auth.user","pk":1,"fields":{"username":"a","password":"","last_login":null}},`},
	} {
		input := strings.NewReader(parts[0] + strings.Repeat(parts[1], (16<<20)/len(parts[1])))
		for _, err := range Read(input, newOptions(t, source)) {
			require.NoError(t, err)
			break
		}
		assert.Greater(t, input.Len(), 8<<20, source)
	}
}

func FuzzRead_YieldsOnlyValidVendorValues(f *testing.F) {
	fileNames, err := filepath.Glob("testdata/*.[jc]s*")
	require.NoError(f, err)
	for _, fileName := range fileNames {
		f.Add(readFixture(f, filepath.Base(fileName)))
	}
	firebaseOptions := newOptions(f, "firebase")
	f.Fuzz(func(t *testing.T, text string) {
		for _, options := range []Options{{Source: "django"}, {Source: "supabase"}, {Source: "auth0"}, {Source: "keycloak"}, firebaseOptions} {
			records, _ := collectRecords(strings.NewReader(text), options)
			for _, record := range records {
				require.Positive(t, record.Line)
				require.NoError(t, account.ValidateProfile(record.Profile))
				if hash := getText(record.PasswordHash); hash != "" {
					require.NoError(t, password.ValidateHash(hash))
				}
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, source := range []string{"django", "keycloak"} {
		b.Run(source, func(b *testing.B) {
			fileName := map[string]string{"django": "django.json", "keycloak": "keycloak-realm.json"}[source]
			prefix, rest, _ := strings.Cut(readFixture(b, fileName), "[\n")
			text := prefix + "[" + strings.Repeat(strings.Split(rest, "\n")[1], b.N) + rest
			b.ResetTimer()
			for _, err := range Read(strings.NewReader(text), Options{Source: source}) {
				require.NoError(b, err)
			}
		})
	}
}
