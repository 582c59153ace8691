package function

import (
	"cmp"
	"time"

	"dowse/sql/function/template"
	"dowse/sql/types"
	"dowse/sql/types/datetime"
)

func init() {
	for _, t := range []*types.Type{types.Timestamp, types.Timestamptz} {
		Define(forType(t, "to_char(T, text) text stable"), Binary(func(c *Call, timestamp int64, picture string) (string, error) {
			var zone *time.Location
			if datetime.IsInfinite(timestamp) || picture == "" {
				return "", ErrNull
			} else if t == types.Timestamptz {
				zone = c.Zone()
			}
			text, err := c.timeTemplate(picture).AppendTimestamp(c.scratch(), timestamp, zone)
			return c.keep(text), err
		}))
	}
	Define("to_char(interval, text) text stable", Binary(func(c *Call, s, picture string) (string, error) {
		if picture == "" {
			return "", ErrNull
		}
		text, err := c.timeTemplate(picture).AppendInterval(c.scratch(), decodeInterval(s))
		return c.keep(text), err
	}))
	Define("to_date(text, text) date stable", Binary(func(c *Call, text, picture string) (int64, error) {
		wall, _, err := c.timeTemplate(picture).ParseTime(text)
		return datetime.DateOf(wall), err
	}))
	Define("to_timestamp(text, text) timestamptz stable", Binary(func(c *Call, text, picture string) (int64, error) {
		wall, zone, err := c.timeTemplate(picture).ParseTime(text)
		if err != nil {
			return 0, err
		}
		return datetime.FromWall(wall, cmp.Or(zone, c.Zone()))
	}))

	for _, t := range []*types.Type{types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric} {
		Define(forType(t, "to_char(T, text) text stable"), General(func(c *Call, args []types.Value) (types.Value, error) {
			picture, err := c.numberTemplate(args[1].Str)
			if err != nil {
				return types.Null, err
			}
			return types.Value{Str: picture.Format(asNumber(t, args[0]))}, nil
		}))
	}
	Define("to_number(text, text) numeric stable", Binary(func(c *Call, text, source string) (string, error) {
		picture, err := c.numberTemplate(source)
		if err != nil || source == "" {
			return "", orNull(err)
		}
		return c.number(picture.Parse(text))
	}))
}

func (c *Call) timeTemplate(picture string) template.Template {
	t, _ := remember(c, picture, func() (template.Template, error) { return template.ForTime(picture), nil })
	return t
}

func (c *Call) numberTemplate(picture string) (*template.Number, error) {
	return remember(c, picture, func() (*template.Number, error) { return template.ForNumber(picture) })
}
