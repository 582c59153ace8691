package txn

import (
	"bytes"
	"encoding/binary"
	"slices"

	"dowse/internal/hugepage"
	"dowse/internal/keysort"
	"dowse/internal/lock"
	"dowse/internal/progress"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/storage"
)

// scanningPhase is the part of building an index in which its rows are read.
const scanningPhase = "building index: scanning table"

// BuildIndex fills a B-tree index that has just been Put, on an empty storage,
// from its table's rows. It locks the table against writers.
func (tx *Tx) BuildIndex(ctx *function.Context, index *catalog.Index) error {
	if err := tx.LockObject(ctx.Ctx, index.Table, lock.Share); err != nil {
		return err
	}
	view := tx.Latest()
	defer view.Release()
	table := catalog.Get[*catalog.Table](view.catalog, index.Table)
	if tx.pinned != nil && tx.pinned.table(table.Storage) != view.version.table(table.Storage) {
		return errConcurrent("update") // the index would not match the rows that it sees
	}
	w := NewWriter(table)
	w.tx, w.frame.Context = tx, ctx
	if err := w.compile(view.catalog, []*catalog.Index{index}); err != nil || len(w.indexers) == 0 {
		return err
	}
	x := w.indexers[0]
	reader := NewReader(table, append(slices.Clone(x.columns), bound.RowID))
	// The more entries are sorted at once, the fewer runs are left to merge.
	room := min(4*maxDraftBytes, tx.db.budget.Limit()/32)
	const usualEntry = 24
	expected := int(min(view.RowCount(table), room/(pileEntryBytes+2*usualEntry)))
	entries := entryPile{order: hugepage.Make[keysort.Entry](expected)[:0], data: hugepage.Make[byte](usualEntry * expected)[:0]}
	tracker := progress.Of(ctx.Ctx)
	tracker.Enter(scanningPhase, int(view.RowCount(table)))
	for reader.Scan(view); ctx.Ctx.Err() == nil; {
		batch, err := reader.Next()
		if err != nil {
			return err
		}
		if batch == nil {
			return w.addBuilt(view, &entries)
		}
		input, ids := batch.Columns[:len(x.columns)], batch.Columns[len(x.columns)].Ints
		if x.edits, err = x.appendEdits(x.edits[:0], input, batch.Rows, ids); err != nil {
			return err
		}
		tracker.Add(len(batch.Rows))
		if entries.add(x.edits); int64(2*len(entries.data)+pileEntryBytes*len(entries.order)) > room {
			if err := w.addBuilt(view, &entries); err != nil {
				return err
			}
		}
	}
	return ctx.Ctx.Err()
}

// entryPile holds a build's entries, in arrays that the garbage collector need not follow.
type entryPile struct {
	// data has, at each Index of order, the sizes of a key (two bytes) and of its value (one), and then both.
	data    []byte
	order   []keysort.Entry
	touched byte // keeps the compiler from dropping reads that only fill the cache
}

const (
	pileHeaderSize = 3
	// pileEntryBytes is about what an entry takes to sort and to place, beside its data.
	pileEntryBytes = 64
	// lookahead entries are touched at once, so that their cache misses overlap.
	lookahead = 64
)

func (p *entryPile) add(edits []edit) {
	for _, e := range edits {
		p.data = hugepage.Grow(p.data, pileHeaderSize+len(e.Key)+len(e.Value))
		p.order = append(p.order, keysort.NewEntry(e.Key, int32(len(p.data))))
		p.data = append(binary.BigEndian.AppendUint16(p.data, uint16(len(e.Key))), byte(len(e.Value)))
		p.data = append(append(p.data, e.Key...), e.Value...)
	}
}

func (p *entryPile) touch(entries []keysort.Entry) {
	for _, e := range entries {
		p.touched += p.data[e.Index]
	}
}

func (p *entryPile) at(index int32) storage.Entry {
	header, rest := p.data[index:], p.data[index+pileHeaderSize:]
	keySize := int(binary.BigEndian.Uint16(header))
	return storage.Entry{Key: rest[:keySize], Value: rest[keySize:][:header[2]]}
}

// addBuilt moves the pile into the transaction's draft. Nobody else can write to the
// index, so a duplicate can only be there.
func (w *Writer) addBuilt(view *View, p *entryPile) (err error) {
	keysort.Sort(p.order, func(a, b int32) int { return bytes.Compare(p.at(a).Key, p.at(b).Key) })
	space, before := entrySpace(w.indexers[0].index.Storage), w.tx.writes.pending()
	var last []byte
	var repeated int64 // a row whose key another has
	draft := before.WithEach(space, len(p.order), len(p.data)-pileHeaderSize*len(p.order), func(i int) storage.Entry {
		if i%lookahead == 0 {
			p.touch(p.order[i:min(i+lookahead, len(p.order))])
		}
		e := p.at(p.order[i].Index)
		if len(e.Value) > 0 && repeated == 0 && err == nil {
			var earlier bool
			if _, earlier, err = before.Get(space, e.Key); earlier || bytes.Equal(e.Key, last) {
				repeated = entryRowID(e.Key, e.Value)
			}
		}
		last = e.Key
		return e
	})
	if p.data, p.order = p.data[:0], p.order[:0]; err != nil {
		return err
	}
	if repeated != 0 {
		return w.errRepeated(view, repeated)
	}
	w.tx.setDraft(draft)
	return w.tx.settle(w.frame.Context.Ctx)
}

func (w *Writer) errRepeated(view *View, id int64) error {
	x := w.indexers[0]
	batch, err := x.reader.Fetch(view, []int64{id})
	if err == nil {
		_, err = x.evaluate(batch.Columns, batch.Rows)
	}
	if err != nil {
		return err
	}
	found := &duplicate{indexer: x}
	failure := w.errDuplicate(found).WithDetail("Duplicate keys exist.")
	if catalog.RightsIn(w.frame.Context).ReadsIndex(w.table, x.index) {
		failure.Detail = "Key " + w.describeKey(found) + " is duplicated."
	}
	failure.Message = `could not create unique index "` + x.index.Name + `"`
	return failure
}
