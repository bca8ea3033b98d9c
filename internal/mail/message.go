// Package mail renders the messages that Foyer sends to users, and delivers them
// by SMTP or, for development, as files.
package mail

import (
	"crypto/rand"
	"fmt"
	netmail "net/mail"
	"strings"

	gomail "github.com/wneessen/go-mail"
)

// Message is one email to one user.
type Message struct {
	Kind     Kind
	To       string
	Locale   string // a BCP 47 tag, or a list in the syntax of Accept-Language; English if there is no translation
	Username string
	Link     string // the URL with the token; empty for a notification
	Code     string // set for LoginCode
	Factor   Factor // set for FactorAdded and FactorRemoved
}

// SenderIdentity is what all messages have in common.
type SenderIdentity struct {
	Address   *netmail.Address
	ReplyTo   *netmail.Address // nil omits the header
	AppName   string           // the product name used in messages
	Templates *Templates
}

// composeMessage renders m as a MIME message with a text part and an HTML part.
func (s SenderIdentity) composeMessage(m Message, encoding gomail.Encoding) (*gomail.Msg, error) {
	rendered, err := s.Templates.renderMessage(s.AppName, m)
	if err != nil {
		return nil, err
	}
	msg := gomail.NewMsg(gomail.WithEncoding(encoding), gomail.WithNoDefaultUserAgent())
	from, err := EncodeAddress(s.Address.Address)
	if err != nil {
		return nil, fmt.Errorf("sender: %w", err)
	}
	msg.FromMailAddress(&netmail.Address{Name: s.Address.Name, Address: from})
	if s.ReplyTo != nil {
		msg.ReplyToMailAddress(s.ReplyTo)
	}
	msg.SetMessageIDWithValue(rand.Text() + "@" + getDomain(from))
	to, err := EncodeAddress(m.To)
	if err == nil {
		err = msg.To(to)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRejected, err)
	}
	// An ASCII subject is sent as is. The word joiner keeps a username from being decoded as an encoded word (RFC 2047).
	msg.Subject(strings.ReplaceAll(rendered.Subject, "=?", "=\u2060?"))
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // suppresses automatic replies (RFC 3834)
	msg.SetBodyString(gomail.TypeTextPlain, rendered.text)
	msg.AddAlternativeString(gomail.TypeTextHTML, rendered.html)
	return msg, nil
}
