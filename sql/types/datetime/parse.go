package datetime

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"dowse/sql/sqlerr"
)

// Clock is what reading a date or time depends on.
type Clock struct {
	Now  time.Time
	Zone *time.Location
}

// These become errors that quote the text.
var (
	errMalformed    = errors.New("malformed")
	errFieldRange   = errors.New("field out of range")
	errDisplacement = errors.New("displacement out of range")
)

func explain(err error, typeName, text string) error {
	switch {
	case errors.Is(err, errMalformed):
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
	case errors.Is(err, errFieldRange) && typeName == "interval":
		return sqlerr.New(sqlerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case errors.Is(err, errFieldRange):
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	case errors.Is(err, errDisplacement):
		return sqlerr.New(sqlerr.InvalidTimeZoneDisplacementValue, `time zone displacement out of range: "%s"`, text)
	case sqlerr.Is(err, sqlerr.DatetimeFieldOverflow):
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, `%s: "%s"`, sqlerr.From(err).Message, text)
	}
	return err
}

// ParseDate reads a date, ignoring any time after it.
func ParseDate(text string, clock Clock) (int64, error) {
	r := reading{rest: text, context: clock}
	err := r.read()
	if err == nil && !IsInfiniteDate(r.date) {
		_, err = CheckDate(r.date)
	}
	return r.date, explain(err, "date", text)
}

// ParseTime reads a time of day, ignoring any date and zone.
func ParseTime(text string, clock Clock) (int64, error) {
	r := reading{rest: text, context: clock, timeOnly: true}
	err := r.read()
	return r.clock, explain(err, "time", text)
}

// ParseTimestamp reads a wall-clock reading, ignoring any zone, or an instant.
func ParseTimestamp(text string, clock Clock, instant bool) (timestamp int64, err error) {
	r, typeName := reading{rest: text, context: clock}, "timestamp"
	if instant {
		typeName = "timestamp with time zone"
	}
	switch err = r.read(); {
	case err != nil:
	case IsInfiniteDate(r.date):
		return Midnight(r.date)
	case instant && r.hasOffset:
		timestamp, err = Join(r.date, r.clock-r.offset)
	default:
		if timestamp, err = Join(r.date, r.clock); instant && err == nil {
			timestamp, err = FromWall(timestamp, r.context.Zone)
		}
	}
	return timestamp, explain(err, typeName, text)
}

// reading collects the parts of a date and time, which may come in many orders.
type reading struct {
	rest     string
	context  Clock // its Zone is replaced by one that the text names
	timeOnly bool

	numbers  [3]string // of the date, as written
	count    int
	month    int // if it was given by name
	bc       bool
	meridiem string

	date, clock, offset                   int64
	hasDate, hasClock, hasZone, hasOffset bool
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// takeWhile removes and returns the start of s whose bytes pass a test.
func takeWhile(s *string, passes func(byte) bool) string {
	end := 0
	for end < len(*s) && passes((*s)[end]) {
		end++
	}
	taken := (*s)[:end]
	*s = (*s)[end:]
	return taken
}

func take(s *string, prefix string) (found bool) {
	*s, found = strings.CutPrefix(*s, prefix)
	return found
}

// once sets a flag that must not be set yet.
func once(flag *bool) error {
	if *flag {
		return errMalformed
	}
	*flag = true
	return nil
}

func (r *reading) read() (err error) {
	for err == nil {
		takeWhile(&r.rest, func(c byte) bool { return isBlank(c) || c == '(' || c == ')' })
		switch {
		case r.rest == "":
			return r.finish()
		case isDigit(r.rest[0]):
			err = r.readNumber()
		case isLetter(r.rest[0]):
			err = r.readWord()
		case r.rest[0] == '+' || r.rest[0] == '-':
			err = r.readSigned()
		default:
			err = errMalformed
		}
	}
	return err
}

func (r *reading) dateIsComplete() bool {
	return r.hasDate || r.count+min(r.month, 1) >= 3 || r.count == 2 && len(r.numbers[0]) > 2 && len(r.numbers[1]) == 3
}

// skipSeparator steps from one part of a date to the next.
func (r *reading) skipSeparator() {
	if len(r.rest) > 1 && strings.IndexByte("-/.", r.rest[0]) >= 0 && !r.dateIsComplete() {
		r.rest = r.rest[1:]
	}
}

func (r *reading) readNumber() (err error) {
	start := r.rest
	digits := takeWhile(&r.rest, isDigit)
	dashed := r.rest != "" && (r.rest[0] == '-' || r.rest[0] == '/')
	switch n := len(digits); {
	case strings.HasPrefix(r.rest, ":"):
		r.rest = start
		return r.readClock()
	case (r.dateIsComplete() || r.timeOnly && r.count == 0 && !dashed) && (n == 4 || n == 6):
		r.rest = digits[:2] + ":" + digits[2:4] + ":" + (digits + "00")[4:6] + r.rest
		return r.readClock()
	case r.dateIsComplete():
		return errMalformed
	case r.count == 0 && r.month == 0 && n >= 6 && !dashed:
		r.numbers, r.count = [3]string{digits[:n-4], digits[n-4 : n-2], digits[n-2:]}, 3
		if n == 6 {
			r.numbers[0] = strconv.Itoa(expandYear(digits[:2]))
		}
	default:
		r.numbers[r.count] = digits
		r.count++
		r.skipSeparator()
	}
	return nil
}

func (r *reading) readClock() error {
	hours, rest, err := takeClock(&r.rest, false)
	if err != nil {
		return err
	}
	if r.clock = hours*Hour + rest; hours > 24 || r.clock > Day {
		return errFieldRange
	}
	return once(&r.hasClock)
}

// takeClock reads h:m:s.f, m:s.f, or h:m, which minutesFirst makes m:s. It returns
// the hours and the rest.
func takeClock(s *string, minutesFirst bool) (hours, micros int64, err error) {
	var parts [3]int64
	count := 0
	for ; count == 0 || count < len(parts) && take(s, ":"); count++ {
		digits := takeWhile(s, isDigit)
		if parts[count], err = strconv.ParseInt(digits, 10, 64); digits == "" {
			return 0, 0, errMalformed
		} else if err != nil {
			return 0, 0, errFieldRange
		}
	}
	if start := *s; take(s, ".") {
		fraction, _ := strconv.ParseFloat(start[:1+len(takeWhile(s, isDigit))], 64) // a bare point is 0
		micros, minutesFirst = int64(math.RoundToEven(fraction*1e6)), true
	}
	if minutesFirst && count == 2 {
		parts = [3]int64{0, parts[0], parts[1]}
	}
	if parts[1] > 59 || parts[2] > 60 {
		return 0, 0, errFieldRange
	}
	return parts[0], parts[1]*Minute + parts[2]*Second + micros, nil
}

func (r *reading) readSigned() error {
	sign := int64(1)
	if r.rest[0] == '-' {
		sign = -1
	}
	if r.rest = strings.TrimLeft(r.rest[1:], " "); strings.EqualFold(strings.TrimSpace(r.rest), "infinity") {
		r.rest, r.date = "", DateAfterAll^sign>>1
		return once(&r.hasDate)
	}
	digits := takeWhile(&r.rest, func(c byte) bool { return isDigit(c) || c == ':' })
	if n := len(digits); n > 2 && !strings.Contains(digits, ":") {
		digits = digits[:n-2] + ":" + digits[n-2:]
	}
	hours, rest, err := takeClock(&digits, false)
	switch {
	case errors.Is(err, errFieldRange) || hours > 15:
		return errDisplacement
	case err != nil || digits != "":
		return errMalformed
	}
	r.offset, r.hasOffset = sign*(hours*Hour+rest), true
	return once(&r.hasZone)
}

// monthNamed returns the month, from 1, with a name or its first three letters, or 0.
func monthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return int(month)
		}
	}
	return 0
}

func (r *reading) readWord() error {
	start := r.rest
	word := takeWhile(&r.rest, isLetter)
	switch word { // ISO 8601's letters, which need no clock
	case "T", "t":
		return nil
	case "Z":
		r.hasOffset = true
		return once(&r.hasZone)
	}
	now := ToWall(FromTime(r.context.Now), r.context.Zone)
	switch word = strings.ToLower(word); word {
	case "at", "on", "ad", "sun", "sunday", "mon", "monday", "tue", "tues", "tuesday", "wed", "wednesday",
		"thu", "thur", "thurs", "thursday", "fri", "friday", "sat", "saturday":
		return nil
	case "bc":
		return once(&r.bc)
	case "am", "pm":
		r.meridiem = word
		return nil
	case "allballs":
		r.hasOffset = true
		return once(&r.hasClock)
	case "sept":
		word = "sep"
	case "infinity":
		r.date = DateAfterAll
		return once(&r.hasDate)
	case "epoch":
		r.date, r.hasOffset = UnixEpoch, true
		return once(&r.hasDate)
	case "now":
		r.date, r.clock = Split(now)
		r.offset, r.hasOffset, r.hasClock = now-FromTime(r.context.Now), true, true
		return once(&r.hasDate)
	case "yesterday", "today", "tomorrow":
		r.date = DateOf(now) + map[string]int64{"yesterday": -1, "tomorrow": 1}[word]
		return once(&r.hasDate)
	}
	if month := monthNamed(word); month != 0 && r.month == 0 && !r.dateIsComplete() {
		r.month = month
		r.skipSeparator()
		return nil
	}
	r.rest = start
	return r.readZone()
}

func (r *reading) readZone() (err error) {
	name := takeWhile(&r.rest, func(c byte) bool { return isLetter(c) || isDigit(c) || strings.IndexByte("/_+-:", c) >= 0 })
	if r.context.Zone, err = FindZone(name); err == nil {
		return once(&r.hasZone)
	} else if !strings.Contains(name, "/") {
		return errMalformed
	}
	return err
}

func (r *reading) finish() error {
	if r.meridiem != "" {
		if r.clock >= 13*Hour {
			return errFieldRange
		}
		if r.clock %= 12 * Hour; r.meridiem == "pm" {
			r.clock += 12 * Hour
		}
	}
	dateGiven := r.count > 0 || r.month != 0
	switch {
	case r.timeOnly && !r.hasClock || r.hasDate && dateGiven:
		return errMalformed
	case r.hasDate || r.timeOnly && !dateGiven:
		return nil
	case !r.dateIsComplete():
		return r.errIncomplete()
	}
	return r.assembleDate()
}

// errIncomplete refuses part of a date. As in Postgres, a field out of range
// counts before one that is missing.
func (r *reading) errIncomplete() error {
	limits := []int{12, 31} // of the month and the day, which come in that order
	if r.month != 0 {
		limits = limits[1:]
	}
	for i, number := range r.numbers[:r.count] {
		limit := math.MaxInt32 - 1
		if i > 0 || len(number) <= 2 {
			limit, limits = limits[0], limits[1:]
		}
		if n := atoi(number); n < 1 || n > limit {
			return errFieldRange
		}
	}
	return errMalformed
}

// assembleDate takes a first number of three or more digits for the year, and
// otherwise puts the month first.
func (r *reading) assembleDate() error {
	first, second, third := r.numbers[0], r.numbers[1], r.numbers[2]
	yearText, month, day := third, atoi(first), atoi(second)
	switch {
	case r.month != 0 && len(first) > 2:
		yearText, month = first, r.month
	case r.month != 0:
		yearText, month, day = second, r.month, atoi(first)
	case len(first) > 2:
		yearText, month, day = first, atoi(second), atoi(third)
	}
	year := expandYear(yearText)
	if r.bc {
		year = 1 - atoi(yearText)
	}
	switch {
	case atoi(yearText) == math.MaxInt32 || atoi(yearText) == 0 && (r.bc || len(yearText) > 2):
		return errFieldRange
	case r.month == 0 && r.count == 2 && month >= 1 && month <= 366: // the day of the year
		month, day = 1, month
	case !IsValidDate(year, month, day):
		return errFieldRange
	}
	r.date = NewDate(year, month, day)
	return nil
}

// atoi reads digits, giving math.MaxInt32 for too many.
func atoi(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int(n)
}

// expandYear puts a year of one or two digits between 1970 and 2069.
func expandYear(digits string) int {
	if len(digits) > 2 {
		return atoi(digits)
	}
	return 1970 + (atoi(digits)+30)%100
}
