package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
)

// insertion is an INSERT or a COPY FROM while its rows are bound.
type insertion struct {
	table    *catalog.Table
	targets  []*pg.ResTarget
	listed   bool // the statement names the columns
	override pg.OverridingKind
	input    bound.Node
	// values has an entry for each of the first targets; nil means DEFAULT.
	values []*expr.Expr
}

func (b *binder) insert(n *pg.InsertStmt) *rowSet {
	l := b.enter()
	defer b.leave()
	b.withClause(n.WithClause)
	in := b.newInsertion(b.writableTable(n.Relation, "insert into"), n.Cols)
	in.override = n.Override
	switch source := n.SelectStmt.GetSelectStmt(); {
	case source == nil:
		in.input = oneRow()
	case source.ValuesLists != nil && source.WithClause == nil && source.SortClause == nil &&
		source.LimitCount == nil && source.LimitOffset == nil && source.LockingClause == nil:
		b.insertValues(in, source.ValuesLists)
	default:
		b.insertQuery(in, b.openQuery(source, nil))
	}
	node := b.insertNode(in)
	if n.OnConflictClause != nil {
		node.OnConflict = b.onConflict(in.table, n.Relation, n.OnConflictClause)
	}
	written, reads := b.tableRow(in.table, n.Relation)
	node.Written, l.visible = reads, []*relation{written}
	rows := b.returning(node, n.ReturningList)
	b.checkInsert(node, in)
	return rows
}

// newInsertion checks the columns that are given, which are all if none is listed.
func (b *binder) newInsertion(table *catalog.Table, list []*pg.Node) *insertion {
	in := &insertion{table: table, listed: len(list) > 0}
	for _, node := range list {
		t := node.GetResTarget()
		b.columnNamed(table, t.Name, t.Location)
		if slices.ContainsFunc(in.targets, func(other *pg.ResTarget) bool {
			return other.Name == t.Name && (other.Indirection == nil || t.Indirection == nil)
		}) {
			panic(b.errRepeatedColumn(t.Name, t.Location))
		}
		if t.Indirection != nil {
			panic(b.unsupported(t.Location, "inserting into a part of a column"))
		}
		in.targets = append(in.targets, t)
	}
	for i := range table.Columns {
		if !in.listed && !table.Columns[i].Dropped {
			in.targets = append(in.targets, &pg.ResTarget{Name: table.Columns[i].Name, Location: nowhere})
		}
	}
	return in
}

func (b *binder) checkWidth(in *insertion, row []*expr.Expr) {
	if len(row) > len(in.targets) {
		at := nowhere
		if extra := row[len(in.targets)]; extra != nil {
			at = b.locate(extra)
		}
		panic(b.errorAt(at, sqlerr.SyntaxError, "INSERT has more expressions than target columns"))
	}
	if in.listed && len(row) < len(in.targets) {
		panic(b.errorAt(in.targets[len(row)].Location, sqlerr.SyntaxError, "INSERT has more target columns than expressions"))
	}
}

func (b *binder) insertValues(in *insertion, lists []*pg.Node) {
	c := plainClause("VALUES")
	if len(lists) == 1 {
		c.allows |= allowSets
	}
	defer b.inClause(c)()
	rows := b.valueRows(lists, b.valueOrDefault)
	b.checkWidth(in, rows[0])
	values := &bound.Values{Rows: make([][]*expr.Expr, len(rows))}
	in.input, in.values = values, make([]*expr.Expr, len(rows[0]))
	for i := range in.values {
		column := in.table.ColumnNamed(in.targets[i].Name)
		if !slices.ContainsFunc(rows, func(row []*expr.Expr) bool { return row[i] != nil }) {
			continue
		}
		if len(rows) == 1 {
			in.values[i] = b.assignable(column.Name, column.Type, "expression", rows[0][i])
			continue
		}
		for r, row := range rows {
			if row[i] == nil {
				row[i] = b.defaultOf(column)
			}
			// Columns only move left, so each row's memory serves again.
			values.Rows[r] = append(row[:len(values.Outputs)], b.assignable(column.Name, column.Type, "expression", row[i]))
		}
		output := b.newColumn(column.Name, column.Type)
		values.Outputs, in.values[i] = append(values.Outputs, output), output.Ref()
	}
	in.input = b.expandSets(in.input, b.level.sets)
}

func (b *binder) insertQuery(in *insertion, rows *rowSet) {
	b.checkWidth(in, rows.columnExprs())
	b.convertColumns(rows, func(i int, e *expr.Expr) *expr.Expr {
		column := in.table.ColumnNamed(in.targets[i].Name)
		return b.assignable(column.Name, column.Type, "expression", e)
	})
	in.input = rows.node
	for _, output := range rows.node.Columns() {
		in.values = append(in.values, output.Ref())
	}
}

// insertNode gives every stored column its value or its default.
func (b *binder) insertNode(in *insertion) *bound.Insert {
	given := make([]*expr.Expr, len(in.table.Columns))
	for i, value := range in.values {
		given[in.table.ColumnNamed(in.targets[i].Name).Number-1] = value
	}
	node := &bound.Insert{Table: in.table, Input: in.input}
	for i, value := range given {
		column := &in.table.Columns[i]
		if column.Identity != catalog.NoIdentity && in.override == pg.OverridingKind_OVERRIDING_USER_VALUE {
			value = nil
		}
		if value != nil && (column.Generated != nil || in.override != pg.OverridingKind_OVERRIDING_SYSTEM_VALUE) {
			b.checkAssignable(column, "cannot insert a non-DEFAULT value into column %q", "Use OVERRIDING SYSTEM VALUE to override.")
		}
		if !column.Dropped && column.Generated == nil {
			node.Values = append(node.Values, b.assignment(column, value))
		}
	}
	return node
}
