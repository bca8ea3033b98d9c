package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	gomail "github.com/wneessen/go-mail"
)

// SMTP is a Transport that submits each message to an SMTP server.
type SMTP struct {
	addr            string
	user            *url.Userinfo
	tlsConfig       *tls.Config
	usesImplicitTLS bool
	startTLSPolicy  gomail.TLSPolicy
	dial            gomail.DialContextFunc
}

// NewSMTP returns a transport for rawURL, which has one of these forms:
//
//	smtps://user:password@host:465  implicit TLS
//	smtp://user:password@host:587   mandatory STARTTLS
//
// For a loopback host, STARTTLS is optional and its certificate is not verified. The parameter
// starttls=required or starttls=off overrides the STARTTLS policy, and ca=FILE replaces the
// system's root certificates. Errors never include the password.
func NewSMTP(rawURL string) (*SMTP, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || (u.Scheme != "smtp" && u.Scheme != "smtps") || len(u.Path) > 1 || u.Fragment != "" {
		return nil, errors.New("must have the form smtp://user:password@host:587 or smtps://user:password@host:465, " +
			"with any / ? # % in the password percent-encoded")
	}
	host := strings.ToLower(u.Hostname())
	s := &SMTP{user: u.User, tlsConfig: &tls.Config{ServerName: host}, usesImplicitTLS: u.Scheme == "smtps", dial: new(net.Dialer).DialContext}
	defaultPort := "587"
	if s.usesImplicitTLS {
		defaultPort = "465"
	}
	s.addr = net.JoinHostPort(host, cmp.Or(u.Port(), defaultPort))
	isLoopback := host == "localhost" || net.ParseIP(host).IsLoopback()
	if isLoopback {
		s.startTLSPolicy = gomail.TLSOpportunistic
	}
	for name, values := range u.Query() {
		if err := s.setOption(name, values[0]); err != nil {
			return nil, err
		}
	}
	if s.startTLSPolicy == gomail.NoTLS && s.user != nil && !s.usesImplicitTLS && !isLoopback {
		return nil, errors.New("starttls=off would send the password in plaintext")
	}
	// Where plaintext is accepted, an unverified certificate is no weaker.
	s.tlsConfig.InsecureSkipVerify = s.startTLSPolicy == gomail.TLSOpportunistic && !s.usesImplicitTLS && s.tlsConfig.RootCAs == nil
	return s, nil
}

func (s *SMTP) setOption(name, value string) error {
	switch {
	case name == "starttls" && value == "required":
		s.startTLSPolicy = gomail.TLSMandatory
	case name == "starttls" && value == "off":
		s.startTLSPolicy = gomail.NoTLS
	case name == "ca":
		certs, err := os.ReadFile(value)
		if err != nil {
			return fmt.Errorf("ca: %w", err)
		}
		s.tlsConfig.RootCAs = x509.NewCertPool()
		if !s.tlsConfig.RootCAs.AppendCertsFromPEM(certs) {
			return fmt.Errorf("ca: %s contains no PEM certificate", value)
		}
	default:
		return errors.New("supports only the parameters starttls=required, starttls=off and ca=FILE")
	}
	return nil
}

// Send delivers m over a new connection, which it closes when ctx is done.
func (s *SMTP) Send(ctx context.Context, from SenderIdentity, m Message) error {
	msg, err := from.composeMessage(m, gomail.EncodingQP)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	senderDomain := getDomain(msg.GetFrom()[0].Address)
	dialer, err := gomail.NewClient(s.tlsConfig.ServerName, append(s.buildClientOptions(ctx), gomail.WithHELO(senderDomain))...)
	if err != nil {
		return fmt.Errorf("create SMTP client: %w", err)
	}
	client, err := dialer.DialToSMTPClientWithContext(ctx)
	if err == nil {
		err = runTransaction(client, msg)
	}
	if err != nil {
		return fmt.Errorf("SMTP server %s: %w", s.addr, err)
	}
	return nil
}

func (s *SMTP) buildClientOptions(ctx context.Context) []gomail.Option {
	options := []gomail.Option{
		gomail.WithTLSConfig(s.tlsConfig),
		gomail.WithTLSPolicy(s.startTLSPolicy),
		gomail.WithTimeout(commandTimeout),
		// go-mail ignores the context after the dial, and leaves the socket open after a failed handshake.
		gomail.WithDialContextFunc(func(dialCtx context.Context, network, _ string) (net.Conn, error) {
			conn, err := s.dial(dialCtx, network, s.addr)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { conn.Close() })
			if s.usesImplicitTLS {
				return tls.Client(conn, s.tlsConfig), nil
			}
			return conn, nil
		}),
	}
	if s.usesImplicitTLS {
		options = append(options, gomail.WithSSL())
	}
	if s.user != nil {
		password, _ := s.user.Password()
		options = append(options, gomail.WithUsername(s.user.Username()), gomail.WithPassword(password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin, gomail.SMTPAuthCramMD5))
	}
	return options
}
