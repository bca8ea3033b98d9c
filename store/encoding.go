package store

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"
)

// separator joins the parts of a record, and lists of strings. It is not valid in UTF-8.
const separator = "\xff"

// cutPart removes the text up to the first separator from list, and returns it.
func cutPart(list *string) (part string) {
	part, *list, _ = strings.Cut(*list, separator)
	return part
}

// Times and durations in binary records are big-endian milliseconds of millisSize bytes.
const (
	millisSize   = 6
	millisFormat = ">I6" // for Lua's struct library
)

func appendMillis(record []byte, values ...int64) []byte {
	var packed [8]byte
	for _, value := range values {
		binary.BigEndian.PutUint64(packed[:], uint64(value))
		record = append(record, packed[len(packed)-millisSize:]...)
	}
	return record
}

// readMillis decodes the time at the start of record.
func readMillis(record string) time.Time {
	return time.UnixMilli(int64(binary.BigEndian.Uint64([]byte("\x00\x00" + record[:millisSize]))))
}

// formatMillis encodes a time as decimal Unix milliseconds.
func formatMillis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// formatOptionalMillis encodes the zero time as "".
func formatOptionalMillis(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return formatMillis(t)
}

func parseOptionalMillis(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	return parseMillis(text)
}

func parseMillis(text string) time.Time {
	millis, _ := strconv.ParseInt(text, 10, 64)
	return time.UnixMilli(millis)
}

// encodeExpiringRecord returns the stored form of a ticket or an email token.
func encodeExpiringRecord(expiresAt time.Time, payload []byte) []byte {
	return append(appendMillis(nil, expiresAt.UnixMilli()), payload...)
}

// formatChecksum returns the checksum of userID in decimal.
func formatChecksum(userID string) string { return strconv.FormatUint(uint64(checksum(userID)), 10) }

func parseChecksum(digits string) uint32 {
	sum, _ := strconv.ParseUint(digits, 10, 32)
	return uint32(sum)
}
