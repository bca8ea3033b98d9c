package resilience

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// An upgrade fixture is a directory under fixturesDir, named for the release that wrote it.
const (
	fixturesDir = "testdata/upgrade"
	// keysFile contains the Redis commands that recreate the release's keys, one per line. An argument is a bare
	// word or a Go string literal. Unlike RDB and DUMP payloads, it loads on any Redis or Valkey version and on a cluster.
	keysFile = "keys.txt"
	// manifestFile contains a fixtureManifest.
	manifestFile = "manifest.json"
)

// upgradeDowntime is the simulated time between the recording and the start of the current server. It exceeds the
// presence timeout and the retry delay of queued mail, and is less than the TTL of an email token.
const upgradeDowntime = 5 * time.Minute

// fixtureManifest contains what the release's clients received. Its tokens are valid only for the fixture's accounts.
type fixtureManifest struct {
	// RecordedAt is the origin of the server's clock in the test, so the fixture never expires.
	RecordedAt time.Time `json:"recordedAt"`
	// SessionTokens and EmailTokens are keyed by username.
	SessionTokens       map[string]string `json:"sessionTokens"`
	EmailTokens         map[string]string `json:"emailTokens"`
	RevokedSessionToken string            `json:"revokedSessionToken"`
	Queries             []recordedQuery   `json:"queries"`
}

// recordedQuery is a query and the release's response to it.
type recordedQuery struct {
	Name     string          `json:"name"`
	Token    string          `json:"token,omitempty"`
	Query    string          `json:"query"`
	Response json.RawMessage `json:"response"`
}

func writeFixture(t *testing.T, dir string, manifest fixtureManifest, client redis.UniversalClient) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	require.NoError(t, encoder.Encode(manifest))
	require.NoError(t, os.MkdirAll(dir, 0o750))
	require.NoError(t, os.WriteFile(filepath.Join(dir, manifestFile), encoded.Bytes(), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, keysFile), []byte(dumpKeys(t, client)), 0o600))
}

// loadFixture writes the keys of the fixture in dir to Redis, and returns its manifest.
func loadFixture(t *testing.T, dir string, client redis.UniversalClient) (manifest fixtureManifest) {
	commands, err := os.ReadFile(filepath.Join(dir, keysFile))
	require.NoError(t, err)
	for line := range strings.Lines(string(commands)) {
		require.NoError(t, client.Do(t.Context(), parseCommand(t, line)...).Err(), line)
	}
	encoded, err := os.ReadFile(filepath.Join(dir, manifestFile))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &manifest))
	return manifest
}

// dumpKeys returns the content of keysFile. TTLs are relative, and keys that expire within upgradeDowntime are omitted.
func dumpKeys(t *testing.T, client redis.UniversalClient) string {
	ctx := t.Context()
	var dump strings.Builder
	for _, key := range slices.Sorted(slices.Values(client.Keys(ctx, "*").Val())) {
		const noExpiry = -1
		ttl, err := client.PTTL(ctx, key).Result()
		require.NoError(t, err)
		if ttl != noExpiry && ttl < upgradeDowntime {
			continue
		}
		writeCommand := func(name string, args ...any) { dump.WriteString(formatCommand(append([]any{name, key}, args...))) }
		switch keyType := client.Type(ctx, key).Val(); keyType {
		case "string":
			writeCommand("SET", client.Get(ctx, key).Val())
		case "hash":
			fields := client.HGetAll(ctx, key).Val()
			for _, field := range slices.Sorted(maps.Keys(fields)) {
				writeCommand("HSET", field, fields[field])
			}
		case "set":
			for _, member := range client.SMembers(ctx, key).Val() {
				writeCommand("SADD", member)
			}
		case "zset":
			for _, z := range client.ZRangeWithScores(ctx, key, 0, -1).Val() {
				writeCommand("ZADD", strconv.FormatFloat(z.Score, 'f', -1, 64), z.Member)
			}
		case "stream":
			// XRange would return each entry's fields as a map, without their order.
			entries, err := client.Do(ctx, "XRANGE", key, "-", "+").Slice()
			require.NoError(t, err)
			require.NotEmpty(t, entries, "stream %s is empty, which the dump does not support", key)
			for _, entry := range entries {
				id, fields := entry.([]any)[0], entry.([]any)[1].([]any)
				writeCommand("XADD", append([]any{id}, fields...)...)
			}
			writeCommand("XSETID", client.XInfoStream(ctx, key).Val().LastGeneratedID)
		default:
			t.Fatalf("key %s has unsupported type %q", key, keyType)
		}
		if ttl != noExpiry {
			writeCommand("PEXPIRE", ttl.Milliseconds())
		}
	}
	return dump.String()
}

var bareWord = regexp.MustCompile(`^[\w{}:.@+-]+$`)

func formatCommand(args []any) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = fmt.Sprint(arg); !bareWord.MatchString(words[i]) {
			words[i] = fmt.Sprintf("%#q", words[i])
		}
	}
	return strings.Join(words, " ") + "\n"
}

func parseCommand(t *testing.T, line string) (args []any) {
	for rest := strings.TrimSpace(line); rest != ""; rest = strings.TrimPrefix(rest, " ") {
		var arg string
		if literal, err := strconv.QuotedPrefix(rest); err == nil {
			arg, _ = strconv.Unquote(literal) // QuotedPrefix has validated it.
			rest = rest[len(literal):]
		} else {
			arg, rest, _ = strings.Cut(rest, " ")
			require.Regexp(t, bareWord, arg, line)
		}
		args = append(args, arg)
	}
	return args
}
