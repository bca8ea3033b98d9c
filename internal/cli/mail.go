package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/foyer/foyer/internal/mail"
)

type mailCommand struct {
	Templates mailTemplatesCommand `cmd:"" help:"Write the built-in mail templates to a directory, as a start for --mail-templates."`
	Preview   mailPreviewCommand   `cmd:"" help:"Check the mail templates, and write a sample of each kind and language as an .eml file."`
}

type mailTemplatesCommand struct {
	Directory string `arg:"" help:"The directory to write. Existing files are left unchanged."`
}

func (c *mailTemplatesCommand) Run(env Env) error {
	entries, err := fs.ReadDir(mail.BuiltInTemplates, ".")
	if err == nil {
		err = os.MkdirAll(c.Directory, 0o755)
	}
	if err != nil {
		return err
	}
	var writtenCount int
	for _, entry := range entries {
		path := filepath.Join(c.Directory, entry.Name())
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		content, err := fs.ReadFile(mail.BuiltInTemplates, entry.Name())
		if err == nil {
			err = os.WriteFile(path, content, 0o644)
		}
		if err != nil {
			return err
		}
		writtenCount++
	}
	fmt.Fprintf(env.Stdout, "%s: %d written, %d already there\n", c.Directory, writtenCount, len(entries)-writtenCount)
	return nil
}

type mailPreviewCommand struct {
	Directory string      `arg:"" help:"The directory to write."`
	Sender    senderFlags `embed:""`
}

func (c *mailPreviewCommand) Run(env Env) error {
	if err := c.Sender.checkOutsideTemplates(c.Directory); err != nil {
		return err
	}
	sender, err := c.Sender.parse("localhost")
	if err != nil {
		return err
	}
	for _, name := range sender.Templates.ListMissingFiles() {
		fmt.Fprintln(env.Stderr, "not translated:", name)
	}
	fileCount, err := sender.WriteSamples(c.Directory)
	if err == nil {
		fmt.Fprintf(env.Stdout, "%s: %d written\n", c.Directory, fileCount)
	}
	return err
}
