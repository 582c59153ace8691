package syscat

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/types"
	"dowse/sql/types/datetime"
)

// rows collects the rows of a relation.
type rows struct {
	*env
	relation *Relation
	// values holds the rows one after another, without the constant columns.
	values []types.Value
	count  int
	// If narrowed, just the rows with one of these in a key column are needed.
	narrowed bool
	oids     []types.OID
	names    []string
}

// open derives the relation's rows: all, or with an argument those that it is about.
func (rel *Relation) open(ctx *function.Context, args []types.Value, argTypes []*types.Type) (function.Rows, error) {
	r := &rows{env: newEnv(ctx), relation: rel}
	if len(args) > 0 {
		r.narrow(args[0], argTypes[0])
	}
	if rel.whole != nil {
		rel.whole(r)
	}
	if rel.perObject != nil {
		for _, object := range r.objects() {
			rel.perObject(r, object)
		}
	}
	return r.take, r.err
}

func (r *rows) narrow(argument types.Value, t *types.Type) {
	keys := []types.Value{argument}
	if r.narrowed = true; t.Elem != nil {
		keys, t = types.Array(argument.Str).Values(), t.Elem
	}
	for _, key := range keys {
		if t.Layout == types.StringLayout {
			r.names = append(r.names, key.Str)
		} else {
			r.oids = append(r.oids, types.OID(key.Int))
		}
	}
}

// take is a function.Rows.
func (r *rows) take(out []*types.Column, limit int) (int, error) {
	n := min(limit, r.count)
	for range n {
		for i, constant := range r.relation.constants {
			if constant == nil {
				constant, r.values = &r.values[0], r.values[1:]
			}
			out[i].Append(*constant)
		}
	}
	r.count -= n
	return n, nil
}

// objects returns the objects whose rows are needed, each once.
func (r *rows) objects() (list []catalog.Object) {
	consider := func(object catalog.Object) {
		if object != nil && r.relation.concerns(object) && r.inDatabase(object) {
			list = append(list, object)
		}
	}
	// An enum's array type has the enum's name after an underscore.
	if !r.narrowed || slices.ContainsFunc(r.names, func(name string) bool { return strings.HasPrefix(name, "_") }) {
		for _, object := range objects {
			consider(object)
		}
		for object := range r.catalog.Objects() {
			consider(object)
		}
		return list
	}
	for _, oid := range slices.Concat(r.oids, r.named()) {
		consider(Object(r.catalog, oid))
		for _, object := range r.catalog.Dependents(oid) {
			consider(object)
		}
	}
	slices.SortFunc(list, func(a, b catalog.Object) int { return cmp.Compare(a.Head().OID, b.Head().OID) })
	return slices.Compact(list)
}

// named returns the OIDs of the schemas, relations and types that have one of the names.
func (r *rows) named() (oids []types.OID) {
	note := func(object catalog.Object) {
		if object != nil {
			oids = append(oids, object.Head().OID)
		}
	}
	for _, name := range r.names {
		note(Schema(r.catalog, r.scope.Database.OID, name))
		for _, schema := range []*catalog.Schema{SystemSchema, InformationSchema} {
			if system := Lookup(schema.Name, name); system != nil {
				note(system)
			}
		}
		for schema := range r.catalog.Children(catalog.Schemas, r.scope.Database.OID) {
			note(r.catalog.Named(catalog.Relations, schema.Head().OID, name))
			note(r.catalog.Named(catalog.Types, schema.Head().OID, name))
		}
	}
	return oids
}

// needs reports whether the row of something built in may be needed.
func (r *rows) needs(oid types.OID, name string) bool {
	return !r.narrowed || slices.Contains(r.oids, oid) || slices.Contains(r.names, name)
}

// add adds a row from the values of the columns that are not constant.
func (r *rows) add(values ...any) {
	if cap(r.values)-len(r.values) < len(values) {
		r.values = slices.Grow(r.values, max(len(values), len(r.values)))
	}
	for i, constant := range r.relation.constants {
		if constant == nil {
			r.values, values = append(r.values, valueOf(r.relation.Columns[i].Type, values[0])), values[1:]
		}
	}
	if len(values) > 0 {
		panic("too many values for a row of " + r.relation.Name)
	}
	r.count++
}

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
		return types.Value{Int: datetime.FromTime(v), Null: v.IsZero()}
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
