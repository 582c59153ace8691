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
	hashable bool
	members  *members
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
	for i, row := range rows {
		if arrays.IsNull(row) {
			c.Out.SetNull(row)
			continue
		}
		if q.right.load(arrays.Strings[arrays.Slot(row)]) {
			q.members = nil
		}
		if q.hashable && arrays.IsConstant() && q.right.column.Len() > 0 && (len(rows) > 1 || q.members != nil) {
			q.lookUp(c.Out, values, rows[i:])
			return nil
		}
		result, err := q.test(values.Get(row))
		if err != nil {
			return err
		}
		c.Out.Set(row, result)
	}
	return nil
}

func (q *quantifier) test(v types.Value) (types.Value, error) {
	result := types.Value{Int: q.decisive ^ 1}
	if q.right.column.Len() == 0 {
		return result, nil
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

func (q *quantifier) lookUp(out, values *types.Column, rows []int32) {
	if q.members == nil {
		q.members = newMembers(&q.right.column, q.left.Type)
	}
	absent := types.Value{Int: q.decisive ^ 1}
	if q.members.hasNull {
		absent = types.Null
	}
	for _, row := range rows {
		if values.IsNull(row) {
			out.SetNull(row)
		} else if q.members.has(values, row) {
			out.Set(row, types.Value{Int: q.decisive})
		} else {
			out.Set(row, absent)
		}
	}
}

// members is the set of an array's elements.
type members struct {
	hasNull bool
	ints    map[int64]struct{} // if both sides are of one type that is a number inside
	keys    map[string]struct{}
	key     []byte
}

func newMembers(array *types.Column, sought *types.Type) *members {
	m := &members{}
	if sought == array.Type && sought.Layout == types.IntLayout {
		m.ints = make(map[int64]struct{}, array.Len())
	} else {
		m.keys = make(map[string]struct{}, array.Len())
	}
	for i := range int32(array.Len()) {
		if array.IsNull(i) {
			m.hasNull = true
		} else if m.ints != nil {
			m.ints[array.Ints[i]] = struct{}{}
		} else {
			m.keys[string(array.Type.AppendKey(m.key[:0], array.Get(i)))] = struct{}{}
		}
	}
	return m
}

func (m *members) has(values *types.Column, row int32) (found bool) {
	if m.ints != nil {
		_, found = m.ints[values.Ints[values.Slot(row)]]
	} else {
		m.key = values.Type.AppendKey(m.key[:0], values.Get(row))
		_, found = m.keys[string(m.key)]
	}
	return found
}
