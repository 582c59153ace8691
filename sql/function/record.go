package function

import (
	"slices"
	"strconv"
	"strings"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (c *Call) record(args []types.Value, from int, name func(i int) string) (types.Value, error) {
	if err := checkSize(totalSize(args)); err != nil {
		return types.Null, err
	}
	record := c.scratch()
	for i, v := range args[from:] {
		record = types.AppendField(record, types.Field{Name: name(i), Type: c.Args[from+i].Type, Value: v})
	}
	v := types.Value{Str: c.keep(record)}
	if !slices.ContainsFunc(c.Args, func(arg *types.Column) bool { return arg.Type.Base() == types.Record }) {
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
