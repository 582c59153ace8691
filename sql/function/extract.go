package function

import (
	"strings"
	"time"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/datetime"
	"dowse/sql/types/numeric"
)

func init() {
	for _, t := range []*types.Type{types.Date, types.Time, types.Timestamp, types.Timestamptz, types.Interval} {
		Define(forType(t, "extract(text, T) numeric")+stableIfZoned(t), General(extract))
		Define(forType(t, "date_part(text, T) float8")+stableIfZoned(t), General(extract))
	}
	for _, declaration := range []string{
		"timestamp) timestamp", "timestamptz) timestamptz stable", "timestamptz, text) timestamptz", "interval) interval",
	} {
		Define("date_trunc(text, "+declaration, General(dateTrunc))
	}
}

func errUnit(name string, t *types.Type, unit datetime.Unit) error {
	if unit == datetime.NoUnit {
		return errParameter(`unit "%s" not recognized for type %s`, strings.ToLower(name), t.Display)
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, `unit "%s" not supported for type %s`, strings.ToLower(name), t.Display)
}

func extract(c *Call, args []types.Value) (v types.Value, err error) {
	unit, _ := remember(c, args[0].Str, func() (datetime.Unit, error) { return datetime.UnitNamed(args[0].Str), nil })
	t, value := c.Args[1].Type, args[1]
	if t == types.Date && c.Out.Type == types.Float8 { // date_part takes a date as its midnight
		t = types.Timestamp
		if value.Int, err = datetime.Midnight(value.Int); err != nil {
			return v, err
		}
	}
	var field number
	known := unit != datetime.NoUnit
	switch {
	case !known:
	case t == types.Interval:
		field, known = intervalField(decodeInterval(value.Str), unit)
	case t == types.Time:
		field, known = intervalField(interval{Micros: value.Int}, unit)
		known = known && (unit < datetime.Days || unit == datetime.Epoch)
	case t == types.Date && datetime.IsInfiniteDate(value.Int) || t != types.Date && datetime.IsInfinite(value.Int):
		// Only fields that grow with time have a value at infinity.
		if unit < datetime.Years || unit > datetime.Epoch && unit != datetime.ISOYear && unit != datetime.Julian {
			return types.Null, nil
		}
		field = numeric.Infinity(int(value.Int >> 16))
	case t == types.Date:
		var n int64
		n, known = datetime.DateField(value.Int, unit)
		field = numeric.FromInt(n)
	default:
		field, known = timestampField(value.Int, unit, c.zoneOf(t)), unit < datetime.ZoneSeconds || t == types.Timestamptz
	}
	switch {
	case !known:
		err = errUnit(args[0].Str, t, unit)
	case c.Out.Type == types.Float8:
		v.Float, _ = field.Float(64)
	default:
		v.Str, err = c.number(field, nil)
	}
	return v, err
}

// seconds returns days and microseconds as seconds.
func seconds(days, micros int64) number {
	return numeric.Add(numeric.FromInt(days*(datetime.Day/datetime.Second)), numeric.New(micros, 6))
}

func intervalField(i interval, unit datetime.Unit) (number, bool) {
	switch {
	case unit < datetime.Days:
		return numeric.New(datetime.ClockField(i.Micros, unit)), true
	case unit <= datetime.Millennia:
		return numeric.FromInt(i.Field(unit)), true
	}
	years := i.Months / 12 // of 365.25 days each
	total := numeric.Add(seconds(365*years+i.Months%12*30+i.Days, i.Micros), numeric.FromInt(years*6*3600))
	return total, unit == datetime.Epoch
}

func timestampField(instant int64, unit datetime.Unit, zone *time.Location) number {
	offset := datetime.Offset(instant, zone)
	date, clock := datetime.Split(instant + offset)
	field, _ := datetime.DateField(date, unit)
	switch unit {
	case datetime.Microseconds, datetime.Milliseconds, datetime.Seconds, datetime.Minutes, datetime.Hours:
		return numeric.New(datetime.ClockField(clock, unit))
	case datetime.Epoch:
		return seconds(-datetime.UnixEpoch, instant)
	case datetime.Julian:
		fraction, _ := numeric.Div(numeric.FromInt(clock), numeric.FromInt(datetime.Day)) // the divisor is not zero
		return numeric.Add(numeric.FromInt(field), fraction)
	case datetime.ZoneSeconds:
		field = offset / datetime.Second
	case datetime.ZoneHours:
		field = offset / datetime.Hour
	case datetime.ZoneMinutes:
		field = offset % datetime.Hour / datetime.Minute
	}
	return numeric.FromInt(field)
}

func dateTrunc(c *Call, args []types.Value) (v types.Value, err error) {
	t, unit := c.Out.Type, datetime.UnitNamed(args[0].Str)
	if unit > datetime.Millennia && unit < datetime.ZoneSeconds {
		unit = datetime.NoUnit
	}
	if unit == datetime.NoUnit || unit > datetime.Millennia || unit == datetime.Weeks && t == types.Interval {
		return v, errUnit(args[0].Str, t, unit)
	}
	if t == types.Interval {
		v.Str, err = c.interval(decodeInterval(args[1].Str).Truncate(unit), nil)
		return v, err
	}
	zone := c.zoneOf(t)
	if len(args) > 2 {
		zone, err = c.zoneArgument(2, args[2].Str)
	}
	if err != nil || datetime.IsInfinite(args[1].Int) {
		return args[1], err
	}
	v.Int, err = datetime.Truncate(args[1].Int, unit, zone)
	return v, err
}
