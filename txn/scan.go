package txn

import (
	"errors"
	"math"
	"slices"

	"dowse/sql/types"
	"dowse/storage"
	"dowse/txn/chunk"
)

// maxLargeBytes ends a batch early when its large values add up to this much.
const maxLargeBytes = 4 << 20

type scanState struct {
	view      *View
	state     *tableState
	next, end int64 // the row ids still to visit
	patches   []chunk.Patch
	// cold counts the chunks in a row that were not cached. ahead holds the next ones, which are being loaded.
	cold  int
	ahead []*chunkLoad
	first int64 // the next chunk to take, which is ahead[0] if there is one
}

// Scan starts reading all rows, in the order of their ids. A Fetch in between
// does not disturb it.
func (r *Reader) Scan(view *View) { r.ScanRange(view, 0, math.MaxInt64) }

// ScanRange starts reading the rows whose ids are in [low, high).
func (r *Reader) ScanRange(view *View, low, high int64) {
	r.scan.view, r.scan.state = view, view.version.table(r.table.Storage)
	r.scan.cold, r.scan.ahead, r.scan.first = 0, nil, 0
	r.scan.next, r.scan.end = max(low, 0), min(high, view.EndID(r.table))
}

// Next returns the scan's next rows, never none, or nil at its end. They are all
// from one chunk, and a row's slot is its id modulo chunk.Size.
func (r *Reader) Next() (*types.Batch, error) {
	s := &r.scan
	for s.next < s.end {
		number, from := chunk.Locate(s.next)
		first := number * chunk.Size
		s.next = min(first+chunk.Size, s.end)
		if err := r.loadInTurn(number); err != nil {
			return nil, err
		}
		if err := r.overlay(first+int64(from), s.next); err != nil {
			return nil, err
		}
		rows := r.loaded[0].Rows
		start, _ := slices.BinarySearch(rows, from)
		end, _ := slices.BinarySearch(rows, int32(s.next-first))
		if start < end {
			return r.emit(first, rows[start:end:end])
		}
	}
	return nil, nil
}

// overlay applies the transaction's writes in [low, high) to the loaded chunk.
func (r *Reader) overlay(low, high int64) error {
	s := &r.scan
	if !s.view.wroteBetween(r.table, low, high) {
		return nil
	}
	s.patches = s.patches[:0]
	it := s.view.writes.draft.Iter(rowSpace(r.table.Storage), rowKey(low), rowKey(high))
	for ok := it.First(); ok; ok = it.Next() {
		patch, err := patchAt(it, r.arena.Copy)
		if err != nil {
			return errors.Join(err, it.Close())
		}
		s.patches = append(s.patches, patch)
	}
	for i, column := range r.loaded {
		r.loaded[i] = column.Patched(s.patches)
	}
	return it.Close()
}

// emit returns rows of the loaded chunk, which starts at the row id first.
func (r *Reader) emit(first int64, rows []int32) (*types.Batch, error) {
	var large []*output
	slots := int(rows[len(rows)-1]) + 1
	for i := range r.outputs {
		out := &r.outputs[i]
		r.batch.Columns[i] = &out.own
		switch column := r.loaded[out.place]; {
		case out.definition == nil:
			out.own.Resize(slots)
			for slot := range out.own.Ints {
				out.own.Ints[slot] = first + int64(slot)
			}
		case column.AnyLarge:
			clear(out.own.Strings)
			out.own.Resize(slots)
			out.own.CopyRows(&column.Values, rows)
			large = append(large, out)
		default:
			// The cached column may carry an earlier state of an enum.
			out.borrowed, r.batch.Columns[i] = column.Values, &out.borrowed
			out.borrowed.Type = out.own.Type
		}
	}
	r.batch.Rows = rows
	if large == nil {
		return &r.batch, nil
	}
	return &r.batch, r.fillLarge(first, large)
}

// fillLarge reads the batch's large values, and shortens it if they are many.
func (r *Reader) fillLarge(first int64, outputs []*output) (err error) {
	rows := r.batch.Rows
	iterators := make([]*storage.Iterator, len(outputs))
	for i, out := range outputs {
		it := r.scan.view.source().Iter(valueSpace(r.table.Storage, out.definition.Number),
			rowKey(first+int64(rows[0])), rowKey(r.scan.next))
		defer func() {
			// The iterator's error explains a value that seemed to be missing.
			if failure := it.Close(); failure != nil {
				err = failure
			}
		}()
		it.First()
		iterators[i] = it
	}
	size := 0
	for n, slot := range rows {
		id := first + int64(slot)
		if size > maxLargeBytes {
			r.batch.Rows, r.scan.next = rows[:n:n], id
			break
		}
		r.key = appendRowKey(r.key[:0], id)
		for i, out := range outputs {
			if !r.loaded[out.place].Marked.Has(slot) {
				continue
			}
			if !iterators[i].Find(r.key) {
				return r.errMissingValue(out, id)
			}
			value, err := iterators[i].Value()
			if err != nil {
				return err
			}
			out.own.Strings[slot], size = string(value), size+len(value)
		}
	}
	return nil
}
