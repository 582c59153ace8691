// Package datetime is Postgres's calendar: reading, writing and arithmetic of
// dates, times, timestamps and intervals, in the ISO style.
//
// A date counts days and a timestamp microseconds from 2000-01-01, as on the
// wire. A timestamp is a wall-clock reading, or an instant when read in UTC;
// ToWall and FromWall convert between the two.
//
// Start with Civil here, then parse.go and interval.go.
package datetime

import (
	"math"
	"strconv"
	"time"

	"dowse/sql/sqlerr"
)

// Lengths of time, in microseconds.
const (
	Second int64 = 1_000_000
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

// The infinite dates and timestamps.
const (
	DateBeforeAll int64 = math.MinInt32
	DateAfterAll  int64 = math.MaxInt32
	BeforeAll     int64 = math.MinInt64
	AfterAll      int64 = math.MaxInt64
)

// UnixEpoch is the date 1970-01-01, and FirstDate is Julian day 0, in 4714 BC.
const (
	UnixEpoch int64 = -10957
	FirstDate int64 = -2451545

	endOfDates      int64 = 2145031949 // 5874898-01-01
	endOfTimestamps int64 = 106751983  // the date 294277-01-01
	secondsPerDay         = Day / Second
)

// IsInfinite reports whether a timestamp is one of the infinities.
func IsInfinite(timestamp int64) bool { return timestamp == BeforeAll || timestamp == AfterAll }

// IsInfiniteDate reports whether a date is one of the infinities.
func IsInfiniteDate(date int64) bool { return date == DateBeforeAll || date == DateAfterAll }

// ErrRange refuses a result that its type, named by what, cannot hold.
func ErrRange(what string) error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%s out of range", what)
}

// CheckDate refuses a finite date outside the type's range.
func CheckDate(date int64) (int64, error) {
	if date < FirstDate || date >= endOfDates {
		return 0, ErrRange("date")
	}
	return date, nil
}

// Split returns a finite timestamp's date and time of day.
func Split(timestamp int64) (date, clock int64) {
	if date, clock = timestamp/Day, timestamp%Day; clock < 0 {
		return date - 1, clock + Day
	}
	return date, clock
}

// Join returns the timestamp a number of microseconds after a date's midnight.
func Join(date, micros int64) (int64, error) {
	days, clock := Split(micros)
	if date += days; date < FirstDate || date >= endOfTimestamps {
		return 0, ErrRange("timestamp")
	}
	return date*Day + clock, nil
}

// DateOf returns a timestamp's date.
func DateOf(timestamp int64) int64 {
	if IsInfinite(timestamp) {
		return timestamp >> 32
	}
	date, _ := Split(timestamp)
	return date
}

// Midnight returns the start of a date.
func Midnight(date int64) (int64, error) {
	switch {
	case date == DateBeforeAll:
		return BeforeAll, nil
	case date == DateAfterAll:
		return AfterAll, nil
	case date >= endOfTimestamps:
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range for timestamp")
	}
	return date * Day, nil
}

// Civil returns a date's midnight in UTC, from which to read its calendar
// fields. Year 0 is 1 BC.
func Civil(date int64) time.Time { return time.Unix((date-UnixEpoch)*secondsPerDay, 0).UTC() }

// NewDate returns a date, carrying a month or day that is out of range.
func NewDate(year, month, day int) int64 {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay + UnixEpoch
}

// DaysIn returns the length of a month.
func DaysIn(year, month int) int { return Civil(NewDate(year, month+1, 0)).Day() }

// IsValidDate reports whether the calendar has the day.
func IsValidDate(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= DaysIn(year, month))
}

// FromTime returns the instant of a Go time.
func FromTime(t time.Time) int64 { return t.UnixMicro() + UnixEpoch*Day }

// RoundMicros rounds half away from zero to some decimals of a second.
func RoundMicros(micros int64, decimals int) int64 {
	if decimals < 0 || decimals >= 6 || max(micros, ^micros) > AfterAll-Second {
		return micros
	}
	unit := int64(math.Pow10(6 - decimals))
	if micros < 0 {
		return (micros - unit/2) / unit * unit
	}
	return (micros + unit/2) / unit * unit
}

// AppendPadded appends a number that is not negative, with zeros up to a width.
func AppendPadded(dst []byte, n int64, width int) []byte {
	if width == 2 && n < 100 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	for rest := n / 10; width > 1; width, rest = width-1, rest/10 {
		if rest == 0 {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, n, 10)
}

func appendDay(dst []byte, date int64) (_ []byte, era string) {
	year, month, day := Civil(date).Date()
	if year <= 0 {
		year, era = 1-year, " BC"
	}
	dst = append(AppendPadded(dst, int64(year), 4), '-')
	dst = append(AppendPadded(dst, int64(month), 2), '-')
	return AppendPadded(dst, int64(day), 2), era
}

func appendInfinity(dst []byte, value int64) []byte {
	if value < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// AppendDate appends a date's text.
func AppendDate(dst []byte, date int64) []byte {
	if IsInfiniteDate(date) {
		return appendInfinity(dst, date)
	}
	dst, era := appendDay(dst, date)
	return append(dst, era...)
}

// AppendClock appends a time of day, or any length of time without its sign.
func AppendClock(dst []byte, micros int64) []byte {
	hours, rest := micros/Hour, micros%Hour
	hours, rest = max(hours, -hours), max(rest, -rest)
	dst = append(AppendPadded(dst, hours, 2), ':')
	dst = append(AppendPadded(dst, rest/Minute, 2), ':')
	dst = AppendPadded(dst, rest%Minute/Second, 2)
	if rest%Second == 0 {
		return dst
	}
	dst = AppendPadded(append(dst, '.'), rest%Second, 6)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// Style chooses between two spellings of a timestamp.
type Style byte

// The styles, by what stands between date and time.
const (
	SQLStyle  Style = ' '
	JSONStyle Style = 'T'
)

// AppendTimestamp appends a wall-clock reading or, given a zone, an instant.
func AppendTimestamp(dst []byte, timestamp int64, zone *time.Location, style Style) []byte {
	if IsInfinite(timestamp) {
		return appendInfinity(dst, timestamp)
	}
	var offset int64
	if zone != nil {
		offset = Offset(timestamp, zone)
	}
	date, clock := Split(timestamp + offset)
	dst, era := appendDay(dst, date)
	dst = AppendClock(append(dst, byte(style)), clock)
	if zone != nil {
		dst = AppendOffset(dst, offset, style == JSONStyle)
	}
	return append(dst, era...)
}

// AppendOffset appends a zone's offset, as +09 or +05:30.
func AppendOffset(dst []byte, offset int64, alwaysMinutes bool) []byte {
	sign := byte('+')
	if offset < 0 {
		sign = '-'
	}
	dst = AppendClock(append(dst, sign), offset)
	switch {
	case offset%Hour == 0 && !alwaysMinutes:
		return dst[:len(dst)-len(":00:00")]
	case offset%Minute == 0:
		return dst[:len(dst)-len(":00")]
	}
	return dst
}
