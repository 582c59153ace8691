package datetime

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"dowse/sql/sqlerr"
)

// Interval keeps months, days and time apart, since their lengths vary. Months
// and Days fit an int32.
type Interval struct{ Months, Days, Micros int64 }

// IntervalSize is the length of an interval's stored form.
const IntervalSize = 16

const daysPerMonth = 30

// Append appends the stored form, which is also the binary one: big-endian
// microseconds (8 bytes), days (4) and months (4).
func (i Interval) Append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(i.Micros))
	return binary.BigEndian.AppendUint64(dst, uint64(i.Days)<<32|uint64(uint32(i.Months)))
}

// Encode returns the stored form.
func (i Interval) Encode() string { return string(i.Append(make([]byte, 0, IntervalSize))) }

// DecodeInterval reads the stored form.
func DecodeInterval(s string) Interval {
	calendar := binary.BigEndian.Uint64([]byte(s[8:IntervalSize]))
	return Interval{int64(int32(calendar)), int64(calendar) >> 32, int64(binary.BigEndian.Uint64([]byte(s[:8])))}
}

// Span returns the interval in whole days, 30 to the month, and the time left,
// which is how intervals compare.
func (i Interval) Span() (days, micros int64) {
	days, micros = Split(i.Micros)
	return days + i.Days + i.Months*daysPerMonth, micros
}

// Compare orders intervals by their spans.
func (i Interval) Compare(other Interval) int {
	days, micros := i.Span()
	otherDays, otherMicros := other.Span()
	return cmp.Or(cmp.Compare(days, otherDays), cmp.Compare(micros, otherMicros))
}

func (i Interval) check(overflowed bool) (Interval, error) {
	if overflowed || i.Months != int64(int32(i.Months)) || i.Days != int64(int32(i.Days)) {
		return Interval{}, ErrRange("interval")
	}
	return i, nil
}

// Add returns the sum of two intervals.
func (i Interval) Add(other Interval) (Interval, error) {
	micros := i.Micros + other.Micros
	return Interval{i.Months + other.Months, i.Days + other.Days, micros}.check((i.Micros^micros)&(other.Micros^micros) < 0)
}

// Sub returns the difference of two intervals.
func (i Interval) Sub(other Interval) (Interval, error) {
	micros := i.Micros - other.Micros
	return Interval{i.Months - other.Months, i.Days - other.Days, micros}.check((i.Micros^other.Micros)&(i.Micros^micros) < 0)
}

// AddTimes adds n times a unit, none of whose parts is negative.
func (i Interval) AddTimes(n int64, unit Interval) (Interval, error) {
	if high, low := bits.Mul64(uint64(max(n, -n)), uint64(max(unit.Months, unit.Days, unit.Micros))); high != 0 || low > math.MaxInt64 {
		return i.check(true)
	}
	return i.Add(Interval{n * unit.Months, n * unit.Days, n * unit.Micros})
}

// Neg returns the opposite interval.
func (i Interval) Neg() (Interval, error) {
	return Interval{-i.Months, -i.Days, -i.Micros}.check(i.Micros == math.MinInt64)
}

// Times multiplies an interval.
func (i Interval) Times(factor float64) (Interval, error) {
	return i.scale(func(n int64) float64 { return float64(n) * factor })
}

// Over divides an interval.
func (i Interval) Over(divisor float64) (Interval, error) {
	if divisor == 0 {
		return i, sqlerr.New(sqlerr.DivisionByZero, "division by zero")
	}
	return i.scale(func(n int64) float64 { return float64(n) / divisor })
}

// scale passes fractions of a month down to days, and of a day down to time.
func (i Interval) scale(by func(int64) float64) (Interval, error) {
	tidy := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	months, monthFraction := math.Modf(by(i.Months))
	days, dayFraction := math.Modf(by(i.Days))
	spilledDays, spilledFraction := math.Modf(tidy(monthFraction * daysPerMonth))
	seconds := tidy((dayFraction + spilledFraction) * float64(secondsPerDay))
	carried := math.Trunc(seconds / float64(secondsPerDay))
	days += spilledDays + carried
	micros := math.RoundToEven(by(i.Micros) + (seconds-carried*float64(secondsPerDay))*1e6)
	fits := max(math.Abs(months), math.Abs(days), math.Abs(micros)) < math.MaxInt64
	return Interval{int64(months), int64(days), int64(micros)}.check(!fits)
}

// carry moves whole units from small into big, leaving the two of one sign.
func carry(big, small, unit int64) (int64, int64) {
	big, small = big+small/unit, small%unit
	switch {
	case big > 0 && small < 0:
		return big - 1, small + unit
	case big < 0 && small > 0:
		return big + 1, small - unit
	}
	return big, small
}

// JustifyHours turns each 24 hours into a day.
func (i Interval) JustifyHours() (Interval, error) {
	i.Days, i.Micros = carry(i.Days, i.Micros, Day)
	return i.check(false)
}

// JustifyDays turns each 30 days into a month.
func (i Interval) JustifyDays() (Interval, error) {
	i.Months, i.Days = carry(i.Months, i.Days, daysPerMonth)
	return i.check(false)
}

// Justify does both, and gives all parts one sign.
func (i Interval) Justify() (Interval, error) {
	days, micros := carry(i.Months*daysPerMonth+i.Days, i.Micros, Day)
	return Interval{days / daysPerMonth, days % daysPerMonth, micros}.check(false)
}

// AddTo moves an instant by the interval, its months and days on a zone's
// calendar. A wall-clock reading moves as in UTC.
func (i Interval) AddTo(timestamp int64, zone *time.Location) (_ int64, err error) {
	if IsInfinite(timestamp) {
		return timestamp, nil
	}
	onCalendar := func(move func(date int64) int64) {
		date, clock := Split(ToWall(timestamp, zone))
		if timestamp, err = Join(move(date), clock); err == nil {
			timestamp, err = FromWall(timestamp, zone)
		}
	}
	if i.Months != 0 {
		onCalendar(func(date int64) int64 {
			year, month, day := Civil(date).Date()
			target := int(month) + int(i.Months)
			return NewDate(year, target, min(day, DaysIn(year, target)))
		})
	}
	if i.Days != 0 && err == nil {
		onCalendar(func(date int64) int64 { return date + i.Days })
	}
	if err != nil {
		return 0, err
	}
	date, clock := Split(timestamp)
	return Join(date+i.Micros/Day, clock+i.Micros%Day)
}

func errInfiniteInterval() error { return sqlerr.Unsupported("an infinite interval") }

// Between returns a - b in days and time.
func Between(a, b int64) (Interval, error) {
	if IsInfinite(a) || IsInfinite(b) {
		return Interval{}, errInfiniteInterval()
	}
	span, err := Interval{Micros: a}.Sub(Interval{Micros: b})
	return Interval{Days: span.Micros / Day, Micros: span.Micros % Day}, err
}

// Age returns a - b, two wall-clock readings, in months, days and time.
func Age(a, b int64) (Interval, error) {
	if IsInfinite(a) || IsInfinite(b) {
		return Interval{}, errInfiniteInterval()
	}
	lateDate, lateClock := Split(max(a, b))
	earlyDate, earlyClock := Split(min(a, b))
	late, early := Civil(lateDate), Civil(earlyDate)
	age := Interval{
		Months: int64(12*(late.Year()-early.Year())) + int64(late.Month()-early.Month()),
		Days:   int64(late.Day() - early.Day()),
		Micros: lateClock - earlyClock,
	}
	if age.Micros < 0 {
		age.Days, age.Micros = age.Days-1, age.Micros+Day
	}
	if age.Days < 0 {
		age.Months, age.Days = age.Months-1, age.Days+int64(DaysIn(early.Year(), int(early.Month())))
	}
	if a < b {
		return age.Neg()
	}
	return age, nil
}
