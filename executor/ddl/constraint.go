package ddl

import (
	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
)

func (r *runner) addCheck(table *catalog.Table, a *bound.AddCheck) error {
	condition, err := a.Condition(r.catalog(), table)
	if err != nil {
		return err
	}
	words := columnNames(table, catalog.ColumnsRead(condition))
	if len(words) > 1 {
		words = nil
	}
	check := catalog.Check{OID: r.tx.NewOID(), Condition: condition, NotValid: a.NotValid, Comment: a.Comment}
	if check.Name, err = r.constraintName(table, a.Name, words, "check"); err != nil {
		return err
	}
	if !check.NotValid {
		if err := r.validateCheck(table, check); err != nil {
			return err
		}
	}
	return edit(r, table, func(t *catalog.Table) { t.Checks = append(t.Checks, check) })
}

func (r *runner) validateCheck(table *catalog.Table, check catalog.Check) error {
	found, err := r.anyRow(table, expr.Negate(check.Condition))
	if !found {
		return err
	}
	return r.about(table, check.Name,
		sqlerr.New(sqlerr.CheckViolation, `check constraint "%s" of relation "%s" is violated by some row`, check.Name, table.Name))
}

func (r *runner) validateConstraint(table *catalog.Table, name string) error {
	if check := table.CheckNamed(name); check != nil {
		if err := r.validateCheck(table, *check); err != nil {
			return err
		}
		return edit(r, table, func(t *catalog.Table) { t.CheckNamed(name).NotValid = false })
	}
	if key := table.ForeignKeyNamed(name); key != nil {
		if err := r.lock(r.table(key.Table), lock.RowShare); err != nil {
			return err
		}
		if err := r.validateForeignKey(table, *key); err != nil {
			return err
		}
		return edit(r, table, func(t *catalog.Table) { t.ForeignKeyNamed(name).NotValid = false })
	}
	if _, exists := r.constraintNamed(table, name); exists {
		return sqlerr.New(sqlerr.WrongObjectType, `constraint "%s" of relation "%s" is not a foreign key or check constraint`, name, table.Name)
	}
	return errNoConstraint(table, name)
}

func (r *runner) dropConstraint(table *catalog.Table, a *bound.DropConstraint) error {
	constraint, exists := r.constraintNamed(table, a.Name)
	if !exists {
		return r.skip(a.IfExists, errNoConstraint(table, a.Name))
	}
	return r.dropParts([]part{constraint}, a.Cascade)
}

func errNoConstraint(table *catalog.Table, name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" of relation "%s" does not exist`, name, table.Name)
}
