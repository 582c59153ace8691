package binder

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
)

// columnConstraints returns a column's constraints as they would be written for
// the table: naming the column, and with DEFERRABLE and its kin folded in.
func (b *binder) columnConstraints(column *pg.ColumnDef) []*pg.Constraint {
	var constraints []*pg.Constraint
	var timing []pg.ConstrType // the clauses after the last of those
	for _, node := range column.Constraints {
		n := node.GetConstraint()
		if n.Contype < pg.ConstrType_CONSTR_ATTR_DEFERRABLE {
			n = proto.Clone(n).(*pg.Constraint)
			n.Keys = []*pg.Node{pg.MakeStrNode(column.Colname)}
			n.FkAttrs = n.Keys
			constraints, timing = append(constraints, n), nil
			continue
		}
		if len(constraints) == 0 || constraints[len(constraints)-1].Contype < pg.ConstrType_CONSTR_PRIMARY {
			panic(b.errorAt(n.Location, sqlerr.SyntaxError, "misplaced DEFERRABLE or INITIALLY clause"))
		}
		timing = append(timing, n.Contype)
		b.setTiming(constraints[len(constraints)-1], timing, n.Location)
	}
	return constraints
}

// setTiming applies the DEFERRABLE and INITIALLY clauses that follow a column's constraint.
func (b *binder) setTiming(n *pg.Constraint, clauses []pg.ConstrType, at int32) {
	says := func(clause pg.ConstrType) bool { return slices.Contains(clauses, clause) }
	n.Initdeferred = says(pg.ConstrType_CONSTR_ATTR_DEFERRED)
	n.Deferrable = n.Initdeferred || says(pg.ConstrType_CONSTR_ATTR_DEFERRABLE)
	if n.Deferrable && says(pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE) || n.Initdeferred && says(pg.ConstrType_CONSTR_ATTR_IMMEDIATE) {
		panic(b.errorAt(at, sqlerr.SyntaxError, "conflicting constraint properties"))
	}
}

// constraint binds a table's constraint. A new table has no rows that NOT VALID
// could excuse, so there it is valid at once.
func (t *tableDefiner) constraint(n *pg.Constraint) {
	notValid := n.SkipValidation && !t.creating
	switch n.Contype {
	case pg.ConstrType_CONSTR_CHECK:
		t.do(checkPass, &bound.AddCheck{Name: n.Conname, NotValid: notValid, Condition: t.tableCondition("CHECK", checkClause, n.RawExpr)})
	case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
		t.refuse(n.Deferrable, n.Location, "a DEFERRABLE primary key or unique constraint")
		t.checkTablespace(n.Indexspace)
		if n.Indexname == "" {
			t.keys = append(t.keys, n)
			return
		}
		if t.creating {
			panic(t.errorAt(n.Location, sqlerr.FeatureNotSupported, "cannot use an existing index in CREATE TABLE"))
		}
		t.do(indexPass, &bound.AdoptIndex{Index: n.Indexname, Name: n.Conname, Constraint: keyKind(n)})
	case pg.ConstrType_CONSTR_FOREIGN:
		t.refuse(n.FkDelSetCols != nil, n.Location, "a column list in ON DELETE SET")
		t.do(foreignKeyPass, &bound.AddForeignKey{Key: late(t.binder, func(b *binder, table *catalog.Table) catalog.ForeignKey {
			return b.foreignKey(table, n, notValid)
		})})
	default:
		panic(t.unsupported(n.Location, "an EXCLUDE constraint"))
	}
}

func (b *binder) tableCondition(construct string, c clause, node *pg.Node) bound.Late[*expr.Expr] {
	return late(b, func(b *binder, table *catalog.Table) *expr.Expr {
		return b.asCondition(construct, b.tableExpr(table, c, node))
	})
}

func keyKind(n *pg.Constraint) catalog.Constraint {
	if n.Contype == pg.ConstrType_CONSTR_PRIMARY {
		return catalog.PrimaryKey
	}
	return catalog.UniqueConstraint
}

// addKeys adds the primary key and the unique constraints. As in Postgres, one
// that repeats another in CREATE TABLE gets no index of its own.
func (t *tableDefiner) addKeys() {
	slices.SortStableFunc(t.keys, func(a, b *pg.Constraint) int { return cmp.Compare(keyKind(a), keyKind(b)) })
	added := make([]*bound.AddIndex, len(t.keys))
	for i, n := range t.keys {
		first := slices.IndexFunc(t.keys, func(other *pg.Constraint) bool {
			return slices.Equal(identifiers(n.Keys), identifiers(other.Keys)) && n.NullsNotDistinct == other.NullsNotDistinct &&
				slices.Equal(identifiers(n.Including), identifiers(other.Including))
		})
		if t.creating && first < i && keyKind(n) == catalog.UniqueConstraint {
			added[first].Name = cmp.Or(added[first].Name, n.Conname)
			continue
		}
		added[i] = &bound.AddIndex{
			Name:  n.Conname,
			Words: identifiers(slices.Concat(n.Keys, n.Including)),
			Index: late(t.binder, func(b *binder, table *catalog.Table) *catalog.Index { return b.keyIndex(table, n) }),
		}
		t.do(keyPass, added[i])
	}
}

func (b *binder) keyIndex(table *catalog.Table, n *pg.Constraint) *catalog.Index {
	const missing = `column "%s" named in key does not exist`
	index := &catalog.Index{
		Method: catalog.BTree, Unique: true, NullsNotDistinct: n.NullsNotDistinct, Constraint: keyKind(n),
		Included: b.columnNumbers(table, identifiers(n.Including), n.Location, missing), Options: b.optionList(n.Options),
	}
	numbers := b.columnNumbers(table, identifiers(n.Keys), n.Location, missing)
	for i, number := range numbers {
		if slices.Contains(numbers[:i], number) {
			kind := map[catalog.Constraint]string{catalog.PrimaryKey: "primary key", catalog.UniqueConstraint: "unique"}[index.Constraint]
			panic(b.errorAt(n.Location, sqlerr.DuplicateColumn, `column "%s" appears twice in %s constraint`, table.Column(number).Name, kind))
		}
		index.Keys = append(index.Keys, catalog.IndexKey{Expr: table.Column(number).Output().Ref()})
	}
	b.checkKeyCount(index)
	return index
}

// columnNumbers finds columns by name. Missing formats the error for one that is not there.
func (b *binder) columnNumbers(table *catalog.Table, names []string, at int32, missing string) []catalog.ColumnNumber {
	var numbers []catalog.ColumnNumber
	for _, name := range names {
		column := table.ColumnNamed(name)
		if column == nil {
			panic(b.errorAt(at, sqlerr.UndefinedColumn, missing, name))
		}
		numbers = append(numbers, column.Number)
	}
	return numbers
}

func (b *binder) foreignKey(table *catalog.Table, n *pg.Constraint, notValid bool) catalog.ForeignKey {
	const missing = `column "%s" referenced in foreign key constraint does not exist`
	target, ok := b.definedRelation(n.Pktable).(*catalog.Table)
	if !ok {
		panic(b.errorAt(nowhere, sqlerr.WrongObjectType, `referenced relation "%s" is not a table`, n.Pktable.Relname))
	}
	referenced := b.columnNumbers(target, identifiers(n.PkAttrs), nowhere, missing)
	b.checkReferences(target, referenced)
	return catalog.ForeignKey{
		Name: n.Conname, Columns: b.columnNumbers(table, identifiers(n.FkAttrs), nowhere, missing),
		Table: target.OID, ReferencedColumns: referenced,
		OnDelete: catalog.Action(n.FkDelAction[0]), OnUpdate: catalog.Action(n.FkUpdAction[0]),
		MatchFull: n.FkMatchtype == "f", Deferrable: n.Deferrable, Deferred: n.Initdeferred, NotValid: notValid,
	}
}
