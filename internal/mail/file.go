package mail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/foyer/foyer/internal/platform/periodic"
)

const (
	// A file contains its recipient's address, which must be removed from the data
	// directory within 24 hours of the account's deletion.
	fileRetention      = 23 * time.Hour
	fileExpiryInterval = 10 * time.Minute

	tempFilePrefix = ".draft-"
)

// FileTransport is a Transport for development. It writes each message as an .eml file in the directory at this path.
type FileTransport string

// Send writes m to a file whose name starts with a timestamp.
func (dir FileTransport) Send(_ context.Context, from SenderIdentity, m Message) error {
	// Without a transfer encoding, a link can be copied directly from the file.
	msg, err := from.composeMessage(m, gomail.NoEncoding)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return fmt.Errorf("create mail directory: %w", err)
	}
	// The final rename is atomic, so a reader never sees a partial message.
	tempFile, err := os.CreateTemp(string(dir), tempFilePrefix)
	if err != nil {
		return fmt.Errorf("create mail file: %w", err)
	}
	defer os.Remove(tempFile.Name())
	_, err = msg.WriteTo(tempFile)
	if err := errors.Join(err, tempFile.Close()); err != nil {
		return fmt.Errorf("write mail file: %w", err)
	}
	name := fmt.Sprintf("%s-%s.eml", time.Now().UTC().Format("20060102T150405.000000000"), m.Kind)
	return os.Rename(tempFile.Name(), filepath.Join(string(dir), name))
}

// ExpireFiles deletes the messages in dir that are older than fileRetention, immediately
// and then periodically until ctx is done.
func (dir FileTransport) ExpireFiles(ctx context.Context, log *slog.Logger) {
	periodic.RunNow(ctx, fileExpiryInterval, func(context.Context) {
		if err := dir.deleteExpiredFiles(); err != nil {
			log.Error("cannot delete expired mail files", "error", err)
		}
	})
}

func (dir FileTransport) deleteExpiredFiles() error {
	entries, err := os.ReadDir(string(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		name := entry.Name()
		isMessage := strings.HasSuffix(name, ".eml") || strings.HasPrefix(name, tempFilePrefix)
		if info, statErr := entry.Info(); isMessage && statErr == nil && time.Since(info.ModTime()) >= fileRetention {
			err = errors.Join(err, os.RemoveAll(filepath.Join(string(dir), name)))
		}
	}
	return err
}
