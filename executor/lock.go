package executor

import (
	"math"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
	"dowse/txn"
)

// rowLock locks its input's rows. One that changed while it waited is read
// again, and passed on only if it still meets the statement's conditions.
type rowLock struct {
	*Program
	source   rowCursor
	targets  []lockTarget
	partners []lockPartner
	stale    []staleColumn
	recheck  *expr.Predicate
	wanted   int64 // by a LIMIT above

	ids                   []int64
	states                []txn.RowState
	present, kept, reread []int32
	copies                []*types.Column // stand in for the columns that were read again
	out                   types.Batch
}

type lockTarget struct {
	bound.LockTarget
	row    int   // the ids' place in the input
	places []int // of Reads
	reader *txn.Reader
}

// lockPartner is a bound.Partner.
type lockPartner struct {
	on     *expr.Predicate
	places []int
}

// staleColumn is one of bound.Lock's Refresh.
type staleColumn struct {
	place int
	fresh expr.Evaluator
}

func (b *builder) lock(n *bound.Lock) operator {
	columns := n.Columns()
	l := &rowLock{
		Program: b.Program, source: rowCursor{input: b.build(n.Input)},
		recheck: unshown(b, func() *expr.Predicate { return b.predicate(n.Recheck, columns) }),
		copies:  types.NewBatch(typesOf(columns)).Columns,
	}
	place := func(c bound.ScanColumn) int { return expr.IndexOf(columns, c.ID) }
	for _, target := range n.Targets {
		reads := slices.DeleteFunc(slices.Clone(target.Reads), func(c bound.ScanColumn) bool { return place(c) < 0 })
		l.targets = append(l.targets, lockTarget{target, expr.IndexOf(columns, target.Row), mapSlice(reads, place), newReader(target.Table, reads)})
	}
	for _, partner := range n.Partners {
		places := mapSlice(partner.Columns, func(c expr.Output) int { return expr.IndexOf(columns, c.ID) })
		l.partners = append(l.partners, lockPartner{b.predicate(partner.On, columns), slices.DeleteFunc(places, func(i int) bool { return i < 0 })})
	}
	for _, column := range n.Refresh {
		fresh := unshown(b, func() expr.Evaluator { return b.evaluator(column.Expr, columns) })
		l.stale = append(l.stale, staleColumn{expr.IndexOf(columns, column.ID), fresh})
	}
	return l
}

func (l *rowLock) open() error {
	l.wanted = math.MaxInt64
	return l.source.open()
}

func (l *rowLock) pace(rows int64) { l.wanted = rows }

func (l *rowLock) next() (*types.Batch, error) {
	for {
		if len(l.source.ahead) == 0 {
			if ok, err := l.source.nextBatch(); !ok {
				return nil, err
			}
		}
		n := min(int64(len(l.source.ahead)), max(l.wanted, 1))
		l.kept, l.source.ahead = append(l.kept[:0], l.source.ahead[:n]...), l.source.ahead[n:]
		l.out.Columns, l.reread = append(l.out.Columns[:0], l.source.batch.Columns...), l.reread[:0]
		for i := range l.targets {
			if err := l.lockRows(&l.targets[i]); err != nil {
				return nil, err
			}
		}
		if err := l.dropFailing(); err != nil {
			return nil, err
		}
		if l.wanted -= int64(len(l.kept)); len(l.kept) > 0 {
			l.out.Rows = l.kept
			return &l.out, nil
		}
	}
}

// lockRows narrows kept to the rows whose row of the target is still there.
func (l *rowLock) lockRows(target *lockTarget) (err error) {
	ids := l.out.Columns[target.row]
	rows := withoutNulls(&l.present, []*types.Column{ids}, l.kept)
	l.ids = appendIDs(l.ids[:0], ids, rows)
	l.rest() // the wait may be long
	l.states, err = l.env.Tx.LockRows(l.ctx(), l.env.View, target.Table, l.ids, target.Strength, target.Policy, l.states[:0])
	if err != nil {
		return err
	}
	var changed, gone []int32
	for i, state := range l.states {
		if state == txn.Updated {
			changed = append(changed, rows[i])
		} else if state != txn.Unchanged {
			gone = append(gone, rows[i])
		}
	}
	l.kept = without(l.kept, gone)
	if len(changed) == 0 {
		return nil
	}
	return l.readAgain(target, changed)
}

func (l *rowLock) readAgain(target *lockTarget, rows []int32) error {
	latest := l.env.Tx.Latest()
	defer latest.Release()
	fresh, err := target.reader.Fetch(latest, appendIDs(l.ids[:0], l.out.Columns[target.row], rows))
	if err != nil {
		return err
	}
	for i, place := range target.places {
		column := l.writable(place)
		for slot, row := range rows {
			column.Set(row, fresh.Columns[i].Get(int32(slot)))
		}
	}
	l.reread = append(l.reread, rows...)
	return nil
}

// writable replaces one of the output's columns by a copy.
func (l *rowLock) writable(place int) *types.Column {
	column := l.copies[place]
	if l.out.Columns[place] != column {
		column.Resize(span(l.kept))
		column.CopyRows(l.out.Columns[place], l.kept)
		l.out.Columns[place] = column
	}
	return column
}

func (l *rowLock) refresh() error {
	for _, column := range l.stale {
		fresh, err := column.fresh.Eval(l.out.Columns, l.reread)
		if err != nil {
			return err
		}
		l.writable(column.place).CopyRows(fresh, l.reread)
	}
	return nil
}

// padUnmatched takes their outer joins' partners from the rows that lost them.
func (l *rowLock) padUnmatched() error {
	for _, partner := range l.partners {
		matched, err := partner.on.Select(l.out.Columns, l.reread)
		if err != nil {
			return err
		}
		for _, row := range without(slices.Clone(l.reread), matched) {
			for _, place := range partner.places {
				l.writable(place).Set(row, types.Null)
			}
		}
	}
	return nil
}

func (l *rowLock) dropFailing() error {
	// A later target may have dropped a row that an earlier one read again.
	slices.Sort(l.reread)
	l.reread = slices.DeleteFunc(slices.Compact(l.reread), func(row int32) bool {
		_, kept := slices.BinarySearch(l.kept, row)
		return !kept
	})
	if len(l.reread) == 0 {
		return nil
	}
	if err := l.refresh(); err != nil {
		return err
	}
	if err := l.padUnmatched(); err != nil {
		return err
	}
	passed, err := l.recheck.Select(l.out.Columns, l.reread)
	l.kept = without(l.kept, without(slices.Clone(l.reread), passed))
	return err
}
