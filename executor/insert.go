package executor

import (
	"dowse/sql/bound"
	"dowse/sql/types"
)

type insert struct {
	input   operator
	writer  *tableWriter
	maker   *rowMaker
	written []bound.ScanColumn
	ids     types.Column
	rows    types.Batch
	out     types.Batch
}

func (b *builder) insert(n *bound.Insert) operator {
	op := &insert{
		input: b.build(n.Input), writer: b.tableWriter(n.Table), maker: b.rowMaker(n.Table, n.Values, n.Input.Columns(), true),
		written: n.Written, ids: types.Column{Type: types.Int8},
	}
	op.maker.policies = b.rowCheck(n.Check)
	if n.OnConflict != nil {
		op.reuseVectors(n)
		return b.upsert(op, n)
	}
	return op
}

func (i *insert) open() error {
	if err := i.writer.open(); err != nil {
		return err
	}
	return i.input.open()
}

// propose returns the next rows to insert, checked, or nil.
func (i *insert) propose() (*types.Batch, error) {
	batch, err := i.input.next()
	if batch == nil || err != nil {
		return nil, err
	}
	violation, at, err := i.maker.assign(batch.Columns, batch.Rows)
	if violation != nil {
		err = i.maker.describe(violation, at)
	}
	if err != nil {
		return nil, err
	}
	i.rows = types.Batch{Columns: i.maker.row, Rows: batch.Rows}
	i.ids.Resize(span(batch.Rows))
	return &i.rows, nil
}

func (i *insert) next() (*types.Batch, error) {
	batch, err := i.propose()
	if batch == nil {
		return nil, err
	}
	first, err := i.writer.Insert(batch)
	if err != nil {
		return nil, err
	}
	for n, row := range batch.Rows {
		i.ids.Ints[row] = first + int64(n)
	}
	i.out.Columns, i.out.Rows = appendWritten(i.out.Columns[:0], i.written, &i.ids, batch.Columns), batch.Rows
	return &i.out, i.writer.links.changed(nil, batch.Columns, batch.Rows)
}
