package spelling

import (
	"strings"
	"time"

	"dowse/internal/lazy"
)

// Orders is a set of orders of a date's three numbers.
type Orders uint8

const (
	YMD Orders = 1 << iota
	DMY
	MDY
	AnyOrder = YMD | DMY | MDY
)

// Date is a date with an optional time of day and zone.
type Date struct {
	// Orders holds those in which the date exists. A date that cannot be
	// misread, having its year first or its month by name, is valid in all.
	Orders Orders
	// ShortYear says that the century is not written.
	ShortYear bool
	HasTime   bool
	// Fraction is the digits after the seconds, without the zeros that end them.
	Fraction string
	// Zone is "" or an offset from UTC, with its sign.
	Zone string

	parts                [3]int
	fixed                bool // parts are year, month and day
	hour, minute, second int
}

// Midnight reports whether the time of day is zero or missing.
func (d *Date) Midnight() bool { return d.hour+d.minute+d.second == 0 && d.Fraction == "" }

// InUTC reports whether the zone is UTC or missing.
func (d *Date) InUTC() bool { return strings.Trim(d.Zone, "+-0:") == "" }

// Differs reports whether the orders that are valid among some give different days.
func (d *Date) Differs(among Orders) bool {
	var first [3]int
	for order := YMD; order <= MDY; order <<= 1 {
		if d.Orders&among&order == 0 {
			continue
		}
		if day := d.in(order); first[1] == 0 {
			first = day
		} else if day != first {
			return true
		}
	}
	return false
}

// in returns the year, month and day.
func (d *Date) in(order Orders) [3]int {
	day := d.parts
	switch {
	case d.fixed:
	case order == DMY:
		day = [3]int{day[2], day[1], day[0]}
	case order == MDY:
		day = [3]int{day[2], day[0], day[1]}
	}
	if d.ShortYear { // as in PostgreSQL, 1970 to 2069
		day[0] = 1970 + (day[0]+30)%100
	}
	return day
}

// Append writes the date as ISO 8601, read in the first valid one of some orders.
func (d *Date) Append(dst []byte, among Orders) []byte {
	among &= d.Orders
	day := d.in(among & -among)
	two := func(separator byte, n int) { dst = append(dst, separator, byte('0'+n/10), byte('0'+n%10)) }
	dst = append(dst, byte('0'+day[0]/1000))
	two(byte('0'+day[0]/100%10), day[0]%100)
	two('-', day[1])
	two('-', day[2])
	if d.HasTime {
		two(' ', d.hour)
		two(':', d.minute)
		two(':', d.second)
		if d.Fraction != "" {
			dst = append(append(dst, '.'), d.Fraction...)
		}
	}
	return append(dst, d.Zone...)
}

// ParseDate reads spellings such as 2024-03-01T09:30:00Z, 1/3/2024 9:30 PM,
// 1 March 2024, Mar 1, 2024, 1. März 2024 and 2024년 3월 1일.
func ParseDate(text string) (d Date, ok bool) {
	const shortest, longest = 5, 64
	if len(text) < shortest || len(text) > longest {
		return d, false
	}
	s := scanner(text)
	if !d.readDay(&s) {
		// The weekday is tried last, since mar. may be Tuesday or March.
		if s = scanner(text); s.name(weekdays()) == 0 {
			return d, false
		}
		s.oneOf("-feira")
		if s.skip("., "); !d.readDay(&s) {
			return d, false
		}
	}
	if s != "" && !d.readTime(&s) {
		return d, false
	}
	possible := d.Orders
	for order := YMD; order <= MDY; order <<= 1 {
		if day := d.in(order); possible&order != 0 && !exists(day[0], day[1], day[2]) {
			d.Orders &^= order
		}
	}
	return d, d.Orders != 0
}

// SinceEpoch returns the time that is count units after 1970 began. A unit is at most a second.
func SinceEpoch(count int64, unit time.Duration) time.Time {
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC()
}

func exists(year, month, day int) bool {
	return year > 0 && month >= 1 && month <= 12 && day >= 1 &&
		(day <= 28 || day <= time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day())
}

func (d *Date) readDay(s *scanner) bool {
	var digits [3]int
	var separators [3]string
	named := -1
	for i := range d.parts {
		if d.parts[i], digits[i] = s.number(); digits[i] == 0 {
			if d.parts[i] = s.name(months()); d.parts[i] == 0 || named >= 0 {
				return false
			}
			named = i
		}
		if i < 2 {
			if separators[i] = s.oneOf("-", "/", ".", ",", "년", "월", "年", "月"); separators[i] == "" {
				s.oneOf("st", "nd", "rd", "th", "er", "º", "°")
				separators[i] = s.oneOf("-", "/", ".", ",", " de ", " del ", " ")
			} else if named == i && separators[i] == "." { // it ends a short name
				s.oneOf("-", ",", " de ")
			}
			if s.skip(" "); separators[i] == "" {
				return false
			}
		}
	}
	spelled := s.oneOf("일", "日") != ""
	if separators[0] == "." {
		s.oneOf(".")
	} else if named >= 0 {
		s.oneOf(" г.", " года")
	}
	if *s != "" && (spelled || strings.Contains(string(*s), "(")) {
		*s = (*s)[len(koreanWeekday().FindString(string(*s))):]
	}
	year := 2
	switch d.fixed, d.Orders = true, AnyOrder; {
	case named == 0:
		d.parts = [3]int{d.parts[2], d.parts[0], d.parts[1]}
	case named == 1 && digits[0] < 4:
		d.parts = [3]int{d.parts[2], d.parts[1], d.parts[0]}
	case named == 1, spelled:
		year = 0
	case named == 2, separators[0] != separators[1], separators[0][0] == ' ', separators[0] == ",":
		return false
	case digits[0] == 4:
		year = 0
	case digits[2] == 4:
		d.fixed, d.Orders = false, DMY|MDY
	default:
		d.fixed, d.ShortYear, d.Orders = false, true, 0
		if digits[0] == 2 {
			d.Orders |= YMD
		}
		if digits[2] == 2 {
			d.Orders |= DMY | MDY
		}
		return max(digits[0], digits[1], digits[2]) == 2
	}
	d.ShortYear = digits[year] == 2
	return (digits[year] == 4 || d.ShortYear) && digits[1] <= 2 && digits[2-year] <= 2
}

func (d *Date) readTime(s *scanner) bool {
	if s.oneOf("T", ", ", " @ ", " at ", " um ", " à ", " ", ":") == "" {
		return false
	}
	s.skip(" ")
	half := s.oneOf("오전 ", "오후 ")
	var hourDigits, digits int
	d.hour, hourDigits = s.number()
	s.oneOf(":")
	if d.minute, digits = s.number(); hourDigits == 0 || hourDigits > 2 || digits != 2 {
		return false
	}
	if s.oneOf(":") != "" {
		if d.second, digits = s.number(); digits != 2 {
			return false
		}
		if s.oneOf(".", ",") != "" {
			digits = countDigits(string(*s))
			d.Fraction, *s = strings.TrimRight(string((*s)[:digits]), "0"), (*s)[digits:]
		}
	}
	if s.skip(" \u202f"); half == "" {
		half = s.oneOf("AM", "PM", "am", "pm", "a.m.", "p.m.")
		s.oneOf("Uhr")
	}
	if half != "" {
		if d.hour > 12 {
			return false
		}
		if d.hour %= 12; half == "PM" || half[0] == 'p' || half == "오후 " {
			d.hour += 12
		}
	}
	d.HasTime = true
	return d.hour < 24 && d.minute < 60 && d.second < 60 && d.readZone(s)
}

func (d *Date) readZone(s *scanner) bool {
	if s.skip(" "); s.oneOf("Z", "UTC", "GMT") != "" {
		d.Zone = "+00"
	}
	if *s == "" {
		return true
	}
	d.Zone = string(*s)
	if s.oneOf("+", "-") == "" {
		d.Zone = zones[d.Zone]
		return d.Zone != ""
	}
	hours, digits := s.number()
	minutes := 0
	if digits == 4 {
		hours, minutes, digits = hours/100, hours%100, 2
	} else if s.oneOf(":") != "" {
		if minutes, digits = s.number(); digits != 2 {
			return false
		}
	}
	return *s == "" && digits > 0 && digits <= 2 && hours < 16 && minutes < 60
}

// koreanWeekday follows the day.
var koreanWeekday = lazy.Regexp(`^( [월화수목금토일]요일| ?\([월화수목금토일]\))`)

// zones has the abbreviations that mean one offset everywhere, as CST and IST do not.
var zones = map[string]string{
	"KST": "+09", "JST": "+09", "CET": "+01", "CEST": "+02", "MEZ": "+01", "MESZ": "+02", "EST": "-05", "EDT": "-04", "PDT": "-07",
}

// scanner is the text that is left to read.
type scanner string

func (s *scanner) skip(characters string) { *s = scanner(strings.TrimLeft(string(*s), characters)) }

func (s *scanner) oneOf(choices ...string) string {
	for _, choice := range choices {
		if rest, ok := strings.CutPrefix(string(*s), choice); ok {
			*s = scanner(rest)
			return choice
		}
	}
	return ""
}

// number reads up to five digits, which is one more than any part has.
func (s *scanner) number() (n, digits int) {
	digits = min(5, countDigits(string(*s)))
	for i := range digits {
		n = 10*n + int((*s)[i]-'0')
	}
	*s = (*s)[digits:]
	return n, digits
}
