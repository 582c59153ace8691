package datetime

import (
	"strings"
	"time"
)

// Unit is a unit of time or a field that extract can give.
type Unit uint8

// The units, shortest first, and then the other fields.
const (
	NoUnit Unit = iota
	Microseconds
	Milliseconds
	Seconds
	Minutes
	Hours
	Days
	Weeks
	Months
	Quarters
	Years
	Decades
	Centuries
	Millennia

	Epoch
	DayOfWeek
	ISODayOfWeek
	DayOfYear
	ISOYear
	Julian
	ZoneSeconds
	ZoneHours
	ZoneMinutes
	unitCount
)

var unitsByName = func() map[string]Unit {
	units := map[string]Unit{}
	for unit, names := range [...]string{
		Microseconds: "us usec usecs usecond useconds microsecond microseconds",
		Milliseconds: "ms msec msecs msecond mseconds millisecond milliseconds",
		Seconds:      "s sec secs second seconds", Minutes: "m min mins minute minutes", Hours: "h hr hrs hour hours",
		Days: "d day days", Weeks: "w week weeks", Months: "mon mons month months", Quarters: "qtr quarter",
		Years: "y yr yrs year years", Decades: "dec decs decade decades", Centuries: "c cent century centuries",
		Millennia: "mil mils millennium millennia millenniums",
		Epoch:     "epoch", DayOfWeek: "dow", ISODayOfWeek: "isodow", DayOfYear: "doy", ISOYear: "isoyear", Julian: "julian j",
		ZoneSeconds: "timezone", ZoneHours: "timezone_hour timezone_h", ZoneMinutes: "timezone_minute timezone_m",
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = Unit(unit)
		}
	}
	return units
}()

// UnitNamed returns the unit with a name, or NoUnit.
func UnitNamed(name string) Unit { return unitsByName[strings.ToLower(name)] }

var unitLengths = [unitCount]Interval{
	Microseconds: {Micros: 1}, Milliseconds: {Micros: 1000}, Seconds: {Micros: Second}, Minutes: {Micros: Minute},
	Hours: {Micros: Hour}, Days: {Days: 1}, Weeks: {Days: 7}, Months: {Months: 1}, Quarters: {Months: 3},
	Years: {Months: 12}, Decades: {Months: 120}, Centuries: {Months: 1200}, Millennia: {Months: 12000},
}

func (u Unit) length() Interval { return unitLengths[u] }

func floorTo(n, unit int64) int64 { return n - (n%unit+unit)%unit }

// Truncate returns the start of the unit, up to Millennia, that holds a finite
// instant in a zone.
func Truncate(instant int64, unit Unit, zone *time.Location) (int64, error) {
	date, clock := Split(ToWall(instant, zone))
	if unit < Days {
		return instant - clock%unit.length().Micros, nil
	}
	switch civil := Civil(date); {
	case unit == Weeks:
		date -= int64(civil.Weekday()+6) % 7
	case unit >= Months:
		var first int64 // the month that such periods count from
		if unit >= Centuries {
			first = 12
		}
		month := 12*int64(civil.Year()) + int64(civil.Month()) - 1
		date = NewDate(0, int(floorTo(month-first, unit.length().Months)+first+1), 1)
	}
	midnight, err := Join(date, 0)
	if err != nil {
		return 0, err
	}
	return FromWall(midnight, zone)
}

// Truncate drops what is smaller than a unit, up to Millennia and not Weeks.
func (i Interval) Truncate(unit Unit) Interval {
	switch length := unit.length(); {
	case length.Months != 0:
		return Interval{Months: i.Months - i.Months%length.Months}
	case length.Days != 0:
		i.Micros = 0
	default:
		i.Micros -= i.Micros % length.Micros
	}
	return i
}

// ClockField returns a field, up to Hours, of a time of day or an interval's
// time, as a whole number and how many of its digits are decimals.
func ClockField(micros int64, unit Unit) (value int64, decimals int) {
	switch unit {
	case Hours:
		return micros / Hour, 0
	case Minutes:
		return micros % Hour / Minute, 0
	}
	return micros % Minute, 3 * int(unit-Microseconds)
}

// DateField returns a field of a finite date, and false if it has none such.
func DateField(date int64, unit Unit) (int64, bool) {
	civil := Civil(date)
	switch unit {
	case Days:
		return int64(civil.Day()), true
	case Weeks:
		_, week := civil.ISOWeek()
		return int64(week), true
	case Months:
		return int64(civil.Month()), true
	case Quarters:
		return int64(civil.Month()+2) / 3, true
	case Years, Centuries, Millennia:
		return period(int64(civil.Year()), unit.length().Months/12), true
	case Decades:
		return floorTo(int64(civil.Year()), 10) / 10, true
	case ISOYear:
		isoYear, _ := civil.ISOWeek()
		return period(int64(isoYear), 1), true
	case DayOfWeek:
		return int64(civil.Weekday()), true
	case ISODayOfWeek:
		return int64(civil.Weekday()+6)%7 + 1, true
	case DayOfYear:
		return int64(civil.YearDay()), true
	case Julian:
		return date - FirstDate, true
	case Epoch:
		return civil.Unix(), true
	}
	return 0, false
}

// period numbers runs of years from 1 AD forward and from 1 BC back, with no 0.
func period(year, length int64) int64 {
	if year > 0 {
		return (year-1)/length + 1
	}
	return year/length - 1
}

// Field returns a field of an interval from Days to Millennia.
func (i Interval) Field(unit Unit) int64 {
	switch unit {
	case Days, Weeks:
		return i.Days / unit.length().Days
	case Months:
		return i.Months % 12
	case Quarters:
		return i.Months%12/3 + 1
	}
	return i.Months / unit.length().Months
}
