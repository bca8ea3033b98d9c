package accountfile

import (
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// Every layout has these columns, so that a custom user model or a query loses no state.
var (
	disabledColumns = []string{
		"disabled", "isDisabled", "disabledAt", "blocked", "isBlocked", "blockedAt", "banned", "isBanned", "bannedAt",
		"suspended", "isSuspended", "suspendedAt", "deactivatedAt",
	}
	enabledColumns  = []string{"active", "isActive", "enabled", "isEnabled"}
	deadlineColumns = []string{"bannedUntil", "blockedUntil", "suspendedUntil"}
	deletedColumns  = []string{"deleted", "isDeleted", "deletedAt"}
	// Only the first of these that is present applies: Supabase also sets confirmed_at for a confirmed phone.
	verifiedColumns = []string{
		"emailVerified", "isEmailVerified", "emailVerifiedAt", "emailConfirmed", "emailConfirmedAt",
		"verified", "isVerified", "verifiedAt", "confirmedAt",
	}

	stateColumns = newColumns(slices.Concat(verifiedColumns, disabledColumns, enabledColumns, deadlineColumns, deletedColumns)...)
)

// setState sets whether the account is verified, disabled and deleted. An unreadable value rejects the row.
func (r *row) setState() {
	if i := slices.IndexFunc(verifiedColumns, r.has); i >= 0 {
		r.mergeFlags(&r.record.EmailVerified, parseFlag, verifiedColumns[i])
	}
	r.mergeFlags(&r.record.Disabled, parseFlag, disabledColumns...)
	r.mergeFlags(&r.record.Disabled, parseInverse, enabledColumns...)
	r.mergeFlags(&r.record.Disabled, parseDeadline, deadlineColumns...)
	var isDeleted *bool
	r.mergeFlags(&isDeleted, parseFlag, deletedColumns...)
	r.record.IsDeleted = isDeleted != nil && *isDeleted
}

// mergeFlags sets *target to the logical OR of itself and of those of columns that are present.
func (r *row) mergeFlags(target **bool, parse func(column, cell string) (bool, error), columns ...string) {
	for _, column := range columns {
		if cell, ok := r.cells[column]; ok {
			isSet, err := parse(column, cell)
			r.reject(err)
			*target = new(isSet || *target != nil && **target)
		}
	}
}

// parseFlag parses a boolean, or the time at which the flag was set.
func parseFlag(column, cell string) (bool, error) {
	isSet, boolErr := parseBool(column, cell)
	if boolErr == nil {
		return isSet, nil
	}
	setAt, err := tabular.ParseTime(column, cell)
	if err != nil && !strings.HasSuffix(column, "At") {
		err = boolErr
	}
	return !setAt.IsZero(), err
}

// parseInverse returns the negation of a boolean, or false for an empty cell.
func parseInverse(column, cell string) (bool, error) {
	isSet, err := parseBool(column, cell)
	return cell != "" && !isSet, err
}

// parseDeadline reports whether cell is a time in the future, such as PostgreSQL's "infinity".
func parseDeadline(column, cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "infinity":
		return true, nil
	case "-infinity":
		return false, nil
	}
	deadline, err := tabular.ParseTime(column, cell)
	return deadline.After(time.Now()), err
}
