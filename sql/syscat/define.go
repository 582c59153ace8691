package syscat

import (
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/types"
)

// caller is the env of a function's call, with what it keeps between rows.
type caller struct {
	*env
	call *function.Call
}

// define declares a stable function whose body returns a Go value, as a row holds them.
func define(declaration string, body func(c caller, args []types.Value) any) {
	function.Define(declaration+" stable", func(call *function.Call, rows []int32) error {
		c := caller{newEnv(call.Context), call}
		return function.General(func(_ *function.Call, args []types.Value) (types.Value, error) {
			result := body(c, args)
			return valueOf(call.Out.Type, result), c.err
		})(call, rows)
	})
}

// defineRows declares a set-returning function whose body returns all its rows.
func defineRows(declaration string, body func(e *env, args []types.Value) [][]any) *function.Func {
	f := function.Declare(declaration)
	f.OpenRows = func(ctx *function.Context, args []types.Value, _ []*types.Type) (function.Rows, error) {
		e := newEnv(ctx)
		rest := body(e, args)
		return func(out []*types.Column, limit int) (int, error) {
			n := min(limit, len(rest))
			for _, row := range rest[:n] {
				for i, column := range out {
					column.Append(valueOf(column.Type, row[i]))
				}
			}
			rest = rest[n:]
			return n, nil
		}, e.err
	}
	return f
}

func oidOf(v types.Value) types.OID { return types.OID(v.Int) }

func isTrue(v types.Value) bool { return v.Int != 0 }

// onObject makes the body of a function that is NULL unless its first argument is the OID of a T.
func onObject[T catalog.Object](body func(c caller, object T, args []types.Value) any) func(caller, []types.Value) any {
	return func(c caller, args []types.Value) any {
		if object, ok := c.object(oidOf(args[0])).(T); ok {
			return body(c, object, args)
		}
		return nil
	}
}

func onRoutine(body func(f *function.Func) any) func(caller, []types.Value) any {
	return func(_ caller, args []types.Value) any {
		if f := Routine(oidOf(args[0])); f != nil {
			return body(f)
		}
		return nil
	}
}
