package graph_test

import (
	"testing"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
)

const failedMailMetric = `foyer_mail_attempts_total{outcome="failed"}`

// mailFixture is a Foyer server and the SMTP server that receives its mail.
type mailFixture struct {
	*foyertest.Server
	smtp *mailtest.Server
	t    *testing.T
}

func startMailFixture(t *testing.T, flags ...string) mailFixture {
	t.Helper()
	return startMailFixtureWithClock(t, nil, flags...)
}

func startMailFixtureWithClock(t *testing.T, clock *foyertest.Clock, flags ...string) mailFixture {
	t.Helper()
	smtpServer := mailtest.Start(t, mailtest.StartTLS)
	return mailFixture{startServerWithClock(t, clock, append(flags, "--smtp-url="+smtpServer.URL)...), smtpServer, t}
}

func startMailFixtureOn(t *testing.T, redisURL string) mailFixture {
	t.Helper()
	smtpServer := mailtest.Start(t, mailtest.Plain)
	return mailFixture{startServerOn(t, redisURL, "--smtp-url="+smtpServer.URL), smtpServer, t}
}

// acceptRecipient is the OnRecipient hook that restores normal delivery.
func acceptRecipient(string) error { return nil }

// requestResetMail requests a password reset for email, and waits for the mail.
func (f mailFixture) requestResetMail(email string) mailtest.Mail {
	f.t.Helper()
	requireSuccess(f.t, requestMail(f.Anonymous(), "requestPasswordReset", email))
	return f.smtp.Receive(f.t, email, "Reset your password")
}

// requestVerificationMail requests the verification of email, and waits for the mail.
func (f mailFixture) requestVerificationMail(email string) mailtest.Mail {
	f.t.Helper()
	requireSuccess(f.t, requestMail(f.Anonymous(), "requestEmailVerification", email))
	return f.smtp.Receive(f.t, email, "Verify your email")
}

// requestEmailChangeMail requests a change of the client's email to newEmail, and waits for the confirmation mail.
func (f mailFixture) requestEmailChangeMail(client foyertest.Client, newEmail string) mailtest.Mail {
	f.t.Helper()
	requireSuccess(f.t, changeEmail(client, foyertest.Password, newEmail))
	return f.smtp.Receive(f.t, newEmail, "Confirm your new email")
}

func (f mailFixture) isOutboxEmpty() bool {
	f.t.Helper()
	return f.GetMetric("foyer_outbox_depth") == 0
}

// drainOutbox waits until the outbox is empty, and returns "<recipient>: <subject>" for every mail
// that smtp.Receive has not consumed. A job leaves the outbox only after it is delivered or
// dropped, so an empty result proves that no other mail was sent.
func (f mailFixture) drainOutbox() (summaries []string) {
	f.t.Helper()
	foyertest.WaitUntil(f.t, "the outbox is empty", f.isOutboxEmpty)
	for _, mail := range f.smtp.ListUnread() {
		summaries = append(summaries, mail.To+": "+mail.Subject)
	}
	return summaries
}
