package datetime

// A time with time zone is one integer that sorts as Postgres sorts the type:
// the time in UTC, above the zone's seconds west of UTC with a bias.
const (
	zoneBits = 18
	zoneBias = 1 << (zoneBits - 1)

	// MaxOffset is the farthest that a time's zone may be from UTC.
	MaxOffset = 16*Hour - Second
)

// JoinZoned returns a time of day in a zone that is offset east of UTC.
func JoinZoned(clock, offset int64) (int64, error) {
	if clock < 0 || clock > Day {
		return 0, ErrRange("time")
	} else if max(offset, -offset) > MaxOffset {
		return 0, explain(errDisplacement, "", string(AppendOffset(nil, offset, false)))
	}
	return (clock-offset)<<zoneBits + zoneBias - offset/Second, nil
}

// SplitZoned is the inverse of JoinZoned.
func SplitZoned(zoned int64) (clock, offset int64) {
	offset = (zoneBias - zoned&(1<<zoneBits-1)) * Second
	return zoned>>zoneBits + offset, offset
}

// ParseZoned reads a time with time zone. A named zone's offset is today's
// unless the text has a date.
func ParseZoned(text string, clock Clock) (int64, error) {
	r := reading{rest: text, context: clock, timeOnly: true, date: DateOf(FromTime(clock.Now))}
	if err := r.read(); err != nil {
		return 0, explain(err, "time with time zone", text)
	}
	if !r.hasOffset {
		r.offset = Offset(min(r.date, endOfTimestamps)*Day+r.clock, r.context.Zone)
	}
	return JoinZoned(r.clock, r.offset)
}
