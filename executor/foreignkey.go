package executor

import (
	"fmt"
	"slices"
	"strings"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Writes only note the keys that they add or remove. When the statement has
// written all its rows, a keyChecker acts on the notes: see keycheck.go.

// link is a foreign key with the tables on its two sides.
type link struct {
	*catalog.ForeignKey
	child, parent *catalog.Table
}

func findLink(objects *catalog.Catalog, child *catalog.Table, key *catalog.ForeignKey) link {
	return link{key, child, catalog.Get[*catalog.Table](objects, key.Table)}
}

// childKey returns a referencing column's value as the parent's key compares it.
func (l link) childKey(i int, value *expr.Expr) *expr.Expr {
	to := l.parent.Column(l.ReferencedColumns[i]).Type
	cast, _ := function.FindCast(value.Type, to)
	if cast.Context != function.Implicit {
		cast.Func = nil // a wider integer: the two compare as they are
	}
	if value.Type.OID == to.OID {
		return value
	}
	return &expr.Expr{Kind: expr.Call, Type: to, Func: cast.Func, Args: []*expr.Expr{value}}
}

// tableLinks are the foreign keys from and to one table.
type tableLinks struct {
	program  *Program
	objects  *catalog.Catalog
	outgoing []outgoingLink
	incoming []link
	rows     []int32
}

type outgoingLink struct {
	link
	keys exprList
}

// refresh finds the links in the newest catalog. A snapshot may be older than a
// foreign key, and the statement must honour it all the same.
func (t *tableLinks) refresh(p *Program, table *catalog.Table) error {
	objects := p.env.Tx.Catalog()
	if objects == t.objects {
		return nil
	}
	*t = tableLinks{program: p, objects: objects}
	compiler := expr.Compiler{Frame: &p.frame}
	for i := range table.ForeignKeys {
		l := findLink(objects, table, &table.ForeignKeys[i])
		keys := make([]*expr.Expr, len(l.Columns))
		for k, number := range l.Columns {
			keys[k] = l.childKey(k, table.Column(number).Output().Ref())
		}
		evaluators, err := compiler.CompileAll(keys, table.Outputs())
		if err != nil {
			return err
		}
		t.outgoing = append(t.outgoing, outgoingLink{l, exprList{evaluators, make([]*types.Column, len(keys))}})
	}
	for _, child := range catalog.DependentsOf[*catalog.Table](objects, table.OID) {
		for i := range child.ForeignKeys {
			if key := &child.ForeignKeys[i]; key.Table == table.OID {
				t.incoming = append(t.incoming, findLink(objects, child, key))
			}
		}
	}
	return nil
}

// appendColumns appends the key columns whose old values changed needs, for an
// update of the columns that assigns accepts or, if it is nil, for a delete.
func (t *tableLinks) appendColumns(dst []catalog.ColumnNumber, assigns func(catalog.ColumnNumber) bool) []catalog.ColumnNumber {
	for _, l := range t.outgoing {
		if assigns != nil && slices.ContainsFunc(l.Columns, assigns) {
			dst = append(dst, l.Columns...)
		}
	}
	for _, l := range t.incoming {
		if assigns == nil || slices.ContainsFunc(l.ReferencedColumns, assigns) {
			dst = append(dst, l.ReferencedColumns...)
		}
	}
	return dst
}

// changed notes a write. Both rows have the table's columns by number; before is
// nil for an insert and after for a delete.
func (t *tableLinks) changed(before, after []*types.Column, rows []int32) error {
	for _, l := range t.outgoing {
		if after == nil {
			break
		}
		if err := t.noteChild(l, after, t.differing(before, after, l.Columns, rows)); err != nil {
			return err
		}
	}
	for _, l := range t.incoming {
		if before == nil {
			break
		}
		if err := t.noteParent(l, before, after, t.differing(before, after, l.ReferencedColumns, rows)); err != nil {
			return err
		}
	}
	return nil
}

func pick(row []*types.Column, numbers []catalog.ColumnNumber) []*types.Column {
	return mapSlice(numbers, func(number catalog.ColumnNumber) *types.Column { return row[number-1] })
}

// differing returns the rows in which a write changed some of the key's columns.
func (t *tableLinks) differing(before, after []*types.Column, key []catalog.ColumnNumber, rows []int32) []int32 {
	if before == nil || after == nil {
		return rows
	}
	t.rows = slices.DeleteFunc(append(t.rows[:0], rows...), func(row int32) bool {
		return !slices.ContainsFunc(key, func(number catalog.ColumnNumber) bool {
			old, now := before[number-1], after[number-1]
			return old != nil && old != now && types.CompareNullsLast(old.Type, old.Get(row), now.Get(row)) != 0
		})
	})
	return t.rows
}

func (t *tableLinks) noteChild(l outgoingLink, row []*types.Column, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	keys, err := l.keys.eval(row, rows)
	if err != nil {
		return err
	}
	if l.MatchFull {
		for _, at := range rows {
			if slices.ContainsFunc(keys, func(key *types.Column) bool { return key.IsNull(at) != keys[0].IsNull(at) }) {
				return t.program.childViolation(l.link).WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
			}
		}
	}
	return t.program.keyChecker().note(l.link, childWritten, keys, rows)
}

func (t *tableLinks) noteParent(l link, before, after []*types.Column, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	keys := pick(before, l.ReferencedColumns)
	if after == nil {
		return t.program.keyChecker().note(l, parentDeleted, keys, rows)
	}
	return t.program.keyChecker().note(l, parentUpdated, append(keys, pick(after, l.ReferencedColumns)...), rows)
}

func (p *Program) childViolation(l link) *sqlerr.Error {
	e := sqlerr.New(sqlerr.ForeignKeyViolation, `insert or update on table "%s" violates foreign key constraint "%s"`, l.child.Name, l.Name)
	e.Constraint = l.Name
	return p.about(l.child, e)
}

// keyViolation reports a key that a child row has and no parent row does.
func (p *Program) keyViolation(l link, event keyEvent, key []*types.Column, row int32) error {
	spell := func(table *catalog.Table, columns []catalog.ColumnNumber) string {
		if !catalog.RightsIn(p.env.Context).ReadsEveryRow(table, columns...) {
			return "Key"
		}
		names := mapSlice(columns, func(c catalog.ColumnNumber) string { return table.Column(c).Name })
		return "Key (" + strings.Join(names, ", ") + ")=(" + p.formatRow(key, row) + ")"
	}
	e := p.childViolation(l)
	if event == childWritten {
		return e.WithDetail(`%s is not present in table "%s".`, spell(l.child, l.Columns), l.parent.Name)
	}
	e.Message = fmt.Sprintf(`update or delete on table "%s" violates foreign key constraint "%s" on table "%s"`, l.parent.Name, l.Name, l.child.Name)
	return e.WithDetail(`%s is still referenced from table "%s".`, spell(l.parent, l.ReferencedColumns), l.child.Name)
}
