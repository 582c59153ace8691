package syscat

import (
	"reflect"
	"time"

	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/types"
)

// rows collects the rows of a relation.
type rows struct {
	*env
	relation *Relation
	columns  []*types.Column
	count    int
	// only is set if just the rows with this OID in a key column are needed.
	only *types.OID
}

// open derives the relation's rows: all, or with an argument those about one OID.
func (rel *Relation) open(ctx *function.Context, args []types.Value, _ []*types.Type) (function.Rows, error) {
	r := &rows{env: newEnv(ctx), relation: rel}
	for _, column := range rel.Columns {
		r.columns = append(r.columns, types.NewColumn(column.Type))
	}
	if len(args) > 0 {
		r.only = new(types.OID(args[0].Int))
	}
	if rel.whole != nil {
		rel.whole(r)
	}
	if rel.perObject != nil {
		for _, object := range r.objects() {
			rel.perObject(r, object)
		}
	}
	next := 0
	return func(out []*types.Column, limit int) (int, error) {
		n := min(limit, r.count-next)
		for i, column := range r.columns {
			for row := range n {
				out[i].Append(column.Get(int32(next + row)))
			}
		}
		next += n
		return n, nil
	}, r.err
}

// objects returns the objects whose rows are needed.
func (r *rows) objects() (list []catalog.Object) {
	consider := func(object catalog.Object) {
		if object != nil && r.inDatabase(object) {
			list = append(list, object)
		}
	}
	if r.only == nil {
		list = append(list, objects...)
		for object := range r.catalog.Objects() {
			consider(object)
		}
		return list
	}
	consider(Object(r.catalog, *r.only))
	for _, object := range r.catalog.Dependents(*r.only) {
		if object.Head().OID != *r.only {
			consider(object)
		}
	}
	return list
}

// needs reports whether a row with an OID in its key column may be needed.
func (r *rows) needs(oid types.OID) bool { return r.only == nil || *r.only == oid }

// add adds a row from the values of the columns that are not constant.
func (r *rows) add(values ...any) {
	for i, column := range r.columns {
		if constant := r.relation.constants[i]; constant != nil {
			column.Append(*constant)
		} else {
			column.Append(valueOf(column.Type, values[0]))
			values = values[1:]
		}
	}
	if len(values) > 0 {
		panic("too many values for a row of " + r.relation.Name)
	}
	r.count++
}

// postgresEpoch is where timestamps count from.
var postgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// valueOf converts a Go value to an SQL value of a type. Nil, a nil slice and the
// zero time are NULL.
func valueOf(t *types.Type, value any) types.Value {
	switch v := value.(type) {
	case nil:
		return types.Null
	case types.Value:
		return v
	case bool:
		return types.BoolValue(v)
	case time.Time:
		return types.Value{Int: v.Sub(postgresEpoch).Microseconds(), Null: v.IsZero()}
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return types.Value{Int: v.Int()}
	case v.CanUint():
		return types.Value{Int: int64(v.Uint())}
	case v.CanFloat():
		return types.Value{Float: float64(float32(v.Float()))}
	case v.Kind() == reflect.String:
		return types.Value{Str: v.String()}
	case v.IsNil():
		return types.Null
	default:
		elements := make([]types.Value, v.Len())
		for i := range elements {
			elements[i] = valueOf(t.Elem, v.Index(i).Interface())
		}
		if t.Elem.Array != t && len(elements) > 0 { // int2vector and oidvector count from 0
			return types.NewArray(t.Elem, elements, types.Dimension{Length: int32(len(elements))})
		}
		return types.NewArray(t.Elem, elements)
	}
}

// when returns a value if a condition holds, and else NULL.
func when(condition bool, value any) any {
	if condition {
		return value
	}
	return nil
}

// either returns a if a condition holds, and else b.
func either[T any](condition bool, a, b T) T {
	if condition {
		return a
	}
	return b
}
