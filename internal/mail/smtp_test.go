package mail

import (
	"context"
	netmail "net/mail"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gomail "github.com/wneessen/go-mail"

	"github.com/foyer/foyer/internal/testutil/mailtest"
)

var (
	testSender   = SenderIdentity{Address: &netmail.Address{Name: "云笔记", Address: "no-reply@example.com"}, AppName: "云笔记", Templates: builtInTemplates}
	resetMessage = Message{Kind: ResetPassword, To: "ann@example.com", Username: "ann", Link: "https://example.com/r?a=1&token=" + strings.Repeat("x", 90)}
)

func sendMessage(ctx context.Context, t *testing.T, url string, m Message) error {
	t.Helper()
	transport, err := NewSMTP(url)
	require.NoError(t, err)
	return transport.Send(ctx, testSender, m)
}

func TestSend_DeliversInEachSecurityMode(t *testing.T) {
	for _, security := range []mailtest.Security{mailtest.Plain, mailtest.StartTLS, mailtest.TLS} {
		server := mailtest.Start(t, security)
		require.NoError(t, sendMessage(t.Context(), t, server.URL, resetMessage))
		actual := server.Receive(t, resetMessage.To, "Reset your password for 云笔记")
		assert.Equal(t, resetMessage.Link, actual.Link)
		assert.Contains(t, actual.HTML, `href="https://example.com/r?a=1&amp;token=x`)
		assert.NotEmpty(t, actual.Header.Get("Date"))
		assert.NotEmpty(t, actual.Header.Get("Message-ID"))
	}
}

func TestSend_NeverDowngradesToPlaintext(t *testing.T) {
	remote, err := NewSMTP("smtp://mail.example.com")
	require.NoError(t, err)
	assert.Equal(t, gomail.TLSMandatory, remote.startTLSPolicy)

	plaintextServer := mailtest.Start(t, mailtest.Plain)
	assert.ErrorContains(t, sendMessage(t.Context(), t, plaintextServer.URL+"?starttls=required", resetMessage), "does not support STARTTLS")
	assert.ErrorContains(t, sendMessage(t.Context(), t, "smtps"+strings.TrimPrefix(plaintextServer.URL, "smtp"), resetMessage), "TLS handshake")
	assert.Empty(t, plaintextServer.ListUnread())

	assert.False(t, remote.tlsConfig.InsecureSkipVerify)
}

func TestSend_SkipsCertificateCheckOnlyForOptionalLoopbackTLS(t *testing.T) {
	server := mailtest.Start(t, mailtest.StartTLS)
	// The server's self-signed certificate is not valid for this name, even with ca.
	withCA := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	withoutCA, _, _ := strings.Cut(withCA, "?ca=")
	require.NoError(t, sendMessage(t.Context(), t, withoutCA, resetMessage))
	server.Receive(t, resetMessage.To, "Reset")

	implicitTLS, _, _ := strings.Cut(mailtest.Start(t, mailtest.TLS).URL, "?ca=")
	for _, url := range []string{withCA, withoutCA + "?starttls=required", implicitTLS} {
		assert.ErrorContains(t, sendMessage(t.Context(), t, url, resetMessage), "certificate", url)
	}
}

func TestSend_EncodesDomainsAndIdentifiesAsSenderDomain(t *testing.T) {
	server := mailtest.Start(t, mailtest.Plain)
	transport, err := NewSMTP(server.URL)
	require.NoError(t, err)
	from := SenderIdentity{Templates: builtInTemplates, Address: &netmail.Address{Address: "no-reply@bücher.example"}}
	for to, expectedTo := range map[string]string{
		"ming@例子.中国": "ming@xn--fsqu00a.xn--fiqs8s", "ming@example。com": "ming@example.com", "小明@例子.中国": "小明@xn--fsqu00a.xn--fiqs8s",
	} {
		m := resetMessage
		m.To = to
		require.NoError(t, transport.Send(t.Context(), from, m))
		actual := server.Receive(t, expectedTo, "Reset")
		assert.Equal(t, mailtest.Envelope{
			EHLO: "xn--bcher-kva.example", From: "no-reply@xn--bcher-kva.example", To: expectedTo, SMTPUTF8: strings.HasPrefix(to, "小明"),
		}, actual.Envelope)
		assert.Regexp(t, `^<\w{26}@xn--bcher-kva\.example>$`, actual.Header.Get("Message-ID"))
	}
}

func TestSend_ClosesConnectionOnCancel(t *testing.T) {
	server := mailtest.Start(t, mailtest.Plain)
	ctx, cancel := context.WithCancel(t.Context())
	server.OnRecipient(func(string) error {
		cancel()
		<-t.Context().Done()
		return nil
	})
	assert.ErrorContains(t, sendMessage(ctx, t, server.URL, resetMessage), "closed network connection")
}

func TestNewSMTP_RejectsInvalidURLWithoutLeakingPassword(t *testing.T) {
	for url, expectedError := range map[string]string{
		"mail.example.com:587":                             "must have the form",
		"http://mail.example.com":                          "must have the form",
		"smtp://ann:hunter2/x@mail.example.com":            "percent-encoded",
		"smtp://ann:25#hunter2@mail.example.com":           "percent-encoded",
		"smtp://mail.example.com?tls=1":                    "only the parameters",
		"smtp://mail.example.com?ca=message.go":            "no PEM certificate",
		"smtp://ann:hunter2@mail.example.com?starttls=off": "in plaintext",
	} {
		_, err := NewSMTP(url)
		require.ErrorContains(t, err, expectedError, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestSend_PreventsTemplateAndHeaderInjection(t *testing.T) {
	server := mailtest.Start(t, mailtest.Plain)
	m := resetMessage
	m.Username = `<a href="x">{app}{{.Link}}`
	require.NoError(t, sendMessage(t.Context(), t, server.URL, m))
	actual := server.Receive(t, m.To, "Reset")
	assert.Contains(t, actual.Text, m.Username)
	assert.Contains(t, actual.HTML, "&lt;a href=&#34;x&#34;&gt;{app}{{.Link}}")

	for _, m.To = range []string{"ann@example.com\r\nBcc: bob@example.com", "ann@example.com, bob@example.com"} {
		assert.ErrorIs(t, sendMessage(t.Context(), t, server.URL, m), ErrRejected)
	}
}
