package txn

import (
	"cmp"
	"errors"
	"slices"

	"dowse/memory"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/storage"
	"dowse/txn/chunk"
	"dowse/txn/row"
)

// Reader reads chosen columns of a table, by scanning or by row id, from any
// number of views in turn. It is for one goroutine, holds nothing that needs
// closing, and owns the batches that it returns: each is valid until its next call.
type Reader struct {
	table   *catalog.Table
	outputs []output
	// stored are the distinct columns to read, after chunk.Presence; loaded holds
	// them for one chunk.
	stored []*catalog.Column
	loaded []*chunk.Column
	batch  types.Batch

	scan scanState

	fields        []row.Field // of one row, up to the last stored column
	arena         row.Arena
	key, buffer   []byte
	found, missed []int32 // slots
	fetching      int     // how many ids
	// largeBytes counts the large values of one Fetch, and large pays for them past freeLargeBytes.
	largeBytes int
	large      memory.Account
}

// freeLargeBytes is more than a batch of long vectors takes.
const freeLargeBytes = 32 << 20

// output is one column of a reader's batches.
type output struct {
	definition *catalog.Column // nil for the row id
	place      int             // in stored
	own        types.Column    // values that the reader copied
	borrowed   types.Column    // a chunk's values
}

// NewReader returns a reader whose batches have the given columns, in order.
// bound.RowID stands for the row id.
func NewReader(table *catalog.Table, columns []catalog.ColumnNumber) *Reader {
	r := &Reader{table: table, outputs: make([]output, len(columns)), stored: []*catalog.Column{chunk.Presence}, loaded: []*chunk.Column{nil}}
	for i, number := range columns {
		out := &r.outputs[i]
		if number == bound.RowID {
			out.own.Type = types.Int8
			continue
		}
		out.definition = table.Column(number)
		out.own.Type, out.place = out.definition.Type, r.store(out.definition)
	}
	r.batch.Columns = make([]*types.Column, len(columns))
	return r
}

// store returns a column's place among those that are read, and adds it if it is new.
func (r *Reader) store(column *catalog.Column) int {
	if !slices.Contains(r.stored, column) {
		r.stored, r.loaded = append(r.stored, column), append(r.loaded, nil)
		r.fields = append(r.fields, make([]row.Field, max(0, int(column.Number)-len(r.fields)))...)
	}
	return slices.Index(r.stored, column)
}

// cached returns the chunk that may serve the reader, or nil. A column that is
// not committed stays out of the cache, since its number could be used again.
func (r *Reader) cached(state *tableState, number int64) *chunk.Chunk {
	if number*chunk.Size >= state.end || len(r.fields) > state.width {
		return nil
	}
	return state.heap.chunks.Chunk(number)
}

// loadChunk sets r.loaded to a chunk's committed columns.
func (r *Reader) loadChunk(v *version, state *tableState, number int64) error {
	load := func(definitions []*catalog.Column) ([]*chunk.Column, error) {
		first := number * chunk.Size
		end := max(first, min(first+chunk.Size, state.end))
		builder := chunk.NewBuilder(definitions, int(end-first))
		it := v.snapshot.Iter(rowSpace(r.table.Storage), rowKey(first), rowKey(end))
		for ok := it.First(); ok; ok = it.Next() {
			value, err := it.Value()
			if err != nil {
				return nil, errors.Join(err, it.Close())
			}
			builder.Add(int32(rowIDOf(it.Key())-first), value)
		}
		return builder.Finish(), it.Close()
	}
	if c := r.cached(state, number); c != nil {
		return c.Columns(r.loaded, r.stored, v.number, load)
	}
	var err error
	r.loaded, err = load(r.stored)
	return err
}

// Fetch reads the rows with the given ids, at most types.BatchSize of them. Slot
// i of the batch is for ids[i], and its Rows leaves out those that do not exist.
func (r *Reader) Fetch(view *View, ids []int64) (*types.Batch, error) {
	r.begin(ids)
	r.large.Budget = view.db.budget
	defer r.large.Clear()
	state, source := view.version.table(r.table.Storage), view.source()
	written := view.wroteAmong(r.table, ids)
	for i, id := range ids {
		var found, own bool
		var err error
		if written {
			found, own, err = r.fetchOwn(source, int32(i), id)
		}
		if !own && err == nil && id > 0 && id < state.end {
			found, err = r.fetchCached(view.db, view.version, state, int32(i), id)
		}
		if err != nil {
			return nil, err
		}
		if found {
			r.found = append(r.found, int32(i))
		}
	}
	if err := r.fetchMissed(view.version.snapshot, ids); err != nil {
		return nil, err
	}
	r.batch.Rows = r.found
	return &r.batch, nil
}

// fewMissed rows are cheaper to get one by one than through an iterator.
const fewMissed = 3

// fetchMissed reads from the store the rows that the cache lacked.
func (r *Reader) fetchMissed(snapshot *storage.Snapshot, ids []int64) (err error) {
	if len(r.missed) == 0 {
		return nil
	}
	source, space := storage.Reader{Snapshot: snapshot}, rowSpace(r.table.Storage)
	var it *storage.Iterator
	if len(r.missed) > fewMissed {
		slices.SortFunc(r.missed, func(a, b int32) int { return cmp.Compare(ids[a], ids[b]) })
		it = snapshot.Iter(space, rowKey(ids[r.missed[0]]), rowKey(ids[r.missed[len(r.missed)-1]]+1))
		defer func() { err = cmp.Or(it.Close(), err) }()
		it.First()
	}
	for _, slot := range r.missed {
		var encoded []byte
		var found bool
		if r.key = appendRowKey(r.key[:0], ids[slot]); it == nil {
			r.buffer, found, err = snapshot.Get(r.buffer[:0], space, r.key)
			encoded = r.buffer
		} else if found = it.Find(r.key); found {
			encoded, err = it.Value()
		}
		if found && err == nil {
			r.found, err = append(r.found, slot), r.decode(source, slot, ids[slot], encoded)
		}
		if err != nil {
			return err
		}
	}
	slices.Sort(r.found)
	return nil
}

// begin makes the batch one of own columns, with a slot for each id.
func (r *Reader) begin(ids []int64) {
	r.found, r.missed, r.fetching, r.largeBytes = r.found[:0], r.missed[:0], len(ids), 0
	for i := range r.outputs {
		out := &r.outputs[i]
		out.own.Resize(len(ids))
		if out.definition == nil {
			copy(out.own.Ints, ids)
		}
		r.batch.Columns[i] = &out.own
	}
}

func (r *Reader) fetchOwn(source storage.Reader, slot int32, id int64) (found, written bool, err error) {
	r.key = appendRowKey(r.key[:0], id)
	value, written, err := source.Draft.Get(rowSpace(r.table.Storage), r.key)
	if value == nil || err != nil {
		return false, written, err
	}
	return true, true, r.decode(source, slot, id, value)
}

// fetchCached adds the slot to r.missed if the cache cannot tell.
func (r *Reader) fetchCached(db *DB, v *version, state *tableState, slot int32, id int64) (found bool, err error) {
	source := storage.Reader{Snapshot: v.snapshot}
	number, place := chunk.Locate(id)
	if c := r.cached(state, number); c != nil {
		cached := c.State()
		if patch := cached.Patch(place, v.number); patch != nil {
			if patch.Row == nil {
				return false, nil
			}
			return true, r.decode(source, slot, id, patch.Row)
		}
		hit := true
		for i, definition := range r.stored {
			r.loaded[i] = cached.Column(definition.Number, v.number)
			hit = hit && r.loaded[i] != nil
		}
		if !hit {
			if soon, now := c.Miss(); now || soon && r.fetching > types.BatchSize/2 {
				if err := r.loadChunk(v, state, number); err != nil {
					return false, err
				}
				hit = true
			} else if soon {
				r.warm(db, v, state, number)
			}
		}
		if hit {
			return r.copyLoaded(source, slot, id, place)
		}
	}
	r.missed = append(r.missed, slot)
	return false, nil
}

// copyLoaded fills a slot of the batch from a place in the loaded chunk.
func (r *Reader) copyLoaded(source storage.Reader, slot int32, id int64, place int32) (bool, error) {
	if !r.loaded[0].Marked.Has(place) {
		return false, nil
	}
	for i := range r.outputs {
		out := &r.outputs[i]
		if out.definition == nil {
			continue
		}
		if column := r.loaded[out.place]; !column.AnyLarge || !column.Marked.Has(place) {
			out.own.Set(slot, column.Values.Get(place))
		} else if err := r.readLarge(source, out, slot, id); err != nil {
			return false, err
		}
	}
	return true, nil
}

// decode fills a slot of the batch from an encoded row.
func (r *Reader) decode(source storage.Reader, slot int32, id int64, encoded row.Row) error {
	encoded.Cut(r.fields)
	for i := range r.outputs {
		out := &r.outputs[i]
		if out.definition == nil {
			continue
		}
		if field := r.fields[out.definition.Number-1]; !field.IsLarge() {
			value := field.Value(out.definition.Missing)
			value.Str = r.arena.Clone(value.Str)
			out.own.Set(slot, value)
		} else if err := r.readLarge(source, out, slot, id); err != nil {
			return err
		}
	}
	return nil
}

// decodeAll returns the batch of the given rows.
func (r *Reader) decodeAll(source storage.Reader, ids []int64, rows []row.Row) (*types.Batch, error) {
	r.begin(ids)
	r.large.Budget = nil // only Fetch gives a charge back
	for i, encoded := range rows {
		if err := r.decode(source, int32(i), ids[i], encoded); err != nil {
			return nil, err
		}
	}
	r.batch.Rows = types.FirstRows(len(ids))
	return &r.batch, nil
}

func (r *Reader) readLarge(source storage.Reader, out *output, slot int32, id int64) error {
	r.key = appendRowKey(r.key[:0], id)
	value, found, err := source.Get(nil, valueSpace(r.table.Storage, out.definition.Number), r.key)
	if err == nil && !found {
		err = r.errMissingValue(out, id)
	}
	out.own.Set(slot, types.Value{Str: types.Freeze(value)})
	if r.largeBytes += len(value); err == nil && r.largeBytes > freeLargeBytes && r.large.Budget != nil {
		return r.large.Grow(int64(len(value)))
	}
	return err
}

func (r *Reader) errMissingValue(out *output, id int64) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the value of column %q is missing from row %d of table %q",
		out.definition.Name, id, r.table.Name)
}
