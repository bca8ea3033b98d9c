package graph_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
)

// startLoginCodeFixture starts one server for a bearer client.
func startLoginCodeFixture(t *testing.T, redis *foyertest.Redis, flags ...string) signInFixture {
	t.Helper()
	clock, smtpServer := foyertest.NewClock(), mailtest.Start(t, mailtest.Plain)
	server := foyertest.StartOnWithClock(t, clock, redis.URL, withFastHashFlags(append(flags, "--email-login", "--smtp-url="+smtpServer.URL)...)...)
	return signInFixture{mailFixture: mailFixture{server, smtpServer, t}, redis: redis, clock: clock}
}

// pauseDelivery blocks each SMTP transaction, so that its job stays in the queue.
func (f mailFixture) pauseDelivery() (resume func()) {
	resumed := make(chan struct{})
	f.smtp.OnRecipient(func(string) error { <-resumed; return nil })
	resume = sync.OnceFunc(func() { close(resumed) })
	f.t.Cleanup(resume)
	return resume
}

// readAllRedisText returns every key with its value.
func readAllRedisText(t *testing.T, redis *foyertest.Redis) string {
	readCommands := map[string][]any{"string": {"get"}, "hash": {"hgetall"}, "set": {"smembers"}, "zset": {"zrange", 0, -1}, "stream": {"xrange", "-", "+"}, "none": {"get"}}
	var text strings.Builder
	for _, master := range redis.Masters {
		client := master.Client()
		for _, key := range client.Keys(t.Context(), "*").Val() {
			command := readCommands[client.Type(t.Context(), key).Val()]
			require.NotNil(t, command, key)
			fmt.Fprintln(&text, key, client.Do(t.Context(), append([]any{command[0], key}, command[1:]...)...).Val())
		}
	}
	return text.String()
}

func TestLoginCode_IsUnavailableWithoutFlag(t *testing.T) {
	t.Parallel()
	f := signInFixture{mailFixture: startMailFixture(t)}
	assert.JSONEq(t, `{"emailCode":false}`, f.Anonymous().MustExecute(`{ signInMethods { emailCode } }`, nil).Get("signInMethods").Raw)
	_, requestResponse := requestLoginCode(f.Anonymous(), "ann@example.com")
	for _, response := range []foyertest.Response{requestResponse, f.tryLoginCode(loginCode{"id", "123456"})} {
		assert.Equal(t, "UNAVAILABLE", response.ErrorCode())
		assert.Contains(t, response.Body, "--email-login")
	}
	status, _, stderr := foyertest.RunCommand(t, "", "serve", "--data-dir", t.TempDir(), "--email-login", "--smtp-url=none")
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "--email-login requires mail")
}

func TestLoginCode_IsNeverStoredAndSurvivesRedelivery(t *testing.T) {
	t.Parallel()
	const streamKey, scheduleKey = "foyer:{mail}:outbox", "foyer:{mail}:due"
	f := startLoginCodeFixture(t, foyertest.NewRedis(t), "--secret-key=")
	email := f.signUp().Email
	// receiveAndCaptureJob returns a code, and a function that enqueues its job again.
	receiveAndCaptureJob := func() (code loginCode, redeliver func()) {
		assert.Empty(t, f.drainOutbox())
		resume := f.pauseDelivery()
		code.requestID, _ = requestLoginCode(f.Anonymous(), email)
		client, storedText := f.redis.FindClient(streamKey), readAllRedisText(t, f.redis)
		entries := client.XRange(t.Context(), streamKey, "-", "+").Val()
		require.Len(t, entries, 1)
		resume()
		code.code = f.readLoginCode(email)
		assertFieldError(t, f.tryLoginCode(code.withIncorrectCode()), "INVALID_CODE", "code")

		storedText += readAllRedisText(t, f.redis)
		assert.Contains(t, storedText, "loginCodeKey")
		assert.Contains(t, storedText, "emailDigest")
		assert.NotRegexp(t, code.requestID+`|\D`+code.code+`\D`, storedText+f.Log())
		return code, func() {
			id := client.XAdd(t.Context(), &goredis.XAddArgs{Stream: streamKey, Values: entries[0].Values}).Val()
			require.NoError(t, client.ZAdd(t.Context(), scheduleKey, goredis.Z{Member: id}).Err())
		}
	}

	exhausted, redeliver := receiveAndCaptureJob()
	for range maxLoginCodeAttempts - 1 {
		f.tryLoginCode(exhausted.withIncorrectCode())
	}
	redeliver()
	assert.Equal(t, exhausted.code, f.readLoginCode(email))
	assertFieldError(t, f.tryLoginCode(exhausted), "INVALID_CODE", "requestId")
	f.drainOutbox()
	f.clock.Advance(loginCodeTTL)
	redeliver() // expired

	consumed, redeliver := receiveAndCaptureJob()
	requireSuccess(t, f.tryLoginCode(consumed))
	redeliver()
	assert.Empty(t, f.drainOutbox())
	assertFieldError(t, f.tryLoginCode(consumed), "INVALID_CODE", "requestId")
}

func TestLoginCode_VerifiesImportedEmailAndImportDoesNotRestorePassword(t *testing.T) {
	t.Parallel()
	f := startLoginCodeFixture(t, foyertest.NewRedis(t), "--require-verified-email")
	importAccount := func(flags ...string) (stdout string) {
		hash, err := bcrypt.GenerateFromPassword([]byte(foyertest.Password), bcrypt.MinCost) // Its salt is new each time.
		require.NoError(t, err)
		_, stdout, stderr := foyertest.RunCommand(t, "id,username,email,passwordHash\n7,ann,ann@example.com,"+string(hash), append([]string{"accounts", "import", "--redis-url=" + f.redis.URL}, flags...)...)
		return stdout + stderr
	}
	importAccount()
	_, response := f.loginWithPassword("ann", foyertest.Password)
	require.Equal(t, "EMAIL_NOT_VERIFIED", response.ErrorCode())

	ann, response := f.loginWithCode("ann@example.com")
	requireSuccess(t, response)
	assert.Contains(t, importAccount("--update"), "keeps Foyer's value")
	_, response = f.loginWithPassword("ann", foyertest.Password)
	assert.Equal(t, "INVALID_CREDENTIALS", response.ErrorCode())
	assert.True(t, ann.IsSignedIn())
}

func TestLoginCode_WritesSameKeysAndMailsOnlyEnabledAccounts(t *testing.T) {
	t.Parallel()
	f := startLoginCodeFixture(t, foyertest.NewRedis(t))
	enabled, disabled := f.signUp(), f.signUp()
	f.Admin().MustMutate(`$id: ID!`, `setAccountDisabled(id: $id, disabled: true)`, foyertest.Vars{"id": disabled.ID})
	for i, email := range []string{"unknown@example.com", disabled.Email, enabled.Email} {
		requestID, response := requestLoginCode(f.Anonymous(), email)
		requireSuccess(t, response)
		code := loginCode{requestID: requestID}
		if email == enabled.Email {
			code.code = f.readLoginCode(email)
		}
		assertFieldError(t, f.tryLoginCode(code.withIncorrectCode()), "INVALID_CODE", "code", email)
		assert.Len(t, f.redis.ListKeys("*:ticket:login-code"), i+1, email)
		assert.Len(t, f.redis.ListKeys("*limit:login-code-attempt:*"), i+1, email)
	}
	assert.Empty(t, f.drainOutbox())
}
