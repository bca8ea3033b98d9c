package graph_test

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

// getReadiness reads /readyz. With two servers, successive calls with one client alternate between them.
func getReadiness(client foyertest.Client) string {
	return client.Send(http.MethodGet, "/readyz", "").Body
}

func TestMailWorker_RetriesRelayDenialAndReportsDegraded(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann := server.SignUp("ann")
	server.smtp.OnRecipient(func(string) error {
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.NoEnhancedCode, Message: "relay not permitted"}
	})
	requireSuccess(t, requestMail(ann, "requestPasswordReset", ann.Email))
	foyertest.WaitUntil(t, "/readyz reports mail as degraded", func() bool { return strings.Contains(getReadiness(ann), `"degraded":{"mail"`) })

	server.smtp.OnRecipient(acceptRecipient)
	assert.True(t, isResetTokenValid(ann, server.smtp.Receive(t, ann.Email, "Reset").Token))
}

func TestMailWorker_DropsPermanentRejectionAndStaysReady(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	server.smtp.OnRecipient(func(to string) error {
		if to == "ann@example.com" {
			return &smtp.SMTPError{Code: 556, EnhancedCode: smtp.EnhancedCode{5, 1, 10}, Message: "null MX"}
		}
		return nil
	})
	server.smtp.OnData(func() error {
		return &smtp.SMTPError{Code: 554, EnhancedCode: smtp.EnhancedCode{5, 7, 1}, Message: "content rejected"}
	})
	for _, user := range []foyertest.Client{server.SignUp("ann"), server.SignUp("bob")} {
		requireSuccess(t, requestMail(user, "requestPasswordReset", user.Email))
	}
	assert.Empty(t, server.drainOutbox())
	assert.EqualValues(t, 2, server.GetMetric(failedMailMetric))
	assert.JSONEq(t, `{"status":"ready"}`, getReadiness(server.Anonymous()))
}

func TestMailWorker_StaysDegradedAfterAnotherMailIsRejected(t *testing.T) {
	t.Parallel()
	// The clock is never advanced, so no retry can set the degraded status again.
	server := startMailFixtureWithClock(t, foyertest.NewClock())
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	server.smtp.OnRecipient(func(to string) error {
		if to == ann.Email {
			return &smtp.SMTPError{Code: 451, Message: "try later"}
		}
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "no such user"}
	})
	requireSuccess(t, requestMail(ann, "requestPasswordReset", ann.Email))
	foyertest.WaitUntil(t, "the first mail is rescheduled", func() bool { return strings.Contains(server.Log(), "job failed and will be retried") })
	requireSuccess(t, requestMail(bob, "requestPasswordReset", bob.Email))
	foyertest.WaitUntil(t, "the second mail is dropped", func() bool { return strings.Contains(server.Log(), "job failed and was dropped") })
	assert.EqualValues(t, 2, server.GetMetric(failedMailMetric))
	// With two servers, only the one that made the failed attempt is degraded.
	assert.Contains(t, getReadiness(ann)+getReadiness(ann), "degraded")
}

func TestMailWorker_SendsNotificationsAfterAccountDeletion(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann := server.SignUp("ann")
	confirmation := server.requestEmailChangeMail(ann, "new@example.com")
	ann.MustExecute(`mutation { updateProfile(input: {locale: "zh-CN"}) { errors { code } } }`, nil)

	server.smtp.OnRecipient(func(string) error { return errors.New("service unavailable") })
	requireSuccess(t, verifyEmail(ann, confirmation.Token))
	requireSuccess(t, changePassword(ann, foyertest.Password, newPassword))
	requireSuccess(t, deleteAccount(ann, newPassword))
	// Each notification has at most one attempt that began before the deletion.
	failedCount := server.GetMetric(failedMailMetric)
	foyertest.WaitUntil(t, "both notifications are retried", func() bool { return server.GetMetric(failedMailMetric) >= failedCount+4 })
	server.smtp.OnRecipient(acceptRecipient)

	assert.Contains(t, server.smtp.Receive(t, "new@example.com", "密码已修改").Text, "ann，你好")
	server.smtp.Receive(t, "ann@example.com", "邮箱已更换")
	assert.Empty(t, server.drainOutbox())
}

func TestChangeEmail_DifferentEmailInvalidatesEarlierTokens(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann := server.SignUp("ann")
	var tokens []string
	for _, email := range []string{"b@example.com", "c@example.com", "b@example.com", "b@example.com"} {
		tokens = append(tokens, server.requestEmailChangeMail(ann, email).Token)
	}
	assert.Equal(t, "INVALID_TOKEN", verifyEmail(ann, tokens[0]).ErrorCode())
	assert.Equal(t, "INVALID_TOKEN", verifyEmail(ann, tokens[1]).ErrorCode())
	assert.Equal(t, "b@example.com", verifyEmail(ann, tokens[2]).Get("verifyEmail.account.email").Str, "a resend to the same email must not invalidate the token")
}

func TestRegister_NormalizesDomainDotsAndMailsPunycode(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	client := server.Anonymous()
	for i, email := range []struct{ input, stored, envelope string }{
		{"ming@例子.中国", "ming@例子.中国", "ming@xn--fsqu00a.xn--fiqs8s"},
		{"ming@example。com", "ming@example.com", "ming@example.com"},
		{"Hong@ｍail．例子｡中国", "Hong@mail.例子.中国", "Hong@mail.xn--fsqu00a.xn--fiqs8s"},
	} {
		assert.Equal(t, email.stored, client.Register(newRegisterInput(fmt.Sprint("user", i), email.input, foyertest.Password)).Get("auth.account.email").Str)
		requireSuccess(t, requestMail(client, "requestPasswordReset", email.input))
		assert.Equal(t, email.envelope, server.smtp.Receive(t, email.envelope, "Reset").Envelope.To)
	}
	assert.Equal(t, "INVALID_INPUT", client.Register(newRegisterInput("other", "other@example.com。", foyertest.Password)).ErrorCode())
}

// The test writes account fields, token records and outbox entries in the format of release 0.1.0.
func TestFormat1_EmailsTokensAndQueuedMailRemainValid(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	server := startMailFixtureOn(t, node.URL())
	ctx, redisClient, client := t.Context(), node.Client(), server.Anonymous()
	ann := server.SignUp("ann")
	userKey := redisClient.Keys(ctx, "*:user:"+ann.ID).Val()[0]
	require.NoError(t, redisClient.HSet(ctx, userKey, "email", "ann@example。com", "pendingEmail", "new@example.com。").Err())

	assert.Empty(t, getLoginCode(client, "ann@example。com", foyertest.Password))
	assert.True(t, isResetTokenValid(client, server.requestResetMail("ann@example.com").Token))

	enqueueJob := func(jobJSON string) {
		id := redisClient.XAdd(ctx, &redis.XAddArgs{Stream: "foyer:{mail}:outbox", Values: []string{"letter", jobJSON}}).Val()
		require.NoError(t, redisClient.ZAdd(ctx, "foyer:{mail}:due", redis.Z{Member: id}).Err())
	}
	queuedAtSuffix := `,"at":"` + time.Now().Format(time.RFC3339) + `"}`
	confirmationJobPrefix := `{"kind":"confirm-new-email","user":"` + ann.ID + `","to":"new@example.com。"`
	enqueueJob(confirmationJobPrefix + queuedAtSuffix)
	enqueueJob(`{"kind":"password-changed","user":"deleted","to":"gone@example.com"` + queuedAtSuffix)
	assert.Equal(t, http.StatusOK, client.Send(http.MethodGet, server.smtp.Receive(t, "new@example.com", "Confirm").Link, "").Status)
	assert.Contains(t, server.smtp.Receive(t, "gone@example.com", "was changed").Text, "Hello gone@example.com,")

	token := "foyer-mail_" + ann.ID + "." + strings.Repeat("x", 43)
	digest := sha256.Sum256([]byte(token))
	expiry := binary.BigEndian.AppendUint64(nil, uint64(time.Now().Add(time.Hour).UnixMilli()))[2:]
	tokensKey := strings.Replace(userKey, ":user:", ":tokens:", 1)
	require.NoError(t, redisClient.HSet(ctx, tokensKey, string(digest[:store.SessionIDSize]), string(expiry)+confirmationJobPrefix+"}").Err())
	requireSuccess(t, verifyEmail(client, token))

	assert.Empty(t, getLoginCode(client, "new@example.com。", foyertest.Password))
	requireSuccess(t, requestMail(client, "requestPasswordReset", "new@example.com。"))
	server.smtp.Receive(t, "new@example.com", "Reset")
}
