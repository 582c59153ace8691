package function

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// The functions behind SQL's special syntax. The binder casts their arguments
// and sets the call's type itself.
var (
	// MakeArray is ARRAY[...]: of elements, or of arrays of the call's own type.
	MakeArray = Define("make_array(any...) anyarray nulls", General(makeArray))
	// Subscript is array[i][j]...
	Subscript = Define("array_subscript(anyarray, int4...) anyelement", General(subscript))
	// Slice is array[lower:upper]..., with two bounds for each dimension. An
	// omitted one is math.MinInt32 or math.MaxInt32.
	Slice = Define("array_slice(anyarray, int4...) anyarray", General(slice))
	// AssignSubscript is the array after SET array[i]... = value.
	AssignSubscript = Define("array_assign(anyarray, anyelement, int4...) anyarray nulls", General(assignSubscript))
	// AssignSlice is the array after SET array[lower:upper]... = value.
	AssignSlice = Define("array_assign_slice(anyarray, anyarray, int4...) anyarray nulls", General(assignSlice))

	// MakeRow is ROW(...), with fields named f1, f2 and so on.
	MakeRow = Define("make_row(any...) record nulls", General(makeRow))
	// MakeNamedRow is a whole row: the fields' names, then their values.
	MakeNamedRow = Define("make_named_row(text[], any...) record nulls", General(makeNamedRow))
	// RowField is a record's field, counted from 0.
	RowField = Define("row_field(record, int4) any", General(rowField))
	// RowIsNull and RowIsNotNull are IS NULL and IS NOT NULL of a record, which
	// ask it of every field.
	RowIsNull    = Define("row_is_null(record) bool nulls", everyField(true))
	RowIsNotNull = Define("row_is_not_null(record) bool nulls", everyField(false))

	// IsDistinct is IS DISTINCT FROM, between two values of one type.
	IsDistinct = Define("is_distinct(anyelement, anyelement) bool nulls", General(isDistinct))
	// Greatest and Least take values of one type.
	Greatest = Define("greatest(anyelement...) anyelement nulls", extreme(1))
	Least    = Define("least(anyelement...) anyelement nulls", extreme(-1))
)

func init() {
	for _, declaration := range []string{
		"row_number() int8", "rank() int8", "dense_rank() int8", "percent_rank() float8", "cume_dist() float8",
		"ntile(int4) int4", "first_value(anyelement) anyelement", "last_value(anyelement) anyelement",
		"nth_value(anyelement, int4) anyelement",
		"lag(anyelement) anyelement", "lag(anyelement, int4) anyelement", "lag(anycompatible, int4, anycompatible) anycompatible",
		"lead(anyelement) anyelement", "lead(anyelement, int4) anyelement", "lead(anycompatible, int4, anycompatible) anycompatible",
	} {
		Declare(declaration + " nulls").Window = true
	}
}

func (c *Call) record(args []types.Value, from int, name func(i int) string) (types.Value, error) {
	if err := checkSize(totalSize(args)); err != nil {
		return types.Null, err
	}
	record := c.scratch()
	for i, v := range args[from:] {
		record = types.AppendField(record, types.Field{Name: name(i), Type: c.Args[from+i].Type, Value: v})
	}
	v := types.Value{Str: c.keep(record)}
	if !slices.ContainsFunc(c.Args, func(arg *types.Column) bool { return cmp.Or(arg.Type.Elem, arg.Type) == types.Record }) {
		return v, nil
	}
	// Each level of a record's text doubles the quotes and backslashes within.
	doubled := int64(1 + strings.Count(v.Str, `"`) + strings.Count(v.Str, `\`))
	return v, checkSize(doubled << min(nesting(types.Record, v), 30))
}

// nesting returns how many records and arrays deep a value is.
func nesting(t *types.Type, v types.Value) (inner int) {
	switch {
	case v.Null || t != types.Record && t.Elem == nil:
		return 0
	case t == types.Record:
		for field := range types.Fields(v.Str) {
			inner = max(inner, nesting(field.Type, field.Value))
		}
	case t.Elem == types.Record:
		for element := range types.Array(v.Str).All() {
			inner = max(inner, nesting(t.Elem, element))
		}
	}
	return inner + 1
}

func totalSize(values []types.Value) (size int64) {
	for _, v := range values {
		size += int64(len(v.Str))
	}
	return size
}

func makeRow(c *Call, args []types.Value) (types.Value, error) {
	return c.record(args, 0, func(i int) string { return "f" + strconv.Itoa(i+1) })
}

func makeNamedRow(c *Call, args []types.Value) (types.Value, error) {
	if args[0].Null {
		return types.Null, nil
	}
	names := types.Array(args[0].Str).Cursor()
	return c.record(args, 1, func(int) string {
		name, _ := names.Next()
		return name.Str
	})
}

func rowField(c *Call, args []types.Value) (types.Value, error) {
	position := args[1].Int
	for field := range types.Fields(args[0].Str) {
		if position == 0 && field.Type.OID == c.Out.Type.OID {
			return field.Value, nil
		}
		position--
	}
	return types.Null, sqlerr.New(sqlerr.DatatypeMismatch, "record has no field %d of type %s", args[1].Int+1, c.Out.Type.Display)
}

func everyField(null bool) Kernel {
	return General(func(_ *Call, args []types.Value) (types.Value, error) {
		if args[0].Null {
			return types.BoolValue(null), nil
		}
		for field := range types.Fields(args[0].Str) {
			if field.Value.Null != null {
				return types.BoolValue(false), nil
			}
		}
		return types.BoolValue(true), nil
	})
}

func isDistinct(c *Call, args []types.Value) (types.Value, error) {
	if args[0].Null || args[1].Null {
		return types.BoolValue(args[0].Null != args[1].Null), nil
	}
	t := c.Args[0].Type
	if err := checkOrdered(t); err != nil {
		return types.Null, err
	}
	return types.BoolValue(t.Compare(args[0], args[1]) != 0), nil
}

func extreme(direction int) Kernel {
	return General(func(c *Call, args []types.Value) (types.Value, error) {
		if err := checkOrdered(c.Out.Type); err != nil {
			return types.Null, err
		}
		best := types.Null
		for _, v := range args {
			if best.Null || !v.Null && c.Out.Type.Compare(v, best)*direction > 0 {
				best = v
			}
		}
		return best, nil
	})
}
