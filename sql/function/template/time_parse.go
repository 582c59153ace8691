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

// timeReading collects the fields of a text. A field that is absent is 0.
type timeReading struct {
	rest   string
	fields map[string]int
	zone   *time.Location
}

// ParseTime reads a wall-clock reading, and the zone if the text names one.
func (t Template) ParseTime(text string) (wall int64, zone *time.Location, err error) {
	r := timeReading{rest: text, fields: map[string]int{}}
	for i := 0; i < len(t) && r.rest != "" && err == nil; i++ {
		if t[i].field == "" {
			r.skip(t[i].text, i+1 < len(t) && (t[i+1].field == "TZH" || t[i+1].field == "OF"))
		} else {
			r.rest = strings.TrimLeft(r.rest, " ")
			err = r.read(t[i], i+1 < len(t) && t[i+1].field != "" && !t[i].fill && t[i].ordinal == "")
		}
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

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// skip passes a literal: any character for a letter, and any separator, or
// none, for a separator.
func (r *timeReading) skip(literal string, keepSign bool) {
	for _, written := range literal {
		found, size := utf8.DecodeRuneInString(r.rest)
		if isAlphanumeric(written) || !isAlphanumeric(found) && (!keepSign || found != '+' && found != '-') {
			r.rest = r.rest[size:]
		}
	}
}

func (r *timeReading) errValue(t token, length int) error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid value "%s" for "%s"`,
		strings.ToValidUTF8(r.rest[:min(length, len(r.rest))], ""), t.text)
}

// choose reads the longest of some names, and stores its position plus one.
func (r *timeReading) choose(t token, field string, names []string) error {
	length := 0
	for i, name := range names {
		if len(name) > length && strings.EqualFold(r.rest[:min(len(name), len(r.rest))], name) {
			r.fields[field], length = i+1, len(name)
		}
	}
	if length == 0 {
		return r.errValue(t, strings.IndexByte(r.rest+" ", ' '))
	}
	r.rest = r.rest[length:]
	return nil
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

// read reads one field. A number that another field follows has a fixed width.
func (r *timeReading) read(t token, fixed bool) error {
	switch t.field {
	case "MONTH", "MON":
		return r.choose(t, "MM", calendarNames(12, func(i int) string { return time.Month(i + 1).String() }, t.field == "MON"))
	case "DAY", "DY":
		return r.choose(t, "D", calendarNames(7, func(i int) string { return time.Weekday(i).String() }, t.field == "DY"))
	case "RM":
		return r.choose(t, "MM", romanMonths)
	case "AM", "PM", "A.M.", "P.M.":
		return r.choose(t, "PM", []string{"AM", "PM", "A.M.", "P.M."})
	case "AD", "BC", "A.D.", "B.C.":
		return r.choose(t, "BC", []string{"AD", "BC", "A.D.", "B.C."})
	case "TZH", "OF", "TZ":
		return r.readZone(t)
	}
	width := numberWidths[t.field]
	if isFraction(t.field) {
		width = fractionDigits(t.field)
	} else if width == 0 {
		return sqlerr.Unsupported(`reading the field "%s"`, t.text)
	}
	length := len(r.rest) - len(strings.TrimLeft(r.rest, "0123456789"))
	if fixed {
		length = min(length, width)
	}
	n, err := strconv.ParseInt(r.rest[:length], 10, 32)
	if err != nil {
		return r.errValue(t, width)
	}
	switch field := t.field; {
	case isFraction(field):
		r.fields["US"] += int(float64(n) * math.Pow10(6-min(length, max(width, 3))))
	case field[0] == 'Y' && field != "YYYY" && length < 4:
		r.fields["YYYY"] = nearestYear(int(n))
	case field[0] == 'Y':
		r.fields["YYYY"] = int(n)
	default:
		r.fields[field] = int(n)
	}
	r.rest = r.rest[min(length+len(t.ordinal), len(r.rest)):]
	return nil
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
	minutes := r.fields["TZM"]
	err = r.read(token{field: "TZM", text: t.text}, true)
	r.fields["TZH"], r.fields["TZM"] = r.fields["TZM"], minutes
	if rest, found := strings.CutPrefix(r.rest, ":"); found && t.field != "TZH" && err == nil {
		r.rest = rest
		err = r.read(token{field: "TZM", text: t.text}, true)
	}
	return err
}

func (r *timeReading) assemble() (wall int64, ok bool) {
	f := r.fields
	if f["sign"] != 0 {
		r.zone = datetime.FixedZone(int64(f["sign"]*(60*f["TZH"]+f["TZM"])) * datetime.Minute)
	}
	hour := f["HH24"] + f["HH12"] + f["HH"]
	if f["PM"] != 0 || f["HH12"] != 0 || f["HH"] != 0 {
		if hour < 1 || hour > 12 {
			return 0, false
		}
		if hour %= 12; slices.Contains([]int{2, 4}, f["PM"]) {
			hour += 12
		}
	}
	seconds := 3600*hour + 60*f["MI"] + f["SS"] + f["SSSS"] + f["SSSSS"]
	year, month, day := f["YYYY"], cmp.Or(f["MM"], 1), cmp.Or(f["DD"], 1)
	if slices.Contains([]int{2, 4}, f["BC"]) {
		year = 1 - year
	}
	date := datetime.NewDate(year, month, day) + int64(max(f["DDD"]-1, 0))
	if f["J"] != 0 {
		date = datetime.FirstDate + int64(f["J"])
	} else if f["IYYY"] != 0 {
		fourth := datetime.NewDate(f["IYYY"], 1, 4) // which is always in the first week
		weekday, _ := datetime.DateField(fourth, datetime.ISODayOfWeek)
		date = fourth - weekday + int64(7*(cmp.Or(f["IW"], 1)-1)+cmp.Or(f["ID"], 1))
	}
	wall, err := datetime.Join(date, int64(seconds)*datetime.Second+int64(f["US"]))
	return wall, err == nil && datetime.IsValidDate(year, month, day) && f["DDD"] <= 337+datetime.DaysIn(year, 2) &&
		seconds < 86400 && f["MI"] < 60 && f["SS"] < 60 && f["US"] < 1e6 && f["TZH"] < 16 && f["TZM"] < 60
}
