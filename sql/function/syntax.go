package function

import (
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
