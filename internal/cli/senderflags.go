package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/foyer/foyer/internal/mail"
)

const defaultAppName = "Foyer"

// senderFlags determine the headers and the content of mail.
type senderFlags struct {
	MailFrom      string `placeholder:"ADDRESS" help:"The From address, such as 'My App <no-reply@example.com>'. Its display name is the product name in mail and pages. Default: Foyer, at the public URL's host."`
	MailReplyTo   string `placeholder:"ADDRESS" help:"The Reply-To address, such as 'Support <help@example.com>'. Default: none."`
	MailTemplates string `placeholder:"DIR" help:"A directory whose files override the built-in mail templates, which \"foyer mail templates DIR\" writes."`
}

// parse uses defaultDomain if there is no --mail-from.
func (f senderFlags) parse(defaultDomain string) (sender mail.SenderIdentity, err error) {
	if sender.Address, err = mail.ParseAddress(cmp.Or(f.MailFrom, defaultAppName+" <no-reply@"+defaultDomain+">")); err != nil {
		return sender, errors.New("--mail-from must be an address, such as 'My App <no-reply@example.com>'")
	}
	sender.AppName = cmp.Or(sender.Address.Name, defaultAppName)
	if f.MailReplyTo != "" {
		// SMTPUTF8 is negotiated for the envelope, which does not contain this address.
		if sender.ReplyTo, err = mail.ParseAddress(f.MailReplyTo); err != nil || !mail.IsASCII(sender.ReplyTo.Address) {
			return sender, errors.New("--mail-reply-to must be one address with an ASCII local part, such as 'Support <help@example.com>'")
		}
	}
	if sender.Templates, err = mail.LoadTemplates(f.MailTemplates); err != nil {
		return sender, fmt.Errorf("--mail-templates %s: %w", f.MailTemplates, err)
	}
	return sender, nil
}

// checkOutsideTemplates returns an error if writing to outputDirectory would make --mail-templates invalid at the next start.
func (f senderFlags) checkOutsideTemplates(outputDirectory string) error {
	if isWithinDirectory(outputDirectory, f.MailTemplates) {
		return fmt.Errorf("%s is within the --mail-templates directory, which may only contain templates: name another", outputDirectory)
	}
	return nil
}

// isWithinDirectory reports whether path, which need not exist, is directory or a descendant of it.
func isWithinDirectory(path, directory string) bool {
	path, _ = filepath.Abs(path) // If it fails, so does any use of path.
	for !isSameFile(path, directory) {
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
	return true
}
