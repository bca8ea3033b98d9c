package graph_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func withChinese(client foyertest.Client) foyertest.Client {
	return client.WithHeader("Accept-Language", "fr, en;q=0.5, zh-CN;q=0.8")
}

func TestMailLanguage_FollowsRequestForAccountWithoutLocale(t *testing.T) {
	t.Parallel()
	f := startMailFixture(t, "--rate-limit=all=off")
	const email, newEmail = "ann@example.com", "new@example.com"
	ann, anonymous := withChinese(f.SignUp("ann")), withChinese(f.Anonymous())
	openPage := func(link, acceptLanguage string) string {
		return f.Anonymous().WithHeader("Accept-Language", acceptLanguage).Send(http.MethodGet, link, "").Body
	}

	requireSuccess(t, requestMail(anonymous, "requestPasswordReset", email))
	assert.Contains(t, openPage(f.smtp.Receive(t, email, "重置").Link, "en"), "设置新密码")
	assert.Contains(t, openPage(f.requestResetMail(email).Link, "zh"), "设置新密码", "the request had no language")
	requireSuccess(t, requestMail(anonymous, "requestEmailVerification", email))
	f.smtp.Receive(t, email, "验证")
	requireSuccess(t, changeEmail(ann, foyertest.Password, newEmail))
	requireSuccess(t, verifyEmail(anonymous, f.smtp.Receive(t, newEmail, "确认").Token))
	f.smtp.Receive(t, email, "邮箱已更换")

	for _, operator := range []foyertest.Client{f.Admin(), f.Admin().CreateAPIKey("ACCOUNTS_WRITE")} {
		requireSuccess(t, requestMail(withChinese(operator), "requestPasswordReset", newEmail))
		f.smtp.Receive(t, newEmail, "Reset your password")
	}
	withChinese(f.Admin()).MustMutate(`$id: ID!`, `updateAccount(id: $id, input: {username: "anna"})`, foyertest.Vars{"id": ann.ID})
	f.smtp.Receive(t, newEmail, "Your username")
	withChinese(f.Admin()).MustMutate("", `createAccount(input: {username: "bob", email: "bob@example.com"})`, nil)
	f.smtp.Receive(t, "bob@example.com", "You are invited")

	// The account's locale wins even if it has no translation.
	ann.MustMutate("", `updateProfile(input: {locale: "ja"})`, nil)
	requireSuccess(t, requestMail(anonymous, "requestPasswordReset", newEmail))
	assert.Contains(t, openPage(f.smtp.Receive(t, newEmail, "Reset your password").Link, "zh"), "Choose a new password")
	assert.Empty(t, f.drainOutbox())
}

func TestMailTemplates_AddLanguageAndReplyTo(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(directory, "reset-password.de.txt"), []byte("Subject: Neues Passwort\nButton: Los\n\n{{.Link}}"), 0o600))
	f := startMailFixture(t, "--mail-templates="+directory, "--mail-reply-to=Hilfe <hilfe@bücher.example>")
	assert.Contains(t, f.Log(), "verify-email.de.txt")

	f.SignUp("ann")
	requireSuccess(t, requestMail(f.Anonymous().WithHeader("Accept-Language", "de-DE"), "requestPasswordReset", "ann@example.com"))
	mail := f.smtp.Receive(t, "ann@example.com", "Neues Passwort")
	assert.Equal(t, `"Hilfe" <hilfe@xn--bcher-kva.example>`, mail.Header.Get("Reply-To"))
	assert.Equal(t, http.StatusOK, f.Anonymous().Send(http.MethodGet, mail.Link, "").Status)
}
