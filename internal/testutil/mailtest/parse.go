package mailtest

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"regexp"
	"strings"
)

// Envelope contains the arguments of the SMTP commands that delivered a message.
type Envelope struct {
	EHLO, From, To string
	SMTPUTF8       bool
}

// Mail is a decoded message.
type Mail struct {
	Envelope                Envelope // zero unless a Server received the message
	Header                  mail.Header
	To, Subject, Text, HTML string
	Link, Token             string // empty if the message has no token link
}

var tokenLinkPattern = regexp.MustCompile(`\S+[?&]token=([\w.-]+)\S*`)

// Parse decodes a message that has a text and an HTML part.
func Parse(r io.Reader) (Mail, error) {
	msg, err := mail.ReadMessage(r)
	if err != nil {
		return Mail{}, err
	}
	to, toErr := mail.ParseAddress(msg.Header.Get("To"))
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(msg.Header.Get("Subject"))
	_, params, typeErr := mime.ParseMediaType(msg.Header.Get("Content-Type"))
	if err := errors.Join(toErr, subjectErr, typeErr); err != nil {
		return Mail{}, err
	}
	parsed := Mail{Header: msg.Header, To: to.Address, Subject: subject}
	parts := multipart.NewReader(msg.Body, params["boundary"])
	for range 2 {
		part, err := parts.NextPart()
		if err != nil {
			return Mail{}, err
		}
		body, err := io.ReadAll(part)
		if err != nil {
			return Mail{}, err
		}
		if strings.HasPrefix(part.Header.Get("Content-Type"), "text/html") {
			parsed.HTML = string(body)
		} else {
			parsed.Text = string(body)
		}
	}
	if match := tokenLinkPattern.FindStringSubmatch(parsed.Text); match != nil {
		parsed.Link, parsed.Token = match[0], match[1]
	}
	return parsed, nil
}
