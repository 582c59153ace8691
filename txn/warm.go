package txn

import (
	"slices"

	"dowse/internal/cores"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/txn/chunk"
)

// Loading a chunk takes far longer than reading it, so other cores help with it.

// chunkLoad is a chunk on its way from the store. The rest is set when done is closed.
type chunkLoad struct {
	done    chan struct{}
	columns []*chunk.Column
	err     error
}

// startLoad loads the reader's columns of a chunk in the background, and then calls ended.
func (r *Reader) startLoad(db *DB, v *version, state *tableState, number int64, ended func()) *chunkLoad {
	load := &chunkLoad{done: make(chan struct{})}
	loader := &Reader{table: r.table, stored: r.stored, fields: r.fields, loaded: make([]*chunk.Column, len(r.stored))}
	v.retain()
	db.loads.Go(func() {
		load.err = sqlerr.Guard(func() error { return loader.loadChunk(v, state, number) })
		load.columns = loader.loaded
		v.release()
		ended()
		close(load.done)
	})
	return load
}

// loadInTurn is loadChunk for a scan. The longer that has met only chunks that are
// not cached, the further it reads ahead.
func (r *Reader) loadInTurn(number int64) error {
	s := &r.scan
	if number < s.first { // large values cut its last batch short
		return r.loadChunk(s.view.version, s.state, number)
	}
	var own *chunkLoad
	if s.first = number + 1; len(s.ahead) > 0 {
		own, s.ahead = s.ahead[0], s.ahead[1:]
	} else if !r.isCold(number) {
		s.cold = -1
	}
	const mostAhead = 8
	depth, end := min(s.cold, 3*(cores.Count()-1), mostAhead), min(s.end, s.state.end)
	for next := s.first + int64(len(s.ahead)); len(s.ahead) < depth && next*chunk.Size < end && r.isCold(next); next++ {
		s.ahead = append(s.ahead, r.startLoad(s.view.db, s.view.version, s.state, next, func() {}))
	}
	if s.cold++; own == nil {
		return r.loadChunk(s.view.version, s.state, number)
	}
	<-own.done
	copy(r.loaded, own.columns)
	return own.err
}

// isCold reports whether the cache lacks a column that the scan needs of a chunk.
func (r *Reader) isCold(number int64) bool {
	c := r.cached(r.scan.state, number)
	return c != nil && slices.ContainsFunc(r.stored, func(column *catalog.Column) bool {
		return c.State().Column(column.Number, r.scan.view.version.number) == nil
	})
}

// warm loads the reader's columns of a chunk in the background, since that takes as long as
// hundreds of lookups. It does nothing while another chunk is being warmed. Whoever
// needs what could not be read will meet the error too.
func (r *Reader) warm(db *DB, v *version, state *tableState, number int64) {
	if db.warming.TryLock() {
		r.startLoad(db, v, state, number, db.warming.Unlock)
	}
}
