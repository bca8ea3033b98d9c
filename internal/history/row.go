package history

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/foyer/foyer/store"
)

// Row is an operation in an imported file.
type Row struct {
	store.PastOperation
	AccountID string
	Line      int
}

// rowSeparator cannot occur in UTF-8.
const rowSeparator = "\xff"

// encode returns a string that sorts by account, time and line.
func (r Row) encode() string {
	return strings.Join([]string{
		r.AccountID, fmt.Sprintf("%011x", r.OperatedAt.UnixMilli()), fmt.Sprintf("%010x", r.Line), r.DocumentID, r.Operation.Operation,
		encodeUpdate(r.Title), encodeUpdate(r.Metadata), encodeUpdate(OptionalUpdate{Value: r.TeamID}),
	}, rowSeparator)
}

func decodeRow(encoded string) Row {
	parts := strings.Split(encoded, rowSeparator)
	millis, _ := strconv.ParseInt(parts[1], 16, 64)
	line, _ := strconv.ParseInt(parts[2], 16, 0)
	return Row{
		AccountID: parts[0], Line: int(line), OperatedAt: time.UnixMilli(millis),
		Operation: Operation{
			DocumentID: parts[3], Operation: parts[4],
			Title: decodeUpdate(parts[5]), Metadata: decodeUpdate(parts[6]), TeamID: decodeUpdate(parts[7]).Value,
		},
	}
}

func encodeUpdate(update OptionalUpdate) string {
	switch {
	case update.Value != nil:
		return "=" + *update.Value
	case update.IsSet:
		return "-"
	}
	return ""
}

func decodeUpdate(encoded string) OptionalUpdate {
	if value, ok := strings.CutPrefix(encoded, "="); ok {
		return OptionalUpdate{IsSet: true, Value: &value}
	}
	return OptionalUpdate{IsSet: encoded != ""}
}
