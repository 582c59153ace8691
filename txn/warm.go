package txn

import (
	"slices"

	"dowse/internal/cores"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/txn/chunk"
)

// Loading a chunk takes far longer than reading it, so other cores help with it.

// newLoader returns a reader of the same columns that is only for loadChunk.
func (r *Reader) newLoader() *Reader {
	return &Reader{table: r.table, stored: r.stored, fields: r.fields, loaded: make([]*chunk.Column, len(r.stored))}
}

// loadInTurn is loadChunk for a scan. The longer that has met only chunks that are
// not cached, the more it loads at once.
func (r *Reader) loadInTurn(number int64) error {
	s := &r.scan
	if len(s.ahead) > 0 && s.first == number {
		r.loaded, s.ahead, s.first = s.ahead[0], s.ahead[1:], number+1
		return nil
	}
	c := r.cached(s.state, number)
	if s.cold++; c == nil || !slices.ContainsFunc(r.stored, func(column *catalog.Column) bool {
		return c.State().Column(column.Number, s.view.version.number) == nil
	}) {
		s.cold = 0
	}
	const mostLoaders = 8
	left := (min(s.end, s.state.end)-1)/chunk.Size + 1 - number
	count := min(s.cold, int(left), cores.Count(), mostLoaders)
	if count <= 1 {
		return r.loadChunk(s.view.version, s.state, number)
	}
	loaded := make([][]*chunk.Column, count)
	err := cores.InParallel(count, func(i int) error {
		loader := r.newLoader()
		err := loader.loadChunk(s.view.version, s.state, number+int64(i))
		loaded[i] = loader.loaded
		return err
	})
	if err == nil {
		r.loaded, s.ahead, s.first = loaded[0], loaded[1:], number+1
	}
	return err
}

// warm loads the reader's columns of a chunk in the background, since that takes
// as long as hundreds of lookups. It does nothing while another chunk is loading.
func (r *Reader) warm(db *DB, v *version, state *tableState, number int64) {
	if !db.warming.TryLock() {
		return
	}
	loader := r.newLoader()
	v.retain()
	go func() {
		defer db.warming.Unlock()
		defer v.release()
		// Whoever needs what could not be read will meet the error too.
		_ = sqlerr.Guard(func() error { return loader.loadChunk(v, state, number) })
	}()
}
