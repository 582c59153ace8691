package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/syscat"
	"dowse/sql/types"
)

// systemRelation returns the system relation that a name means, or nil. Those of
// pg_catalog come before the search path, and those of information_schema after.
func (b *binder) systemRelation(schema, name string) *syscat.Relation {
	if schema == "" && b.env.SearchesInformationSchema && b.lookupRelation("", name) == nil && syscat.Lookup("", name) == nil {
		schema = informationSchema
	}
	return syscat.Lookup(schema, name)
}

// readableRelation is relationNamed for a statement that only reads the relation.
func (b *binder) readableRelation(name *pg.RangeVar) catalog.Object {
	if system := b.systemRelation(name.Schemaname, name.Relname); system != nil {
		b.checkDatabase(name)
		return system
	}
	return b.relationNamed(name)
}

// refuseSystemRelation fails if a statement that changes a relation names one of the system's.
func (b *binder) refuseSystemRelation(name *pg.RangeVar) {
	if b.systemRelation(name.Schemaname, name.Relname) != nil {
		panic(b.errorAt(nowhere, sqlerr.InsufficientPrivilege, "permission denied: %q is a system catalog", name.Relname))
	}
}

// readSystem gives a relation the rows of a system relation.
func (b *binder) readSystem(r *relation, system *syscat.Relation) {
	b.query.ReadsSystem = true
	b.readCall(r, expr.NewCall(system.Func, types.Record))
}

// readSequence gives a relation a sequence's one row.
func (b *binder) readSequence(r *relation, sequence *catalog.Sequence) {
	b.readCall(r, expr.NewCall(syscat.SequenceRow, types.Record, expr.NewConst(types.RegClass, types.Value{Int: int64(sequence.OID)})))
}

func (b *binder) readCall(r *relation, e *expr.Expr) {
	c := bound.SetCall{Func: e.Func, Args: e.Args}
	for i, column := range e.Func.Columns {
		output := b.newColumn(r.name+"."+column.Name, column.Type)
		b.addColumn(r, column.Name, output)
		b.columns[output.ID].table, b.columns[output.ID].number = r.object.Head().OID, catalog.ColumnNumber(i+1)
		c.Outputs = append(c.Outputs, output)
	}
	r.node = &bound.Expand{Input: oneRow(), Calls: []bound.SetCall{c}}
}
