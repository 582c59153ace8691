package template

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"dowse/sql/types/datetime"
)

var timeFields = strings.Fields(`FM FX TM HH24 HH12 HH MI SSSSS SSSS SS MS US FF1 FF2 FF3 FF4 FF5 FF6 A.M. P.M. AM PM
	Y,YYY YYYY YYY YY Y IYYY IYY IY IDDD ID IW I A.D. B.C. AD BC MONTH MON MM DAY DY DDD DD D WW W CC J Q RM TZH TZM TZ OF`)

var romanMonths = strings.Fields("I II III IV V VI VII VIII IX X XI XII")

// ForTime reads the picture of a date, time or interval.
func ForTime(picture string) Template { return split(picture, timeFields) }

// moment is a timestamp or an interval, by its fields.
type moment struct {
	year, month, day, clock int64

	onCalendar            bool // false for an interval
	date, offset, instant int64
	zone                  *time.Location
}

// AppendTimestamp appends a finite wall-clock reading or, given a zone, an instant.
func (t Template) AppendTimestamp(dst []byte, timestamp int64, zone *time.Location) ([]byte, error) {
	m := moment{onCalendar: true, instant: timestamp, zone: zone}
	if zone != nil {
		m.offset = datetime.Offset(timestamp, zone)
	}
	m.date, m.clock = datetime.Split(timestamp + m.offset)
	m.year, m.month, m.day = m.dateField(datetime.Years), m.dateField(datetime.Months), m.dateField(datetime.Days)
	return t.append(dst, &m)
}

// AppendInterval appends an interval.
func (t Template) AppendInterval(dst []byte, i datetime.Interval) ([]byte, error) {
	return t.append(dst, &moment{year: i.Months / 12, month: i.Months % 12, day: i.Days, clock: i.Micros})
}

func (m *moment) dateField(unit datetime.Unit) int64 {
	n, _ := datetime.DateField(m.date, unit)
	return n
}

func (t Template) append(text []byte, m *moment) ([]byte, error) {
	for _, token := range t {
		if token.field == "" {
			text = append(text, token.text...)
			continue
		}
		n, width := m.clockNumber(token.field)
		if width == 0 && m.onCalendar {
			n, width = m.calendarNumber(token.field)
		}
		switch {
		case width > 0:
			if n < 0 {
				text = append(text, '-')
			}
			if token.fill && !isFraction(token.field) {
				width = 1
			}
			if text = datetime.AppendPadded(text, max(n, -n), width); token.ordinal != "" {
				text = append(text, token.suffix(strconv.FormatInt(n, 10))...)
			}
		case !m.onCalendar && !isMeridiem(token.field):
			return nil, errFormat("invalid format specification for an interval value").
				WithHint("Intervals are not tied to specific calendar dates.")
		default:
			name, width := m.name(token.field)
			if token.fill {
				width = 0
			}
			text = fmt.Appendf(text, "%-*s", width, token.cased(name))
		}
	}
	return text, nil
}

func isFraction(field string) bool {
	return field == "MS" || field == "US" || strings.HasPrefix(field, "FF")
}
func isMeridiem(field string) bool { return strings.Contains(" AM PM A.M. P.M. ", " "+field+" ") }

func fractionDigits(field string) int {
	switch field {
	case "MS":
		return 3
	case "US":
		return 6
	}
	return int(field[2] - '0')
}

func lastDigits(year int64, count int) (int64, int) {
	if count < 4 {
		year %= int64(math.Pow10(count))
	}
	return year, count
}

// clockNumber returns a field that intervals have too, and its width, or 0.
func (m *moment) clockNumber(field string) (n int64, width int) {
	switch field {
	case "HH24":
		return m.clock / datetime.Hour, 2
	case "HH12", "HH":
		if n = m.clock / datetime.Hour % 12; n == 0 {
			n = 12
		}
		return n, 2
	case "MI":
		return m.clock % datetime.Hour / datetime.Minute, 2
	case "SS":
		return m.clock % datetime.Minute / datetime.Second, 2
	case "SSSS", "SSSSS":
		return m.clock / datetime.Second, 1
	case "MM":
		return m.month, 2
	case "DD":
		return m.day, 2
	case "YYYY", "YYY", "YY", "Y":
		if m.onCalendar {
			return lastDigits(max(m.year, -m.year), len(field))
		}
		return lastDigits(m.year, len(field))
	}
	if isFraction(field) {
		width = fractionDigits(field)
		n = m.clock % datetime.Second / int64(math.Pow10(6-width))
	}
	return n, width
}

func (m *moment) calendarNumber(field string) (n int64, width int) {
	switch field {
	case "IYYY", "IYY", "IY", "I":
		year := m.dateField(datetime.ISOYear)
		return lastDigits(max(year, -year), len(field))
	case "IDDD":
		return 7*(m.dateField(datetime.Weeks)-1) + m.dateField(datetime.ISODayOfWeek), 3
	case "ID":
		return m.dateField(datetime.ISODayOfWeek), 1
	case "IW":
		return m.dateField(datetime.Weeks), 2
	case "DDD":
		return m.dateField(datetime.DayOfYear), 3
	case "D":
		return m.dateField(datetime.DayOfWeek) + 1, 1
	case "WW":
		return (m.dateField(datetime.DayOfYear) + 6) / 7, 2
	case "W":
		return (m.day + 6) / 7, 1
	case "CC":
		return m.dateField(datetime.Centuries), 2
	case "J":
		return m.dateField(datetime.Julian), 1
	case "Q":
		return m.dateField(datetime.Quarters), 1
	}
	return 0, 0
}

// name returns a field that is not a plain number, and the width it is padded to.
func (m *moment) name(field string) (name string, width int) {
	offset := string(datetime.AppendOffset(nil, m.offset-m.offset%datetime.Minute, field != "OF"))
	switch field {
	case "MONTH":
		return time.Month(m.month).String(), 9
	case "MON":
		return time.Month(m.month).String()[:3], 0
	case "DAY":
		return datetime.Civil(m.date).Weekday().String(), 9
	case "DY":
		return datetime.Civil(m.date).Weekday().String()[:3], 0
	case "RM":
		return romanMonths[m.month-1], 4
	case "Y,YYY":
		return fmt.Sprintf("%d,%03d", max(m.year, -m.year)/1000, max(m.year, -m.year)%1000), 0
	case "TZ":
		if m.zone == nil {
			return "", 0
		}
		return datetime.Abbreviation(m.instant, m.zone), 0
	case "OF":
		return offset, 0
	case "TZH":
		return offset[:3], 0
	case "TZM":
		return offset[len(offset)-2:], 0
	}
	switch {
	case isMeridiem(field) && m.clock%datetime.Day < 12*datetime.Hour:
		name = "A.M."
	case isMeridiem(field):
		name = "P.M."
	case m.year < 0:
		name = "B.C."
	default:
		name = "A.D."
	}
	if len(field) == 2 {
		name = strings.ReplaceAll(name, ".", "")
	}
	return name, 0
}
