package storage

import (
	"encoding/binary"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/stretchr/testify/require"
)

func TestReadsGetDeletedKeysCompacted(t *testing.T) {
	const keys = 20_000
	store, err := Open(Options{CacheBytes: 256 << 20})
	require.NoError(t, err)
	defer func() { require.NoError(t, store.Close()) }()
	space, batch := NewSpace(7, Rows), store.NewBatch()
	key := func(n uint32) []byte { return binary.BigEndian.AppendUint32(nil, n) }
	for n := range uint32(keys) {
		batch.Set(space, key(n), nil)
	}
	require.NoError(t, batch.Commit())
	require.NoError(t, store.db.Compact(t.Context(), space.key(nil), space.key(key(keys)), false))
	batch = store.NewBatch()
	for n := range uint32(keys) {
		batch.Delete(space, key(n))
	}
	batch.Set(space, key(keys), []byte("live"))
	require.NoError(t, batch.Commit())

	stepsToFirst := func() int {
		snapshot := store.Snapshot()
		defer snapshot.Close()
		it := snapshot.Iter(space, nil, nil)
		require.True(t, it.First())
		require.Equal(t, key(keys), it.Key())
		stats := it.sources[0].cursor.(*storeCursor).source.Stats()
		require.NoError(t, it.Close())
		return stats.ForwardStepCount[pebble.InternalIterCall]
	}
	require.GreaterOrEqual(t, stepsToFirst(), keys)
	for range skipsToCompact/keys + 1 {
		stepsToFirst()
	}
	store.tidier.running.Lock()
	steps := stepsToFirst()
	store.tidier.running.Unlock()
	require.Less(t, steps, manySkipped)
}
