package ddl

import (
	"strconv"
	"strings"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// claim reserves a name until the transaction ends. If it is taken, that is an
// error, or under IF NOT EXISTS a notice.
func (r *runner) claim(namespace catalog.Namespace, name bound.NewName) (free bool, err error) {
	// Locking a name that is plainly taken would hold up the others who ask for it.
	if !name.IfNotExists || r.catalog().Named(namespace, name.Parent, name.Name) == nil {
		if err := r.tx.LockName(r.ctx, namespace, name.Parent, name.Name); err != nil {
			return false, err
		}
	}
	if r.catalog().Named(namespace, name.Parent, name.Name) == nil {
		return true, r.checkTypeName(namespace, name)
	}
	taken := duplicates[namespace]
	return false, r.skip(name.IfNotExists, sqlerr.New(taken.code, `%s "%s" already exists`, taken.word, name.Name))
}

var duplicates = map[catalog.Namespace]struct {
	code sqlerr.Code
	word string
}{
	catalog.Roles:     {sqlerr.DuplicateObject, "role"},
	catalog.Databases: {sqlerr.DuplicateDatabase, "database"},
	catalog.Schemas:   {sqlerr.DuplicateSchema, "schema"},
	catalog.Relations: {sqlerr.DuplicateTable, "relation"},
	catalog.Types:     {sqlerr.DuplicateObject, "type"},
}

// checkTypeName keeps types and relations from sharing a name. In Postgres each
// table is a type too, so a dump with such a pair would not load there.
func (r *runner) checkTypeName(namespace catalog.Namespace, name bound.NewName) error {
	c := r.catalog()
	clash := namespace == catalog.Relations && c.Named(catalog.Types, name.Parent, name.Name) != nil
	if namespace == catalog.Types {
		switch c.Named(catalog.Relations, name.Parent, name.Name).(type) {
		case *catalog.Table, *catalog.View:
			clash = true
		}
	}
	if clash {
		return sqlerr.New(sqlerr.DuplicateObject, `type "%s" already exists`, name.Name)
	}
	return nil
}

// relationName returns a free name for a table's index or sequence.
func (r *runner) relationName(table *catalog.Table, columns []string, label string, forConstraint bool) (string, error) {
	for attempt := 0; ; attempt++ {
		name := composeName(table.Name, columns, label, attempt)
		taken := func() bool { return r.catalog().Named(catalog.Relations, table.Parent, name) != nil }
		if taken() || forConstraint && len(r.catalog().ConstraintsNamed(table.Parent, name)) > 0 {
			continue
		}
		if err := r.tx.LockName(r.ctx, catalog.Relations, table.Parent, name); err != nil || !taken() {
			return name, err
		}
	}
}

// constraintName checks the name given to a new constraint, or generates one.
func (r *runner) constraintName(table *catalog.Table, given string, columns []string, label string) (string, error) {
	if given != "" {
		return given, r.checkConstraintName(table, given)
	}
	for attempt := 0; ; attempt++ {
		if name := composeName(table.Name, columns, label, attempt); len(r.catalog().ConstraintsNamed(table.Parent, name)) == 0 {
			return name, nil
		}
	}
}

func (r *runner) checkConstraintName(table *catalog.Table, name string) error {
	if _, taken := r.constraintNamed(table, name); taken {
		return sqlerr.New(sqlerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, name, table.Name)
	}
	return nil
}

// constraintNamed finds a table's constraint: a part of it, or a whole index.
func (r *runner) constraintNamed(table *catalog.Table, name string) (part, bool) {
	if table.CheckNamed(name) != nil || table.ForeignKeyNamed(name) != nil {
		return part{object: table.OID, constraint: name}, true
	}
	index, _ := r.catalog().Named(catalog.Relations, table.Parent, name).(*catalog.Index)
	if index == nil || index.Table != table.OID || index.Constraint == catalog.NoConstraint {
		return part{}, false
	}
	return part{object: index.OID}, true
}

// composeName returns table_columns_label, numbered after the first attempt. As
// in Postgres, the longer of the first two parts is cut until the name fits.
func composeName(table string, columns []string, label string, attempt int) string {
	if attempt > 0 {
		label += strconv.Itoa(attempt)
	}
	middle := strings.Join(columns, "_")
	room := types.MaxNameBytes - len(label) - 1
	if middle != "" {
		room--
	}
	first, second := len(table), len(middle)
	for first+second > room {
		if first > second {
			first--
		} else {
			second--
		}
	}
	parts := []string{strings.ToValidUTF8(table[:first], "")}
	if middle != "" {
		parts = append(parts, strings.ToValidUTF8(middle[:second], ""))
	}
	return strings.Join(append(parts, label), "_")
}

func columnNames(table *catalog.Table, numbers []catalog.ColumnNumber) []string {
	names := make([]string, len(numbers))
	for i, number := range numbers {
		names[i] = table.Column(number).Name
	}
	return names
}
