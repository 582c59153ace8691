package search

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/internal/damage"
	"dowse/lexical"
	"dowse/memory"
	"dowse/search/gin"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/storage"
)

// oneColumn is a table whose row ids count from 1.
type oneColumn struct {
	typ    *types.Type
	values []types.Value
}

func (c *oneColumn) RowIDs(context.Context) (ids []int64, _ error) {
	for i := range c.values {
		ids = append(ids, int64(i+1))
	}
	return ids, nil
}

func (c *oneColumn) Read(_ context.Context, _ []catalog.ColumnNumber, ids []int64, visit func(*types.Batch) error) error {
	for some := range slices.Chunk(ids, types.BatchSize) {
		if err := visit(c.batchOf(some)); err != nil {
			return err
		}
	}
	return nil
}

func (c *oneColumn) batchOf(ids []int64) *types.Batch {
	batch := types.NewBatch([]*types.Type{types.Int8, c.typ})
	for _, id := range ids {
		if id >= 1 && id <= int64(len(c.values)) {
			batch.Columns[0].Append(types.Value{Int: id})
			batch.Columns[1].Append(c.values[id-1])
		}
	}
	batch.Rows = types.FirstRows(batch.Columns[0].Len())
	return batch
}

func (c *oneColumn) Strings(catalog.ColumnNumber) StringReader { return columnStrings{c} }

type columnStrings struct{ *oneColumn }

func (c columnStrings) Read(id int64) (string, error) {
	if id < 1 || id > int64(len(c.values)) {
		return "", nil
	}
	return c.values[id-1].Str, nil
}

func (columnStrings) Close() error { return nil }

// storedIndex has an index's segment, manifest and log record, without their checksums.
type storedIndex struct {
	*Index
	table  *oneColumn
	pieces [3][]byte
}

func storeIndex(f *testing.F, method catalog.Method, opClass string, typ *types.Type, format string) storedIndex {
	s := storedIndex{table: &oneColumn{typ: typ}}
	for i := range 40 {
		value, err := typ.Parse(&types.Env{}, fmt.Sprintf(format, 1+i%3, 4+i))
		require.NoError(f, err)
		s.table.values = append(s.table.values, value)
	}
	store, err := storage.Open(storage.Options{})
	require.NoError(f, err)
	defer func() { _ = store.Close() }()
	key := catalog.IndexKey{Expr: expr.Output{ID: 1, Type: typ}.Ref(), OpClass: opClass}
	s.Index, err = NewIndex(Config{Store: store, Budget: memory.NewBudget(1 << 28)},
		&catalog.Index{Storage: 9, Method: method, Keys: []catalog.IndexKey{key}},
		&catalog.Table{Columns: []catalog.Column{{Modifier: types.NoModifier}}}, nil)
	require.NoError(f, err)
	batch := store.NewBatch()
	state, err := s.rebuild(f.Context(), s.table, batch)
	require.NoError(f, err)
	defer state.Release()
	state.changed(func(p *part) *part { return p.without([]int{2, 3}) }).writeManifest(batch)
	require.NoError(f, batch.Commit())

	snapshot := store.Snapshot()
	defer snapshot.Close()
	s.pieces[0], err = io.ReadAll(snapshot.ReadFile(s.owner, 1))
	require.NoError(f, err)
	record, _, err := snapshot.Get(nil, storage.NewSpace(s.owner, storage.State), manifestKey)
	require.NoError(f, err)
	s.pieces[1], err = openRecord(record)
	require.NoError(f, err)
	s.pieces[2] = appendRows(nil, []int64{3, 4, 9})
	return s
}

// An index of any kind that is damaged behind its checksums asks to be rebuilt,
// or else is harmless.
func FuzzStoredIndex(f *testing.F) {
	indexes := []storedIndex{
		storeIndex(f, catalog.BM25, "", types.Text, "w%d common x%d"),
		storeIndex(f, catalog.GIN, "", types.Int4.Array, "{%d,%d}"),
		storeIndex(f, catalog.HNSW, "vector_l2_ops", types.Vector, "[%d,%d]"),
		storeIndex(f, catalog.HNSW, "sparsevec_ip_ops", types.Sparsevec, "{%d:1,%d:2}/50"),
	}
	f.Add(uint8(2), uint8(0), []byte("(\"\x00\x04")) // another metric
	for i, s := range indexes {
		f.Add(uint8(i), uint8(0), []byte{})
		for piece, data := range s.pieces {
			for _, edits := range damage.Spread(len(data), min(len(data), 25)) {
				f.Add(uint8(i), uint8(piece), edits)
			}
		}
	}
	store, err := storage.Open(storage.Options{})
	require.NoError(f, err)
	defer func() { _ = store.Close() }()
	f.Fuzz(func(t *testing.T, which, piece uint8, edits []byte) {
		s := indexes[int(which)%len(indexes)]
		s.pieces[piece%3] = damage.Apply(s.pieces[piece%3], edits)
		file, batch := store.WriteFile(s.owner, 1), store.NewBatch()
		_, err := file.Write(s.pieces[0])
		require.NoError(t, err)
		require.NoError(t, file.Close())
		batch.Set(storage.NewSpace(s.owner, storage.State), manifestKey, sealRecord(s.pieces[1]))
		batch.Set(s.logSpace(), storage.NumberKey(0), sealRecord(s.pieces[2]))
		require.NoError(t, batch.Commit())
		snapshot := store.Snapshot()
		defer snapshot.Close()

		state, err := s.load(t.Context(), snapshot, s.table)
		if err != nil {
			require.True(t, len(edits) > 0 && isDamage(err), "%v", err)
			return
		}
		defer state.Release()
		if err := state.Check(t.Context(), s.table); len(edits) == 0 {
			require.NoError(t, err)
		}
		if err := s.search(t.Context(), state); err != nil {
			require.True(t, sqlerr.Is(err, sqlerr.IndexCorrupted), "%v", err)
		}
	})
}

func (s storedIndex) search(ctx context.Context, state *State) (err error) {
	var searcher Searcher
	switch value := s.table.values[0]; s.table.typ {
	case types.Text:
		m := Match{Queries: make([]TextQuery, 1)}
		m.Queries[0].Parse(state, `w1 "common x5"`, []TextColumn{{Boost: 1}}, 0, lexical.Options{K1: 1, Web: true})
		_, err = searcher.Top(ctx, &m, 5, nil)
	case types.Int4.Array:
		err = new(Finder).Find(ctx, state, &gin.Formula{Kind: gin.Prefix}, new(RowSet))
	default:
		query, _ := Floats(s.table.typ, value.Str, nil)
		_, err = searcher.Nearest(ctx, state, s.table, &Nearest{Query: slices.Clone(query), Value: value, K: 5}, nil)
	}
	return err
}
