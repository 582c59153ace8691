package function

import (
	"cmp"
	"slices"
	"time"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/datetime"
	"dowse/sql/types/document"
)

// The functions here write JSON text. For jsonb they then parse it.
func init() {
	for _, t := range []*types.Type{types.JSON, types.JSONB} {
		Define(forType(t, "to_T(anyelement) T stable"), buildJSON(convertToJSON))
		for _, arguments := range []string{"()", "(any...)"} {
			Define(forType(t, "T_build_array"+arguments+" T stable nulls"), buildJSON(buildJSONArray))
			Define(forType(t, "T_build_object"+arguments+" T stable nulls"), buildJSON(buildJSONObject))
		}
		Define(forType(t, "T_object(text[]) T"), buildJSON(objectFromTexts))
		Define(forType(t, "T_object(text[], text[]) T"), buildJSON(objectFromTexts))
		Define(forType(t, "T_strip_nulls(T) T"), buildJSON(func(c *Call, dst []byte, args []types.Value) ([]byte, error) {
			return document.Text(t.Format(nil, nil, args[0])).AppendWithoutNulls(dst), nil
		}))
		defineFold(forType(t, "T_agg(anyelement) T stable nulls"), fold[[]byte]{step: collectJSON, finish: enclose("[", "]"), keepsInput: true})
		defineFold(forType(t, "T_object_agg(any, any) T stable nulls"), fold[[]byte]{step: collectJSON, finish: enclose("{ ", " }"), keepsInput: true})
	}
	Define("row_to_json(record) json stable", buildJSON(convertToJSON))
	Define("array_to_json(anyarray) json stable", buildJSON(convertToJSON))
}

func buildJSON(write func(c *Call, dst []byte, args []types.Value) ([]byte, error)) Kernel {
	return General(func(c *Call, args []types.Value) (types.Value, error) {
		if err := checkSize(totalSize(args)); err != nil {
			return types.Null, err
		}
		text, err := write(c, c.scratch(), args)
		if err = cmp.Or(err, checkSize(int64(len(text)))); err != nil {
			return types.Null, err
		}
		return c.Out.Type.Parse(nil, c.keep(text))
	})
}

// appendJSON appends any SQL value as JSON.
func (c *Call) appendJSON(dst []byte, t *types.Type, v types.Value) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t == types.Bool:
		return append(dst, boolText(v.Int)...)
	case t == types.JSON || t == types.JSONB:
		return t.Format(nil, dst, v)
	case t.Category == types.StringCategory:
		return document.AppendQuoted(dst, v.Str)
	case t.Elem != nil:
		cursor := types.Array(v.Str).Cursor()
		return c.appendJSONList(dst, t.Elem, types.Array(v.Str).Dimensions(), &cursor)
	case t == types.Record:
		dst = append(dst, '{')
		separator := ""
		for field := range types.Fields(v.Str) {
			dst = append(document.AppendQuoted(append(dst, separator...), field.Name), ':')
			dst, separator = c.appendJSON(dst, field.Type, field.Value), ","
		}
		return append(dst, '}')
	case t == types.Timestamp || t == types.Timestamptz:
		var zone *time.Location
		if t == types.Timestamptz {
			zone = c.env().Zone()
		}
		return append(datetime.AppendTimestamp(append(dst, '"'), v.Int, zone, datetime.JSONStyle), '"')
	}
	start := len(dst)
	dst = t.Format(c.env(), dst, v)
	if t.Category == types.NumericCategory && t != types.Oid && !t.IsObject() && document.IsNumber(types.Freeze(dst[start:])) {
		return dst
	}
	return document.AppendQuoted(dst[:start], string(dst[start:]))
}

func (c *Call) appendJSONList(dst []byte, elem *types.Type, dimensions []types.Dimension, cursor *types.ArrayCursor) []byte {
	dst = append(dst, '[')
	for i := int32(0); len(dimensions) > 0 && i < dimensions[0].Length; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		if len(dimensions) > 1 {
			dst = c.appendJSONList(dst, elem, dimensions[1:], cursor)
		} else {
			v, _ := cursor.Next()
			dst = c.appendJSON(dst, elem, v)
		}
	}
	return append(dst, ']')
}

// appendJSONKey appends a scalar as an object's key, with the colon after it.
func (c *Call) appendJSONKey(dst []byte, t *types.Type, v types.Value) ([]byte, error) {
	switch {
	case v.Null && c.Out.Type == types.JSONB:
		return nil, errParameter("key must not be null")
	case v.Null:
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
	case t.Elem != nil || t == types.Record || t == types.JSON || t == types.JSONB:
		return nil, errParameter("key value must be scalar, not array, composite, or json")
	}
	start := len(dst)
	if dst = c.appendJSON(dst, t, v); dst[start] != '"' {
		dst = append(slices.Insert(dst, start, '"'), '"')
	}
	return append(dst, " : "...), nil
}

func convertToJSON(c *Call, dst []byte, args []types.Value) ([]byte, error) {
	return c.appendJSON(dst, c.Args[0].Type, args[0]), nil
}

func buildJSONArray(c *Call, dst []byte, args []types.Value) ([]byte, error) {
	dst = append(dst, '[')
	for i, v := range args {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = c.appendJSON(dst, c.Args[i].Type, v)
	}
	return append(dst, ']'), nil
}

func buildJSONObject(c *Call, dst []byte, args []types.Value) ([]byte, error) {
	if len(args)%2 != 0 {
		return nil, errParameter("argument list must have even number of elements")
	}
	return c.appendJSONObject(dst, args, func(i int) *types.Type { return c.Args[i].Type })
}

func (c *Call) appendJSONObject(dst []byte, pairs []types.Value, typeOf func(i int) *types.Type) (_ []byte, err error) {
	dst = append(dst, '{')
	for i := 0; i < len(pairs); i += 2 {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if dst, err = c.appendJSONKey(dst, typeOf(i), pairs[i]); err != nil {
			return nil, err
		}
		dst = c.appendJSON(dst, typeOf(i+1), pairs[i+1])
	}
	return append(dst, '}'), nil
}

func objectFromTexts(c *Call, dst []byte, args []types.Value) ([]byte, error) {
	pairs := types.Array(args[0].Str).Values()
	if len(args) > 1 {
		keys, values := pairs, types.Array(args[1].Str).Values()
		if pairs = nil; len(keys) != len(values) {
			return nil, errSubscript("mismatched array dimensions")
		}
		for i, key := range keys {
			pairs = append(pairs, key, values[i])
		}
	}
	if types.Array(args[0].Str).Rank() > 2 {
		return nil, errSubscript("wrong number of array subscripts")
	} else if columns, ok := dimensionOf(args[0].Str, 2); ok && columns.Length != 2 {
		return nil, errSubscript("array must have two columns")
	} else if len(pairs)%2 != 0 {
		return nil, errSubscript("array must have even number of elements")
	}
	return c.appendJSONObject(dst, pairs, func(int) *types.Type { return types.Text })
}

// collectJSON adds an element, or with two arguments a member.
func collectJSON(c *Call, text *[]byte, args []types.Value) (err error) {
	last := len(args) - 1
	t := c.Args[last].Type
	if len(*text) > 0 {
		if *text = append(*text, ", "...); last == 0 && !args[0].Null && (t.Elem != nil || t == types.Record) {
			*text = append(*text, "\n "...)
		}
	}
	if last > 0 {
		*text, err = c.appendJSONKey(*text, c.Args[0].Type, args[0])
	}
	*text = c.appendJSON(*text, t, args[last])
	return cmp.Or(err, checkSize(int64(len(*text))))
}

func enclose(opener, closer string) func(*Call, *[]byte, int64) (types.Value, error) {
	return func(c *Call, text *[]byte, _ int64) (types.Value, error) {
		return c.Out.Type.Parse(nil, opener+string(*text)+closer)
	}
}
