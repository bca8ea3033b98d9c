// Package mailtest runs a real SMTP server on loopback and parses the messages that it receives.
package mailtest

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// Security is the transport security mode of a Server.
type Security int

// A Server with StartTLS or TLS also requires a password.
const (
	Plain Security = iota
	StartTLS
	TLS
)

const username, password = "app@example.com", "s3cret/#?"

// Server is an SMTP server that stores received messages in memory.
type Server struct {
	URL string // for --smtp-url

	mu          sync.Mutex
	inbox       []Mail
	onRecipient func(to string) error
	onData      func() error
}

// Start runs a Server until the test ends.
func Start(t testing.TB, security Security) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &Server{onRecipient: func(string) error { return nil }, onData: func() error { return nil }}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		return &session{server: s, conn: conn, isAuthorized: security == Plain}, nil
	}))
	server.EnableSMTPUTF8 = true
	server.ErrorLog = log.New(io.Discard, "", 0)

	u := url.URL{Scheme: "smtp", Host: listener.Addr().String()}
	if security != Plain {
		var caFile string
		server.TLSConfig, caFile = newTLSConfig(t)
		u.User, u.RawQuery = url.UserPassword(username, password), "ca="+url.QueryEscape(caFile)
	}
	if security == TLS {
		u.Scheme, listener = "smtps", tls.NewListener(listener, server.TLSConfig)
	}
	s.URL = u.String()
	go server.Serve(listener) //nolint:errcheck // Serve returns only when the cleanup closes the server
	t.Cleanup(func() { server.Close(); listener.Close() })
	return s
}

// newTLSConfig returns a config with httptest's certificate for 127.0.0.1, and the path of that certificate.
func newTLSConfig(t testing.TB) (config *tls.Config, caFile string) {
	httpsServer := httptest.NewTLSServer(nil)
	defer httpsServer.Close()
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: httpsServer.Certificate().Raw}), 0o600))
	return &tls.Config{Certificates: httpsServer.TLS.Certificates}, caFile
}

// OnRecipient sets the hook for each RCPT command. It may block, or return an error to reject the recipient.
func (s *Server) OnRecipient(hook func(to string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onRecipient = hook
}

// OnData sets the hook that runs after each body is read. It may block, or return an error to reject the message.
func (s *Server) OnData(hook func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onData = hook
}

// ListUnread returns the messages that Receive has not removed from the inbox.
func (s *Server) ListUnread() []Mail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.inbox)
}

// Receive waits for a message whose recipient is to and whose subject contains subject, and removes it from the inbox.
func (s *Server) Receive(t testing.TB, to, subject string) Mail {
	t.Helper()
	var received Mail
	require.Eventually(t, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		i := slices.IndexFunc(s.inbox, func(m Mail) bool { return strings.EqualFold(m.To, to) && strings.Contains(m.Subject, subject) })
		if i >= 0 {
			received = s.inbox[i]
			s.inbox = slices.Delete(s.inbox, i, i+1)
		}
		return i >= 0
	}, time.Minute, 5*time.Millisecond, "timed out waiting for a message to %s with %q in its subject", to, subject)
	return received
}

type session struct {
	server       *Server
	conn         *smtp.Conn
	isAuthorized bool
	envelope     Envelope
}

func (*session) Reset()                   {}
func (*session) Logout() error            { return nil }
func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, pass string) error {
		if s.isAuthorized = user == username && pass == password; !s.isAuthorized {
			return errors.New("invalid username or password")
		}
		return nil
	}), nil
}

func (s *session) Mail(from string, options *smtp.MailOptions) error {
	if !s.isAuthorized {
		return smtp.ErrAuthRequired
	}
	s.envelope = Envelope{EHLO: s.conn.Hostname(), From: from, SMTPUTF8: options.UTF8}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.server.mu.Lock()
	onRecipient := s.server.onRecipient
	s.server.mu.Unlock()
	s.envelope.To = to
	return onRecipient(to)
}

func (s *session) Data(r io.Reader) error {
	message, err := Parse(r)
	if err != nil {
		return err
	}
	message.Envelope = s.envelope
	s.server.mu.Lock()
	onData := s.server.onData
	s.server.mu.Unlock()
	if err := onData(); err != nil {
		return err
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.inbox = append(s.server.inbox, message)
	return nil
}
