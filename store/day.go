package store

import "time"

// Day is a number of UTC days since the Unix epoch.
type Day int32

const (
	dayLength     = 24 * time.Hour
	secondsPerDay = int64(dayLength / time.Second)
)

// GetDay returns the day that contains t.
func GetDay(t time.Time) Day { return Day(t.Unix() / secondsPerDay) }

// Start returns the midnight at which d starts, in UTC.
func (d Day) Start() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }
