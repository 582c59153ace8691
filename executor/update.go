package executor

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// oldRows reads what a write needs to know of the locked rows that it changes.
type oldRows struct {
	*Program
	table   *catalog.Table
	columns []catalog.ColumnNumber
	reader  *txn.Reader
	ids     []int64
	// row has the table's columns by number, and nil for those not read.
	row []*types.Column
}

func (p *Program) oldRows(table *catalog.Table) *oldRows {
	return &oldRows{Program: p, table: table, row: make([]*types.Column, len(table.Columns))}
}

// read fills o.row with the given columns, which may repeat.
func (o *oldRows) read(columns []catalog.ColumnNumber, ids *types.Column, rows []int32) error {
	if clear(o.row); len(columns) == 0 {
		return nil
	}
	if !slices.Equal(columns, o.columns) {
		o.columns, o.reader = slices.Clone(columns), txn.NewReader(o.table, columns)
	}
	latest := o.env.Tx.Latest()
	defer latest.Release()
	o.ids = idsBySlot(o.ids, ids, rows)
	batch, err := o.reader.Fetch(latest, o.ids)
	if err != nil {
		return err
	}
	for i, number := range columns {
		o.row[number-1] = batch.Columns[i]
	}
	return nil
}

// updater applies a SET clause to locked rows.
type updater struct {
	*rowMaker
	writer *tableWriter
	old    *oldRows
	// needed are the other columns that checks or RETURNING read, and those whose
	// old values say whether a vector can stay.
	needed, wanted []catalog.ColumnNumber
	changes        types.Batch
}

func (b *builder) updater(writer *tableWriter, set []bound.Assignment, input []expr.Output, written []bound.ScanColumn, check *bound.RowCheck) *updater {
	table := writer.table
	u := &updater{rowMaker: b.rowMaker(table, set, input, false), writer: writer, old: b.oldRows(table)}
	u.policies = b.rowCheck(check)
	read := append(u.reads(), bound.NumbersOf(written)...)
	slices.Sort(read)
	u.needed = slices.DeleteFunc(slices.Compact(read), func(c catalog.ColumnNumber) bool { return c == bound.RowID || u.assigns(c) })
	for _, e := range u.embedders {
		if !e.assigned {
			u.needed = append(u.needed, e.source, e.target)
		}
	}
	u.changes.Columns = make([]*types.Column, len(table.Columns))
	return u
}

// apply updates the rows, and leaves their new values in u.row.
func (u *updater) apply(input []*types.Column, ids *types.Column, rows []int32) error {
	u.wanted = u.writer.links.appendColumns(append(u.wanted[:0], u.needed...), u.assigns)
	if err := u.old.read(u.wanted, ids, rows); err != nil {
		return err
	}
	copy(u.row, u.old.row)
	violation, at, err := u.assign(input, rows)
	if violation != nil {
		return u.describeWhole(violation, ids, at)
	}
	if err != nil {
		return err
	}
	for _, number := range u.assigned {
		u.changes.Columns[number-1] = u.row[number-1]
	}
	u.changes.Rows = rows
	if err := u.writer.Update(ids.Ints, &u.changes); err != nil {
		return err
	}
	return u.writer.links.changed(u.old.row, u.row, rows)
}

func (u *updater) describeWhole(violation *sqlerr.Error, ids *types.Column, at int32) error {
	var missing []catalog.ColumnNumber
	for i, column := range u.table.Columns {
		if u.row[i] == nil && !column.Dropped {
			missing = append(missing, column.Number)
		}
	}
	rest := u.oldRows(u.table)
	if err := rest.read(missing, ids, []int32{at}); err != nil {
		return err
	}
	for _, number := range missing {
		u.row[number-1] = rest.row[number-1]
	}
	return u.describe(violation, at)
}

// change is an UPDATE or a DELETE. Its input's rows are locked, and a row that
// an earlier batch changed is no longer among them.
type change struct {
	input  operator
	writer *tableWriter
	row    int // the ids' place in the input
	seen   *keySet
	// apply changes the rows, and returns the operator's columns.
	apply func(input []*types.Column, ids *types.Column, rows []int32) ([]*types.Column, error)
	out   types.Batch
}

func (b *builder) change(table *catalog.Table, input bound.Node, row expr.ColumnID) *change {
	return &change{input: b.build(input), writer: b.tableWriter(table), row: expr.IndexOf(input.Columns(), row), seen: b.newKeySet()}
}

func (b *builder) update(n *bound.Update) operator {
	c := b.change(n.Table, n.Input, n.Row)
	u := b.updater(c.writer, n.Set, n.Input.Columns(), n.Written, n.Check)
	var columns []*types.Column
	c.apply = func(input []*types.Column, ids *types.Column, rows []int32) ([]*types.Column, error) {
		err := u.apply(input, ids, rows)
		columns = appendWritten(append(columns[:0], input...), n.Written, ids, u.row)
		return columns, err
	}
	return c
}

func (b *builder) delete(n *bound.Delete) operator {
	c, old := b.change(n.Table, n.Input, n.Row), b.oldRows(n.Table)
	var selected []int64
	c.apply = func(input []*types.Column, ids *types.Column, rows []int32) ([]*types.Column, error) {
		if err := old.read(c.writer.links.appendColumns(nil, nil), ids, rows); err != nil {
			return nil, err
		}
		selected = appendIDs(selected[:0], ids, rows)
		if err := c.writer.Delete(selected); err != nil {
			return nil, err
		}
		return input, c.writer.links.changed(old.row, nil, rows)
	}
	return c
}

func (c *change) open() error {
	if err := c.writer.open(); err != nil {
		return err
	}
	return c.input.open()
}

func (c *change) next() (*types.Batch, error) {
	batch, err := c.input.next()
	if batch == nil || err != nil {
		return nil, err
	}
	// A join may bring a row more than once.
	if c.out.Rows = batch.Rows; !ascends(batch.Columns[c.row].Ints, batch.Rows) {
		c.seen.clear()
		if c.out.Rows, err = c.seen.addNew(batch.Columns[c.row:c.row+1], batch.Rows); err != nil {
			return nil, err
		}
	}
	if c.out.Columns, err = c.apply(batch.Columns, batch.Columns[c.row], c.out.Rows); err != nil {
		return nil, err
	}
	return &c.out, nil
}

func ascends(ids []int64, rows []int32) bool {
	for i := 1; i < len(rows); i++ {
		if ids[rows[i]] <= ids[rows[i-1]] {
			return false
		}
	}
	return true
}
