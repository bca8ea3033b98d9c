package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// A format is a version of the layout of keys and values. formatField contains its number, or a
// non-numeric value while the data is incomplete. Release 0.1.0 rejects every non-numeric value.
const (
	firstFormat = 1
	// migratingFormatPrefix, followed by N, is stored while the data is between formats N-1 and N.
	migratingFormatPrefix = "migrating-to-"
	// partialCopyFormat is stored while CopyTo fills a store.
	partialCopyFormat = "partial-copy"
)

var (
	errPartialCopy    = errors.New("this Redis contains an unfinished copy: run foyer copy again with --to set to its URL")
	errFormatMismatch = apierror.New(apierror.Unavailable, "the format of the stored data has changed: restart the server, and upgrade Foyer if the format is newer")
)

// parseFormat returns the last format that the data has reached completely. It returns an error
// unless storedFormat is currentFormat or can be migrated to it.
func parseFormat(storedFormat string, currentFormat int) (int, error) {
	if storedFormat == partialCopyFormat {
		return 0, errPartialCopy
	}
	digits, isMigrating := strings.CutPrefix(storedFormat, migratingFormatPrefix)
	number, _ := strconv.Atoi(digits)
	reachedFormat := number
	if isMigrating {
		reachedFormat--
	}
	switch {
	case strconv.Itoa(number) != digits || reachedFormat < firstFormat:
		return 0, fmt.Errorf("the data in Redis has the unknown format %.32q: upgrade Foyer, or restore a backup", storedFormat)
	case number > currentFormat:
		return 0, fmt.Errorf("the data in Redis has format %s, but this release supports formats up to %d: upgrade Foyer", storedFormat, currentFormat)
	}
	return reachedFormat, nil
}

// formatGuard keeps a store from using data of another format. It compares the formats at
// Open and at every poll of the settings, so it adds no round trip to a request.
type formatGuard struct {
	db            *rdb.Client
	log           *slog.Logger
	currentFormat int
	isCopyTarget  bool
	isReadOnly    bool

	wasCurrentAtOpen bool
	isMismatched     atomic.Bool
	// isReceivingCopy is true during CopyTo, and hasLostCopy if the stored format disappeared meanwhile.
	isReceivingCopy, hasLostCopy atomic.Bool
}

func (g *formatGuard) isCurrent(storedFormat string) bool {
	return storedFormat == strconv.Itoa(g.currentFormat)
}

func (g *formatGuard) checkAtOpen(storedFormat string) error {
	g.wasCurrentAtOpen = g.isCurrent(storedFormat)
	return g.checkSupported(storedFormat)
}

func (g *formatGuard) checkSupported(storedFormat string) error {
	if g.isCopyTarget && storedFormat == partialCopyFormat {
		return nil
	}
	_, err := parseFormat(storedFormat, g.currentFormat)
	return err
}

// initStoredFormat writes a missing format, unless another process has, and returns the stored format.
func (g *formatGuard) initStoredFormat(ctx context.Context) (string, error) {
	format := strconv.Itoa(g.currentFormat)
	switch {
	case g.isReceivingCopy.Load():
		g.hasLostCopy.Store(true)
		format = partialCopyFormat
	case !g.wasCurrentAtOpen && g.currentFormat > firstFormat:
		// Data without a format, as after the loss of one master, may have any. Every migration then runs again.
		errHasData := errors.New("a data key exists")
		if err := scanDataKeys(ctx, g.db, func(context.Context, string) error { return errHasData }); errors.Is(err, errHasData) {
			format = strconv.Itoa(firstFormat)
		} else if err != nil {
			return "", err
		}
	}
	if g.isReadOnly {
		return format, nil
	}
	return initField(ctx, g.db, settingsKey, formatField, format)
}

// enforce disables the client while storedFormat is not the store's own. The state ends
// if that format returns, as when a backup from before an upgrade is restored.
func (g *formatGuard) enforce(ctx context.Context, storedFormat string) {
	isUsable := g.isCurrent(storedFormat) || g.isCopyTarget && g.checkSupported(storedFormat) == nil
	switch wasMismatched := g.isMismatched.Swap(!isUsable); {
	case !isUsable && !wasMismatched:
		g.db.Disable(errFormatMismatch)
		g.log.ErrorContext(ctx, "the format of the data in Redis has changed, so this process no longer uses it: restart it, and upgrade Foyer if the format is newer",
			"stored_format", storedFormat, "supported_format", g.currentFormat)
	case isUsable && wasMismatched:
		g.db.Enable()
		g.log.InfoContext(ctx, "the data in Redis has the supported format again", "stored_format", storedFormat)
	}
}
