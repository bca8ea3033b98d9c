package tabular

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// timeLayouts are the ISO 8601 variants that databases export. Each also accepts fractional seconds.
var timeLayouts = []string{
	"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 Z07:00",
	"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	"2006/1/2T15:04:05", "2006/1/2T15:04", "2006/1/2", // spreadsheets in East Asian locales
}

// FormatTime returns t as exports write it: RFC 3339 in UTC, with milliseconds.
func FormatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// ParseTime parses the cell of column. An empty cell, or MySQL's zero date, is the zero time.
func ParseTime(column, cell string) (time.Time, error) {
	if cell == "" || strings.HasPrefix(cell, "0000-00-00") {
		return time.Time{}, nil
	}
	// Unix times in seconds and in milliseconds cannot be confused after 1973.
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil && n >= 1e8 && n < 1e13 && (n < 1e10 || n >= 1e11) {
		if n < 1e10 {
			return time.Unix(n, 0), nil
		}
		return time.UnixMilli(n), nil
	}
	if cell = strings.TrimSuffix(cell, " UTC"); !strings.Contains(cell, "T") {
		cell = strings.Replace(cell, " ", "T", 1)
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, cell); err == nil {
			return t.Truncate(time.Millisecond), nil
		}
	}
	return time.Time{}, fmt.Errorf("%s must be a time such as 2024-05-17T09:30:00Z, or a Unix time", column)
}
