package executor

import (
	"slices"

	"dowse/executor/rowset"
	"dowse/sql/types"
	"dowse/txn"
)

// write upserts a batch. It looks all keys up first, and then takes each run of
// rows that are all new, or that all conflict, at once. A run in which the rows
// affect each other, or that others have changed meanwhile, goes row by row.
func (u *upsert) write(batch *types.Batch) error {
	if len(batch.Rows) == 1 || len(u.conflict.Arbiters) == 0 {
		return u.writeEach(batch, batch.Rows)
	}
	view := u.env.Tx.View()
	defer view.Release()
	// Which row is in the way under several indexes is left to TryInsert.
	holders, err := u.writer.SettledHolders(batch, u.conflict.Arbiters[0])
	if err != nil {
		return err
	}
	if holders == nil {
		return u.writeEach(batch, batch.Rows)
	}
	for rows := batch.Rows; len(rows) > 0 && err == nil; {
		isNew, n := holders[rows[0]] == 0, 1
		for n < len(rows) && (holders[rows[n]] == 0) == isNew {
			n++
		}
		var done bool
		if isNew {
			done, err = u.insertRun(batch, rows[:n])
		} else {
			done, err = u.resolveRun(view, batch, rows[:n], holders)
		}
		if !done && err == nil {
			err = u.writeEach(batch, rows[:n])
		}
		rows = rows[n:]
	}
	return err
}

func (u *upsert) insertRun(batch *types.Batch, rows []int32) (done bool, err error) {
	first, err := u.writer.InsertIfNew(&types.Batch{Columns: batch.Columns, Rows: rows})
	if first == 0 || err != nil {
		return false, err
	}
	return true, u.inserted(batch, rows, first)
}

// resolveRun skips or updates the rows that hold the given ones' keys.
func (u *upsert) resolveRun(view *txn.View, batch *types.Batch, rows []int32, holders []int64) (done bool, err error) {
	u.id.Ints = u.id.Ints[:0]
	for _, row := range rows {
		u.id.Ints = append(u.id.Ints, holders[row])
	}
	if u.updater == nil {
		return true, u.checkVisible(view)
	}
	touched := u.touched.Find([]*types.Column{u.id}, types.FirstRows(len(rows)))
	repeats := len(slices.Compact(slices.Sorted(slices.Values(u.id.Ints)))) < len(rows)
	if repeats || len(u.conflict.Arbiters) > 1 || slices.Max(touched) != rowset.Absent {
		return false, nil
	}
	return u.lockAndUpdate(view, batch, rows)
}
