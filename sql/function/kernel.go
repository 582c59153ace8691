package function

import (
	"errors"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// ErrNull is returned by the Go function inside a kernel to make its row NULL.
var ErrNull = errors.New("the result is NULL")

// element is the Go type of a layout.
type element = types.Element

func isNullResult(err error) bool { return errors.Is(err, ErrNull) }

// settle turns ErrNull into a NULL result and passes other errors on.
func (c *Call) settle(row int32, err error) error {
	if isNullResult(err) {
		c.Out.SetNull(row)
		return nil
	}
	return err
}

// Unary makes a kernel of a function of one argument.
func Unary[A, R element](f func(c *Call, a A) (R, error)) Kernel {
	return func(c *Call, rows []int32) (err error) {
		x := c.Args[0]
		a, out := types.Elements[A](x), types.Elements[R](c.Out)
		for _, row := range rows {
			if out[row], err = f(c, a[x.Slot(row)]); err != nil && c.settle(row, err) != nil {
				return err
			}
		}
		return nil
	}
}

// Binary makes a kernel of a function of two arguments.
func Binary[A, B, R element](f func(c *Call, a A, b B) (R, error)) Kernel {
	return func(c *Call, rows []int32) (err error) {
		x, y := c.Args[0], c.Args[1]
		a, b, out := types.Elements[A](x), types.Elements[B](y), types.Elements[R](c.Out)
		for _, row := range rows {
			if out[row], err = f(c, a[x.Slot(row)], b[y.Slot(row)]); err != nil && c.settle(row, err) != nil {
				return err
			}
		}
		return nil
	}
}

// Ternary makes a kernel of a function of three arguments.
func Ternary[A, B, D, R element](f func(c *Call, a A, b B, d D) (R, error)) Kernel {
	return func(c *Call, rows []int32) (err error) {
		x, y, z := c.Args[0], c.Args[1], c.Args[2]
		a, b, d, out := types.Elements[A](x), types.Elements[B](y), types.Elements[D](z), types.Elements[R](c.Out)
		for _, row := range rows {
			if out[row], err = f(c, a[x.Slot(row)], b[y.Slot(row)], d[z.Slot(row)]); err != nil && c.settle(row, err) != nil {
				return err
			}
		}
		return nil
	}
}

// General makes a kernel of a function of any number of values, for those that
// are variadic or polymorphic or take NULLs. It may change args but not keep it.
func General(f func(c *Call, args []types.Value) (types.Value, error)) Kernel {
	return func(c *Call, rows []int32) error {
		for _, row := range rows {
			v, err := f(c, c.row(row))
			if err == nil {
				c.Out.Set(row, v)
			} else if c.settle(row, err) != nil {
				return err
			}
		}
		return nil
	}
}

// row returns the arguments at a row, until the next call.
func (c *Call) row(row int32) []types.Value {
	c.values = c.values[:0]
	for _, arg := range c.Args {
		c.values = append(c.values, arg.Get(row))
	}
	return c.values
}

// state returns the call's State, which starts as a zero S.
func state[S any](c *Call) *S {
	if c.State == nil {
		c.State = new(S)
	}
	return c.State.(*S)
}

// remember keeps in the call's State what build made for the last key, such as
// a compiled pattern.
func remember[K comparable, V any](c *Call, key K, build func() (V, error)) (_ V, err error) {
	last := state[struct {
		key   K
		value V
		valid bool
	}](c)
	if !last.valid || last.key != key {
		last.value, err = build()
		last.key, last.valid = key, err == nil
	}
	return last.value, err
}

// pure1 and pure2 make kernels of functions that need no context and cannot fail.
func pure1[A, R element](f func(A) R) Kernel {
	return func(c *Call, rows []int32) error {
		x := c.Args[0]
		a, out := types.Elements[A](x), types.Elements[R](c.Out)
		for _, row := range rows {
			out[row] = f(a[x.Slot(row)])
		}
		return nil
	}
}

func pure2[A, B, R element](f func(A, B) R) Kernel {
	return func(c *Call, rows []int32) error {
		x, y := c.Args[0], c.Args[1]
		a, b, out := types.Elements[A](x), types.Elements[B](y), types.Elements[R](c.Out)
		for _, row := range rows {
			out[row] = f(a[x.Slot(row)], b[y.Slot(row)])
		}
		return nil
	}
}

// try1 and try2 make kernels of functions that need no context.
func try1[A, R element](f func(A) (R, error)) Kernel {
	return Unary(func(_ *Call, a A) (R, error) { return f(a) })
}

func try2[A, B, R element](f func(A, B) (R, error)) Kernel {
	return Binary(func(_ *Call, a A, b B) (R, error) { return f(a, b) })
}

// test2 makes a kernel of a predicate.
func test2[A, B element](f func(A, B) bool) Kernel {
	return pure2(func(a A, b B) int64 { return truth(f(a, b)) })
}

// swapped makes a kernel take its two arguments the other way round.
func swapped(kernel Kernel) Kernel {
	return func(c *Call, rows []int32) error {
		c.Args[0], c.Args[1] = c.Args[1], c.Args[0]
		err := kernel(c, rows)
		c.Args[0], c.Args[1] = c.Args[1], c.Args[0]
		return err
	}
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Results are cut from blocks that grow between these sizes, so a row costs no
// allocation and a short answer no large block.
const (
	firstArenaSize = 128
	lastArenaSize  = 16 << 10
)

// scratch returns an empty buffer for building one result, to be passed to keep.
func (c *Call) scratch() []byte { return c.buffer[:0] }

// keep returns the bytes built on scratch as a string that never changes.
func (c *Call) keep(built []byte) string {
	if len(built) > lastArenaSize/4 {
		if 2*len(built) > cap(built) {
			c.buffer = nil
			return types.Freeze(built)
		}
		c.buffer = built
		return string(built)
	}
	c.buffer = built
	if len(built) > cap(c.arena)-len(c.arena) {
		c.arena = make([]byte, 0, max(len(built), min(max(2*cap(c.arena), firstArenaSize), lastArenaSize)))
	}
	start := len(c.arena)
	c.arena = append(c.arena, built...)
	return types.Freeze(c.arena[start:])
}

// env returns what text forms depend on, if the call has a context.
func (c *Call) env() *types.Env {
	if c.Context == nil {
		return nil
	}
	return &c.Env
}

func errParameter(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}
