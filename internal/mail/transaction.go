package mail

import (
	"fmt"
	"io"
	"time"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"
)

const (
	// commandTimeout bounds each step before the body. A retry after it cannot duplicate a message.
	commandTimeout = time.Minute
	// bodyTimeout is the minimum of RFC 5321, section 4.5.3.2.6. The server may already have
	// accepted the message, so a retry after it can deliver a second copy.
	bodyTimeout = 10 * time.Minute
	quitTimeout = 5 * time.Second
)

// runTransaction sends MAIL, RCPT and DATA. go-mail's own Send has one deadline for
// all three, and does not expose the reply that isBadMailbox needs.
func runTransaction(client *smtp.Client, msg *gomail.Msg) error {
	from, to := formatPath(msg, gomail.HeaderFrom), formatPath(msg, gomail.HeaderTo)
	if isSupported, _ := client.Extension("SMTPUTF8"); !isSupported && !IsASCII(to) {
		return fmt.Errorf("%w: the recipient's local part is not ASCII, and the server does not support SMTPUTF8", ErrRejected)
	}
	client.SkipSMTPUTF8(IsASCII(from + to))

	runStep := func(name string, timeout time.Duration, step func() error) error {
		err := client.UpdateDeadline(timeout)
		if err == nil {
			err = step()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
	if err := runStep("MAIL FROM", commandTimeout, func() error { return client.Mail(from) }); err != nil {
		return err
	}
	if err := runStep("RCPT TO", commandTimeout, func() error { return client.Rcpt(to) }); err != nil {
		if isBadMailbox(err) {
			return fmt.Errorf("%w: %w", ErrRejected, err)
		}
		return err
	}
	var body io.WriteCloser
	if err := runStep("DATA", commandTimeout, func() (err error) { body, err = client.Data(); return err }); err != nil {
		return err
	}
	err := runStep("message body", bodyTimeout, func() error {
		if _, err := msg.WriteTo(body); err != nil {
			return err
		}
		return body.Close()
	})
	if getPermanentReply(err) != nil {
		return fmt.Errorf("%w: %w", ErrRejected, err)
	}
	if err == nil {
		_ = runStep("QUIT", quitTimeout, client.Quit) // The message is delivered regardless of the reply.
	}
	return err
}

// formatPath returns the only address of a header in angle brackets, without its display name.
func formatPath(msg *gomail.Msg, header gomail.AddrHeader) string {
	address := *msg.GetAddrHeader(header)[0]
	address.Name = ""
	return address.String()
}
