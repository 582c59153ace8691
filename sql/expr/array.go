package expr

import (
	"dowse/sql/function"
	"dowse/sql/types"
)

// elements is the last array that a kernel met, taken apart. The same array
// usually comes for every row.
type elements struct {
	array  string
	column types.Column
}

// load takes an array apart, and reports whether it is a new one.
func (e *elements) load(array string) bool {
	if array == e.array {
		return false
	}
	e.array = array
	e.column.Resize(0)
	for v := range types.Array(array).All() {
		e.column.Append(v)
	}
	return true
}

// rows selects all the elements, which may be more than a batch holds.
func (e *elements) rows(buffer []int32) []int32 {
	for len(buffer) < e.column.Len() {
		buffer = append(buffer, int32(len(buffer)))
	}
	return buffer[:e.column.Len()]
}

func mapArrayFunc(e *Expr, body Evaluator) *function.Func {
	source := elements{column: types.Column{Type: e.Args[0].Type.Elem}}
	var all []int32
	return &function.Func{Kernel: func(c *function.Call, rows []int32) error {
		for _, row := range rows {
			array := c.Args[0].Get(row).Str
			source.load(array)
			builder := types.NewArrayBuilder(e.Type.Elem)
			if all = source.rows(all); len(all) > 0 {
				mapped, err := body.Eval([]*types.Column{&source.column}, all)
				if err != nil {
					return err
				}
				for _, i := range all {
					builder.Append(mapped.Get(i))
				}
			}
			var err error
			if c.Out.Strings[row], err = builder.Build(types.Array(array).Dimensions()...); err != nil {
				return err
			}
		}
		return nil
	}}
}

// quantifier is ANY or ALL over an array.
type quantifier struct {
	decisive int64 // the comparison's result that settles it: 1 for ANY, 0 for ALL
	compare  *call
	left     types.Column
	right    elements
	all      []int32

	// IN and NOT IN over a constant array look their value up in members.
	hashable, hasNull bool
	members           map[string]struct{}
	key               []byte
}

func quantifiedFunc(frame *Frame, e *Expr) *function.Func {
	q := &quantifier{decisive: 1, hashable: e.Func.Comparison == function.Equal}
	if e.Kind == All {
		q.decisive, q.hashable = 0, e.Func.Comparison == function.NotEqual
	}
	q.left.Type, q.right.column.Type = e.Args[0].Type, e.Args[1].Type.Elem
	q.compare = newCall(frame, e.Func, nil, types.Bool)
	q.compare.call.Args = []*types.Column{&q.left, &q.right.column}
	return &function.Func{TakesNulls: true, Volatility: e.Func.Volatility, Kernel: q.kernel}
}

func (q *quantifier) kernel(c *function.Call, rows []int32) error {
	values, arrays := c.Args[0], c.Args[1]
	for _, row := range rows {
		if arrays.IsNull(row) {
			c.Out.SetNull(row)
			continue
		}
		if q.right.load(arrays.Strings[arrays.Slot(row)]) {
			q.members = nil
		}
		result, err := q.test(values.Get(row), q.hashable && arrays.IsConstant() && len(rows) > 1)
		if err != nil {
			return err
		}
		c.Out.Set(row, result)
	}
	return nil
}

func (q *quantifier) test(v types.Value, hashed bool) (types.Value, error) {
	result := types.Value{Int: q.decisive ^ 1}
	if q.right.column.Len() == 0 {
		return result, nil
	}
	if hashed || q.members != nil {
		return q.lookUp(v), nil
	}
	q.left.SetConstant(v)
	q.all = q.right.rows(q.all)
	if err := q.compare.apply(q.all); err != nil {
		return result, err
	}
	for _, i := range q.all {
		if compared := q.compare.out.Get(i); compared.Null {
			result = types.Null
		} else if compared.Int == q.decisive {
			return compared, nil
		}
	}
	return result, nil
}

func (q *quantifier) lookUp(v types.Value) types.Value {
	if v.Null {
		return types.Null
	}
	if array := &q.right.column; q.members == nil {
		q.members, q.hasNull = make(map[string]struct{}, array.Len()), false
		for i := range int32(array.Len()) {
			if array.IsNull(i) {
				q.hasNull = true
			} else {
				q.members[string(array.Type.AppendKey(q.key[:0], array.Get(i)))] = struct{}{}
			}
		}
	}
	q.key = q.left.Type.AppendKey(q.key[:0], v)
	if _, found := q.members[string(q.key)]; found {
		return types.Value{Int: q.decisive}
	}
	if q.hasNull {
		return types.Null
	}
	return types.Value{Int: q.decisive ^ 1}
}
