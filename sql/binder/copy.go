package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

func (b *binder) copy(n *pg.CopyStmt) bound.Statement {
	if n.IsProgram || n.Filename != "" {
		panic(b.errorAt(nowhere, sqlerr.InsufficientPrivilege, "permission denied to COPY with a file or a program on the server").
			hint(`COPY FROM STDIN and COPY TO STDOUT work for anyone, as does psql's \copy.`))
	}
	b.params = parameters{}
	if n.Query != nil {
		command, rows := b.anyQuery(n.Query)
		if rows.silent {
			panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "COPY query must have a RETURNING clause"))
		}
		return &bound.CopyTo{Query: b.finish(command, rows), Options: b.copyOptions(n, rows.names)}
	}
	b.enter()
	defer b.leave()
	table, ok := b.relationNamed(n.Relation).(*catalog.Table)
	if !ok {
		panic(b.errorAt(nowhere, sqlerr.WrongObjectType, "cannot copy %q, which is not a table", n.Relation.Relname).
			hint("Try the COPY (SELECT ...) TO variant."))
	}
	names := b.copiedColumns(table, n.Attlist)
	if n.IsFrom {
		return b.copyFrom(n, table, names)
	}
	r := b.objectRelation(table, n.Relation)
	targets := make([]*target, len(names))
	for i, name := range names {
		targets[i] = &target{name: name, expr: b.readColumn(b.columnOf(r, name, nowhere), nowhere)}
	}
	return &bound.CopyTo{Query: b.finish("SELECT", b.project(r.node, targets)), Options: b.copyOptions(n, names)}
}

// copiedColumns checks a list of columns, which by default has all but the generated.
func (b *binder) copiedColumns(table *catalog.Table, list []*pg.Node) []string {
	names := identifiers(list)
	for i, name := range names {
		if b.columnNamed(table, name, nowhere).Generated != nil {
			panic(b.errorAt(nowhere, sqlerr.InvalidColumnReference, "column %q is a generated column", name).
				detail("Generated columns cannot be used in COPY."))
		}
		if slices.Contains(names[:i], name) {
			panic(b.errRepeatedColumn(name, nowhere))
		}
	}
	for _, column := range table.Columns {
		if len(list) == 0 && !column.Dropped && column.Generated == nil {
			names = append(names, column.Name)
		}
	}
	return names
}

func (b *binder) copyFrom(n *pg.CopyStmt, table *catalog.Table, names []string) *bound.CopyFrom {
	b.use(table, bound.WriteAccess)
	from := &bound.CopyFrom{Table: table, Options: b.copyOptions(n, names)}
	feed, r := &bound.Feed{}, b.newRelation(table.Name, nil)
	in := &insertion{table: table, override: pg.OverridingKind_OVERRIDING_SYSTEM_VALUE}
	for _, name := range names {
		column := table.ColumnNamed(name)
		output := b.newColumn(name, column.Type)
		b.addColumn(r, name, output)
		b.columns[output.ID].modifier = column.Modifier
		from.Columns, feed.Outputs = append(from.Columns, *column), append(feed.Outputs, output)
		in.targets, in.values = append(in.targets, &pg.ResTarget{Name: name}), append(in.values, output.Ref())
	}
	b.level.visible = []*relation{r}
	in.input = filter(feed, b.conditionIn(clause{name: "COPY FROM WHERE conditions"}, "WHERE", n.WhereClause).Conjuncts())
	node := b.insertNode(in)
	_, node.Written = b.tableRow(table, n.Relation)
	b.checkInsert(node, in)
	from.Query = b.finish("INSERT", b.returning(node, nil))
	return from
}
