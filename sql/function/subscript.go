package function

import (
	"iter"
	"math"
	"slices"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func buildArray(b *types.ArrayBuilder, dimensions ...types.Dimension) (types.Value, error) {
	array, err := b.Build(dimensions...)
	return types.Value{Str: array}, err
}

func errSubscript(message string) *sqlerr.Error {
	return sqlerr.New(sqlerr.ArraySubscriptError, "%s", message)
}

func makeArray(c *Call, args []types.Value) (types.Value, error) {
	b := types.NewArrayBuilder(c.Out.Type.Elem)
	if len(args) == 0 || c.Args[0].Type.OID != c.Out.Type.OID {
		for _, v := range args {
			b.Append(v)
		}
		return buildArray(&b)
	}
	var inner []types.Dimension
	for i, v := range args {
		var dimensions []types.Dimension
		if !v.Null {
			dimensions = types.Array(v.Str).Dimensions()
			b.AppendAll(types.Array(v.Str))
		}
		if i > 0 && !slices.Equal(dimensions, inner) {
			return types.Null, errSubscript("multidimensional arrays must have array expressions with matching dimensions")
		}
		inner = dimensions
	}
	return buildArray(&b, slices.Insert(inner, 0, types.Dimension{Length: int32(len(args)), Lower: 1})...)
}

func subscript(_ *Call, args []types.Value) (types.Value, error) {
	array, position := types.Array(args[0].Str), 0
	if array.Rank() != len(args)-1 {
		return types.Null, nil
	}
	for i, index := range args[1:] {
		d := array.Dimension(i)
		if index.Int < int64(d.Lower) || index.Int > int64(d.Upper()) {
			return types.Null, nil
		}
		position = position*int(d.Length) + int(index.Int) - int(d.Lower)
	}
	return array.At(position), nil
}

// positions yields where the elements of a box lie in an array that holds it.
func positions(array, box []types.Dimension) iter.Seq[int] {
	return func(yield func(int) bool) {
		var walk func(depth, base int) bool
		walk = func(depth, base int) bool {
			if depth == len(box) {
				return yield(base)
			}
			base = base*int(array[depth].Length) + int(box[depth].Lower-array[depth].Lower)
			for i := range int(box[depth].Length) {
				if !walk(depth+1, base+i) {
					return false
				}
			}
			return true
		}
		walk(0, 0)
	}
}

func slice(c *Call, args []types.Value) (types.Value, error) {
	array, bounds := types.Array(args[0].Str), args[1:]
	b := types.NewArrayBuilder(c.Out.Type.Elem)
	if len(bounds)/2 > array.Rank() || array.Rank() == 0 {
		return buildArray(&b)
	}
	box := array.Dimensions()
	for i := range len(bounds) / 2 {
		lower, upper := max(bounds[2*i].Int, int64(box[i].Lower)), min(bounds[2*i+1].Int, int64(box[i].Upper()))
		if lower > upper {
			return buildArray(&b)
		}
		box[i] = types.Dimension{Length: int32(upper - lower + 1), Lower: int32(lower)}
	}
	cursor, next := array.Cursor(), 0
	for position := range positions(array.Dimensions(), box) {
		var v types.Value
		for ; next <= position; next++ {
			v, _ = cursor.Next()
		}
		b.Append(v)
	}
	for i := range box {
		box[i].Lower = 1
	}
	return buildArray(&b, box...)
}

func assignSubscript(c *Call, args []types.Value) (types.Value, error) {
	var bounds []types.Value
	for _, index := range args[2:] {
		bounds = append(bounds, index, index)
	}
	if !args[0].Null && !slices.Contains([]int{0, len(args) - 2}, types.Array(args[0].Str).Rank()) {
		return types.Null, errSubscript("wrong number of array subscripts")
	}
	return assignBox(c.Out.Type.Elem, args[0], bounds, args[1:2])
}

func assignSlice(c *Call, args []types.Value) (types.Value, error) {
	if args[1].Null {
		return args[0], nil
	}
	return assignBox(c.Out.Type.Elem, args[0], args[2:], types.Array(args[1].Str).Values())
}

// assignBox stores source between the bounds. Only an array of one dimension
// grows to take it.
func assignBox(elem *types.Type, target types.Value, bounds, source []types.Value) (types.Value, error) {
	if target.Null {
		target = types.NewArray(elem, nil)
	}
	array := types.Array(target.Str)
	old := array.Dimensions()
	box, err := assignedBox(old, bounds)
	if err != nil {
		return types.Null, err
	}
	if count, err := countElements(box); err != nil {
		return types.Null, err
	} else if count > len(source) {
		return types.Null, errSubscript("source array too small")
	}
	b := types.NewArrayBuilder(elem)
	if len(old) <= 1 {
		return assignGrowing(&b, array, box, source)
	}
	for i, d := range box {
		if d.Lower < old[i].Lower || d.Upper() > old[i].Upper() {
			return types.Null, errSubscript("array subscript out of range")
		}
	}
	values := array.Values()
	for position := range positions(old, box) {
		values[position], source = source[0], source[1:]
	}
	for _, v := range values {
		b.Append(v)
	}
	return buildArray(&b, old...)
}

func assignedBox(old []types.Dimension, bounds []types.Value) ([]types.Dimension, error) {
	if len(old) > 0 && len(bounds)/2 > len(old) {
		return nil, errSubscript("wrong number of array subscripts")
	}
	box := make([]types.Dimension, max(len(old), len(bounds)/2))
	copy(box, old)
	for i := range len(bounds) / 2 {
		lower, upper := bounds[2*i], bounds[2*i+1]
		if lower.Null || upper.Null {
			return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "array subscript in assignment must not be null")
		}
		omitLower, omitUpper := lower.Int == math.MinInt32 && lower != upper, upper.Int == math.MaxInt32 && lower != upper
		if len(old) == 0 && (omitLower || omitUpper) {
			return nil, errSubscript("array slice subscript must provide both boundaries")
		}
		if omitLower {
			lower.Int = int64(old[i].Lower)
		}
		if omitUpper {
			upper.Int = int64(old[i].Upper())
		}
		if lower.Int > upper.Int {
			return nil, errSubscript("upper bound cannot be less than lower bound")
		}
		box[i] = types.Dimension{Length: int32(min(upper.Int-lower.Int+1, math.MaxInt32)), Lower: int32(lower.Int)}
	}
	return box, nil
}

func countElements(dimensions []types.Dimension) (int, error) {
	count := 1
	for _, d := range dimensions {
		if count *= int(d.Length); count < 0 || count > types.MaxArrayLength {
			return 0, types.ErrArraySize()
		}
	}
	return count, nil
}

func assignGrowing(b *types.ArrayBuilder, array types.Array, box []types.Dimension, source []types.Value) (types.Value, error) {
	if array.Rank() == 0 {
		for position := range positions(box, box) {
			b.Append(source[position])
		}
		return buildArray(b, box...)
	}
	old, assigned, cursor := array.Dimension(0), box[0], array.Cursor()
	lower, upper := int(min(old.Lower, assigned.Lower)), int(max(old.Upper(), assigned.Upper()))
	if upper-lower >= types.MaxArrayLength {
		return types.Null, types.ErrArraySize()
	}
	for i := lower; i <= upper; i++ {
		v := types.Null
		if i >= int(old.Lower) {
			v, _ = cursor.Next()
		}
		if i >= int(assigned.Lower) && i <= int(assigned.Upper()) {
			v = source[i-int(assigned.Lower)]
		}
		b.Append(v)
	}
	return buildArray(b, types.Dimension{Length: int32(b.Len()), Lower: int32(lower)})
}
