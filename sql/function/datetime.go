package function

import (
	"math"
	"strings"
	"time"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/datetime"
)

func init() {
	defineClocks()
	defineDateTimeCasts()
	defineDateArithmetic()
	defineZoneConversions()
	defineConstructors()
	defineZonedTimes()
	for _, t := range []*types.Type{types.Timestamp, types.Timestamptz} {
		defineTimestampFunctions(t)
	}
	for _, t := range []*types.Type{types.Time, types.Timestamp, types.Timestamptz} {
		Define(forType(t, "overlaps(T, T, T, T) bool nulls"), General(overlaps))
		Define(forType(t, "overlaps(T, interval, T, interval) bool nulls")+stableIfZoned(t), General(overlaps))
	}
}

func stableIfZoned(t *types.Type) string {
	if t == types.Timestamptz {
		return " stable"
	}
	return ""
}

// zoneOf returns the zone whose calendar a type's values follow.
func (c *Call) zoneOf(t *types.Type) *time.Location {
	if t == types.Timestamptz {
		return c.env().Zone()
	}
	return time.UTC
}

func (c *Call) wallNow() int64 { return datetime.ToWall(datetime.FromTime(c.Now), c.Zone()) }

func clockOf(timestamp int64) int64 {
	_, clock := datetime.Split(timestamp)
	return clock
}

func defineClocks() {
	define := func(names, rest string, read func(c *Call) int64) {
		defineAs(names, rest, General(func(c *Call, args []types.Value) (types.Value, error) {
			if len(args) == 0 {
				return types.Value{Int: read(c)}, nil
			}
			return types.Value{Int: datetime.RoundMicros(read(c), int(args[0].Int))}, nil
		}))
	}
	now := func(c *Call) int64 { return datetime.FromTime(c.Now) }
	define("now transaction_timestamp", "() timestamptz stable", now)
	define("statement_timestamp", "() timestamptz stable", func(c *Call) int64 { return datetime.FromTime(c.StatementStart) })
	define("clock_timestamp", "() timestamptz volatile", func(*Call) int64 { return datetime.FromTime(time.Now()) })
	define("current_date", "() date stable", func(c *Call) int64 { return datetime.DateOf(c.wallNow()) })
	for _, precision := range []string{"()", "(int4)"} {
		define("current_timestamp", precision+" timestamptz stable", now)
		define("localtimestamp", precision+" timestamp stable", (*Call).wallNow)
		define("localtime", precision+" time stable", func(c *Call) int64 { return clockOf(c.wallNow()) })
	}
}

func defineDateTimeCasts() {
	for _, t := range []*types.Type{types.Timestamp, types.Timestamptz} {
		fromDate := defineCast(types.Date, t, Implicit, Unary(func(c *Call, date int64) (int64, error) {
			midnight, err := datetime.Midnight(date)
			if err != nil {
				return 0, err
			}
			return datetime.FromWall(midnight, c.zoneOf(t))
		}))
		toDate := defineCast(t, types.Date, Assignment, Unary(func(c *Call, timestamp int64) (int64, error) {
			return datetime.DateOf(datetime.ToWall(timestamp, c.zoneOf(t))), nil
		}))
		toTime := defineCast(t, types.Time, Assignment, Unary(func(c *Call, timestamp int64) (int64, error) {
			if datetime.IsInfinite(timestamp) {
				return 0, ErrNull
			}
			return clockOf(datetime.ToWall(timestamp, c.zoneOf(t))), nil
		}))
		if t == types.Timestamptz {
			fromDate.Volatility, toDate.Volatility, toTime.Volatility = Stable, Stable, Stable
		}
	}
	defineCast(types.Timestamp, types.Timestamptz, Implicit, Unary(func(c *Call, wall int64) (int64, error) {
		return datetime.FromWall(wall, c.env().Zone())
	})).Volatility = Stable
	defineCast(types.Timestamptz, types.Timestamp, Assignment, Unary(func(c *Call, instant int64) (int64, error) {
		return toWall(instant, c.env().Zone())
	})).Volatility = Stable
	defineCast(types.Time, types.Interval, Implicit, Unary(func(c *Call, clock int64) (string, error) {
		return c.interval(interval{Micros: clock}, nil)
	}))
	defineCast(types.Interval, types.Time, Assignment, pure1(func(s string) int64 { return clockOf(decodeInterval(s).Micros) }))
}

func defineZonedTimes() {
	ofInstant := func(c *Call, instant int64) (int64, error) {
		if datetime.IsInfinite(instant) {
			return 0, ErrNull
		}
		return datetime.JoinZoned(clockOf(datetime.ToWall(instant, c.Zone())), datetime.Offset(instant, c.Zone()))
	}
	Define("current_time(int4 = 6) timetz stable", Unary(func(c *Call, precision int64) (int64, error) {
		return ofInstant(c, datetime.RoundMicros(datetime.FromTime(c.Now), int(precision)))
	}))
	defineCast(types.Timestamptz, types.Timetz, Assignment, Unary(ofInstant)).Volatility = Stable
	defineCast(types.Time, types.Timetz, Implicit, Unary(func(c *Call, clock int64) (int64, error) {
		return datetime.JoinZoned(clock, datetime.Offset(datetime.FromTime(c.Now), c.Zone()))
	})).Volatility = Stable
	defineCast(types.Timetz, types.Time, Assignment, pure1(func(zoned int64) int64 {
		clock, _ := datetime.SplitZoned(zoned)
		return clock
	}))
}

func toWall(instant int64, zone *time.Location) (int64, error) {
	if datetime.IsInfinite(instant) {
		return instant, nil
	}
	return datetime.Join(0, datetime.ToWall(instant, zone))
}

func addDays(date, days int64) (int64, error) {
	if datetime.IsInfiniteDate(date) {
		return date, nil
	}
	return datetime.CheckDate(date + days)
}

// shift adds an interval to a date, time or timestamp of type t.
func (c *Call) shift(t *types.Type, value int64, by interval) (_ int64, err error) {
	switch t {
	case types.Time:
		return clockOf(value + by.Micros%datetime.Day), nil
	case types.Date:
		if value, err = datetime.Midnight(value); err != nil {
			return 0, err
		}
	}
	return by.AddTo(value, c.zoneOf(t))
}

func defineDateArithmetic() {
	for t, result := range map[*types.Type]string{
		types.Date: "timestamp", types.Time: "time", types.Timestamp: "timestamp", types.Timestamptz: "timestamptz stable",
	} {
		add := Binary(func(c *Call, value int64, by string) (int64, error) { return c.shift(t, value, decodeInterval(by)) })
		Define(forType(t, "+(T, interval) ")+result, add)
		Define(forType(t, "+(interval, T) ")+result, swapped(add))
		Define(forType(t, "-(T, interval) ")+result, Binary(func(c *Call, value int64, by string) (int64, error) {
			back, err := decodeInterval(by).Neg()
			if err != nil {
				return 0, err
			}
			return c.shift(t, value, back)
		}))
	}
	Define("+(date, int4) date", try2(addDays))
	Define("+(int4, date) date", swapped(try2(addDays)))
	Define("-(date, int4) date", try2(func(date, days int64) (int64, error) { return addDays(date, -days) }))
	Define("-(date, date) int4", try2(func(a, b int64) (int64, error) {
		if datetime.IsInfiniteDate(a) || datetime.IsInfiniteDate(b) {
			return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
		}
		return a - b, nil
	}))
	combine := Binary(func(c *Call, date, clock int64) (int64, error) {
		return c.shift(types.Date, date, interval{Micros: clock})
	})
	Define("+(date, time) timestamp", combine)
	Define("+(time, date) timestamp", swapped(combine))
	Define("-(time, time) interval", Binary(func(c *Call, a, b int64) (string, error) { return c.interval(interval{Micros: a - b}, nil) }))
	Define("isfinite(date) bool", pure1(func(date int64) int64 { return truth(!datetime.IsInfiniteDate(date)) }))
}

func defineTimestampFunctions(t *types.Type) {
	Define(forType(t, "-(T, T) interval"), Binary(func(c *Call, a, b int64) (string, error) { return c.interval(datetime.Between(a, b)) }))
	Define(forType(t, "isfinite(T) bool"), pure1(func(timestamp int64) int64 { return truth(!datetime.IsInfinite(timestamp)) }))
	Define(forType(t, "age(T, T) interval"), Binary(func(c *Call, a, b int64) (string, error) {
		return c.interval(datetime.Age(datetime.ToWall(a, c.zoneOf(t)), datetime.ToWall(b, c.zoneOf(t))))
	}))
	Define(forType(t, "age(T) interval stable"), Unary(func(c *Call, then int64) (string, error) {
		return c.interval(datetime.Age(c.wallNow()-clockOf(c.wallNow()), datetime.ToWall(then, c.zoneOf(t))))
	}))
	Define(forType(t, "date_bin(interval, T, T) T"), Ternary(func(_ *Call, stride string, timestamp, origin int64) (int64, error) {
		return bin(decodeInterval(stride), timestamp, origin)
	}))
}

func bin(stride interval, timestamp, origin int64) (int64, error) {
	if datetime.IsInfinite(timestamp) {
		return timestamp, nil
	}
	length, err := interval{Micros: stride.Micros}.AddTimes(stride.Days, interval{Micros: datetime.Day})
	switch {
	case err != nil:
		return 0, err
	case datetime.IsInfinite(origin):
		return 0, datetime.ErrRange("origin")
	case stride.Months != 0:
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case length.Micros <= 0:
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	past := (timestamp%length.Micros - origin%length.Micros) % length.Micros
	if past < 0 {
		past += length.Micros
	}
	return interval{Micros: -past}.AddTo(timestamp, time.UTC)
}

// zoneArgument reads argument i as a zone: a name, or an interval east of UTC.
func (c *Call) zoneArgument(i int, s string) (*time.Location, error) {
	return remember(c, s, func() (*time.Location, error) {
		if c.Args[i].Type != types.Interval {
			return datetime.FindZone(s)
		}
		offset := decodeInterval(s)
		if offset.Months != 0 || offset.Days != 0 {
			return nil, errParameter(`interval time zone "%s" must not include months or days`, offset.AppendText(nil))
		}
		return datetime.FixedZone(offset.Micros % (1000 * datetime.Day)), nil
	})
}

func defineZoneConversions() {
	for rest, convert := range map[string]func(int64, *time.Location) (int64, error){
		"timestamptz) timestamp": toWall, "timestamp) timestamptz": datetime.FromWall,
	} {
		kernel := Binary(func(c *Call, name string, timestamp int64) (int64, error) {
			zone, err := c.zoneArgument(0, name)
			if err != nil {
				return 0, err
			}
			return convert(timestamp, zone)
		})
		Define("timezone(text, "+rest, kernel)
		Define("timezone(interval, "+rest, kernel)
		Define("timezone("+rest+" stable", Unary(func(c *Call, timestamp int64) (int64, error) { return convert(timestamp, c.Zone()) }))
	}
}

func defineConstructors() {
	const date, clock = "year int4, month int4, mday int4", "hour int4, min int4, sec float8"
	Define("make_date(year int4, month int4, day int4) date", General(func(_ *Call, args []types.Value) (v types.Value, err error) {
		v.Int, err = makeDate(args)
		return v, err
	}))
	Define("make_time("+clock+") time", General(func(_ *Call, args []types.Value) (v types.Value, err error) {
		v.Int, err = makeTime(args)
		return v, err
	}))
	Define("make_timestamp("+date+", "+clock+") timestamp", General(makeTimestamp))
	Define("make_timestamptz("+date+", "+clock+") timestamptz stable", General(makeTimestamp))
	Define("make_timestamptz("+date+", "+clock+", timezone text) timestamptz stable", General(makeTimestamp))
	Define("to_timestamp(float8) timestamptz", try1(func(seconds float64) (int64, error) {
		micros := math.RoundToEven((seconds + float64(datetime.UnixEpoch*datetime.Day/datetime.Second)) * 1e6)
		switch {
		case math.IsInf(seconds, 1):
			return datetime.AfterAll, nil
		case math.IsInf(seconds, -1):
			return datetime.BeforeAll, nil
		case math.Abs(micros) < math.MaxInt64:
			return datetime.Join(0, int64(micros))
		}
		return 0, datetime.ErrRange("timestamp")
	}))
}

func makeDate(args []types.Value) (int64, error) {
	written, month, day := int(args[0].Int), int(args[1].Int), int(args[2].Int)
	year := written + int(truth(written < 0))
	if written == 0 || !datetime.IsValidDate(year, month, day) {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", year, month, day)
	}
	return datetime.CheckDate(datetime.NewDate(year, month, day))
}

func makeTime(args []types.Value) (int64, error) {
	hour, minute, second := args[0].Int, args[1].Int, args[2].Float
	clock := hour*datetime.Hour + minute*datetime.Minute + int64(math.RoundToEven(second*1e6))
	if uint64(hour) <= 24 && uint64(minute) < 60 && second >= 0 && second <= 60 && clock <= datetime.Day {
		return clock, nil
	}
	return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02g", hour, minute, second)
}

func makeTimestamp(c *Call, args []types.Value) (v types.Value, err error) {
	date, err := makeDate(args)
	if err != nil {
		return v, err
	}
	clock, err := makeTime(args[3:])
	if err != nil {
		return v, err
	}
	if v.Int, err = datetime.Join(date, clock); err != nil {
		return v, err
	}
	zone := c.zoneOf(c.Out.Type)
	if len(args) > 6 {
		if zone, err = literalZone(args[6].Str); err != nil {
			return v, err
		}
	}
	v.Int, err = datetime.FromWall(v.Int, zone)
	return v, err
}

// literalZone reads a zone as a timestamp's text has it, where +09 is east of UTC.
func literalZone(name string) (*time.Location, error) {
	if strings.IndexAny(name, "+-") != 0 {
		return datetime.FindZone(name)
	}
	zoned, err := datetime.ParseZoned("00:00"+name, datetime.Clock{Zone: time.UTC})
	if err != nil {
		return nil, errParameter(`time zone "%s" not recognized`, name)
	}
	_, offset := datetime.SplitZoned(zoned)
	return datetime.FixedZone(offset), nil
}

// overlaps is true when two periods share a moment, even if an end is unknown.
func overlaps(c *Call, args []types.Value) (_ types.Value, err error) {
	for i := 0; i < len(args); i += 2 {
		start, end := &args[i], &args[i+1]
		if c.Args[i+1].Type == types.Interval {
			if end.Null = end.Null || start.Null; !end.Null {
				if end.Int, err = c.shift(c.Args[i].Type, start.Int, decodeInterval(end.Str)); err != nil {
					return types.Null, err
				}
			}
		}
		if start.Null || !end.Null && start.Int > end.Int {
			*start, *end = *end, *start
		}
	}
	early, late := args[:2], args[2:]
	if early[0].Int > late[0].Int {
		early, late = late, early
	}
	switch {
	case early[0].Null || late[0].Null || early[1].Null:
		return types.Null, nil
	case early[0].Int < late[0].Int && late[0].Int < early[1].Int:
		return types.BoolValue(true), nil
	case late[1].Null:
		return types.Null, nil
	}
	return types.BoolValue(early[0].Int == late[0].Int), nil
}
