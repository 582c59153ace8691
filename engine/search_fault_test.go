package engine_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/sql/sqlerr"
	"dowse/storage"
)

// tamper closes the database, lets change write to each search index's keys, and opens it again.
func (s *searchDB) tamper(change func(batch *storage.Batch, owner uint64, recipe []byte)) {
	s.close()
	store, err := storage.Open(storage.Options{Dir: s.options.Dir, FS: s.disk, CacheBytes: 8 << 20})
	require.NoError(s, err)
	snapshot, batch, changed := store.Snapshot(), store.NewBatch(), 0
	owners, err := snapshot.Owners()
	require.NoError(s, err)
	for _, owner := range owners {
		recipe, found, err := snapshot.Get(nil, storage.NewSpace(owner, storage.State), []byte("recipe"))
		require.NoError(s, err)
		if found {
			change(batch, owner, recipe)
			changed++
		}
	}
	require.Equal(s, 2, changed)
	snapshot.Close()
	require.NoError(s, batch.Commit())
	require.NoError(s, store.Close())
	s.open()
}

func TestUnusableIndexesAreRebuilt(t *testing.T) {
	state := func(owner uint64) storage.Space { return storage.NewSpace(owner, storage.State) }
	for name, damage := range map[string]func(*storage.Batch, uint64, []byte){
		"page": func(b *storage.Batch, owner uint64, _ []byte) {
			b.Set(storage.NewSpace(owner, storage.Pages), storage.NumberKey(1, 0), []byte("scribbled over"))
		},
		"manifest": func(b *storage.Batch, owner uint64, _ []byte) { b.Delete(state(owner), []byte("manifest")) },
		"recipe": func(b *storage.Batch, owner uint64, _ []byte) {
			b.Set(state(owner), []byte("recipe"), []byte("scribbled over"))
		},
		"log": func(b *storage.Batch, owner uint64, _ []byte) {
			b.Delete(storage.NewSpace(owner, storage.Log), storage.NumberKey(0))
		},
		// Losing the whole log shows only if the segments are used all the same.
		"analyzer": func(b *storage.Batch, owner uint64, recipe []byte) {
			if bytes.Contains(recipe, []byte(`"Analyzer":"auto"`)) {
				recipe = bytes.Replace(recipe[:len(recipe)-crc32.Size], []byte(`"AnalyzerVersion":`), []byte(`"AnalyzerVersion":99`), 1)
				b.Set(state(owner), []byte("recipe"), binary.LittleEndian.AppendUint32(recipe, crc32.ChecksumIEEE(recipe)))
				b.DeleteRange(storage.NewSpace(owner, storage.Log), nil, nil)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, w := newSearchDB(t, engine.Options{}), workload{rand.New(rand.NewPCG(5, 5))}
			s.createTwins()
			s.writeTwins("INSERT INTO @ VALUES " + w.values(1, 200))
			s.exec("REINDEX TABLE indexed")
			s.writeTwins("DELETE FROM @ WHERE id % 9 = 0")
			s.writeTwins("INSERT INTO @ VALUES " + w.values(201, 5))
			s.tamper(damage)
			for range 2 {
				require.Empty(t, s.db.Check(t.Context()))
				s.compareTwins(w)
				s.crash(w.Rand)
			}
		})
	}
}

// The vectors take 64 MB, so they cannot be cached.
func TestVectorsAreReadFromRowsWhenMemoryIsShort(t *testing.T) {
	s := newSearchDB(t, engine.Options{Memory: 64 << 20})
	s.exec("CREATE TABLE d (id int, v vector(8000))")
	for first := 1; first < 2000; first += 100 {
		s.exec(`INSERT INTO d SELECT i, ARRAY[sin(i), cos(1.7 * i), sin(0.3 * i)]::vector || array_fill(0, ARRAY[7997])::vector
			FROM generate_series($1::int, $1 + 99) i`, first)
	}
	const nearest = "SELECT id, distance FROM d, KNN(v, (SELECT v FROM d WHERE id = 77), 5, metric => 'l2', strategy => 'exact') WHERE id % 2 = 1"
	want := s.lines(nearest)
	s.exec("CREATE INDEX ON d USING hnsw (v vector_l2_ops) WITH (m = 4, ef_construction = 8, quantization = 'none', dims = 16, reduce = 'truncate')")
	require.Equal(t, want, s.lines(nearest))
}

func TestSparseIndexIsExact(t *testing.T) {
	s, random := newSearchDB(t, engine.Options{FlushRows: 50}), rand.New(rand.NewPCG(6, 6))
	sparse := func() string {
		var elements []string
		for _, dim := range random.Perm(40)[:random.IntN(5)] {
			elements = append(elements, fmt.Sprintf("%d:%.3f", 1+dim*1000, random.NormFloat64()))
		}
		return "'{" + strings.Join(elements, ",") + "}/50000'"
	}
	s.exec("CREATE TABLE indexed (id int, v sparsevec(50000)); CREATE TABLE plain (LIKE indexed)")
	for _, class := range []string{"cosine", "l2", "ip", "l1"} {
		s.exec("CREATE INDEX ON indexed USING hnsw (v sparsevec_" + class + "_ops)")
	}
	for round := range 12 {
		rows := make([]string, []int{10, 70}[round%2])
		for i := range rows {
			rows[i] = fmt.Sprintf("(%d, %s)", 100*round+i, sparse())
		}
		s.writeTwins("INSERT INTO @ VALUES " + strings.Join(rows, ", "))
		s.writeTwins(fmt.Sprint("DELETE FROM @ WHERE id % 23 = ", round))
		if round%5 == 4 {
			s.crash(random)
		}
		for _, operator := range []string{"<=>", "<->", "<#>", "<+>"} {
			sql := fmt.Sprintf("SELECT id, v %s %s FROM @ WHERE id %% 3 > 0 ORDER BY 2 LIMIT 6", operator, sparse())
			require.Equal(t, s.lines(strings.ReplaceAll(sql, "@", "plain")), s.lines(strings.ReplaceAll(sql, "@", "indexed")), sql)
		}
	}
	require.Contains(t, s.plan("SELECT id FROM indexed ORDER BY v <#> '{1:1}/50000' LIMIT 1"), "Exact Scan using")
	require.Empty(t, s.db.Check(t.Context()))
}

func TestCancelledCommitStoresNothing(t *testing.T) {
	s, w := newSearchDB(t, engine.Options{}), workload{rand.New(rand.NewPCG(7, 7))}
	s.createTwins()
	s.exec("BEGIN")
	s.writeTwins("INSERT INTO @ VALUES " + w.values(1, 3000))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.conn.Exec(ctx, "COMMIT")
	require.True(t, sqlerr.Is(err, sqlerr.QueryCanceled), "%v", err)
	s.exec("ROLLBACK")
	require.Equal(t, []string{"0"}, s.lines("SELECT count(*) FROM indexed"))
	s.writeTwins("INSERT INTO @ VALUES " + w.values(1, 30))
	s.compareTwins(w)
}
