package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
)

// recordReader is a function whose columns the query itself lists.
type recordReader struct {
	member *function.Func
	// elements names the function that lists an array's objects, if it reads an array.
	elements string
}

var recordReaders = map[string]recordReader{
	"json_to_record":     {member: function.JSONMember},
	"jsonb_to_record":    {member: function.JSONBMember},
	"json_to_recordset":  {function.JSONMember, "json_array_elements"},
	"jsonb_to_recordset": {function.JSONBMember, "jsonb_array_elements"},
}

// jsonRecords binds json_to_record or one of its kin in FROM.
func (b *binder) jsonRecords(n *pg.RangeFunction, written *pg.FuncCall, reader recordReader) *relation {
	name := calledName(written)
	b.checkPlainCall(written)
	if n.IsRowsfrom || n.Ordinality {
		panic(b.unsupported(written.Location, "%s in ROWS FROM or WITH ORDINALITY", name))
	}
	if n.Coldeflist == nil {
		panic(b.errorAt(written.Location, sqlerr.SyntaxError, `a column definition list is required for functions returning "record"`))
	}
	args, documentType := b.arguments(written), reader.member.Args[0]
	if len(args.values) != 1 || len(args.names) > 0 || !convertible(args.values[0].Type, documentType, implicitly) {
		panic(b.errorAt(written.Location, sqlerr.UndefinedFunction, "function %s does not exist", args.describe(name)))
	}
	document := b.convert(args.values[0], documentType, implicitly)
	var objects bound.Node = &bound.Project{Input: oneRow(), Exprs: []bound.Computed{b.compute(name, document)}}
	if reader.elements != "" {
		objects = &bound.Expand{Input: oneRow(), Calls: []bound.SetCall{b.newSetCall(b.builtin(reader.elements, document))}}
	}
	var columns []*target
	for _, node := range n.Coldeflist {
		def := node.GetColumnDef()
		if slices.ContainsFunc(columns, func(t *target) bool { return t.name == def.Colname }) {
			panic(b.errorAt(nowhere, sqlerr.DuplicateColumn, "column name %q specified more than once", def.Colname))
		}
		t, modifier := b.columnType(def)
		b.checkColumnType(def.Colname, t)
		value := expr.NewCall(reader.member, t, objects.Columns()[0].Ref(), expr.NewText(def.Colname))
		columns = append(columns, &target{name: def.Colname, expr: b.fit(value, modifier, false)})
	}
	r := b.newRelation(name, n.Alias)
	b.adopt(r, b.project(objects, columns))
	return r
}
