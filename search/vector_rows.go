package search

import (
	"context"
	"errors"

	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/vector"
)

// vectorsOf returns a segment's vectors for some workers, from the cache or else
// from the table. Call done after the last read.
func (k *vectorKind) vectorsOf(ctx context.Context, s *segment, cache *vectorCache, table Table, workers int) (rows vector.Rows, done func() error) {
	if cache != nil {
		return vector.Rows{Flat: cache.floats[:len(s.rows)*k.width()]}, func() error { return nil }
	}
	t := &tableVectors{ctx: ctx, source: &k.source, table: table, ids: s.rows, readers: make([]StringReader, workers)}
	return vector.Rows{Read: t.read}, t.close
}

// tableVectors reads a segment's vectors from the table.
type tableVectors struct {
	ctx     context.Context
	source  *source
	table   Table
	ids     []int64
	readers []StringReader // by worker, opened on first use
}

func (t *tableVectors) read(worker int, ordinal uint32, buf []float32) ([]float32, error) {
	value, err := t.key(worker, t.ids[ordinal:ordinal+1])
	if err != nil {
		return nil, err
	}
	var floats []float32
	if value != "" {
		floats, _ = Floats(t.source.keys[0].Type, value, buf)
	}
	if len(floats) != len(buf) {
		return nil, sqlerr.New(sqlerr.IndexCorrupted, "an hnsw index holds row %d, which has no vector", t.ids[ordinal]).
			WithHint("REINDEX the table.")
	}
	copy(buf, floats)
	return buf, nil
}

// key returns the index's key in one row.
func (t *tableVectors) key(worker int, id []int64) (value string, err error) {
	if t.source.keys[0].Kind != expr.Column {
		err = t.source.read(t.ctx, t.table, id, func(_ []int64, keys []*types.Column, rows []int32) error {
			value = keys[0].Get(rows[0]).Str
			return nil
		})
		return value, err
	}
	if t.readers[worker] == nil {
		t.readers[worker] = t.table.Strings(t.source.numbers[0])
	}
	return t.readers[worker].Read(id[0])
}

func (t *tableVectors) close() (err error) {
	for _, r := range t.readers {
		if r != nil {
			err = errors.Join(err, r.Close())
		}
	}
	return err
}
