package executor

import (
	"cmp"
	"slices"
	"strings"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// rowMaker computes the new rows of a table and checks NOT NULL and CHECK. Its
// rows have the table's columns by number, and nil for one that it does not know.
type rowMaker struct {
	*Program
	table *catalog.Table
	// assigned are the columns that given computes, followed by the generated
	// ones that depend on them.
	assigned  []catalog.ColumnNumber
	given     flatList
	generated flatList
	checks    []catalog.Check
	failures  []*expr.Predicate // by check
	row       []*types.Column
}

func (b *builder) rowMaker(table *catalog.Table, set []bound.Assignment, input []expr.Output, inserts bool) *rowMaker {
	m := &rowMaker{
		Program: b.Program, table: table, row: make([]*types.Column, len(table.Columns)),
		assigned: mapSlice(set, func(a bound.Assignment) catalog.ColumnNumber { return a.Column }),
		given:    b.flatList(mapSlice(set, func(a bound.Assignment) *expr.Expr { return a.Expr }), input),
	}
	var generated []*expr.Expr
	for _, column := range table.Columns {
		if column.Generated != nil && (inserts || slices.ContainsFunc(catalog.ColumnsRead(column.Generated), m.assigns)) {
			m.assigned, generated = append(m.assigned, column.Number), append(generated, column.Generated)
		}
	}
	m.generated = b.flatList(generated, table.Outputs())
	// Postgres tests the constraints in the order of their names.
	m.checks = slices.SortedFunc(slices.Values(table.Checks), func(a, b catalog.Check) int { return cmp.Compare(a.Name, b.Name) })
	for _, check := range m.checks {
		m.failures = append(m.failures, b.predicate(expr.Negate(check.Condition), table.Outputs()))
	}
	return m
}

func (m *rowMaker) assigns(column catalog.ColumnNumber) bool {
	return slices.Contains(m.assigned, column)
}

// reads returns the columns that its checks and generated columns read.
func (m *rowMaker) reads() (columns []catalog.ColumnNumber) {
	for _, check := range m.checks {
		columns = append(columns, catalog.ColumnsRead(check.Condition)...)
	}
	for _, number := range m.assigned {
		columns = append(columns, catalog.ColumnsRead(m.table.Column(number).Generated)...)
	}
	return columns
}

// assign sets the assigned columns of m.row, whose others the caller has set.
// It returns a violation and its row for the caller to describe, or another error.
func (m *rowMaker) assign(input []*types.Column, rows []int32) (violation *sqlerr.Error, at int32, err error) {
	given, err := m.given.eval(input, rows)
	if err != nil {
		return nil, 0, err
	}
	for i, column := range given {
		m.row[m.assigned[i]-1] = column
	}
	generated, err := m.generated.eval(m.row, rows)
	if err != nil {
		return nil, 0, err
	}
	for i, column := range generated {
		m.row[m.assigned[len(given)+i]-1] = column
	}
	return m.firstViolation(rows)
}

func (m *rowMaker) firstViolation(rows []int32) (violation *sqlerr.Error, at int32, err error) {
	// Each violation narrows rows to those before it, so the earliest row wins.
	for i, values := range m.row {
		column := &m.table.Columns[i]
		if values == nil || !column.NotNull || !values.HasNulls() {
			continue
		}
		if place := slices.IndexFunc(rows, values.IsNull); place >= 0 {
			violation = sqlerr.New(sqlerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, column.Name, m.table.Name)
			violation.Column, at, rows = column.Name, rows[place], rows[:place]
		}
	}
	for i, check := range m.checks {
		failed, err := m.failures[i].Select(m.row, rows)
		if err != nil {
			return nil, 0, err
		}
		if len(failed) > 0 {
			violation = sqlerr.New(sqlerr.CheckViolation, `new row for relation "%s" violates check constraint "%s"`, m.table.Name, check.Name)
			violation.Constraint, at, rows = check.Name, failed[0], rows[:slices.Index(rows, failed[0])]
		}
	}
	return violation, at, nil
}

// describe completes a violation with the row, of which m.row has every column.
func (m *rowMaker) describe(violation *sqlerr.Error, at int32) error {
	var values []*types.Column
	for i, column := range m.table.Columns {
		if !column.Dropped {
			values = append(values, m.row[i])
		}
	}
	return m.about(m.table, violation).WithDetail("Failing row contains (%s).", m.formatRow(values, at))
}

// about names the table in an error's fields.
func (p *Program) about(table *catalog.Table, e *sqlerr.Error) *sqlerr.Error {
	if schema := p.env.Tx.Catalog().Object(table.Parent); schema != nil {
		e.Schema = schema.Head().Name
	}
	e.Table = table.Name
	return e
}

// maxValueShown is where Postgres cuts a value in an error's detail, in bytes.
const maxValueShown = 64

func (p *Program) formatRow(columns []*types.Column, row int32) string {
	return strings.Join(mapSlice(columns, func(column *types.Column) string {
		if column.IsNull(row) {
			return "null"
		}
		text := string(column.Type.Format(&p.env.Context.Env, nil, column.Get(row)))
		if len(text) > maxValueShown {
			return strings.ToValidUTF8(text[:maxValueShown], "") + "..."
		}
		return text
	}), ", ")
}
