package executor

import (
	"cmp"
	"slices"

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
	// assigned are the columns that given computes, and all that follow from them.
	assigned []catalog.ColumnNumber
	given    columnList
	// A generated column may be the text of a self-embedding one, or be made from its vector.
	generated, ofVectors columnList
	embedders            []*columnEmbedder
	checks               []catalog.Check
	failures             []*expr.Predicate // by check
	policies             *rowCheck
	row                  []*types.Column
}

// columnList computes some of a table's columns.
type columnList struct {
	numbers []catalog.ColumnNumber
	values  flatList
}

func (l columnList) fill(row, input []*types.Column, rows []int32) error {
	columns, err := l.values.eval(input, rows)
	for i, column := range columns {
		row[l.numbers[i]-1] = column
	}
	return err
}

func (b *builder) rowMaker(table *catalog.Table, set []bound.Assignment, input []expr.Output, inserts bool) *rowMaker {
	m := &rowMaker{Program: b.Program, table: table, row: make([]*types.Column, len(table.Columns))}
	list := func(set []bound.Assignment, input []expr.Output) columnList {
		numbers := mapSlice(set, func(a bound.Assignment) catalog.ColumnNumber { return a.Column })
		m.assigned = append(m.assigned, numbers...)
		return columnList{numbers, b.flatList(assignedExprs(set), input)}
	}
	generated := func(ofVectors bool) columnList {
		var set []bound.Assignment
		for _, column := range table.Columns {
			reads := catalog.ColumnsRead(column.Generated)
			if column.Generated != nil && (inserts || slices.ContainsFunc(reads, m.assigns)) && slices.ContainsFunc(reads, table.IsEmbedded) == ofVectors {
				set = append(set, bound.Assignment{Column: column.Number, Expr: column.Generated})
			}
		}
		return list(set, table.Outputs())
	}
	m.given = list(set, input)
	m.generated = generated(false)
	m.embedders = b.columnEmbedders(m, set)
	m.ofVectors = generated(true)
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

// reads returns the columns that its checks, generated columns and embedders read.
func (m *rowMaker) reads() (columns []catalog.ColumnNumber) {
	columns = m.policies.reads()
	for _, check := range m.checks {
		columns = append(columns, catalog.ColumnsRead(check.Condition)...)
	}
	for _, number := range m.assigned {
		columns = append(columns, catalog.ColumnsRead(m.table.Column(number).Generated)...)
	}
	for _, e := range m.embedders {
		columns = append(columns, e.source)
	}
	return columns
}

// assign sets the assigned columns of m.row, whose others the caller has set.
// It returns a violation and its row for the caller to describe, or another error.
func (m *rowMaker) assign(input []*types.Column, rows []int32) (violation *sqlerr.Error, at int32, err error) {
	for _, e := range m.embedders {
		e.oldSource = m.row[e.source-1]
	}
	if err := m.given.fill(m.row, input, rows); err != nil {
		return nil, 0, err
	}
	if err := m.generated.fill(m.row, m.row, rows); err != nil {
		return nil, 0, err
	}
	for _, e := range m.embedders {
		if err := e.fill(m.row, rows); err != nil {
			return nil, 0, err
		}
	}
	if err := m.ofVectors.fill(m.row, m.row, rows); err != nil {
		return nil, 0, err
	}
	if err := m.policies.test(m.row, rows); err != nil {
		return nil, 0, err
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
	if !catalog.RightsIn(m.env.Context).ReadsEveryRow(m.table) {
		return m.about(m.table, violation)
	}
	var values []*types.Column
	for i, column := range m.table.Columns {
		if !column.Dropped {
			values = append(values, m.row[i])
		}
	}
	return m.about(m.table, violation).WithDetail("Failing row contains (%s).", m.formatRow(values, at))
}
