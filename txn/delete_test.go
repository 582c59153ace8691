package txn

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
	"dowse/txn/chunk"
	"dowse/txn/row"
)

// bulkModel changes so many rows at once that the chunks cannot keep them as patches.
type bulkModel struct {
	model
	keys int64
}

func (m *bulkModel) Load(t *rapid.T) {
	items := make([]item, rapid.IntRange(1, 300).Draw(t, "count"))
	for i := range items {
		m.keys++
		items[i] = item{m.keys, m.keys % 5, "a"}
	}
	if rapid.IntRange(0, 3).Draw(t, "large") == 0 {
		items[len(items)/2].note = strings.Repeat("b", maxInlineValue+1)
	}
	m.writer(m.tx).heap.lastID.Add(rapid.SampledFrom([]int64{0, chunk.Size - 200, chunk.Size}).Draw(t, "gap"))
	first := m.insert(m.tx, items...)
	m.rows = maps.Clone(m.rows)
	for i, it := range items {
		m.rows[first+int64(i)] = it
	}
}

func (m *bulkModel) DeleteMany(t *rapid.T) {
	ids := slices.Sorted(maps.Keys(m.rows))
	ids = ids[rapid.IntRange(0, len(ids)/2).Draw(t, "from"):]
	spared := rapid.SampledFrom([]int64{2, 10, math.MaxInt64}).Draw(t, "spared")
	ids = slices.DeleteFunc(ids[:min(len(ids), 600)], func(id int64) bool { return id%spared == 0 })
	if rapid.Bool().Draw(t, "backward") {
		slices.Reverse(ids)
	}
	require.NoError(t, m.writer(m.tx).Delete(ids))
	m.rows = maps.Clone(m.rows)
	for _, id := range ids {
		delete(m.rows, id)
	}
	if rapid.Bool().Draw(t, "commit") {
		m.Commit(t)
	}
}

func (m *bulkModel) UpdateOne(t *rapid.T) {
	if len(m.rows) == 0 {
		t.Skip("no rows")
	}
	id := rapid.SampledFrom(slices.Sorted(maps.Keys(m.rows))).Draw(t, "id")
	m.rows = maps.Clone(m.rows)
	m.rows[id] = item{m.rows[id].key, m.rows[id].amount + 1, "c"}
	require.NoError(t, m.writer(m.tx).Update([]int64{id}, itemBatch(m.rows[id])))
}

func (m *bulkModel) Check(t *rapid.T) {
	now := keptView{m.tx.View(), m.rows}
	defer now.view.Release()
	kept := rapid.SampledFrom(slices.Concat([]keptView{now, now}, m.own, m.committing)).Draw(t, "view")
	view, rows, ids := kept.view, kept.rows, slices.Sorted(maps.Keys(kept.rows))
	if rapid.Bool().Draw(t, "scan") {
		require.True(t, maps.Equal(rows, m.scan(view)))
	}
	for _, index := range []*catalog.Index{m.byKey, m.byAmount} {
		require.True(t, slices.Equal(ids, sortedSet(m.lookUp(view, index, Range{}, 1000))), index.Name)
	}
	var large []int64
	it := view.source().Iter(valueSpace(m.table.Storage, 3), nil, nil)
	for ok := it.First(); ok; ok = it.Next() {
		large = append(large, rowIDOf(it.Key()))
	}
	require.NoError(t, it.Close())
	drawn, err := view.drawSample(m.table)
	require.NoError(t, err)
	require.True(t, len(ids) > types.BatchSize || slices.Equal(ids, drawn.ids))
	require.True(t, slices.Equal(large, slices.DeleteFunc(ids, func(id int64) bool { return len(rows[id].note) <= maxInlineValue })))
}

func TestMassDeletesAgreeWithMap(t *testing.T) {
	db := openDB(t, Options{})
	rapid.Check(t, func(t *rapid.T) {
		m := &bulkModel{model: model{fixture: newFixture(t, db), tx: db.Begin(ReadCommitted), rows: map[int64]item{}, durable: map[int64]item{}}}
		defer func() {
			release(slices.Concat(m.own, m.committing))
			m.tx.Rollback()
		}()
		t.Repeat(map[string]func(*rapid.T){
			"load": m.Load, "delete": m.DeleteMany, "update": m.UpdateOne, "save": m.Save, "rewind": m.Rewind,
			"keep views": m.KeepViews, "commit": m.Commit, "": m.Check,
		})
	})
}

func TestMassDeleteLeavesTheOtherRowsCached(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	f.commit(func(tx *Tx) { f.load(tx, 1, 1001, "a") })
	require.Len(t, f.committed(), 1000)
	ids := slices.Sorted(maps.Keys(f.committed()))
	f.commit(func(tx *Tx) { require.NoError(t, f.writer(tx).Delete(ids[:900])) })
	view := f.db.Snapshot()
	defer view.Release()
	cached := view.version.table(f.table.Storage).heap.chunks.Chunk(0).State()
	rows, _ := cached.Rows(view.version.number)
	require.Len(t, rows, 100)
	require.NotNil(t, cached.Column(3, view.version.number))
}

func TestFailedDeleteLeavesLargeValues(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	note := strings.Repeat("b", maxInlineValue+1)
	f.commit(func(tx *Tx) { f.load(tx, 1, 3, note) })
	failed := f.db.Begin(ReadCommitted)
	w := f.writer(failed)
	key := w.indexers[0].keys[0]
	w.indexers[0].keys[0] = failingKey{key}
	require.ErrorIs(t, w.Delete([]int64{1}), context.Canceled)
	w.indexers[0].keys[0] = key
	failed.Rollback()
	f.commit(func(tx *Tx) {
		require.NoError(t, w.Open(background(), tx))
		require.NoError(t, w.Delete([]int64{2}))
	})
	require.Equal(t, map[int64]item{1: {1, 1, note}}, f.committed())
}

type failingKey struct{ expr.Evaluator }

func (failingKey) Eval([]*types.Column, []int32) (*types.Column, error) { return nil, context.Canceled }

func TestDecodingLeavesNoChargeOnTheBudget(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	f.commit(func(tx *Tx) { f.load(tx, 1, 2, strings.Repeat("b", freeLargeBytes+1)) })
	view, r := f.db.Snapshot(), NewReader(f.table, itemColumns)
	defer view.Release()
	_, err := r.Fetch(view, []int64{1})
	require.NoError(t, err)
	encoded, _, err := view.source().Get(nil, rowSpace(f.table.Storage), rowKey(1))
	require.NoError(t, err)
	before := f.db.budget.Used()
	_, err = r.decodeAll(view.source(), []int64{1}, []row.Row{encoded})
	require.NoError(t, err)
	require.Equal(t, before, f.db.budget.Used())
}
