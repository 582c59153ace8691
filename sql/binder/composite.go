package binder

import (
	"math"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// arrayConstructor binds ARRAY[...]. Element is set if a cast says its type.
func (b *binder) arrayConstructor(n *pg.A_ArrayExpr, element *types.Type) *expr.Expr {
	items := make([]*expr.Expr, len(n.Elements))
	for i, node := range n.Elements {
		if inner := node.GetAArrayExpr(); inner != nil {
			items[i] = b.arrayConstructor(inner, element)
		} else {
			items[i] = b.expr(node)
		}
	}
	isArray := func(e *expr.Expr) bool { return e.Type.Elem != nil && e.Type.Array == nil }
	nested := slices.ContainsFunc(items, isArray)
	switch {
	case element != nil && nested:
		rewriteAll(items, func(e *expr.Expr) *expr.Expr { return b.cast(e, element.Array, n.Location) })
	case element != nil:
		rewriteAll(items, func(e *expr.Expr) *expr.Expr { return b.cast(e, element, n.Location) })
	case len(items) == 0:
		panic(b.errorAt(n.Location, sqlerr.IndeterminateDatatype, "cannot determine type of empty array").
			hint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
	default:
		items = b.unify("ARRAY", items)
		if element = items[0].Type; nested {
			element = element.Elem
		}
	}
	return b.place(makeArray(b.arrayOf(element, n.Location), items), n.Location)
}

func makeArray(t *types.Type, items []*expr.Expr) *expr.Expr {
	return fold(expr.NewCall(function.MakeArray, t, items...))
}

// rowItems binds the fields of a row constructor.
func (b *binder) rowItems(n *pg.RowExpr) []*expr.Expr { return b.itemList(n.Args, b.expr) }

// itemList binds a list in which table.* stands for its columns.
func (b *binder) itemList(nodes []*pg.Node, bind func(*pg.Node) *expr.Expr) []*expr.Expr {
	items := make([]*expr.Expr, 0, len(nodes))
	for _, node := range nodes {
		if expanded, ok := b.expansion(node); ok {
			items = append(items, targetExprs(expanded)...)
		} else {
			items = append(items, bind(node))
		}
	}
	return items
}

func (b *binder) rowConstructor(fields []*expr.Expr) *expr.Expr {
	fields = slices.Clone(fields)
	rewriteAll(fields, b.known)
	return expr.NewCall(function.MakeRow, types.Record, fields...)
}

// record returns a record with named fields.
func (b *binder) record(fields []*target) *expr.Expr {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.name
	}
	args := []*expr.Expr{expr.NewConst(types.Text.Array, types.NewTextArray(names))}
	return expr.NewCall(function.MakeNamedRow, types.Record, append(args, targetExprs(fields)...)...)
}

func recordField(record *expr.Expr, i int, t *types.Type) *expr.Expr {
	return expr.NewCall(function.RowField, t, record, integer(int32(i)))
}

// allFields returns the fields of a record.
func (b *binder) allFields(record *expr.Expr) []*target {
	if record.Type != types.Record {
		panic(b.errorAt(b.locate(record), sqlerr.WrongObjectType, "type %s is not composite", record.Type.Display))
	}
	origin := b.constructorOf(record)
	if origin == nil {
		panic(b.unsupported(b.locate(record), "selecting a field of a record whose shape is not known"))
	}
	values, names := fieldValues(origin), []types.Value(nil)
	if origin.Func == function.MakeNamedRow {
		names = types.Array(origin.Args[0].Value.Str).Values()
	}
	fields := make([]*target, len(values))
	for i, value := range values {
		if fields[i] = (&target{name: "f" + strconv.Itoa(i+1), expr: value}); names != nil {
			fields[i].name = names[i].Str
		}
		if origin != record {
			fields[i].expr = recordField(record, i, value.Type)
		}
	}
	return fields
}

// constructorOf returns the call that builds a record, or the records of an
// array, or nil. All records have one type, so only that call knows their fields.
func (b *binder) constructorOf(e *expr.Expr) *expr.Expr {
	switch {
	case e == nil || e.Type != types.Record && e.Type != types.Record.Array:
		return nil
	case e.Func == function.MakeRow || e.Func == function.MakeNamedRow:
		return e
	case e.Func == function.RowField:
		if outer := b.constructorOf(e.Args[0]); outer != nil {
			return b.constructorOf(fieldValues(outer)[e.Args[1].Value.Int])
		}
		return nil
	case e.Kind == expr.Column:
		return b.constructorOf(b.columns[e.ID].origin)
	case e.Query != nil:
		return b.constructorOf(e.Query.Columns()[0].Ref())
	}
	for _, arg := range e.Args {
		if constructor := b.constructorOf(arg); constructor != nil {
			return constructor
		}
	}
	return nil
}

func fieldValues(constructor *expr.Expr) []*expr.Expr {
	if constructor.Func == function.MakeNamedRow {
		return constructor.Args[1:]
	}
	return constructor.Args
}

// indirection binds an expression followed by subscripts and field names.
func (b *binder) indirection(arg *pg.Node, steps []*pg.Node) *expr.Expr {
	e := b.expr(arg)
	for len(steps) > 0 {
		subscripts := slices.IndexFunc(steps, func(step *pg.Node) bool { return step.GetAIndices() == nil })
		switch {
		case subscripts < 0:
			return b.subscript(e, steps)
		case subscripts > 0:
			e, steps = b.subscript(e, steps[:subscripts]), steps[subscripts:]
		case steps[0].GetAStar() != nil:
			panic(b.errorAt(b.locate(e), sqlerr.FeatureNotSupported, `row expansion via "*" is not supported here`))
		default:
			e, steps = b.field(e, steps[0].GetString_().Sval), steps[1:]
		}
	}
	return e
}

func (b *binder) field(record *expr.Expr, name string) *expr.Expr {
	if record.Type != types.Record {
		panic(b.errorAt(b.locate(record), sqlerr.WrongObjectType,
			"column notation .%s applied to type %s, which is not a composite type", name, record.Type.Display))
	}
	for _, field := range b.allFields(record) {
		if field.name == name {
			return field.expr
		}
	}
	panic(b.errorAt(b.locate(record), sqlerr.UndefinedColumn, "could not identify column %q in record data type", name))
}

func (b *binder) subscript(e *expr.Expr, steps []*pg.Node) *expr.Expr {
	if e.Type == types.JSONB {
		for _, key := range b.jsonPath(steps) {
			e = b.builtin("jsonb_subscript", e, key)
		}
		return e
	}
	if first := steps[0].GetAIndices(); e.Type == types.Name && len(steps) == 1 && !first.IsSlice {
		// A name is an array of "char" that starts at 0.
		position := b.operator("+", b.argumentOf("a subscript", b.expr(first.Uidx), types.Int4), integer(1), nowhere)
		return b.convert(b.builtin("substr", e, position, integer(1)), types.Char, explicitly)
	}
	indexes, isSlice := b.arrayIndexes(e, steps)
	if isSlice {
		return expr.NewCall(function.Slice, e.Type.Elem.Array, append([]*expr.Expr{e}, indexes...)...)
	}
	return expr.NewCall(function.Subscript, e.Type.Elem, append([]*expr.Expr{e}, indexes...)...)
}

// arrayIndexes binds an array's subscripts: one for each dimension, or two if any is a slice.
func (b *binder) arrayIndexes(array *expr.Expr, steps []*pg.Node) (indexes []*expr.Expr, isSlice bool) {
	if array.Type.Elem == nil {
		panic(b.errorAt(b.locate(array), sqlerr.DatatypeMismatch,
			"cannot subscript type %s because it does not support subscripting", array.Type.Display))
	}
	if len(steps) > types.MaxArrayDimensions {
		panic(b.wrap(nowhere, types.ErrArrayRank(len(steps))))
	}
	index := func(node *pg.Node, omitted int32) *expr.Expr {
		if node == nil {
			return integer(omitted)
		}
		e := b.expr(node)
		converted := b.convert(e, types.Int4, onAssignment)
		if converted == nil {
			panic(b.errorAt(b.locate(e), sqlerr.DatatypeMismatch, "array subscript must have type integer"))
		}
		return converted
	}
	isSlice = slices.ContainsFunc(steps, func(step *pg.Node) bool { return step.GetAIndices().IsSlice })
	for _, step := range steps {
		n := step.GetAIndices()
		if n.IsSlice {
			indexes = append(indexes, index(n.Lidx, math.MinInt32))
		} else if isSlice {
			indexes = append(indexes, integer(1))
		}
		indexes = append(indexes, index(n.Uidx, math.MaxInt32))
	}
	return indexes, isSlice
}

// jsonPath binds the subscripts of a jsonb value, as text.
func (b *binder) jsonPath(steps []*pg.Node) []*expr.Expr {
	path := make([]*expr.Expr, len(steps))
	for i, step := range steps {
		n := step.GetAIndices()
		if n.IsSlice {
			panic(b.errorAt(nowhere, sqlerr.DatatypeMismatch, "jsonb subscript does not support slices"))
		}
		key := b.expr(n.Uidx)
		if !convertible(key.Type, types.Text, implicitly) && !convertible(key.Type, types.Int4, implicitly) {
			panic(b.errorAt(b.locate(key), sqlerr.DatatypeMismatch, "subscript type %s is not supported", key.Type.Display).
				hint("jsonb subscript must be coercible to either integer or text."))
		}
		path[i] = b.convert(key, types.Text, onAssignment)
	}
	return path
}
