package txn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn/chunk"
)

// model is a table as a map, driven beside a real one by one writer.
type model struct {
	*fixture
	tx              *Tx
	rows, durable   map[int64]item
	savepoints      []Savepoint
	savedRows       []map[int64]item
	own, committing []keptView
}

// keptView is a view that must go on showing what it first did.
type keptView struct {
	view *View
	rows map[int64]item
}

var anyItem = rapid.Custom(func(t *rapid.T) item {
	notes := []string{"", "a", "b", strings.Repeat("c", maxInlineValue+1), strings.Repeat("d", maxInlineValue+2)}
	return item{rapid.Int64Range(0, 300).Draw(t, "key"), rapid.Int64Range(0, 5).Draw(t, "amount"), rapid.SampledFrom(notes).Draw(t, "note")}
})

// apply changes the model as Postgres would, row by row, and reports whether
// the keys stayed unique.
func (m *model) apply(ids []int64, items []item) bool {
	rows := maps.Clone(m.rows)
	for i, it := range items {
		for id, other := range rows {
			if id != ids[i] && other.key == it.key {
				return false
			}
		}
		rows[ids[i]] = it
	}
	m.rows = rows
	return true
}

func (m *model) someIDs(t *rapid.T) []int64 {
	if len(m.rows) == 0 {
		t.Skip("no rows")
	}
	ids := rapid.Permutation(slices.Sorted(maps.Keys(m.rows))).Draw(t, "ids")
	return ids[:rapid.IntRange(1, len(ids)).Draw(t, "count")]
}

func (m *model) Insert(t *rapid.T) {
	items := rapid.SliceOfN(anyItem, 1, 6).Draw(t, "items")
	w := m.writer(m.tx)
	w.heap.lastID.Add(rapid.SampledFrom([]int64{0, 0, 0, chunk.Size - 3}).Draw(t, "gap"))
	ids := make([]int64, len(items))
	for i := range ids {
		ids[i] = w.heap.lastID.Load() + 1 + int64(i)
	}
	first, err := w.Insert(itemBatch(items...))
	if m.apply(ids, items) {
		require.NoError(t, err)
		require.Equal(t, ids[0], first)
	} else {
		requireCode(t, sqlerr.UniqueViolation, err)
	}
}

func (m *model) Update(t *rapid.T) {
	ids, column := m.someIDs(t), rapid.IntRange(0, 2).Draw(t, "column")
	items := make([]item, len(ids))
	for i, id := range ids {
		items[i] = m.rows[id]
		switch drawn := anyItem.Draw(t, "item"); column {
		case 0:
			items[i].key += drawn.amount
		case 1:
			items[i].amount = drawn.amount
		default:
			items[i].note = drawn.note
		}
	}
	batch := itemBatch(items...)
	batch.Columns[(column+1)%3] = nil
	if err := m.writer(m.tx).Update(ids, batch); m.apply(ids, items) {
		require.NoError(t, err)
	} else {
		requireCode(t, sqlerr.UniqueViolation, err)
	}
}

func (m *model) Delete(t *rapid.T) {
	ids := m.someIDs(t)
	ids = ids[:min(len(ids), 2)]
	require.NoError(t, m.writer(m.tx).Delete(ids))
	m.rows = maps.Clone(m.rows)
	for _, id := range ids {
		delete(m.rows, id)
	}
}

func (m *model) Save(*rapid.T) {
	m.savepoints, m.savedRows = append(m.savepoints, m.tx.Savepoint()), append(m.savedRows, m.rows)
}

func (m *model) Rewind(t *rapid.T) {
	if len(m.savepoints) == 0 {
		t.Skip("no savepoint")
	}
	i := rapid.IntRange(0, len(m.savepoints)-1).Draw(t, "savepoint")
	m.tx.RollbackTo(m.savepoints[i])
	m.rows, m.savepoints, m.savedRows = m.savedRows[i], m.savepoints[:i+1], m.savedRows[:i+1]
}

func (m *model) Spill(t *rapid.T) {
	if m.tx.writes == nil {
		t.Skip("no writes")
	}
	draft, err := m.tx.spillFiles().Shrink(context.Background(), m.tx.writes.draft, 0)
	require.NoError(t, err)
	m.tx.setDraft(draft)
}

func (m *model) KeepViews(*rapid.T) {
	m.own = append(m.own, keptView{m.tx.View(), m.rows})
	m.committing = append(m.committing, keptView{m.db.Snapshot(), m.durable})
}

func (m *model) Commit(t *rapid.T) {
	m.checkWritten(t)
	m.own = release(m.own)
	require.NoError(t, m.tx.Commit())
	m.tx, m.durable, m.savepoints, m.savedRows = m.db.Begin(ReadCommitted), m.rows, nil, nil
}

func release(views []keptView) []keptView {
	for _, kept := range views {
		kept.view.Release()
	}
	return nil
}

// checkWritten replays the journal over the committed rows, as a search index does.
func (m *model) checkWritten(t *rapid.T) {
	touched := touchedRows{columns: []catalog.ColumnNumber{3}}
	touched.add(m.tx.writes.table(m.table.Storage).journal, nil)
	notes, want := map[int64]string{}, map[int64]string{}
	for id, it := range m.durable {
		if !slices.Contains(touched.old, id) {
			notes[id] = it.note
		}
	}
	for _, id := range sortedSet(touched.all) {
		require.NotContains(t, notes, id)
		if it, live := m.rows[id]; live {
			notes[id] = it.note
		}
	}
	for id, it := range m.rows {
		want[id] = it.note
	}
	require.Equal(t, want, notes)
}

func (m *model) Check(t *rapid.T) {
	now := keptView{m.tx.View(), m.rows}
	defer now.view.Release()
	kept := rapid.SampledFrom(slices.Concat([]keptView{now, now}, m.own, m.committing)).Draw(t, "view")
	view, rows := kept.view, kept.rows
	require.EqualValues(t, len(rows), view.RowCount(m.table))
	// Scanning every time would hide faults in the lookups' cold paths.
	if rapid.Bool().Draw(t, "scan") {
		require.Equal(t, rows, m.scan(view))
	}
	ever := maps.Clone(rows)
	maps.Copy(ever, m.rows)
	maps.Copy(ever, m.durable)
	require.Equal(t, rows, m.fetch(view, slices.Sorted(maps.Keys(ever))...))

	bound := func(name string) Bound {
		return Bound{BoundKind(rapid.IntRange(0, 2).Draw(t, name)), types.Value{Int: rapid.Int64Range(1, 5).Draw(t, name)}}
	}
	r := Range{Low: bound("low"), High: bound("high"), NotNull: rapid.Bool().Draw(t, "not null"), Reverse: rapid.Bool().Draw(t, "reverse")}
	var want []int64
	for id, it := range rows {
		if inRange(r, it.amount) {
			want = append(want, id)
		}
		require.Equal(t, []int64{id}, m.lookUp(view, m.byKey, equalTo(it.key), 1))
	}
	slices.SortFunc(want, func(a, b int64) int { return cmp.Or(cmp.Compare(rows[b].amount, rows[a].amount), cmp.Compare(a, b)) })
	if r.Reverse {
		slices.Reverse(want)
	}
	require.Equal(t, want, m.lookUp(view, m.byAmount, r, 3))
	require.Len(t, m.lookUp(view, m.byKey, Range{}, 100), len(rows))
}

func inRange(r Range, amount int64) bool {
	if amount == 0 {
		return !r.NotNull && r.Low.Kind == Unbounded && r.High.Kind == Unbounded
	}
	within := func(b Bound, distance int64) bool {
		return b.Kind == Unbounded || distance > 0 || distance == 0 && b.Kind == Inclusive
	}
	return within(r.Low, amount-r.Low.Value.Int) && within(r.High, r.High.Value.Int-amount)
}

func TestTableAgreesWithMap(t *testing.T) {
	db := openDB(t, Options{})
	rapid.Check(t, func(t *rapid.T) {
		m := &model{fixture: newFixture(t, db), tx: db.Begin(ReadCommitted), rows: map[int64]item{}, durable: map[int64]item{}}
		defer func() {
			release(slices.Concat(m.own, m.committing))
			m.tx.Rollback()
		}()
		t.Repeat(map[string]func(*rapid.T){
			"insert": m.Insert, "update": m.Update, "delete": m.Delete, "save": m.Save, "rewind": m.Rewind,
			"spill": m.Spill, "keep views": m.KeepViews, "commit": m.Commit, "": m.Check,
		})
	})
}
