package txn

import (
	"slices"

	"dowse/internal/lock"
	"dowse/search"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/storage"
	"dowse/txn/row"
)

// Writer changes one table's rows a batch at a time, and keeps its B-tree
// indexes and their uniqueness. Other constraints are the caller's to check. It
// is for one goroutine, and may be opened for any number of statements in turn.
//
// A batch given to it has the table's columns in order of their numbers.
type Writer struct {
	table *catalog.Table
	tx    *Tx
	heap  *heap

	frame    expr.Frame
	catalog  *catalog.Catalog // the one that the indexers were made from
	indexers []*indexer
	// indexedReader reads indexed, the columns that any indexer needs.
	indexedReader *Reader
	indexed       []catalog.ColumnNumber
	computed      []*catalog.Index // search indexes with expressions
	isKey         []bool           // by column: a foreign key could refer to it

	// The rest is for the batch in hand.
	encoded  []byte // what rows points into
	rows     []storage.Entry
	replaced []byte // what the targets' old rows point into
	ids      []int64
	large    [][]storage.Entry // by column
}

// NewWriter returns a writer for a table.
func NewWriter(table *catalog.Table) *Writer {
	return &Writer{table: table, large: make([][]storage.Entry, len(table.Columns))}
}

// Open starts a statement, whose context ends every wait. It locks the table,
// and fails if the table is no longer as given: see IsSchemaChange.
func (w *Writer) Open(ctx *function.Context, tx *Tx) error {
	w.tx, w.frame.Context = tx, ctx
	if err := tx.lockTable(ctx.Ctx, w.table, lock.RowExclusive); err != nil {
		return err
	}
	newest := tx.db.newest.Load()
	objects := tx.catalogOver(newest.catalog)
	if tx.ReadOnly && !isTemporary(objects, w.table) {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot change table %q in a read-only transaction", w.table.Name)
	}
	// The pinned version's indexes would miss these writes if they are gone.
	if pinned := tx.pinned; pinned != nil && pinned.catalog != newest.catalog &&
		!slices.Equal(btreeStorages(pinned.catalog, w.table), btreeStorages(newest.catalog, w.table)) {
		return SchemaChange(w.table)
	}
	w.heap = tx.heapOf(newest, w.table)
	if objects == w.catalog {
		return nil
	}
	return w.compile(objects, objects.Indexes(w.table.OID))
}

func btreeStorages(objects *catalog.Catalog, table *catalog.Table) (ids []catalog.StorageID) {
	for _, index := range objects.Indexes(table.OID) {
		if index.Method == catalog.BTree {
			ids = append(ids, index.Storage)
		}
	}
	return ids
}

func (w *Writer) compile(objects *catalog.Catalog, indexes []*catalog.Index) error {
	w.computed = slices.DeleteFunc(slices.Clone(indexes), func(index *catalog.Index) bool { return !search.ComputesKeys(index) })
	w.catalog, w.indexers, w.indexed, w.isKey = nil, nil, nil, make([]bool, len(w.table.Columns))
	for _, index := range indexes {
		if index.Method != catalog.BTree {
			continue
		}
		x, err := newIndexer(&expr.Compiler{Frame: &w.frame}, w.table, index)
		if err != nil {
			return err
		}
		w.indexers, w.indexed = append(w.indexers, x), append(w.indexed, x.columns...)
		isExpression := func(key catalog.IndexKey) bool { return key.Column() == 0 }
		if index.Unique && index.Predicate == nil && !slices.ContainsFunc(index.Keys, isExpression) {
			for _, number := range x.columns {
				w.isKey[number-1] = true
			}
		}
	}
	slices.Sort(w.indexed)
	w.indexed = slices.Compact(w.indexed)
	w.catalog, w.indexedReader = objects, NewReader(w.table, w.indexed)
	return nil
}

// Insert adds a batch's rows, whose dropped columns may be nil. They get
// consecutive ids from the one that it returns.
func (w *Writer) Insert(batch *types.Batch) (firstID int64, err error) {
	first, found, err := w.insert(batch.Columns, batch.Rows, w.indexers)
	if found != nil {
		return 0, w.errDuplicate(found)
	}
	return first, err
}

// InsertIfNew is Insert, but adds no row and returns 0 if any has a key that is taken.
func (w *Writer) InsertIfNew(batch *types.Batch) (firstID int64, err error) {
	first, found, err := w.insert(batch.Columns, batch.Rows, w.indexers)
	if found != nil {
		return 0, nil
	}
	return first, err
}

// TryInsert adds the row in one slot of a batch and returns its id, unless it has
// another row's key in one of the arbiter indexes. Then it returns the id of that
// row, which is not locked, and which the statement's view may not include.
func (w *Writer) TryInsert(batch *types.Batch, slot int32, arbiters []*catalog.Index) (id int64, inserted bool, err error) {
	rank := func(x *indexer) int {
		if slices.ContainsFunc(arbiters, func(index *catalog.Index) bool { return index.OID == x.index.OID }) {
			return 0
		}
		return 1
	}
	indexers := slices.Clone(w.indexers)
	slices.SortStableFunc(indexers, func(a, b *indexer) int { return rank(a) - rank(b) })
	id, found, err := w.insert(batch.Columns, types.FirstRows(int(slot) + 1)[slot:], indexers)
	switch {
	case found == nil:
		return id, err == nil, err
	case rank(found.indexer) == 0:
		return found.holder, false, nil
	default:
		return 0, false, w.errDuplicate(found)
	}
}

func (w *Writer) insert(columns []*types.Column, rows []int32, indexers []*indexer) (int64, *duplicate, error) {
	if len(rows) == 0 {
		return 0, nil, nil
	}
	count := int64(len(rows))
	first := w.heap.lastID.Add(count) - count + 1
	w.ids = slices.Grow(w.ids[:0], int(rows[len(rows)-1])+1)[:rows[len(rows)-1]+1]
	for i, slot := range rows {
		id := first + int64(i)
		encoded := row.AppendHeader(appendRowKey(w.encoded, id), row.Header{})
		for c, column := range columns {
			if column == nil {
				encoded = row.AppendValue(encoded, types.IntLayout, types.Null)
			} else {
				encoded = w.appendField(encoded, c, id, column.Get(slot))
			}
		}
		w.ids[slot] = id
		w.addRow(encoded)
	}
	draft := w.withRows()
	for _, x := range indexers {
		var err error
		if x.edits, err = x.appendEdits(x.edits[:0], x.pick(columns), rows, w.ids); err != nil {
			return 0, nil, err
		}
		sortEdits(x.edits)
	}
	found, err := w.finish(&operation{first: first, count: count}, indexers, draft)
	if found != nil {
		// Upserts that find their row should not leave gaps between ids.
		w.heap.lastID.CompareAndSwap(first+count-1, first-1)
	}
	return first, found, err
}

// appendField encodes the value of the column at index c, setting a large one aside.
func (w *Writer) appendField(encoded []byte, c int, id int64, v types.Value) []byte {
	t := w.table.Columns[c].Type
	if v.Null || !isLarge(t, v) {
		return row.AppendValue(encoded, t.Layout, v)
	}
	w.setLarge(c, id, types.View(v.Str))
	return row.AppendLarge(encoded)
}

// setLarge stores a row's large value, or deletes it if value is nil.
func (w *Writer) setLarge(c int, id int64, value []byte) {
	w.large[c] = append(w.large[c], storage.Entry{Key: rowKey(id), Value: value})
}

// addRow takes w.encoded with a key and its row appended, and returns the row.
func (w *Writer) addRow(encoded []byte) row.Row {
	added := encoded[len(w.encoded):]
	w.encoded, w.rows = encoded, append(w.rows, storage.Entry{Key: added[:rowKeySize], Value: added[rowKeySize:]})
	return added[rowKeySize:]
}

// withRows returns the transaction's draft with the added rows and their large
// values. The rows stay readable until the next is added.
func (w *Writer) withRows() storage.Draft {
	draft := w.tx.writes.pending().With(rowSpace(w.table.Storage), w.rows)
	w.encoded, w.rows = w.encoded[:0], w.rows[:0]
	for c, values := range w.large {
		draft, w.large[c] = draft.With(valueSpace(w.table.Storage, catalog.ColumnNumber(c+1)), values), nil
	}
	return draft
}

// finish adds the indexers' edits to a draft and makes it the transaction's,
// unless a key is a duplicate.
func (w *Writer) finish(op *operation, indexers []*indexer, draft storage.Draft) (*duplicate, error) {
	for _, x := range indexers {
		draft = x.applyEdits(draft)
	}
	tx := w.tx
	if found, err := tx.claim(w.frame.Context.Ctx, w.heap, indexers, draft); found != nil || err != nil {
		return found, err
	}
	tx.writes = tx.writes.after(w.table, op, draft)
	if err := w.checkSearchKeys(op); err != nil {
		return nil, err
	}
	tx.writeAhead()
	return nil, tx.settle(w.frame.Context.Ctx)
}
