package graph_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
)

// Fragments of the English pages.
const (
	passwordChangedText = "Your password is changed"
	emailVerifiedText   = "Your address is confirmed"
	invalidTokenText    = "no longer works"
)

func assertPage(t *testing.T, page foyertest.Response, expectedStatus int, expectedText string, msgAndArgs ...any) {
	t.Helper()
	assert.Equal(t, expectedStatus, page.Status, msgAndArgs...)
	assert.Contains(t, page.Body, expectedText, msgAndArgs...)
}

// submitForm posts the form of the page that mail links to.
func submitForm(client foyertest.Client, mail mailtest.Mail, password string) foyertest.Response {
	form := url.Values{"token": {mail.Token}, "password": {password}}
	return client.WithHeader("Content-Type", "application/x-www-form-urlencoded").Send(http.MethodPost, mail.Link, form.Encode())
}

func TestSubmitForm_RepeatedSubmissionShowsSuccess(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	client := server.Anonymous()
	for name, flow := range map[string]struct {
		getMail       func(user foyertest.Client) mailtest.Mail
		expectedTitle string
	}{
		"reset":  {func(user foyertest.Client) mailtest.Mail { return server.requestResetMail(user.Email) }, passwordChangedText},
		"verify": {func(user foyertest.Client) mailtest.Mail { return server.requestVerificationMail(user.Email) }, emailVerifiedText},
		"confirm": {func(user foyertest.Client) mailtest.Mail {
			return server.requestEmailChangeMail(user, "new@example.com")
		}, emailVerifiedText},
	} {
		mail := flow.getMail(server.SignUp(name))
		pages := sendConcurrently(3, func(int) foyertest.Response { return submitForm(client, mail, newPassword) })
		for _, page := range append(pages, submitForm(client, mail, newPassword)) {
			assertPage(t, page, http.StatusOK, flow.expectedTitle, name)
			assert.Contains(t, page.Body, `<a href="http://127.0.0.1:`, name)
		}
	}
	assert.ElementsMatch(t, []string{
		"reset@example.com: Your password for Foyer was changed",
		"confirm@example.com: Your email address for Foyer was changed",
	}, server.drainOutbox())
}

func TestSubmitForm_ConsumedTokenChangesNothing(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, "--rate-limit=account-failure=3/1h,address-failure=1/1h")
	ann, client := server.SignUp("ann"), server.Anonymous()
	unusedMessage, resetMessage := server.requestResetMail(ann.Email), server.requestResetMail(ann.Email)
	require.Equal(t, http.StatusOK, submitForm(client, resetMessage, newPassword).Status)

	assertPage(t, submitForm(client, unusedMessage, newPassword), http.StatusBadRequest, invalidTokenText)
	assertPage(t, submitForm(client, mailtest.Mail{Link: "/verify-email", Token: resetMessage.Token}, newPassword), http.StatusBadRequest, invalidTokenText)
	assert.Equal(t, "INVALID_TOKEN", resetPassword(client, resetMessage.Token, newPassword).ErrorCode())
	for range 3 {
		assertPage(t, submitForm(client, resetMessage, "a different password"), http.StatusBadRequest, invalidTokenText)
	}
	assertPage(t, submitForm(client, resetMessage, newPassword), http.StatusBadRequest, invalidTokenText, "a consumed token must not allow unlimited password guesses")
	assert.Empty(t, getLoginCode(client, ann.Email, newPassword))
}

func TestSubmitForm_CrossSitePostOnlyShowsForm(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	resetMessage := server.requestResetMail(server.SignUp("ann").Email)
	for _, fetchSite := range []string{"cross-site", "same-site"} {
		assert.Contains(t, submitForm(server.Anonymous().WithHeader("Sec-Fetch-Site", fetchSite), resetMessage, newPassword).Body, "<form")
	}
	assertPage(t, submitForm(server.Anonymous().WithHeader("Sec-Fetch-Site", "same-origin"), resetMessage, newPassword), http.StatusOK, passwordChangedText)
}

func TestPage_LinksToApp(t *testing.T) {
	t.Parallel()
	for flag, expectedURL := range map[string]string{
		"--app-url=notes://open/home":                                     "notes://open/home",
		"--allowed-origins=capacitor://localhost,https://app.example.com": "https://app.example.com/",
		"--public-url=http://localhost:9000/foyer":                        "http://localhost:9000/",
	} {
		page := foyertest.Start(t, flag).Anonymous().Send(http.MethodGet, "/verify-email?token=x", "")
		assert.Contains(t, page.Body, `<a href="`+expectedURL+`">`)
	}
}

func TestPage_ConsumesTokenOnlyOnFormSubmission(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann, client := server.SignUp("ann"), server.Anonymous()
	verificationMessage, resetMessage := server.requestVerificationMail(ann.Email), server.requestResetMail(ann.Email)
	for _, mail := range []mailtest.Mail{verificationMessage, resetMessage} {
		assert.Equal(t, http.StatusOK, client.Send(http.MethodHead, mail.Link, "").Status)
		page := client.Send(http.MethodGet, mail.Link, "")
		assert.Contains(t, page.Body, `<form method="post">`)
		assert.Equal(t, "no-referrer", page.Header.Get("Referrer-Policy"))
	}
	assert.False(t, isEmailVerified(ann))

	assertPage(t, submitForm(client, verificationMessage, ""), http.StatusOK, emailVerifiedText)
	weakPasswordPage := submitForm(client, resetMessage, "password123")
	assert.Equal(t, http.StatusBadRequest, weakPasswordPage.Status)
	assert.Regexp(t, `(?s)<form.*too common`, weakPasswordPage.Body)
	assertPage(t, submitForm(client, resetMessage, newPassword), http.StatusOK, passwordChangedText)
	assert.Empty(t, getLoginCode(ann, ann.Email, newPassword))
	for _, link := range []string{resetMessage.Link, "/verify-email?token=%22%3E%3Cscript%3E"} {
		page := client.Send(http.MethodGet, link, "")
		assert.Equal(t, http.StatusBadRequest, page.Status)
		assert.NotRegexp(t, `<form|<script`, page.Body)
	}
}

func TestLocale_AppliesToMailAndPages(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	client := server.Anonymous()
	requireSuccess(t, client.WithHeader("Accept-Language", "zh-CN").Register(newRegisterInput("<b>小明</b>", "ming@example.com", foyertest.Password)))
	requireSuccess(t, requestMail(client, "requestPasswordReset", "ming@example.com"))
	mail := server.smtp.Receive(t, "ming@example.com", "重置")
	assert.Contains(t, mail.HTML, "&lt;b&gt;小明")
	assert.Contains(t, client.WithHeader("Accept-Language", "en").Send(http.MethodGet, mail.Link, "").Body, "设置新密码")
}
