package function

import (
	"math"
	"slices"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/numeric"
	"dowse/vector/kernel"
)

// distances are pgvector's, by operator and by function.
var distances = []struct {
	names   string
	measure func(a, b []float32) float64
}{
	{"<-> l2_distance", kernel.L2},
	{"<=> cosine_distance", kernel.Cosine},
	{"<+> l1_distance", kernel.L1},
	{"<#>", func(a, b []float32) float64 { return -kernel.Dot(a, b) }},
	{"inner_product", kernel.Dot},
}

var elementwise = map[string]func(a, b float32) float32{
	"+": func(a, b float32) float32 { return a + b },
	"-": func(a, b float32) float32 { return a - b },
	"*": func(a, b float32) float32 { return a * b },
}

func init() {
	vector, halfvec, sparsevec := types.Vector, types.Halfvec, types.Sparsevec
	for _, t := range []*types.Type{vector, halfvec, sparsevec} {
		for _, distance := range distances {
			defineAs(distance.names, forType(t, "(T, T) float8"), Binary(func(c *Call, a, b string) (float64, error) {
				x, y, err := c.alignedFloats(a, b)
				if err != nil {
					return 0, err
				}
				return distance.measure(x, y), nil
			}))
		}
		norm := Unary(func(c *Call, s string) (float64, error) { return euclideanNorm(c.floats(0, s)), nil })
		if t == vector {
			Define("vector_norm(vector) float8", norm)
		} else {
			Define(forType(t, "l2_norm(T) float8"), norm)
		}
		Define(forType(t, "l2_normalize(T) T"), Unary(normalize))
		for _, elem := range []*types.Type{types.Int4, types.Float4, types.Float8, types.Numeric} {
			defineCast(elem.Array, t, Assignment, Unary(arrayToVector))
		}
	}
	for _, t := range []*types.Type{vector, halfvec} {
		defineDenseFunctions(t)
		defineCast(t, sparsevec, Implicit, Unary(convertVector))
		defineCast(sparsevec, t, Assignment, Unary(convertVector))
	}
	defineCast(vector, halfvec, Implicit, Unary(convertVector))
	defineCast(halfvec, vector, Assignment, Unary(convertVector))
	defineCast(vector, types.Float4.Array, Implicit, Unary(vectorToArray))
	defineCast(halfvec, types.Float4.Array, Assignment, Unary(vectorToArray))
}

func defineDenseFunctions(t *types.Type) {
	width := int64(4)
	if t == types.Halfvec {
		width = 2
	}
	for symbol, f := range elementwise {
		Define(symbol+forType(t, "(T, T) T"), Binary(func(c *Call, a, b string) (string, error) {
			x, y, err := c.alignedFloats(a, b)
			if err != nil {
				return "", err
			}
			result := make([]float32, len(x))
			for i := range result {
				if result[i] = f(x[i], y[i]); result[i] == 0 && symbol == "*" && x[i] != 0 && y[i] != 0 {
					return "", errUnderflow()
				}
			}
			return computedVector(t, result)
		}))
	}
	Define(forType(t, "||(T, T) T"), try2(func(a, b string) (string, error) {
		return a + b, types.CheckDimensions(t, (len(a)+len(b))/int(width))
	}))
	Define(forType(t, "vector_dims(T) int4"), pure1(func(s string) int64 { return int64(len(s)) / width }))
	Define(forType(t, "subvector(T, int4, int4) T"), Ternary(func(_ *Call, s string, start, count int64) (string, error) {
		from, to := max(start-1, 0), min(start-1+count, int64(len(s))/width)
		if err := types.CheckDimensions(t, int(to-from)); err != nil {
			return "", err
		}
		return s[from*width : to*width], nil
	}))
	Define(forType(t, "binary_quantize(T) bit"), Unary(func(c *Call, s string) (string, error) {
		floats := c.floats(0, s)
		return string(types.NewBits(len(floats), func(i int) bool { return floats[i] > 0 })), nil
	}))
	for name, average := range map[string]bool{"sum": false, "avg": true} {
		defineFold(name+forType(t, "(T) T"), fold[[]float64]{
			step: addVector, keepsFirst: true,
			finish: func(_ *Call, sums *[]float64, count int64) (v types.Value, err error) {
				result := make([]float32, len(*sums))
				for i, sum := range *sums {
					if average {
						sum /= float64(count)
					}
					result[i] = float32(sum)
				}
				v.Str, err = computedVector(t, result)
				return v, err
			},
		})
	}
}

// floatBuffers is the State of a function on halfvec or sparsevec.
type floatBuffers [2][]float32

// floats returns argument i's elements, without a sparsevec's zeros. They last
// until the next row.
func (c *Call) floats(i int, s string) []float32 {
	switch c.Args[i].Type {
	case types.Halfvec:
		buffers := state[floatBuffers](c)
		buffers[i] = types.AppendHalfvec(buffers[i][:0], s)
		return buffers[i]
	case types.Sparsevec:
		return types.ViewSparse(s).Values
	}
	return types.Floats32(s)
}

// alignedFloats returns two vectors' elements side by side, without those that
// are zero in both of two sparsevecs.
func (c *Call) alignedFloats(a, b string) (x, y []float32, err error) {
	t := c.Args[0].Type
	if t != types.Sparsevec {
		x, y = c.floats(0, a), c.floats(1, b)
		return x, y, checkSameDimensions(t, len(x), len(y))
	}
	left, right, buffers := types.ViewSparse(a), types.ViewSparse(b), state[floatBuffers](c)
	x, y = buffers[0][:0], buffers[1][:0]
	for i, j := 0, 0; i < len(left.Indexes) || j < len(right.Indexes); {
		switch {
		case j == len(right.Indexes) || i < len(left.Indexes) && left.Indexes[i] < right.Indexes[j]:
			x, y, i = append(x, left.Values[i]), append(y, 0), i+1
		case i == len(left.Indexes) || left.Indexes[i] > right.Indexes[j]:
			x, y, j = append(x, 0), append(y, right.Values[j]), j+1
		default:
			x, y, i, j = append(x, left.Values[i]), append(y, right.Values[j]), i+1, j+1
		}
	}
	buffers[0], buffers[1] = x, y
	return x, y, checkSameDimensions(t, int(left.Dimensions), int(right.Dimensions))
}

func checkSameDimensions(t *types.Type, a, b int) error {
	if a != b {
		return sqlerr.New(sqlerr.DataException, "different %s dimensions %d and %d", t.Name, a, b)
	}
	return nil
}

// newVector returns dense elements, which it may keep, as any of the three types.
func newVector(t *types.Type, floats []float32) (string, error) {
	switch t {
	case types.Halfvec:
		return types.NewHalfvec(floats)
	case types.Sparsevec:
		sparse := types.Sparse{Dimensions: int32(len(floats))}
		for i, f := range floats {
			sparse.Add(int32(i), f)
		}
		return sparse.Encode()
	}
	return types.NewVector(floats)
}

// computedVector is newVector for a result, which can only fail by overflowing.
func computedVector(t *types.Type, floats []float32) (string, error) {
	s, err := newVector(t, floats)
	if err != nil {
		return "", errOverflow()
	}
	return s, nil
}

func euclideanNorm(floats []float32) float64 {
	var sum float64
	for _, f := range floats {
		sum += float64(f) * float64(f)
	}
	return math.Sqrt(sum)
}

func normalize(c *Call, s string) (string, error) {
	floats := slices.Clone(c.floats(0, s))
	norm := euclideanNorm(floats)
	if norm == 0 {
		return s, nil
	}
	for i, f := range floats {
		floats[i] = float32(float64(f) / norm)
	}
	if c.Out.Type != types.Sparsevec {
		return newVector(c.Out.Type, floats)
	}
	old := types.ViewSparse(s)
	sparse := types.Sparse{Dimensions: old.Dimensions}
	for i, f := range floats {
		sparse.Add(old.Indexes[i], f)
	}
	return sparse.Encode()
}

func convertVector(c *Call, s string) (string, error) {
	if c.Args[0].Type != types.Sparsevec {
		return newVector(c.Out.Type, slices.Clone(c.floats(0, s)))
	}
	sparse := types.ViewSparse(s)
	if err := types.CheckDimensions(c.Out.Type, int(sparse.Dimensions)); err != nil {
		return "", err
	}
	floats := make([]float32, sparse.Dimensions)
	for i, index := range sparse.Indexes {
		floats[index] = sparse.Values[i]
	}
	return newVector(c.Out.Type, floats)
}

func arrayToVector(c *Call, s string) (string, error) {
	array := types.Array(s)
	if array.Rank() > 1 {
		return "", sqlerr.New(sqlerr.DataException, "array must be 1-D")
	}
	floats := make([]float32, 0, array.Len())
	for v := range array.All() {
		switch {
		case v.Null:
			return "", sqlerr.New(sqlerr.NullValueNotAllowed, "array must not contain nulls")
		case c.Args[0].Type.Elem == types.Int4:
			v.Float = float64(v.Int)
		case c.Args[0].Type.Elem == types.Numeric:
			var err error
			if v.Float, err = numericToFloat(types.Float4, numeric.Decode(v.Str)); err != nil {
				return "", err
			}
		}
		floats = append(floats, float32(v.Float))
	}
	return newVector(c.Out.Type, floats)
}

func vectorToArray(c *Call, s string) (string, error) {
	b := types.NewArrayBuilder(types.Float4)
	for _, f := range c.floats(0, s) {
		b.Append(types.Value{Float: float64(f)})
	}
	return b.Build()
}

func addVector(c *Call, sums *[]float64, args []types.Value) error {
	floats := c.floats(0, args[0].Str)
	if *sums == nil {
		*sums = make([]float64, len(floats))
	}
	if err := checkSameDimensions(c.Out.Type, len(*sums), len(floats)); err != nil {
		return err
	}
	for i, f := range floats {
		(*sums)[i] += float64(f)
	}
	return nil
}
