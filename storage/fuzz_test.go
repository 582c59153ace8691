package storage

import (
	"bytes"
	"compress/gzip"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/internal/damage"
)

// An archive is damaged in front of its checksum, which must notice, or behind it,
// where it may be any records at all.
func FuzzArchive(f *testing.F) {
	store, err := Open(Options{})
	require.NoError(f, err)
	defer func() { _ = store.Close() }()
	batch := store.NewBatch()
	for i := range uint64(20) {
		batch.Set(NewSpace(7, Rows), NumberKey(i), bytes.Repeat([]byte{byte(i)}, int(i)))
	}
	require.NoError(f, batch.Commit())
	snapshot := store.Snapshot()
	defer snapshot.Close()
	archive, err := snapshot.Archive().Next()
	require.NoError(f, err)
	unzip := func(archive []byte) []byte {
		r, _ := gzip.NewReader(bytes.NewReader(archive))
		records, _ := io.ReadAll(r)
		return records
	}
	records := unzip([]byte(archive))
	for _, edits := range damage.Spread(len(archive), 30) {
		f.Add(edits, records)
	}
	unpack := func(t *testing.T, archive []byte) error {
		_, err := store.unpack(t.Context(), bytes.NewReader(archive))
		require.NoError(t, store.clearSpillFolder())
		return err
	}
	var zipped bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
	f.Fuzz(func(t *testing.T, edits, anyRecords []byte) {
		if damaged := damage.Apply([]byte(archive), edits); unpack(t, damaged) == nil {
			require.Equal(t, records, unzip(damaged))
		}
		zipped.Reset()
		zipper.Reset(&zipped)
		_, _ = zipper.Write(anyRecords) // to memory
		require.NoError(t, zipper.Close())
		if err := unpack(t, zipped.Bytes()); bytes.Equal(anyRecords, records) {
			require.NoError(t, err)
		}
	})
}
