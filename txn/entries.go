package txn

import (
	"bytes"
	"encoding/binary"
	"slices"

	"dowse/internal/keysort"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/storage"
)

// An entry of a B-tree index starts with its values' types.AppendSortKey forms.
// If no other row may have them, that is its whole key, so that finding it is
// one point read, and its value is the row id as an unsigned varint. Otherwise
// the row id ends the key, in eight bytes, big-endian, and the value is empty.

// maxIndexKey is the most bytes that an entry's values may take.
const maxIndexKey = 32 << 10

func appendIndexKey(dst []byte, key catalog.IndexKey, v types.Value) []byte {
	return types.AppendSortKey(dst, key.Expr.Type, v, key.Descending, key.NullsFirst)
}

func isUniqueKey(index *catalog.Index, hasNull bool) bool {
	return index.Unique && (!hasNull || index.NullsNotDistinct)
}

func entryRowID(key, value []byte) int64 {
	if len(value) == 0 {
		return rowIDOf(key)
	}
	id, _ := binary.Uvarint(value)
	return int64(id)
}

// edit adds or removes the entry of the row in one slot of a batch.
type edit struct {
	storage.Entry
	slot int32
}

// indexer computes the entries of one B-tree index.
type indexer struct {
	index   *catalog.Index
	columns []catalog.ColumnNumber // those that it reads, which are its input

	keys      []expr.Evaluator
	predicate *expr.Predicate
	reader    *Reader

	input, values []*types.Column
	encoded       []byte // what the edits point into
	entries       []storage.Entry
	edits         []edit
}

func newIndexer(compiler *expr.Compiler, table *catalog.Table, index *catalog.Index) (*indexer, error) {
	x := &indexer{index: index, values: make([]*types.Column, len(index.Keys))}
	var input []expr.Output
	for _, e := range index.Exprs() {
		for _, number := range catalog.ColumnsRead(e) {
			if !slices.Contains(x.columns, number) {
				x.columns, input = append(x.columns, number), append(input, table.Column(number).Output())
			}
		}
	}
	x.input, x.reader = make([]*types.Column, len(input)), NewReader(table, x.columns)
	var err error
	if x.predicate, err = compiler.CompilePredicate(index.Predicate, input); err != nil {
		return nil, err
	}
	x.keys, err = compiler.CompileAll(index.Exprs()[:len(index.Keys)], input)
	return x, err
}

// pick returns the index's input out of all of a table's columns.
func (x *indexer) pick(columns []*types.Column) []*types.Column {
	for i, number := range x.columns {
		x.input[i] = columns[number-1]
	}
	return x.input
}

// evaluate sets x.values at the rows that the index covers, and returns those.
func (x *indexer) evaluate(input []*types.Column, rows []int32) ([]int32, error) {
	rows, err := x.predicate.Select(input, rows)
	if len(rows) == 0 {
		return nil, err
	}
	for i, key := range x.keys {
		if x.values[i], err = key.Eval(input, rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// appendEdits appends, in slot order, the entries of rows whose ids are by slot.
func (x *indexer) appendEdits(edits []edit, input []*types.Column, rows []int32, ids []int64) ([]edit, error) {
	if len(edits) == 0 {
		x.encoded = x.encoded[:0]
	}
	rows, err := x.evaluate(input, rows)
	for _, slot := range rows {
		encoded, start, hasNull := x.encoded, len(x.encoded), false
		for i, key := range x.index.Keys {
			v := x.values[i].Get(slot)
			encoded, hasNull = appendIndexKey(encoded, key, v), hasNull || v.Null
		}
		size := len(encoded) - start
		if size > maxIndexKey {
			return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "index row size %d exceeds maximum %d for index %q",
				size, maxIndexKey, x.index.Name).WithHint("Index a hash of the value instead, or use a bm25 index.")
		}
		if isUniqueKey(x.index, hasNull) {
			x.encoded = binary.AppendUvarint(encoded, uint64(ids[slot]))
		} else {
			x.encoded = appendRowKey(encoded, ids[slot])
			size += rowKeySize
		}
		kept := x.encoded[start:]
		edits = append(edits, edit{storage.Entry{Key: kept[:size], Value: kept[size:]}, slot})
	}
	return edits, err
}

// negateEdits turns the edits into removals.
func (x *indexer) negateEdits() {
	for i := range x.edits {
		x.edits[i].Value = nil
	}
}

// sortEdits orders edits by key, and those of one key as the rows were written.
func sortEdits(edits []edit) {
	compare := func(a, b edit) int {
		if order := bytes.Compare(a.Key, b.Key); order != 0 {
			return order
		}
		if a.slot != b.slot {
			return int(a.slot - b.slot)
		}
		return len(a.Value) - len(b.Value)
	}
	if slices.IsSortedFunc(edits, compare) {
		return
	}
	order := make([]keysort.Entry, len(edits))
	for i, e := range edits {
		order[i] = keysort.NewEntry(e.Key, int32(i))
	}
	keysort.Sort(order, func(a, b int32) int { return compare(edits[a], edits[b]) })
	unsorted := slices.Clone(edits)
	for i, entry := range order {
		edits[i] = unsorted[entry.Index]
	}
}

// withoutUnchanged drops from sorted edits each removal that the same row's
// addition undoes, and that addition.
func withoutUnchanged(edits []edit) []edit {
	kept := edits[:0]
	for i := 0; i < len(edits); i++ {
		if i+1 < len(edits) && edits[i].slot == edits[i+1].slot && bytes.Equal(edits[i].Key, edits[i+1].Key) {
			i++
		} else {
			kept = append(kept, edits[i])
		}
	}
	return kept
}

// applyEdits returns the draft with the index's sorted edits.
func (x *indexer) applyEdits(draft storage.Draft) storage.Draft {
	x.entries = x.entries[:0]
	for i, e := range x.edits {
		if i+1 == len(x.edits) || !bytes.Equal(e.Key, x.edits[i+1].Key) {
			x.entries = append(x.entries, e.Entry)
		}
	}
	return draft.With(entrySpace(x.index.Storage), x.entries)
}
