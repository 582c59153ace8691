package function

import (
	"math"

	"dowse/sql/types"
	"dowse/sql/types/datetime"
)

type interval = datetime.Interval

func decodeInterval(s string) interval { return datetime.DecodeInterval(s) }

// interval returns a computed interval in its stored form.
func (c *Call) interval(i interval, err error) (string, error) {
	return c.keep(i.Append(c.scratch())), err
}

func init() {
	for name, f := range map[string]func(interval) (interval, error){
		"-": interval.Neg, "justify_hours": interval.JustifyHours, "justify_days": interval.JustifyDays, "justify_interval": interval.Justify,
	} {
		Define(name+"(interval) interval", Unary(func(c *Call, s string) (string, error) { return c.interval(f(decodeInterval(s))) }))
	}
	Define("+(interval, interval) interval", Binary(func(c *Call, a, b string) (string, error) {
		return c.interval(decodeInterval(a).Add(decodeInterval(b)))
	}))
	Define("-(interval, interval) interval", Binary(func(c *Call, a, b string) (string, error) {
		return c.interval(decodeInterval(a).Sub(decodeInterval(b)))
	}))
	times := Binary(func(c *Call, s string, f float64) (string, error) { return c.interval(decodeInterval(s).Times(f)) })
	Define("*(interval, float8) interval", times)
	Define("*(float8, interval) interval", swapped(times))
	Define("/(interval, float8) interval", Binary(func(c *Call, s string, f float64) (string, error) {
		return c.interval(decodeInterval(s).Over(f))
	}))
	Define("isfinite(interval) bool", pure1(func(string) int64 { return 1 }))
	Define("make_interval(years int4 = 0, months int4 = 0, weeks int4 = 0, days int4 = 0, "+
		"hours int4 = 0, mins int4 = 0, secs float8 = 0) interval", General(makeInterval))

	for name, average := range map[string]bool{"sum": false, "avg": true} {
		defineFold(name+"(interval) interval", fold[interval]{
			step: func(_ *Call, sum *interval, args []types.Value) (err error) {
				*sum, err = sum.Add(decodeInterval(args[0].Str))
				return err
			},
			finish: func(_ *Call, sum *interval, count int64) (_ types.Value, err error) {
				result := *sum
				if average {
					result, err = sum.Over(float64(count))
				}
				return types.Value{Str: result.Encode()}, err
			},
		})
	}
}

func makeInterval(c *Call, args []types.Value) (v types.Value, err error) {
	micros := math.RoundToEven(args[6].Float * 1e6)
	if isNaN(micros) || math.Abs(micros) >= math.MaxInt64 {
		return v, datetime.ErrRange("interval")
	}
	v.Str, err = c.interval(interval{Micros: int64(micros)}.Add(interval{
		Months: 12*args[0].Int + args[1].Int,
		Days:   7*args[2].Int + args[3].Int,
		Micros: args[4].Int*datetime.Hour + args[5].Int*datetime.Minute,
	}))
	return v, err
}
