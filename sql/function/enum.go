package function

import (
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func init() {
	labels := func(c *Call, args []types.Value) (values []types.Value, _ error) {
		for _, label := range c.Args[0].Type.Labels {
			if len(args) == 1 || (args[0].Null || label.Order >= args[0].Float) && (args[1].Null || label.Order <= args[1].Float) {
				values = append(values, types.Value{Float: label.Order})
			}
		}
		return values, nil
	}
	Define("enum_range(anyenum) anyarray stable nulls", listAsArray(labels))
	Define("enum_range(anyenum, anyenum) anyarray stable nulls", listAsArray(labels))
	for name, last := range map[string]int{"enum_first": 0, "enum_last": 1} {
		Define(name+"(anyenum) anyenum stable nulls", General(func(c *Call, _ []types.Value) (types.Value, error) {
			t := c.Args[0].Type
			if len(t.Labels) == 0 {
				return types.Null, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "enum %s contains no values", t.Name)
			}
			return types.Value{Float: t.Labels[last*(len(t.Labels)-1)].Order}, nil
		}))
	}
}
