package ddl

import (
	"fmt"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/txn"
)

// maxColumns counts dropped columns too, as in Postgres.
const maxColumns = 1600

func (r *runner) createTable(s *bound.CreateTable) (err error) {
	if free, err := r.claim(catalog.Relations, s.NewName); !free || err != nil {
		return err
	}
	if err := checkTuning(s.Options, tableTuning); err != nil {
		return err
	}
	table := &catalog.Table{Header: r.header(s.NewName), Storage: r.tx.NewStorage(), Options: s.Options, OnCommit: s.OnCommit}
	if err := r.put(table); err != nil {
		return err
	}
	if err := r.apply(table, s.Actions); err != nil || s.Query == nil {
		return err
	}
	// The query was bound against the newest catalog, which its view may predate.
	for _, use := range s.Query.Tables {
		seen := catalog.Get[*catalog.Table](r.env.View.Catalog(), use.Table.OID)
		if r.table(use.Table.OID) != nil && (seen == nil || seen.Storage != use.Table.Storage) {
			return txn.SchemaChange(use.Table)
		}
	}
	r.rows, err = r.fill(r.table(table.OID), s.Query, r.env.View)
	return err
}

func (r *runner) alterTable(s *bound.AlterTable) error {
	if err := r.lock(s.Table, s.Lock); err != nil {
		return err
	}
	if err := r.env.Deferred.RefusePending("ALTER TABLE", s.Table); err != nil {
		return err
	}
	return r.apply(s.Table, s.Actions)
}

func (r *runner) apply(table *catalog.Table, actions []bound.Action) error {
	return each(actions, func(action bound.Action) error { return r.act(r.table(table.OID), action) })
}

func (r *runner) act(table *catalog.Table, action bound.Action) error {
	switch a := action.(type) {
	case *bound.AddColumn:
		return r.addColumn(table, a.Column)
	case *bound.FillColumns:
		return r.fillColumns(table, a.Columns)
	case *bound.DropColumn:
		return r.dropColumn(table, a)
	case *bound.SetDefault:
		return withColumn(table, a.Column, a, r.setDefault)
	case *bound.SetGenerated:
		return withColumn(table, a.Column, a, r.setGenerated)
	case *bound.DropGenerated:
		return withColumn(table, a.Column, a, r.dropGenerated)
	case *bound.SetEmbedding:
		return withColumn(table, a.Column, a, r.setEmbedding)
	case *bound.SetNotNull:
		return withColumn(table, a.Column, a.NotNull, r.setNotNull)
	case *bound.AddSequence:
		return withColumn(table, a.Column, a, r.addSequence)
	case *bound.SetIdentity:
		return withColumn(table, a.Column, a, r.setIdentity)
	case *bound.DropIdentity:
		return withColumn(table, a.Column, a, r.dropIdentity)
	case *bound.SetTypes:
		return r.setTypes(table, a)
	case *bound.AddCheck:
		return r.addCheck(table, a)
	case *bound.AddIndex:
		return r.addIndex(table, a)
	case *bound.AdoptIndex:
		return r.adoptIndex(table, a)
	case *bound.AddForeignKey:
		return r.addForeignKey(table, a)
	case *bound.ValidateConstraint:
		return r.validateConstraint(table, a.Name)
	case *bound.DropConstraint:
		return r.dropConstraint(table, a)
	}
	return fmt.Errorf("unknown action %T", action)
}

// withColumn runs an action on the column that it names.
func withColumn[A any](table *catalog.Table, name string, action A, run func(*catalog.Table, *catalog.Column, A) error) error {
	column := table.ColumnNamed(name)
	if column == nil {
		return catalog.ErrNoColumn(table, name)
	}
	return run(table, column, action)
}

// errColumn says what is wrong with a column, as in "is an identity column".
func errColumn(code sqlerr.Code, relation catalog.Object, column, problem string) *sqlerr.Error {
	return sqlerr.New(code, `column "%s" of relation "%s" %s`, column, relation.Head().Name, problem)
}

// about names the table, and its constraint if any, for drivers that show them.
func (r *runner) about(table *catalog.Table, constraint string, err *sqlerr.Error) *sqlerr.Error {
	err.Schema, err.Table, err.Constraint = r.catalog().Object(table.Parent).Head().Name, table.Name, constraint
	return err
}
