package template

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"dowse/sql/sqlerr"
	"dowse/sql/types/datetime"
)

// timeReading collects the fields of a text. A field that is absent is 0, and those
// that say the same thing, such as MM and MON, share a key.
type timeReading struct {
	rest   string
	fields map[string]int
	zone   *time.Location
	// twelveHours is set once the text has an hour of such a clock, or AM or PM.
	twelveHours bool
	// decimals is how many of them FF1 to FF6 keep of a second.
	decimals int
}

// ParseTime reads a wall-clock reading, and the zone if the text names one.
func (t Template) ParseTime(text string) (wall int64, zone *time.Location, err error) {
	if t.hasAny("IYYY", "IW", "ID") && t.hasAny("YYYY", "YYY", "YY", "Y", "MONTH", "MON", "MM", "RM", "DDD", "DD", "D") {
		return 0, nil, errFormat("invalid combination of date conventions").
			WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.")
	}
	r := timeReading{rest: text, fields: map[string]int{}, decimals: 6}
	for i := 0; i < len(t) && r.rest != "" && err == nil; i++ {
		next := t[i+1 : min(i+2, len(t))]
		if t[i].field == "" {
			r.skip(t[i], next.hasAny("TZH", "OF"))
		} else {
			if !t[i].exact || widthOf(t[i].field) > 0 || t[i].field == "TZH" || t[i].field == "OF" {
				r.rest = strings.TrimLeft(r.rest, " ")
			}
			err = r.read(t[i], len(next) > 0 && widthOf(next[0].field) > 0 && !t[i].fill && t[i].ordinal == "")
		}
	}
	if hour := r.fields["HH"]; err == nil && r.twelveHours && (hour < 1 || hour > 12) {
		err = errFormat(`hour "%d" is invalid for the 12-hour clock`, hour).WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
	}
	if err != nil {
		return 0, nil, err
	}
	wall, ok := r.assemble()
	if !ok {
		return 0, nil, sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	}
	return wall, r.zone, nil
}

func (t Template) hasAny(fields ...string) bool {
	return slices.ContainsFunc(t, func(t token) bool { return slices.Contains(fields, t.field) })
}

func errFormat(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, format, args...)
}

// set gives a field its value, which a text may repeat but not contradict.
func (r *timeReading) set(t token, field string, value int) error {
	if old := r.fields[field]; old != 0 && old != value {
		return errFormat(`conflicting values for "%s" field in formatting string`, t.text)
	}
	r.fields[field] = value
	return nil
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// skip passes a literal: any character for a letter, and any separator, or
// none, for a separator. After FX, any character for either.
func (r *timeReading) skip(literal token, keepSign bool) {
	for _, written := range literal.text {
		found, size := utf8.DecodeRuneInString(r.rest)
		if literal.exact || isAlphanumeric(written) || !isAlphanumeric(found) && (!keepSign || found != '+' && found != '-') {
			r.rest = r.rest[size:]
		}
	}
}

func (r *timeReading) errValue(t token, length int) error {
	return errFormat(`invalid value "%s" for "%s"`,
		strings.ToValidUTF8(r.rest[:min(length, len(r.rest))], ""), t.text)
}

// choose reads the longest of some names, and stores its position plus one.
func (r *timeReading) choose(t token, field string, names []string) error {
	chosen, length := 0, 0
	for i, name := range names {
		if len(name) > length && strings.EqualFold(r.rest[:min(len(name), len(r.rest))], name) {
			chosen, length = i+1, len(name)
		}
	}
	if length == 0 {
		return r.errValue(t, strings.IndexByte(r.rest+" ", ' '))
	}
	r.rest = r.rest[length:]
	return r.set(t, field, chosen)
}

func calendarNames(count int, name func(i int) string, short bool) (names []string) {
	for i := range count {
		if names = append(names, name(i)); short {
			names[i] = names[i][:3]
		}
	}
	return names
}

var numberWidths = map[string]int{
	"YYYY": 4, "YYY": 3, "YY": 2, "Y": 1, "IYYY": 4, "IW": 2, "ID": 1, "MM": 2, "DD": 2, "DDD": 3, "D": 1, "Q": 1, "J": 7,
	"HH24": 2, "HH12": 2, "HH": 2, "MI": 2, "SS": 2, "SSSS": 5, "SSSSS": 5, "TZM": 2,
}

// widthOf returns how many digits a field has, or 0 if it is not read as a number.
func widthOf(field string) int {
	if isFraction(field) {
		return fractionDigits(field)
	}
	return numberWidths[field]
}

// read reads one field. A number that another number follows has a fixed width.
func (r *timeReading) read(t token, fixed bool) error {
	switch t.field {
	case "MONTH", "MON":
		return r.choose(t, "MM", calendarNames(12, func(i int) string { return time.Month(i + 1).String() }, t.field == "MON"))
	case "DAY", "DY":
		return r.choose(t, "D", calendarNames(7, func(i int) string { return time.Weekday(i).String() }, t.field == "DY"))
	case "RM":
		return r.choose(t, "MM", romanMonths)
	case "AM", "PM", "A.M.", "P.M.":
		r.twelveHours = true
		return r.choose(t, "PM", []string{"AM", "PM", "A.M.", "P.M."})
	case "AD", "BC", "A.D.", "B.C.":
		return r.choose(t, "BC", []string{"AD", "BC", "A.D.", "B.C."})
	case "TZH", "OF", "TZ":
		return r.readZone(t)
	}
	width := widthOf(t.field)
	if width == 0 {
		return sqlerr.Unsupported(`reading the field "%s"`, t.text)
	}
	length := countDigits(r.rest)
	if fixed {
		length = min(width, len(r.rest))
	}
	n, err := strconv.ParseUint(r.rest[:length], 10, 31)
	if err != nil || fixed && length < width {
		return r.errValue(t, width)
	}
	r.rest = r.rest[min(length+len(t.ordinal), len(r.rest)):]
	return r.setNumber(t, int(n), length)
}

func countDigits(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }

// setNumber stores a number that was written with so many digits.
func (r *timeReading) setNumber(t token, n, length int) error {
	field := t.field
	switch field {
	case "MS":
		n *= int(math.Pow10(max(3-length, 0)))
	case "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		field, n, r.decimals = "US", n*int(math.Pow10(max(6-length, 0))), fractionDigits(field)
	case "YYY", "YY", "Y":
		if field = "YYYY"; length < 4 {
			n = nearestYear(n)
		}
	case "IYYY":
		field = "YYYY"
	case "ID":
		if field, n = "D", n+1; n > 7 {
			n = 1
		}
	case "HH24", "HH12", "HH":
		field, r.twelveHours = "HH", r.twelveHours || field != "HH24"
	case "SSSSS":
		field = "SSSS"
	}
	return r.set(t, field, n)
}

// nearestYear completes a year to one near 2020.
func nearestYear(partial int) int {
	switch {
	case partial < 70 || partial >= 100 && partial < 520:
		return 2000 + partial
	case partial < 100:
		return 1900 + partial
	}
	return 1000 + partial
}

func (r *timeReading) readZone(t token) (err error) {
	if letters := strings.IndexFunc(r.rest+" ", func(c rune) bool { return !unicode.IsLetter(c) }); letters > 0 {
		if r.zone, err = datetime.FindZone(r.rest[:letters]); err != nil {
			return r.errValue(t, letters)
		}
		r.rest = r.rest[letters:]
		return nil
	}
	r.fields["sign"] = 1
	if strings.HasPrefix(r.rest, "-") {
		r.fields["sign"] = -1
	}
	r.rest = strings.TrimLeft(r.rest, "+-")
	err = r.readOffsetPart(t, "TZH")
	if rest, found := strings.CutPrefix(r.rest, ":"); found && t.field != "TZH" && err == nil {
		r.rest = rest
		err = r.readOffsetPart(t, "TZM")
	}
	return err
}

func (r *timeReading) readOffsetPart(t token, field string) error {
	length := min(countDigits(r.rest), 2)
	n, err := strconv.Atoi(r.rest[:length])
	if err != nil {
		return r.errValue(t, 2)
	}
	r.rest = r.rest[length:]
	return r.set(t, field, n)
}

// assemble reports false if a field is out of range.
func (r *timeReading) assemble() (wall int64, ok bool) {
	f := r.fields
	if f["sign"] != 0 {
		r.zone = datetime.FixedZone(int64(f["sign"]*(60*f["TZH"]+f["TZM"])) * datetime.Minute)
	}
	hour, minute, second := cmp.Or(f["HH"], f["SSSS"]/3600), cmp.Or(f["MI"], f["SSSS"]/60%60), cmp.Or(f["SS"], f["SSSS"]%60)
	if r.twelveHours {
		if hour %= 12; slices.Contains([]int{2, 4}, f["PM"]) {
			hour += 12
		}
	}
	micros := int64(1000*f["MS"] + f["US"])
	date, isDate := r.date()
	wall, err := datetime.Join(date, int64(3600*hour+60*minute+second)*datetime.Second+datetime.RoundMicros(micros, r.decimals))
	return wall, err == nil && isDate && hour < 24 && minute < 60 && second < 60 && micros < datetime.Second && f["TZH"] < 16 && f["TZM"] < 60
}

func (r *timeReading) date() (date int64, ok bool) {
	f := r.fields
	year, month, day := f["YYYY"], cmp.Or(f["MM"], 1), cmp.Or(f["DD"], 1)
	if slices.Contains([]int{2, 4}, f["BC"]) {
		year = 1 - year
	}
	switch {
	case f["J"] != 0:
		return datetime.FirstDate + int64(f["J"]), true
	case f["IW"] != 0:
		fourth := datetime.NewDate(year, 1, 4) // which is always in the first week
		weekday, _ := datetime.DateField(fourth, datetime.ISODayOfWeek)
		afterMonday := (cmp.Or(f["D"], 2) + 5) % 7 // D counts from Sunday
		return fourth - weekday + 1 + int64(7*(f["IW"]-1)+afterMonday), true
	case f["DDD"] != 0:
		// The day of the year supplies what the text leaves out.
		found := datetime.Civil(datetime.NewDate(year, 1, f["DDD"]))
		if found.Year() != year {
			return 0, false
		}
		month, day = cmp.Or(f["MM"], int(found.Month())), cmp.Or(f["DD"], found.Day())
	}
	return datetime.NewDate(year, month, day), datetime.IsValidDate(year, month, day)
}
