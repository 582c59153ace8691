package function

import (
	"slices"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func init() {
	for name, read := range map[string]func(types.Dimension) int32{
		"array_length": func(d types.Dimension) int32 { return d.Length },
		"array_lower":  func(d types.Dimension) int32 { return d.Lower },
		"array_upper":  types.Dimension.Upper,
	} {
		Define(name+"(anyarray, int4) int4", try2(func(s string, n int64) (int64, error) {
			d, ok := dimensionOf(s, n)
			return int64(read(d)), nullUnless(ok)
		}))
	}
	Define("cardinality(anyarray) int4", pure1(func(s string) int64 { return int64(types.Array(s).Len()) }))
	Define("array_ndims(anyarray) int4", try1(func(s string) (int64, error) {
		return int64(types.Array(s).Rank()), nullUnless(types.Array(s).Rank() > 0)
	}))
	Define("array_dims(anyarray) text", try1(func(s string) (string, error) {
		return string(types.Array(s).AppendBounds(nil)), nullUnless(types.Array(s).Rank() > 0)
	}))

	defineAs("|| array_append", "(anycompatiblearray, anycompatible) anycompatiblearray nulls", extend(0))
	defineAs("|| array_prepend", "(anycompatible, anycompatiblearray) anycompatiblearray nulls", extend(1))
	defineAs("|| array_cat", "(anycompatiblearray, anycompatiblearray) anycompatiblearray nulls", General(concatenateArrays))
	Define("@>(anyarray, anyarray) bool", shareElements(true))
	Define("<@(anyarray, anyarray) bool", swapped(shareElements(true)))
	Define("&&(anyarray, anyarray) bool", shareElements(false))

	Define("array_position(anycompatiblearray, anycompatible, int4 = -2147483648) int4 nulls", General(arrayPosition))
	Define("array_positions(anycompatiblearray, anycompatible) int4[] nulls", listAsArray(arrayPositions))
	Define("array_remove(anycompatiblearray, anycompatible) anycompatiblearray nulls", General(replaceElements))
	Define("array_replace(anycompatiblearray, anycompatible, anycompatible) anycompatiblearray nulls", General(replaceElements))
	Define("array_fill(anyelement, int4[]) anyarray nulls", General(fillArray))
	Define("array_fill(anyelement, int4[], int4[]) anyarray nulls", General(fillArray))
	Define("trim_array(anyarray, int4) anyarray", General(func(c *Call, args []types.Value) (types.Value, error) {
		d, _ := dimensionOf(args[0].Str, 1)
		if args[1].Int < 0 || args[1].Int > int64(d.Length) {
			return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", d.Length)
		}
		return slice(c, []types.Value{args[0], {Int: int64(d.Lower)}, {Int: int64(d.Upper()) - args[1].Int}})
	}))
	Define("array_to_string(anyarray, text) text stable", General(joinArray))
	Define("array_to_string(anyarray, text, text) text stable nulls", General(joinArray))
	for _, arguments := range []string{"(text, text)", "(text, text, text)"} {
		Define("string_to_array"+arguments+" text[] nulls", listAsArray(func(c *Call, args []types.Value) ([]types.Value, error) {
			if args[0].Null {
				return nil, ErrNull
			}
			return splitString(c, args)
		}))
		defineList("string_to_table"+arguments+" text nulls", splitString)
	}
}

func nullUnless(ok bool) error {
	if ok {
		return nil
	}
	return ErrNull
}

// dimensionOf returns an array's dimension n, from 1, or an empty one.
func dimensionOf(array string, n int64) (types.Dimension, bool) {
	if n < 1 || n > int64(types.Array(array).Rank()) {
		return types.Dimension{Lower: 1}, false
	}
	return types.Array(array).Dimension(int(n - 1)), true
}

// extend adds an element to the array at the given position among the arguments.
func extend(position int) Kernel {
	return General(func(c *Call, args []types.Value) (types.Value, error) {
		b, d := types.NewArrayBuilder(c.Out.Type.Elem), types.Dimension{Lower: 1}
		for i, v := range args {
			switch {
			case i != position:
				b.Append(v)
			case v.Null:
			case types.Array(v.Str).Rank() > 1:
				return types.Null, sqlerr.New(sqlerr.DataException, "argument must be empty or one-dimensional array")
			default:
				d, _ = dimensionOf(v.Str, 1)
				b.AppendAll(types.Array(v.Str))
			}
		}
		d.Length++
		return buildArray(&b, d)
	})
}

func concatenateArrays(c *Call, args []types.Value) (types.Value, error) {
	left, right := types.Array(args[0].Str), types.Array(args[1].Str)
	switch {
	case args[1].Null:
		return args[0], nil
	case args[0].Null || left.Rank() == 0:
		return args[1], nil
	case right.Rank() == 0:
		return args[0], nil
	}
	larger, smaller := left.Dimensions(), right.Dimensions()
	if len(smaller) > len(larger) {
		larger, smaller = smaller, larger
	}
	if len(smaller) == len(larger) {
		larger[0].Length, smaller = larger[0].Length+smaller[0].Length, smaller[1:]
	} else {
		larger[0].Length++
	}
	if !slices.Equal(larger[1:], smaller) {
		return types.Null, errSubscript("cannot concatenate incompatible arrays")
	}
	b := types.NewArrayBuilder(c.Out.Type.Elem)
	b.AppendAll(left)
	b.AppendAll(right)
	return buildArray(&b, larger...)
}

// shareElements tests whether all, or any, of the second array's elements are
// in the first.
func shareElements(every bool) Kernel {
	return Binary(func(c *Call, a, b string) (int64, error) {
		elem := c.Args[0].Type.Elem
		if err := checkOrdered(elem); err != nil {
			return 0, err
		}
		// Sorting pays when both arrays are long, where scans would take quadratic time.
		const longArray = 32
		var ordered []types.Value
		order := func(x, y types.Value) int { return types.CompareNullsLast(elem, x, y) }
		if min(types.Array(a).Len(), types.Array(b).Len()) > longArray {
			ordered = types.Array(a).Values()
			slices.SortFunc(ordered, order)
		}
		cursor := types.Array(b).Cursor() // an iterator would allocate for each row here
		for wanted, more := cursor.Next(); more; wanted, more = cursor.Next() {
			found := false
			if ordered != nil {
				_, found = slices.BinarySearchFunc(ordered, wanted, order)
			} else {
				found = hasElement(elem, types.Array(a), wanted)
			}
			if found = found && !wanted.Null; found != every {
				return truth(found), nil
			}
		}
		return truth(every), nil
	})
}

func hasElement(elem *types.Type, array types.Array, wanted types.Value) bool {
	for v := range array.All() {
		if types.CompareNullsLast(elem, v, wanted) == 0 {
			return true
		}
	}
	return false
}

func arrayPositions(c *Call, args []types.Value) (positions []types.Value, err error) {
	array, elem := types.Array(args[0].Str), c.Args[0].Type.Elem
	if args[0].Null {
		return nil, ErrNull
	} else if array.Rank() > 1 {
		return nil, sqlerr.Unsupported("searching for elements in multidimensional arrays")
	} else if err := checkOrdered(elem); err != nil {
		return nil, err
	}
	d, _ := dimensionOf(args[0].Str, 1)
	position := int64(d.Lower)
	for v := range array.All() {
		if types.CompareNullsLast(elem, v, args[1]) == 0 {
			positions = append(positions, types.Value{Int: position})
		}
		position++
	}
	return positions, nil
}

func arrayPosition(c *Call, args []types.Value) (types.Value, error) {
	if args[2].Null && !args[0].Null {
		return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "initial position must not be null")
	}
	positions, err := arrayPositions(c, args)
	for _, position := range positions {
		if position.Int >= args[2].Int {
			return position, nil
		}
	}
	return types.Null, err
}

// replaceElements is array_replace, or without a replacement array_remove.
func replaceElements(c *Call, args []types.Value) (types.Value, error) {
	array, elem, remove := types.Array(args[0].Str), c.Out.Type.Elem, len(args) == 2
	if args[0].Null || array.Rank() == 0 {
		return args[0], nil
	} else if remove && array.Rank() > 1 {
		return types.Null, sqlerr.Unsupported("removing elements from multidimensional arrays")
	} else if err := checkOrdered(elem); err != nil {
		return types.Null, err
	}
	b, dimensions := types.NewArrayBuilder(elem), array.Dimensions()
	for v := range array.All() {
		switch {
		case types.CompareNullsLast(elem, v, args[1]) != 0:
			b.Append(v)
		case remove:
			dimensions[0].Length--
		default:
			b.Append(args[2])
		}
	}
	return buildArray(&b, dimensions...)
}

func fillArray(c *Call, args []types.Value) (types.Value, error) {
	var lists [][]types.Value
	for _, list := range args[1:] {
		if list.Null {
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
		}
		values := types.Array(list.Str).Values()
		if slices.Contains(values, types.Null) {
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
		}
		if lists = append(lists, values); types.Array(list.Str).Rank() > 1 || len(values) != len(lists[0]) {
			return types.Null, errSubscript("wrong number of array subscripts")
		}
	}
	dimensions := make([]types.Dimension, len(lists[0]))
	for i := range dimensions {
		if dimensions[i] = (types.Dimension{Length: int32(lists[0][i].Int), Lower: 1}); len(lists) > 1 {
			dimensions[i].Lower = int32(lists[1][i].Int)
		}
	}
	count, err := countElements(dimensions)
	if err != nil || count*len(args[0].Str) > types.MaxValueSize {
		return types.Null, types.ErrArraySize()
	}
	const perElement = 40
	if err := c.charge(int64(count * (perElement + 2*len(args[0].Str)))); err != nil {
		return types.Null, err
	}
	b := types.NewArrayBuilder(c.Out.Type.Elem)
	for range count * min(len(dimensions), 1) {
		b.Append(args[0])
	}
	return buildArray(&b, dimensions...)
}

func joinArray(c *Call, args []types.Value) (types.Value, error) {
	if args[0].Null || args[1].Null {
		return types.Null, nil
	}
	array := types.Array(args[0].Str)
	if err := c.makeRoom(int64(array.Len()) * totalSize(args[1:])); err != nil {
		return types.Null, err
	}
	joined, separator := c.scratch(), ""
	for v := range array.All() {
		switch {
		case !v.Null:
			joined = c.Args[0].Type.Elem.Format(c.env(), append(joined, separator...), v)
		case len(args) > 2 && !args[2].Null:
			joined = append(append(joined, separator...), args[2].Str...)
		default:
			continue
		}
		separator = args[1].Str
	}
	return types.Value{Str: c.keep(joined)}, nil
}
