package function

import (
	"cmp"
	"strconv"
	"strings"

	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/numeric"
)

func init() {
	Define("concat(any...) text stable nulls", General(func(c *Call, args []types.Value) (types.Value, error) {
		return c.join(args, 0, "")
	}))
	Define("concat_ws(text, any...) text stable nulls", General(func(c *Call, args []types.Value) (types.Value, error) {
		if args[0].Null {
			return types.Null, nil
		}
		return c.join(args, 1, args[0].Str)
	}))
	Define("format(text) text stable nulls", General(format))
	Define("format(text, any...) text stable nulls", General(format))
	Define("quote_ident(text) text", pure1(parser.QuoteName))
	quote := General(func(c *Call, args []types.Value) (types.Value, error) {
		if args[0].Null {
			return types.Value{Str: "NULL"}, nil
		}
		return types.Value{Str: quoteLiteral(c.asText(0, args[0]))}, nil
	})
	Define("quote_literal(text) text", quote)
	Define("quote_literal(anyelement) text stable", quote)
	Define("quote_nullable(text) text nulls", quote)
	Define("quote_nullable(anyelement) text stable nulls", quote)
	Define("pg_size_pretty(int8) text", pure1(func(n int64) string { return prettySize(numeric.FromInt(n)) }))
	Define("pg_size_pretty(numeric) text", pure1(func(s string) string { return prettySize(numeric.Decode(s)) }))
}

// join writes the arguments from the given one on, leaving out NULLs.
func (c *Call) join(args []types.Value, from int, separator string) (types.Value, error) {
	if err := checkSize(totalSize(args[from:]) + int64(len(args)*len(separator))); err != nil {
		return types.Null, err
	}
	joined, between := c.scratch(), ""
	for i := from; i < len(args); i++ {
		if !args[i].Null {
			joined, between = c.Args[i].Type.Format(c.env(), append(joined, between...), args[i]), separator
		}
	}
	return types.Value{Str: c.keep(joined)}, nil
}

func quoteLiteral(s string) string {
	quoted := parser.QuoteString(s)
	if strings.Contains(s, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// formatter reads the specifiers of format, %[position$][-][width]type.
type formatter struct {
	call *Call
	args []types.Value
	rest string
	last int // the argument used last
}

func format(c *Call, args []types.Value) (types.Value, error) {
	if args[0].Null {
		return types.Null, nil
	}
	f := formatter{call: c, args: args, rest: args[0].Str}
	var result []byte
	for {
		plain, rest, found := strings.Cut(f.rest, "%")
		if result, f.rest = append(result, plain...), rest; !found {
			return types.Value{Str: types.Freeze(result)}, nil
		}
		field, err := f.field()
		if err == nil {
			err = cmp.Or(checkSize(int64(len(result)+len(field))), c.charge(2*int64(len(field))))
		}
		if err != nil {
			return types.Null, err
		}
		result = append(result, field...)
	}
}

func (f *formatter) take(prefix string) (found bool) {
	f.rest, found = strings.CutPrefix(f.rest, prefix)
	return found
}

// number reads digits that the suffix follows, or gives -1.
func (f *formatter) number(suffix string) int {
	after := strings.TrimLeft(f.rest, "0123456789")
	if len(after) == len(f.rest) || !strings.HasPrefix(after, suffix) {
		return -1
	}
	n, _ := strconv.ParseInt(f.rest[:len(f.rest)-len(after)], 10, 32) // too large a number saturates
	f.rest = after[len(suffix):]
	return int(n)
}

// argument returns the text of the argument at a position, or the next for -1.
func (f *formatter) argument(position int) (types.Value, error) {
	if f.last++; position >= 0 {
		f.last = position
	}
	switch {
	case f.last == 0:
		return types.Null, errParameter("format specifies argument 0, but arguments are numbered from 1")
	case f.last >= len(f.args):
		return types.Null, errParameter("too few arguments for format()")
	case f.args[f.last].Null:
		return types.Null, nil
	}
	return types.Value{Str: f.call.text(f.last, f.args[f.last])}, nil
}

func (f *formatter) width() (int, error) {
	if !f.take("*") {
		return max(f.number(""), 0), nil
	}
	v, err := f.argument(f.number("$"))
	if err == nil && !v.Null {
		v, err = types.Int4.Parse(nil, v.Str)
	}
	return int(v.Int), err
}

func (f *formatter) field() (string, error) {
	const hint = `For a single "%%" use "%%%%".`
	if f.take("%") {
		return "%", nil
	}
	position, left := f.number("$"), f.take("-")
	width, err := f.width()
	if err != nil {
		return "", err
	}
	kind := f.rest[:types.CharOffset(f.rest, 1)]
	if kind == "" {
		return "", errParameter("unterminated format() type specifier").WithHint(hint)
	} else if !strings.Contains("sIL", kind) {
		return "", errParameter(`unrecognized format() type specifier "%s"`, kind).WithHint(hint)
	}
	f.take(kind)
	v, err := f.argument(position)
	switch {
	case err != nil:
		return "", err
	case kind == "I" && v.Null:
		return "", sqlerr.New(sqlerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case kind == "I":
		v.Str = parser.QuoteName(v.Str)
	case kind == "L" && v.Null:
		v.Str = "NULL"
	case kind == "L":
		v.Str = quoteLiteral(v.Str)
	}
	return f.call.pad(v.Str, max(width, -width, int(countCharacters(v.Str))), " ", !left && width > 0)
}

// prettySize uses the smallest unit that keeps the number under 10240.
func prettySize(size number) string {
	limit := numeric.FromInt(10 << 10)
	shown, unit := size, "bytes"
	for i, larger := range []string{"kB", "MB", "GB", "TB", "PB"} {
		if numeric.Compare(shown.Abs(), limit) < 0 {
			break
		}
		halves, _ := numeric.DivTrunc(size, numeric.FromInt(512<<(10*i))) // the divisor is not zero
		shown, unit = numeric.Mul(halves, numeric.New(5, 1)).Round(0), larger
	}
	return shown.String() + " " + unit
}
