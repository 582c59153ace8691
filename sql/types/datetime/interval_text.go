package datetime

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"dowse/sql/sqlerr"
)

// AppendText appends the interval in Postgres's own style.
func (i Interval) AppendText(dst []byte) []byte {
	start, afterNegative := len(dst), false
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for k, n := range [...]int64{i.Months / 12, i.Months % 12, i.Days} {
		if n != 0 {
			begin(n)
			if dst = append(strconv.AppendInt(dst, n, 10), [...]string{" year", " mon", " day"}[k]...); n != 1 {
				dst = append(dst, 's')
			}
		}
	}
	if i.Micros != 0 || len(dst) == start {
		if begin(i.Micros); i.Micros < 0 {
			dst = append(dst, '-')
		}
		dst = AppendClock(dst, i.Micros)
	}
	return dst
}

// AppendISO appends the interval in ISO 8601's style, such as P1Y2DT-3.5S.
func (i Interval) AppendISO(dst []byte) []byte {
	if i == (Interval{}) {
		return append(dst, "PT0S"...)
	}
	part := func(n int64, unit byte) {
		if n != 0 {
			dst = append(strconv.AppendInt(dst, n, 10), unit)
		}
	}
	dst = append(dst, 'P')
	part(i.Months/12, 'Y')
	part(i.Months%12, 'M')
	part(i.Days, 'D')
	if i.Micros != 0 {
		dst = append(dst, 'T')
	}
	part(i.Micros/Hour, 'H')
	part(i.Micros%Hour/Minute, 'M')
	if micros := i.Micros % Minute; micros != 0 {
		dst = append(strconv.AppendFloat(dst, float64(micros)/float64(Second), 'f', -1, 64), 'S')
	}
	return dst
}

// intervalReading adds up the parts of an interval's text, each unit once.
type intervalReading struct {
	total Interval
	seen  [unitCount]bool
	// minutesFirst makes 1:30 a minute and a half.
	minutesFirst bool
}

// ParseInterval reads an interval in Postgres's, SQL's or ISO 8601's style. The
// units are the first and the last of its declared fields: a last number with no unit
// counts in the latter.
func ParseInterval(text string, firstUnit, lastUnit Unit) (Interval, error) {
	r := intervalReading{minutesFirst: firstUnit == Minutes && lastUnit == Seconds}
	var err error
	switch s := strings.TrimSpace(text); {
	case strings.EqualFold(strings.TrimLeft(s, "+-"), "infinity"):
		err = errInfiniteInterval()
	case strings.HasPrefix(s, "P"):
		err = r.readISO(s[1:])
	default:
		err = r.read(strings.ToLower(strings.TrimPrefix(s, "@")), lastUnit)
	}
	if sqlerr.Is(err, sqlerr.DatetimeFieldOverflow) {
		err = errFieldRange
	} else if err == nil && r.seen == [unitCount]bool{} {
		err = errMalformed
	}
	return r.total, explain(err, "interval", text)
}

func isNumberByte(c byte) bool { return isDigit(c) || c == '.' }
func isBlank(c byte) bool      { return c == ' ' || c == ',' || c-'\t' < 5 }

func (r *intervalReading) read(s string, lastUnit Unit) (err error) {
	for takeWhile(&s, isBlank); s != "" && err == nil; takeWhile(&s, isBlank) {
		if s == "ago" {
			r.total, err = r.total.Neg()
			break
		}
		sign := int64(1)
		if take(&s, "-") {
			sign = -1
		} else {
			take(&s, "+")
		}
		takeWhile(&s, isBlank)
		start := s
		number := takeWhile(&s, isNumberByte)
		if strings.HasPrefix(s, ":") {
			s = start
			err = r.addClock(sign, &s)
		} else if !strings.Contains(number, ".") && take(&s, "-") {
			months := takeWhile(&s, isDigit)
			if err = errors.Join(r.add(sign, number, Years), r.add(sign, months, Months)); atoi(months) > 11 {
				err = errFieldRange
			}
		} else {
			err = r.add(sign, number, takeUnit(&s, lastUnit))
		}
	}
	return err
}

// takeUnit reads the unit after a number. Before a clock, a bare number is days.
func takeUnit(s *string, lastUnit Unit) Unit {
	takeWhile(s, isBlank)
	switch {
	case *s == "" || *s == "ago":
		return lastUnit
	case isLetter((*s)[0]):
		return UnitNamed(takeWhile(s, isLetter))
	case strings.Contains(*s, ":") || lastUnit == Hours:
		return Days
	}
	return NoUnit
}

func (r *intervalReading) addClock(sign int64, s *string) error {
	hours, rest, err := takeClock(s, r.minutesFirst)
	if err == nil {
		r.total, err = r.total.AddTimes(sign*hours, Hours.length())
	}
	if err == nil {
		r.total, err = r.total.Add(Interval{Micros: sign * rest})
	}
	return errors.Join(err, once(&r.seen[Hours]), once(&r.seen[Minutes]), once(&r.seen[Seconds]))
}

// add counts a number of some unit, passing its fraction down to smaller ones.
func (r *intervalReading) add(sign int64, number string, unit Unit) error {
	wholeText, decimals, _ := strings.Cut(number, ".")
	fraction, fractionErr := strconv.ParseFloat("0."+decimals, 64)
	length := unit.length()
	if number == "" || fractionErr != nil || length == (Interval{}) || unit == Quarters {
		return errMalformed
	}
	whole, err := strconv.ParseInt("0"+wholeText, 10, 64)
	if err != nil {
		return errFieldRange
	}
	if r.total, err = r.total.AddTimes(sign*whole, length); err != nil {
		return err
	}
	var part Interval
	if fraction *= float64(sign); length.Months > 1 {
		part.Months = int64(math.RoundToEven(fraction * float64(length.Months)))
	} else {
		days, dayFraction := math.Modf(fraction * float64(length.Months*daysPerMonth+length.Days))
		part = Interval{Days: int64(days), Micros: int64(math.RoundToEven(dayFraction*float64(Day) + fraction*float64(length.Micros)))}
	}
	r.total, err = r.total.Add(part)
	return errors.Join(err, once(&r.seen[unit]))
}

// readISO reads what follows the P of P1Y2M3DT4H5M6S.
func (r *intervalReading) readISO(s string) error {
	units := map[byte]Unit{'Y': Years, 'M': Months, 'W': Weeks, 'D': Days}
	for s != "" {
		if take(&s, "T") {
			units = map[byte]Unit{'H': Hours, 'M': Minutes, 'S': Seconds}
			continue
		}
		sign := int64(1)
		if take(&s, "-") {
			sign = -1
		}
		number := takeWhile(&s, isNumberByte)
		if s == "" {
			return errMalformed
		}
		if err := r.add(sign, number, units[s[0]]); err != nil {
			return err
		}
		s = s[1:]
	}
	return nil
}
