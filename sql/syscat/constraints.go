package syscat

import (
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/types"
)

// constraint is a constraint of any kind. One of check, foreign and index is set.
type constraint struct {
	oid           types.OID
	name, comment string
	table         *catalog.Table
	columns       []catalog.ColumnNumber

	check   *catalog.Check
	foreign *catalog.ForeignKey
	index   *catalog.Index
}

func (e *env) constraintsOf(t *catalog.Table) (list []constraint) {
	for _, index := range e.catalog.Indexes(t.OID) {
		if index.Constraint != catalog.NoConstraint {
			list = append(list, constraint{oid: index.OID, name: index.Name, comment: index.ConstraintComment, table: t, columns: index.KeyColumns(), index: index})
		}
	}
	for i := range t.Checks {
		c := &t.Checks[i]
		list = append(list, constraint{oid: c.OID, name: c.Name, comment: c.Comment, table: t, columns: catalog.ColumnsRead(c.Condition), check: c})
	}
	for i := range t.ForeignKeys {
		k := &t.ForeignKeys[i]
		list = append(list, constraint{oid: k.OID, name: k.Name, comment: k.Comment, table: t, columns: k.Columns, foreign: k})
	}
	return list
}

// fromEachConstraint gives a relation rows for each constraint.
func fromEachConstraint(rel *Relation, add func(r *rows, c constraint), keys ...string) {
	fromEach(rel, func(r *rows, t *catalog.Table) {
		for _, c := range r.constraintsOf(t) {
			add(r, c)
		}
	}, keys...)
}

// kind returns a constraint's contype and its keywords.
func (c constraint) kind() (letter byte, keywords string) {
	switch {
	case c.check != nil:
		return 'c', "CHECK"
	case c.foreign != nil:
		return 'f', "FOREIGN KEY"
	case c.index.Constraint == catalog.PrimaryKey:
		return 'p', "PRIMARY KEY"
	}
	return 'u', "UNIQUE"
}

func (c constraint) isValid() bool {
	return (c.check == nil || !c.check.NotValid) && (c.foreign == nil || !c.foreign.NotValid)
}

// key returns the foreign key, or one with the values that others have in its place.
func (c constraint) key() *catalog.ForeignKey {
	if c.foreign != nil {
		return c.foreign
	}
	return &catalog.ForeignKey{Index: either(c.index != nil, c.oid, 0), OnUpdate: ' ', OnDelete: ' '}
}

func init() {
	fromEachConstraint(table(constraintClass, "pg_constraint", `oid oid, conname name, connamespace oid, contype char,
		condeferrable bool, condeferred bool, convalidated bool, conrelid oid, contypid oid = 0, conindid oid, conparentid oid = 0,
		confrelid oid, confupdtype char, confdeltype char, confmatchtype char, conislocal bool = t, coninhcount int4 = 0,
		connoinherit bool, conkey int2[], confkey int2[], conpfeqop oid[] = null, conppeqop oid[] = null, conffeqop oid[] = null,
		confdelsetcols int2[] = null, conexclop oid[] = null, conbin text`), func(r *rows, c constraint) {
		letter, _ := c.kind()
		k := c.key()
		r.add(c.oid, c.name, c.table.Parent, letter, k.Deferrable, k.Deferred, c.isValid(), c.table.OID, k.Index, k.Table,
			k.OnUpdate, k.OnDelete, either(c.foreign == nil, ' ', either(k.MatchFull, 'f', 's')), c.check == nil, c.columns,
			k.ReferencedColumns, when(c.check != nil, exprRef{checkRef, c.table.OID, int(c.oid)}.String()))
	}, "conrelid")
}

var actionKeywords = map[catalog.Action]string{
	catalog.NoAction: "NO ACTION", catalog.Restrict: "RESTRICT", catalog.Cascade: "CASCADE",
	catalog.SetNull: "SET NULL", catalog.SetDefault: "SET DEFAULT",
}

// constraintDefinition returns what follows ADD CONSTRAINT and the name.
func (e *env) constraintDefinition(c constraint, pretty bool) string {
	_, text := c.kind()
	switch k := c.foreign; {
	case c.check != nil:
		text += " (" + e.print(c.table, c.check.Condition, pretty) + ")"
	case c.index != nil:
		text += nullsClause(c.index) + " " + columnList(c.table, c.columns) + includeClause(c.index, c.table)
	default:
		referenced := get[*catalog.Table](e, k.Table)
		text += " " + columnList(c.table, c.columns) + " REFERENCES " + e.shortName(referenced) + columnList(referenced, k.ReferencedColumns) +
			either(k.MatchFull, " MATCH FULL", "") +
			either(k.OnUpdate != catalog.NoAction, " ON UPDATE "+actionKeywords[k.OnUpdate], "") +
			either(k.OnDelete != catalog.NoAction, " ON DELETE "+actionKeywords[k.OnDelete], "") +
			either(k.Deferrable, " DEFERRABLE", "") + either(k.Deferred, " INITIALLY DEFERRED", "")
	}
	return text + either(c.isValid(), "", " NOT VALID")
}

func (e *env) constraint(oid types.OID) (constraint, bool) {
	tables := slices.Collect(e.catalog.Constrained(oid))
	if index := get[*catalog.Index](e, oid); index != nil {
		tables = append(tables, e.tableOf(index))
	}
	for _, table := range tables {
		for _, constraint := range e.constraintsOf(table.(*catalog.Table)) {
			if constraint.oid == oid && e.inDatabase(table) {
				return constraint, true
			}
		}
	}
	return constraint{}, false
}
