package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"

	"github.com/foyer/foyer/internal/app"
	"github.com/foyer/foyer/internal/mail"
)

// mailFlags configure outgoing mail and the targets of its links.
type mailFlags struct {
	SMTPURL              string      `name:"smtp-url" placeholder:"URL" help:"smtp://user:password@host:587, smtps://user:password@host:465, or none. Default in local mode: files in the data directory."`
	Sender               senderFlags `embed:""`
	ResetURL             string      `name:"reset-url" placeholder:"URL" help:"The app's password reset page. A token query parameter is added. Default: Foyer's /reset-password."`
	VerifyURL            string      `name:"verify-url" placeholder:"URL" help:"The app's email verification page. Default: Foyer's /verify-email."`
	AppURL               string      `name:"app-url" placeholder:"URL" help:"The URL that Foyer's pages link back to. Default: the first http or https origin of --allowed-origins, or else the public URL's origin."`
	RequireVerifiedEmail bool        `help:"Reject logins until the account's email is verified, and do not reveal at registration whether an email is taken."`
	EmailLogin           bool        `help:"Let users sign in with a six-digit code that is sent to their email."`
}

func (f mailFlags) parse(httpConfig app.HTTPConfig, dataDir string) (app.MailConfig, error) {
	config := app.MailConfig{LocalDirectory: mail.FileTransport(filepath.Join(dataDir, "mail")), AppURL: f.AppURL}
	var transportErr, fromErr, resetErr, verifyErr error
	config.Transport, transportErr = f.newTransport(httpConfig.IsLocal, config.LocalDirectory)
	config.From, fromErr = f.Sender.parse(getDefaultSenderDomain(httpConfig))
	config.ResetURL, resetErr = parsePageURL("--reset-url", f.ResetURL)
	config.VerifyURL, verifyErr = parsePageURL("--verify-url", f.VerifyURL)
	_, appErr := parsePageURL("--app-url", f.AppURL)
	return config, cmp.Or(transportErr, fromErr, resetErr, verifyErr, appErr)
}

// newTransport returns nil if mail is disabled.
func (f mailFlags) newTransport(isLocal bool, localDirectory mail.FileTransport) (mail.Transport, error) {
	switch {
	case f.SMTPURL == "none" && f.RequireVerifiedEmail:
		return nil, errors.New("--require-verified-email requires mail, so --smtp-url cannot be none")
	case f.SMTPURL == "none" && f.EmailLogin:
		return nil, errors.New("--email-login requires mail, so --smtp-url cannot be none")
	case f.SMTPURL == "none":
		return nil, nil
	case f.SMTPURL == "" && isLocal:
		return localDirectory, nil
	case f.SMTPURL == "":
		return nil, errors.New("--public-url is not loopback, so --smtp-url must name a mail server, or be none")
	}
	smtp, err := mail.NewSMTP(f.SMTPURL)
	if err != nil {
		return nil, fmt.Errorf("--smtp-url %w", err)
	}
	return smtp, nil
}

func getDefaultSenderDomain(httpConfig app.HTTPConfig) string {
	if !httpConfig.IsLocal {
		if _, err := netip.ParseAddr(httpConfig.PublicURL.Hostname()); err != nil {
			return httpConfig.PublicURL.Hostname()
		}
	}
	return "localhost"
}

// parsePageURL accepts any scheme, for the deep links of mobile apps. It returns nil for an empty value.
func parsePageURL(flagName, value string) (*url.URL, error) {
	if value == "" {
		return nil, nil
	}
	pageURL, err := url.Parse(value)
	if err != nil || pageURL.Scheme == "" || pageURL.Host == "" {
		return nil, fmt.Errorf("%s must be an absolute URL, such as https://app.example.com/account", flagName)
	}
	return pageURL, nil
}
