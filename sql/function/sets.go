package function

import "dowse/sql/types"

// source yields a set's values one by one, and false at the end.
type source func() (types.Value, bool, error)

// defineSet declares a set-returning function. With several output columns,
// the source gives each row's values in turn.
func defineSet(declaration string, open func(c *Call, args []types.Value) (source, error)) {
	f := Declare(declaration)
	f.OpenRows = func(ctx *Context, args []types.Value, argTypes []*types.Type) (Rows, error) {
		c := &Call{Context: ctx}
		defer c.work.Clear()
		for i, t := range argTypes {
			c.Args = append(c.Args, types.NewColumn(t))
			if t.Elem != nil {
				continue // an array is read in place
			}
			if err := c.weigh(f, t, args[i].Str, f.Returns); err != nil {
				return nil, err
			}
		}
		next, err := open(c, args)
		return func(out []*types.Column, limit int) (int, error) {
			for n := range limit {
				for _, column := range out {
					v, ok, err := next()
					if !ok || err != nil {
						return n, err
					}
					column.Append(v)
				}
			}
			return limit, nil
		}, err
	}
}

// list computes all of a set at once, which suits one no larger than its input.
type list func(c *Call, args []types.Value) ([]types.Value, error)

func defineList(declaration string, compute list) {
	defineSet(declaration, func(c *Call, args []types.Value) (source, error) {
		values, err := compute(c, args)
		return func() (v types.Value, ok bool, _ error) {
			if ok = len(values) > 0; ok {
				v, values = values[0], values[1:]
			}
			return v, ok, nil
		}, err
	})
}

// listAsArray makes the function that returns a list as an array.
func listAsArray(compute list) Kernel {
	return General(func(c *Call, args []types.Value) (types.Value, error) {
		values, err := compute(c, args)
		return types.NewArray(c.Out.Type.Elem, values), err
	})
}
