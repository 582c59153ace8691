package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dowse/sql/sqlerr"
)

func open(t *testing.T, o Options) *Store {
	s, err := Open(o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func collect(t require.TestingT, it *Iterator, backward bool) (pairs []string) {
	start := it.First
	if backward {
		start = it.Last
	}
	for ok := start(); ok; ok = it.Next() {
		value, err := it.Value()
		require.NoError(t, err)
		pairs = append(pairs, string(it.Key())+"="+string(value))
	}
	require.NoError(t, it.Close())
	if backward {
		slices.Reverse(pairs)
	}
	return pairs
}

// A draft over a snapshot reads as a map does, through merges, spills and
// commits by batch and by ingestion.
func TestDraftsAgreeWithMap(t *testing.T) {
	store, owner := open(t, Options{}), uint64(0)
	ctx, keys := t.Context(), rapid.StringMatching(`[a-d]{1,3}`)
	rapid.Check(t, func(t *rapid.T) {
		owner++
		space, model, spill := NewSpace(owner, Rows), map[string]string{}, store.NewSpill()
		reader := Reader{Snapshot: store.Snapshot()}
		defer func() {
			reader.Snapshot.Close()
			spill.Close()
		}()
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				var entries []Entry
				for _, key := range slices.Sorted(slices.Values(rapid.SliceOfNDistinct(keys, 1, 8, rapid.ID).Draw(t, "keys"))) {
					value := rapid.StringMatching(`[x-z]{0,2}`).Draw(t, "value")
					entries, model[key] = append(entries, Entry{[]byte(key), []byte(value)}), value
					if rapid.IntRange(0, 3).Draw(t, "delete") == 0 {
						entries[len(entries)-1].Value = nil
						delete(model, key)
					}
				}
				reader.Draft = reader.Draft.With(space, entries)
			},
			"spill": func(t *rapid.T) {
				var err error
				reader.Draft, err = spill.Shrink(ctx, reader.Draft, 0)
				require.NoError(t, err)
				require.Zero(t, reader.Draft.Bytes())
			},
			"commit": func(t *rapid.T) {
				if rapid.IntRange(0, 3).Draw(t, "now") > 0 {
					return
				}
				sealed, err := spill.Seal(ctx, reader.Draft)
				require.NoError(t, err)
				batch := store.NewBatch()
				batch.Add(sealed)
				require.NoError(t, batch.Commit())
				reader.Snapshot.Close()
				reader = Reader{Snapshot: store.Snapshot()}
			},
			"": func(t *rapid.T) {
				low, high := keys.Draw(t, "low"), keys.Draw(t, "high")
				var want []string
				for _, key := range slices.Sorted(maps.Keys(model)) {
					if low <= key && key < high {
						want = append(want, key+"="+model[key])
					}
				}
				require.Equal(t, want, collect(t, reader.Iter(space, []byte(low), []byte(high)), false))
				require.Equal(t, want, collect(t, reader.Iter(space, []byte(low), []byte(high)), true))
				value, found, err := reader.Get(nil, space, []byte(low))
				require.NoError(t, err)
				wantValue, wantFound := model[low]
				require.Equal(t, []any{wantValue, wantFound}, []any{string(value), found})
			},
		})
	})
}

// However batches follow each other, the stack of runs stays short and reads as a map does.
func TestBatchesAgreeWithMap(t *testing.T) {
	space, random := NewSpace(1, Rows), rand.New(rand.NewPCG(1, 1))
	for _, jumpChance := range []float64{0, 0.02, 0.3} {
		draft, model, next := Draft{}, map[string]string{}, uint64(0)
		for batch := range 300 {
			if random.Float64() < jumpChance {
				next = random.Uint64N(next + 1)
			}
			entries, value := make([]Entry, []int{3, 100, 100, 100, 100, 300}[random.IntN(6)]), fmt.Appendf(nil, "%400d", batch)
			for i := range entries {
				entries[i], model[string(NumberKey(next))] = Entry{NumberKey(next), value}, string(value)
				next += 1 + random.Uint64N(2)
			}
			draft = draft.With(space, entries)
			require.Less(t, len(draft.runs(space)), 2*longRun/batchRun)
		}
		var want []string
		for _, key := range slices.Sorted(maps.Keys(model)) {
			want = append(want, key+"="+model[key])
		}
		require.True(t, slices.Equal(want, collect(t, Reader{Draft: draft}.Iter(space, nil, nil), false)), jumpChance)
	}
}

func TestWriteAheadKeepsLaterWrites(t *testing.T) {
	space, value := NewSpace(1, Rows), make([]byte, longRun)
	for name, later := range map[string]Entry{"apart": {NumberKey(99), value}, "merged into the job's runs": {NumberKey(7), value[1:]}} {
		spill, draft := open(t, Options{}).NewSpill(), Draft{}
		for n := range uint64(aheadWork / longRun) {
			draft = spill.WriteAhead(draft.With(space, []Entry{{NumberKey(n), value}}), aheadWork)
		}
		draft = draft.With(space, []Entry{later}).With(space, []Entry{{Key: NumberKey(3)}})
		want := collect(t, Reader{Draft: draft}.Iter(space, nil, nil), false)
		<-spill.job.done
		draft = spill.WriteAhead(draft, aheadWork)
		require.Equal(t, name == "apart", draft.Bytes() < aheadWork, name)
		require.True(t, slices.Equal(want, collect(t, Reader{Draft: draft}.Iter(space, nil, nil), false)), name)
		spill.Close()
	}
}

func TestWriteAheadGrowsFilesOnlyWithinItsRoom(t *testing.T) {
	space, value := NewSpace(1, Rows), make([]byte, longRun)
	for _, room := range []int64{aheadWork, 2 * aheadWork} {
		spill, draft, most := open(t, Options{}).NewSpill(), Draft{}, int64(0)
		for n := range uint64(21 * aheadWork / longRun) {
			draft = spill.finishJob(spill.WriteAhead(draft.With(space, []Entry{{NumberKey(n), value}}), room))
			most = max(most, draft.Bytes())
		}
		require.InDelta(t, room, most, 2*longRun)
		spill.Close()
	}
}

// A file that held both would make compactions rewrite every table between them.
func TestSystemKeysHaveFilesOfTheirOwn(t *testing.T) {
	store := open(t, Options{})
	for _, value := range [][]byte{{1}, make([]byte, sealWork)} {
		spill := store.NewSpill()
		draft, err := spill.Seal(t.Context(), Draft{}.With(NewSpace(9, Rows), []Entry{{NumberKey(1), value}}))
		require.NoError(t, err)
		batch := store.NewBatch()
		batch.Set(NewSpace(System, State), []byte("a"), nil)
		batch.Set(NewSpace(9, State), []byte("a"), nil)
		batch.Add(draft)
		require.NoError(t, errors.Join(batch.Commit(), store.db.Flush()))
		spill.Close()
		levels, err := store.db.SSTables()
		require.NoError(t, err)
		require.GreaterOrEqual(t, len(slices.Concat(levels...)), 2)
		for _, file := range slices.Concat(levels...) {
			first, _ := splitKey(file.Smallest.UserKey)
			last, _ := splitKey(file.Largest.UserKey)
			require.Equal(t, first.Owner(), last.Owner())
		}
	}
}

func TestFilterHidesNoKey(t *testing.T) {
	var entries []Entry
	for n := range uint64(1000) {
		entries = append(entries, Entry{NumberKey(2 * n), []byte{}})
	}
	r := newRun(len(entries), 0, func(i int) Entry { return entries[i] })
	for n := range uint64(2000) {
		_, written, err := r.get(NumberKey(n))
		require.NoError(t, err)
		require.Equal(t, n%2 == 0, written, "key %d", n)
	}
	require.NotNil(t, r.filter.Load())
}

func TestIngestionCarriesTheWholeBatch(t *testing.T) {
	store := open(t, Options{})
	before, rows, after := NewSpace(1, Log), NewSpace(2, Rows), NewSpace(3, Log)
	batch := store.NewBatch()
	batch.Set(before, []byte("old"), nil)
	batch.Set(after, []byte("old"), nil)
	require.NoError(t, batch.Commit())

	spill := store.NewSpill()
	defer spill.Close()
	draft, err := spill.Shrink(t.Context(), Draft{}.With(rows, []Entry{{[]byte("a"), []byte("1")}}), 0)
	require.NoError(t, err)
	batch = store.NewBatch()
	batch.Add(draft)
	batch.Set(before, []byte("cleared"), nil)
	batch.DeleteRange(before, []byte("b"), []byte("d"))
	batch.DeleteOwner(1)
	batch.Set(before, []byte("new"), []byte("1"))
	batch.Set(before, []byte("new"), []byte("2"))
	batch.Delete(after, []byte("old"))
	batch.Set(after, []byte("new"), nil)
	require.NoError(t, batch.Commit())

	snapshot := store.Snapshot()
	defer snapshot.Close()
	require.Equal(t, []string{"new=2"}, collect(t, snapshot.Iter(before, nil, nil), false))
	require.Equal(t, []string{"a=1"}, collect(t, snapshot.Iter(rows, nil, nil), false))
	require.Equal(t, []string{"new="}, collect(t, snapshot.Iter(after, nil, nil), false))
}

func TestFillReadsAnyStretches(t *testing.T) {
	store, data := open(t, Options{}), make([]byte, 13*pageSize)
	_, err := rand.NewChaCha8([32]byte{}).Read(data)
	require.NoError(t, err)
	w := store.WriteFile(7, 1)
	_, err = w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	snapshot := store.Snapshot()
	defer snapshot.Close()
	for _, cut := range []int{0, 5, pageSize, 6*pageSize + 1, len(data)} {
		r, got := snapshot.ReadFile(7, 1), make([]byte, len(data))
		require.NoError(t, r.Fill(got[:cut]))
		require.NoError(t, r.Fill(got[cut:]))
		require.True(t, bytes.Equal(data, got), "cut at %d", cut)
		require.ErrorIs(t, r.Fill(got[:1]), io.EOF)
	}
}

func TestFilesRoundTripAndDetectDamage(t *testing.T) {
	store := open(t, Options{})
	read := func(file uint64) ([]byte, error) {
		snapshot := store.Snapshot()
		defer snapshot.Close()
		return io.ReadAll(snapshot.ReadFile(7, file))
	}
	for file, size := range []int{0, 1, pageSize, 2*pageSize + 1} {
		data := make([]byte, size)
		_, err := rand.NewChaCha8([32]byte{}).Read(data)
		require.NoError(t, err)
		w := store.WriteFile(7, uint64(file))
		_, err = w.Write(data)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		got, err := read(uint64(file))
		require.NoError(t, err)
		require.True(t, bytes.Equal(data, got), "size %d", size)
	}
	batch := store.NewBatch()
	batch.DeleteFile(7, 0)
	batch.Set(NewSpace(7, Pages), NumberKey(1, 0), []byte("x\x01abcd"))
	batch.Delete(NewSpace(7, Pages), NumberKey(3, 2))
	require.NoError(t, batch.Commit())
	for _, file := range []uint64{0, 1, 3} {
		_, err := read(file)
		require.True(t, sqlerr.Is(err, sqlerr.DataCorrupted), "file %d: %v", file, err)
	}
	snapshot := store.Snapshot()
	defer snapshot.Close()
	files, err := snapshot.Files(7)
	require.NoError(t, err)
	require.Equal(t, []uint64{1, 2, 3}, files)
}

func TestDamagedTableFailsOnlyItsReaders(t *testing.T) {
	disk := vfs.NewMem()
	store, space := open(t, Options{Dir: "data", FS: disk}), NewSpace(1, Rows)
	batch := store.NewBatch()
	batch.Set(space, []byte("key"), []byte("value"))
	require.NoError(t, batch.Commit())
	require.NoError(t, store.Compact(t.Context(), 1)) // so that none replaces the file later
	levels, err := store.db.SSTables()
	require.NoError(t, err)
	files := slices.Concat(levels...)
	table := files[slices.IndexFunc(files, func(file pebble.SSTableInfo) bool { return bytes.HasPrefix(file.Smallest.UserKey, space.key(nil)) })]
	name := fmt.Sprintf("%s.sst", table.FileNum)
	data, err := disk.UnsafeGetFileDataBuffer("data/" + name)
	require.NoError(t, err)
	data[10]++

	snapshot := store.Snapshot()
	defer snapshot.Close()
	_, _, err = snapshot.Get(nil, space, []byte("key"))
	require.True(t, sqlerr.Is(err, sqlerr.DataCorrupted), "%v", err)
	it := snapshot.Iter(space, nil, nil)
	require.False(t, it.First())
	require.True(t, sqlerr.Is(it.Close(), sqlerr.DataCorrupted))
}

func TestFolderIsPrivateAndHasOneUser(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	open(t, Options{Dir: dir})
	info, err := os.Stat(dir)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), info.Mode().Perm())
	_, err = Open(Options{Dir: dir})
	require.ErrorContains(t, err, "is in use by another dowse process")
}

func TestNewerFormatIsRefused(t *testing.T) {
	o := Options{Dir: "data", FS: vfs.NewMem()}
	store, err := Open(o)
	require.NoError(t, err)
	batch := store.NewBatch()
	batch.Set(NewSpace(System, State), formatKey, []byte("99"))
	require.NoError(t, batch.Commit())
	require.NoError(t, store.Close())
	_, err = Open(o)
	require.ErrorContains(t, err, "has format 99")
}

func TestStackStaysShortWhenBatchesAreCorrected(t *testing.T) {
	space, draft, value := NewSpace(1, Rows), Draft{}, make([]byte, 400)
	for batch := range uint64(300) {
		draft = draft.WithEach(space, 100, 0, func(i int) Entry { return Entry{NumberKey(100*batch + uint64(i)), value} })
		draft = draft.With(space, []Entry{{Key: NumberKey(100 * batch)}})
	}
	require.Less(t, len(draft.runs(space)), longRun/batchRun)
}
