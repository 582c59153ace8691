package types

import (
	"cmp"
	"encoding/binary"
	"strconv"
	"time"

	"dowse/sql/sqlerr"
	"dowse/sql/types/datetime"
)

// Zone returns the time zone, which is UTC where there is no session.
func (e *Env) Zone() *time.Location {
	if e == nil || e.Location == nil {
		return time.UTC
	}
	return e.Location
}

func (e *Env) clock() datetime.Clock {
	if e == nil || e.Now.IsZero() {
		return datetime.Clock{Now: time.Now(), Zone: e.Zone()}
	}
	return datetime.Clock{Now: e.Now, Zone: e.Zone()}
}

func intValue(n int64, err error) (Value, error) { return Value{Int: n}, err }

// checkedCodec is fixedCodec with a range for what it receives.
func checkedCodec(size int16, check func(n int64) (int64, error)) Codec {
	c := fixedCodec(size)
	unchecked := c.Receive
	c.Receive = func(data []byte) (Value, error) {
		v, err := unchecked(data)
		if err != nil {
			return Null, err
		}
		return intValue(check(v.Int))
	}
	return c
}

func dateCodec() Codec {
	c := checkedCodec(4, func(date int64) (int64, error) {
		if datetime.IsInfiniteDate(date) {
			return date, nil
		}
		return datetime.CheckDate(date)
	})
	c.Parse = func(env *Env, text string) (Value, error) { return intValue(datetime.ParseDate(text, env.clock())) }
	c.Format = func(_ *Env, dst []byte, v Value) []byte { return datetime.AppendDate(dst, v.Int) }
	return c
}

func timeCodec() Codec {
	c := checkedCodec(8, func(clock int64) (int64, error) {
		if clock < 0 || clock > datetime.Day {
			return 0, datetime.ErrRange("time")
		}
		return clock, nil
	})
	c.Parse = func(env *Env, text string) (Value, error) { return intValue(datetime.ParseTime(text, env.clock())) }
	c.Format = func(_ *Env, dst []byte, v Value) []byte { return datetime.AppendClock(dst, v.Int) }
	c.Modifier, c.Fit = precisionModifier, fitPrecision
	return c
}

func timetzCodec() Codec {
	return Codec{
		Parse: func(env *Env, text string) (Value, error) { return intValue(datetime.ParseZoned(text, env.clock())) },
		Format: func(_ *Env, dst []byte, v Value) []byte {
			clock, offset := datetime.SplitZoned(v.Int)
			return datetime.AppendOffset(datetime.AppendClock(dst, clock), offset, false)
		},
		Receive: func(data []byte) (Value, error) {
			if err := checkLength(data, int(Timetz.Size)); err != nil {
				return Null, err
			}
			west := int64(int32(binary.BigEndian.Uint32(data[8:])))
			return intValue(datetime.JoinZoned(int64(binary.BigEndian.Uint64(data)), -west*datetime.Second))
		},
		Send: func(dst []byte, v Value) []byte {
			clock, offset := datetime.SplitZoned(v.Int)
			return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(clock)), uint32(-offset/datetime.Second))
		},
		Compare:   compareInts,
		AppendKey: appendIntKey,
		Modifier:  precisionModifier,
		Fit: func(v Value, modifier int32, _ bool) (Value, error) {
			clock, offset := datetime.SplitZoned(v.Int)
			return intValue(datetime.JoinZoned(datetime.RoundMicros(clock, int(modifier)), offset))
		},
	}
}

func timestampCodec(zoned bool) Codec {
	c := checkedCodec(8, func(timestamp int64) (int64, error) {
		if datetime.IsInfinite(timestamp) {
			return timestamp, nil
		}
		return datetime.Join(0, timestamp)
	})
	c.Parse = func(env *Env, text string) (Value, error) {
		return intValue(datetime.ParseTimestamp(text, env.clock(), zoned))
	}
	c.Format = func(env *Env, dst []byte, v Value) []byte {
		if zoned {
			return datetime.AppendTimestamp(dst, v.Int, env.Zone(), datetime.SQLStyle)
		}
		return datetime.AppendTimestamp(dst, v.Int, nil, datetime.SQLStyle)
	}
	c.Modifier, c.Fit = precisionModifier, fitPrecision
	return c
}

func precisionModifier(args []int32) (int32, error) {
	if len(args) != 1 || args[0] < 0 {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "invalid type modifier")
	}
	return min(args[0], 6), nil
}

func fitPrecision(v Value, modifier int32, _ bool) (Value, error) {
	return Value{Int: datetime.RoundMicros(v.Int, int(modifier))}, nil
}

// An interval's modifier is a set of fields in its high half, numbered as
// Postgres's grammar numbers them, and a precision in its low half.
const (
	allIntervalFields = 0x7FFF
	fullPrecision     = 0xFFFF
)

var intervalFields = []struct {
	bit  int32
	unit datetime.Unit
	name string
}{
	{1 << 2, datetime.Years, "year"}, {1 << 1, datetime.Months, "month"}, {1 << 3, datetime.Days, "day"},
	{1 << 10, datetime.Hours, "hour"}, {1 << 11, datetime.Minutes, "minute"}, {1 << 12, datetime.Seconds, "second"},
}

// intervalRange returns the largest and the smallest field that a modifier names.
func intervalRange(modifier int32) (first, last datetime.Unit) {
	last = datetime.Seconds
	for _, field := range intervalFields {
		if modifier>>16&field.bit != 0 {
			first, last = cmp.Or(first, field.unit), field.unit
		}
	}
	return first, last
}

func intervalSuffix(modifier int32) (suffix string) {
	if first, last := intervalRange(modifier); modifier>>16 != allIntervalFields {
		for _, field := range intervalFields {
			switch field.unit {
			case first:
				suffix = " " + field.name
			case last:
				suffix += " to " + field.name
			}
		}
	}
	if precision := modifier & fullPrecision; precision != fullPrecision {
		suffix += "(" + strconv.Itoa(int(precision)) + ")"
	}
	return suffix
}

// ParseInterval reads the literal of an interval with a modifier, which gives
// a bare number its unit, as in INTERVAL '3' DAY.
func ParseInterval(text string, modifier int32) (Value, error) {
	first, last := intervalRange(modifier)
	interval, err := datetime.ParseInterval(text, first, last)
	return Value{Str: interval.Encode()}, err
}

func intervalCodec() Codec {
	decode := func(v Value) datetime.Interval { return datetime.DecodeInterval(v.Str) }
	return Codec{
		Parse: func(_ *Env, text string) (Value, error) { return ParseInterval(text, NoModifier) },
		Format: func(env *Env, dst []byte, v Value) []byte {
			if env != nil && env.ISOIntervals {
				return decode(v).AppendISO(dst)
			}
			return decode(v).AppendText(dst)
		},
		Receive: func(data []byte) (Value, error) {
			return Value{Str: string(data)}, checkLength(data, datetime.IntervalSize)
		},
		Send:    sendString,
		Compare: func(a, b Value) int { return decode(a).Compare(decode(b)) },
		// The key is that of the span's two integers.
		AppendKey: func(dst []byte, v Value) []byte {
			days, micros := decode(v).Span()
			return appendIntKey(appendIntKey(dst, Value{Int: days}), Value{Int: micros})
		},
		Modifier: func(args []int32) (modifier int32, err error) {
			precision := int32(fullPrecision)
			if len(args) != 1 {
				precision, err = precisionModifier(args[min(1, len(args)):])
			}
			if err != nil {
				return 0, err
			}
			return args[0]&allIntervalFields<<16 | precision, nil
		},
		Fit: func(v Value, modifier int32, _ bool) (Value, error) {
			interval := decode(v)
			if _, last := intervalRange(modifier); last != datetime.Seconds {
				interval = interval.Truncate(last)
			}
			interval.Micros = datetime.RoundMicros(interval.Micros, int(modifier&fullPrecision))
			return Value{Str: interval.Encode()}, nil
		},
	}
}
