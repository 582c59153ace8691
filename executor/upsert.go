package executor

import (
	"slices"

	"dowse/executor/rowset"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// upsert is INSERT with ON CONFLICT. It acts as if it went a row at a time, since
// each may conflict with the one before: see upsert_runs.go for where it need not.
type upsert struct {
	*Program
	*insert
	conflict *bound.OnConflict
	existing *txn.Reader
	where    *expr.Predicate
	updater  *updater // nil for DO NOTHING
	reach    *rowCheck
	// touched are the rows that it has written. If shared is set, a WITH query or
	// the statement around one writes to the table too.
	touched  *keySet
	shared   bool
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
	if conflict.Updates {
		u.updater = b.updater(op.writer, conflict.Set, input, n.Written, conflict.Check)
		u.reach = b.rowCheck(conflict.Reach)
		u.shared = countWriters(b.plan.Root, n.Table) > 1
	}
	return u
}

// countWriters counts the steps that add or update rows of a table.
func countWriters(root bound.Node, table *catalog.Table) (count int) {
	bound.Walk(root, func(node bound.Node) {
		insert, _ := node.(*bound.Insert)
		update, _ := node.(*bound.Update)
		if insert != nil && insert.Table.OID == table.OID || update != nil && update.Table.OID == table.OID {
			count++
		}
	}, nil)
	return count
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
		if err := u.write(batch); err != nil {
			return nil, err
		}
	}
	return u.result, nil
}

func (u *upsert) writeEach(batch *types.Batch, rows []int32) error {
	for len(rows) > 0 {
		settled, err := u.try(batch, rows[:1])
		if err != nil {
			return err
		}
		if settled {
			rows = rows[1:]
		}
	}
	return nil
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
	if inserted {
		return true, u.inserted(batch, row, id)
	}
	u.id.Ints = append(u.id.Ints[:0], id)
	if u.updater == nil {
		return true, u.checkVisible(view)
	}
	if u.touched.Find([]*types.Column{u.id}, types.FirstRows(1))[0] != rowset.Absent {
		return false, errAffectedTwice()
	}
	return u.lockAndUpdate(view, batch, row)
}

func errAffectedTwice() error {
	return sqlerr.New(sqlerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
		WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")
}

// inserted follows the insertion of rows, whose ids start at first.
func (u *upsert) inserted(batch *types.Batch, rows []int32, first int64) error {
	for n, row := range rows {
		u.ids.Ints[row] = first + int64(n)
	}
	if err := u.writer.links.changed(nil, batch.Columns, rows); err != nil {
		return err
	}
	return u.report(&u.ids, batch.Columns, rows)
}

// lockAndUpdate updates the rows in u.id, which are in the way of the given ones,
// unless any of them has changed since the view.
func (u *upsert) lockAndUpdate(view *txn.View, batch *types.Batch, rows []int32) (settled bool, err error) {
	states, err := u.lock(view)
	if err != nil || slices.ContainsFunc(states, func(s txn.RowState) bool { return s != txn.Unchanged }) {
		return false, err
	}
	if u.shared {
		// The rows are locked by now, so this only compares them with the statement's view.
		if states, err = u.lock(u.env.View); err != nil {
			return false, err
		} else if slices.Contains(states, txn.SelfUpdated) {
			return false, errAffectedTwice()
		}
	}
	rowset.Gather(u.excluded.Columns, appendWritten(nil, u.conflict.Excluded, &u.ids, batch.Columns), rows)
	return true, u.update(view)
}

// lock locks the rows in u.id, and says what became of each since a view.
func (u *upsert) lock(view *txn.View) ([]txn.RowState, error) {
	return u.env.Tx.LockRows(u.ctx(), view, u.writer.table, u.id.Ints, bound.ForNoKeyUpdate, bound.Wait, nil)
}

// checkVisible refuses to skip a row because of one that the transaction cannot see.
func (u *upsert) checkVisible(view *txn.View) error {
	if u.env.Tx.Isolation() != txn.RepeatableRead {
		return nil
	}
	found, err := u.existing.Fetch(view, u.id.Ints)
	if err == nil && len(found.Rows) < len(u.id.Ints) {
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update")
	}
	return err
}

func (u *upsert) update(view *txn.View) error {
	if u.reach != nil {
		stored, all := u.updater.old, types.FirstRows(len(u.id.Ints))
		if err := stored.read(u.reach.reads(), u.id, all); err != nil {
			return err
		}
		if err := u.reach.test(stored.row, all); err != nil {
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
	return u.report(u.id, u.updater.row, rows)
}

// report adds the rows just written to the result.
func (u *upsert) report(ids *types.Column, columns []*types.Column, rows []int32) error {
	for i, column := range appendWritten(nil, u.written, ids, columns) {
		u.result.Columns[i].AppendRows(column, rows)
	}
	u.result.Rows = types.FirstRows(len(u.result.Rows) + len(rows))
	_, err := u.touched.Add([]*types.Column{ids}, rows)
	return err
}
