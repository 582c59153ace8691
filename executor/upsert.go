package executor

import (
	"slices"

	"dowse/executor/rowset"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// upsert is INSERT with ON CONFLICT. It goes a row at a time, since each may
// conflict with the one before.
type upsert struct {
	*Program
	*insert
	conflict *bound.OnConflict
	existing *txn.Reader
	where    *expr.Predicate
	updater  *updater // nil for DO NOTHING
	reach    *rowCheck
	// touched are the rows that this statement has written.
	touched  *keySet
	id       *types.Column
	excluded *types.Batch
	result   *types.Batch
}

func (b *builder) upsert(op *insert, n *bound.Insert) operator {
	conflict := n.OnConflict
	excluded := mapSlice(conflict.Excluded, bound.ScanColumn.Output)
	input := append(mapSlice(conflict.Existing, bound.ScanColumn.Output), excluded...)
	u := &upsert{
		Program: b.Program, insert: op, conflict: conflict, existing: newReader(n.Table, conflict.Existing),
		where: b.predicate(conflict.Where, input), touched: b.newKeySet(), id: types.NewColumn(types.Int8),
		excluded: types.NewBatch(typesOf(excluded)), result: types.NewBatch(typesOf(n.Columns())),
	}
	if len(conflict.Set) > 0 {
		u.updater = b.updater(op.writer, conflict.Set, input, n.Written, conflict.Check)
		u.reach = b.rowCheck(conflict.Reach)
	}
	return u
}

func (u *upsert) open() error {
	u.touched.clear()
	return u.insert.open()
}

func (u *upsert) next() (*types.Batch, error) {
	for u.result.Reset(); len(u.result.Rows) == 0; {
		batch, err := u.propose()
		if batch == nil {
			return nil, err
		}
		for i := 0; i < len(batch.Rows); {
			settled, err := u.try(batch, batch.Rows[i:i+1])
			if err != nil {
				return nil, err
			}
			if settled {
				i++
			}
		}
	}
	return u.result, nil
}

// try inserts one row or handles its conflict. It is not settled if the row in
// the way changed before it could be locked.
func (u *upsert) try(batch *types.Batch, row []int32) (settled bool, err error) {
	view := u.env.Tx.View()
	defer view.Release()
	id, inserted, err := u.writer.TryInsert(batch, row[0], u.conflict.Arbiters)
	if err != nil {
		return false, err
	}
	u.id.Ints = append(u.id.Ints[:0], id)
	if inserted {
		u.ids.Ints[row[0]] = id
		if err := u.writer.links.changed(nil, batch.Columns, row); err != nil {
			return false, err
		}
		return true, u.report(appendWritten(nil, u.written, &u.ids, batch.Columns), row)
	}
	if u.updater == nil {
		return true, u.checkVisible(view)
	}
	if u.touched.Find([]*types.Column{u.id}, types.FirstRows(1))[0] != rowset.Absent {
		return false, sqlerr.New(sqlerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
			WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")
	}
	states, err := u.env.Tx.LockRows(u.ctx(), view, u.writer.table, u.id.Ints, bound.ForNoKeyUpdate, bound.Wait, nil)
	if err != nil || states[0] != txn.Unchanged {
		return false, err
	}
	rowset.Gather(u.excluded.Columns, appendWritten(nil, u.conflict.Excluded, &u.ids, batch.Columns), row)
	return true, u.update(view)
}

// checkVisible refuses to skip a row because of one that the transaction cannot see.
func (u *upsert) checkVisible(view *txn.View) error {
	if u.env.Tx.Isolation() != txn.RepeatableRead {
		return nil
	}
	found, err := u.existing.Fetch(view, u.id.Ints)
	if err == nil && len(found.Rows) == 0 {
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update")
	}
	return err
}

func (u *upsert) update(view *txn.View) error {
	if u.reach != nil {
		stored := u.updater.old
		if err := stored.read(u.reach.reads(), u.id, types.FirstRows(1)); err != nil {
			return err
		}
		if err := u.reach.test(stored.row, types.FirstRows(1)); err != nil {
			return err
		}
	}
	existing, err := u.existing.Fetch(view, u.id.Ints)
	if err != nil {
		return err
	}
	input := slices.Concat(existing.Columns, u.excluded.Columns)
	rows, err := u.where.Select(input, existing.Rows)
	if len(rows) == 0 {
		return err
	}
	if err := u.updater.apply(input, u.id, rows); err != nil {
		return err
	}
	return u.report(appendWritten(nil, u.written, u.id, u.updater.row), rows)
}

// report adds the row just written, whose id is u.id, to the result.
func (u *upsert) report(written []*types.Column, row []int32) error {
	for i, column := range u.result.Columns {
		column.AppendRows(written[i], row)
	}
	u.result.Rows = types.FirstRows(len(u.result.Rows) + 1)
	_, err := u.touched.Add([]*types.Column{u.id}, types.FirstRows(1))
	return err
}
