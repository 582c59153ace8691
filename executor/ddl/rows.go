package ddl

import (
	"dowse/executor"
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
	"dowse/txn"
)

// tableScan is a table in a query that this package builds.
type tableScan struct {
	*bound.Scan
	query *bound.Query
}

func scanOf(query *bound.Query, table *catalog.Table) tableScan {
	scan := &bound.Scan{Table: table, Alias: table.Name}
	scan.Reads = append(scan.Reads, bound.ScanColumn{ID: query.NewColumn("row"), Type: types.Int8, Number: bound.RowID})
	for _, column := range table.Columns {
		scan.Reads = append(scan.Reads, bound.ScanColumn{ID: query.NewColumn(column.Name), Type: column.Type, Number: column.Number})
	}
	return tableScan{scan, query}
}

func (s tableScan) column(number catalog.ColumnNumber) *expr.Expr {
	return s.Reads[number].Output().Ref()
}

// adopt returns a stored expression as it reads the scan's columns.
func (s tableScan) adopt(stored *expr.Expr) *expr.Expr {
	column := func(number expr.ColumnID) *expr.Expr { return s.column(catalog.ColumnNumber(number)) }
	return stored.Instantiate(column, func(*types.Type) expr.ColumnID { return s.query.NewColumn("value") })
}

// project returns the rows of input as the values of exprs.
func project(query *bound.Query, input bound.Node, exprs []*expr.Expr) bound.Node {
	node := &bound.Project{Input: input}
	for _, e := range exprs {
		node.Exprs = append(node.Exprs, bound.Computed{ID: query.NewColumn("value"), Expr: e})
	}
	return node
}

// execute runs a query in a view, and gives each batch of its result to consume.
func (r *runner) execute(query *bound.Query, view *txn.View, consume func(*types.Batch) error) error {
	plan, err := planner.PlanFor(r.env.Context, query, view)
	if err != nil {
		return err
	}
	program, err := executor.Compile(plan)
	if err != nil {
		return err
	}
	env := *r.env
	env.View = view
	defer program.Close()
	if err := program.Open(&env); err != nil {
		return err
	}
	for {
		batch, err := program.Next()
		if batch == nil || err != nil {
			return err
		}
		if err := consume(batch); err != nil {
			return err
		}
	}
}

// firstRow returns the values of exprs in a row of the scan that meets a
// condition, if there is one. It sees every commit, whatever the isolation level.
func (r *runner) firstRow(scan tableScan, condition *expr.Expr, exprs []*expr.Expr) (values []types.Value, found bool, err error) {
	if !r.hasRows(scan.Table) {
		return nil, false, nil
	}
	view := r.tx.Latest()
	defer view.Release()
	scan.query.Root = &bound.Limit{
		Input: project(scan.query, &bound.Filter{Input: scan.Scan, Condition: condition}, exprs),
		Count: expr.NewConst(types.Int8, types.Value{Int: 1}),
	}
	err = r.execute(scan.query, view, func(batch *types.Batch) error {
		for _, column := range batch.Columns {
			values = append(values, column.Get(batch.Rows[0]))
		}
		found = true
		return nil
	})
	return values, found && err == nil, err
}

// anyRow reports whether a stored condition is true of any of a table's rows.
func (r *runner) anyRow(table *catalog.Table, condition *expr.Expr) (bool, error) {
	scan := scanOf(&bound.Query{}, table)
	_, found, err := r.firstRow(scan, scan.adopt(condition), nil)
	return found, err
}

func (r *runner) hasRows(table *catalog.Table) bool {
	view := r.tx.Latest()
	defer view.Release()
	return view.RowCount(table) > 0
}

// evaluate computes an expression that reads no column.
func (r *runner) evaluate(e *expr.Expr) (types.Value, error) {
	compiler := expr.Compiler{Frame: &expr.Frame{Context: r.env.Context}}
	evaluator, err := compiler.Compile(e, nil)
	if err != nil {
		return types.Null, err
	}
	return expr.Scalar(evaluator)
}

// fill stores a query's rows, which have all of the table's columns, and counts them.
func (r *runner) fill(table *catalog.Table, query *bound.Query, view *txn.View) (rows int64, err error) {
	writer := txn.NewWriter(table)
	if err := writer.Open(r.env.Context, r.tx); err != nil {
		return 0, err
	}
	err = r.execute(query, view, func(batch *types.Batch) error {
		rows += int64(len(batch.Rows))
		_, err := writer.Insert(batch)
		return err
	})
	return rows, err
}

// columnValues holds stored expressions that compute columns.
type columnValues map[catalog.ColumnNumber]*expr.Expr

// rewrite replaces the table old by next on a new storage, with the given indexes.
// It copies each row but for the columns in values, which read the old row.
func (r *runner) rewrite(old, next *catalog.Table, values columnValues, indexes []*catalog.Index) error {
	view := r.tx.Latest()
	defer view.Release()
	query := &bound.Query{}
	scan := scanOf(query, old)
	next = catalog.Copy(next)
	next.Storage = r.tx.NewStorage()
	exprs := make([]*expr.Expr, len(next.Columns))
	for i := range next.Columns {
		column := &next.Columns[i]
		column.Missing = types.Null
		switch value := values[column.Number]; {
		case value != nil:
			exprs[i] = scan.adopt(value)
		case column.Dropped:
			exprs[i] = expr.NewConst(column.Type, types.Null)
		default:
			exprs[i] = scan.column(column.Number)
		}
	}
	query.Root = project(query, scan.Scan, exprs)

	// Building an index over all the rows is faster than keeping it up row by row.
	for _, index := range indexes {
		r.tx.Drop(index.OID)
	}
	if err := r.put(next); err != nil {
		return err
	}
	if _, err := r.fill(next, query, view); err != nil {
		return err
	}
	return each(indexes, r.buildIndex)
}
