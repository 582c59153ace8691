package txn

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/types"
)

const benchmarkRows = 1 << 20

func onDisk(b *testing.B, rows int64) *fixture {
	f := newFixture(b, openDB(b, Options{Dir: b.TempDir(), Budget: memory.NewBudget(4 << 30)}))
	f.commit(func(tx *Tx) { f.load(tx, 0, rows, "a note of some forty bytes, give or take") })
	b.ReportAllocs()
	return f
}

func check(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, key := range map[string]func(int) int64{
		"ordered": func(i int) int64 { return int64(i) },
		"random":  func(int) int64 { return rand.Int64() },
	} {
		b.Run(name, func(b *testing.B) {
			f := onDisk(b, 0)
			batch := itemBatch(make([]item, types.BatchSize)...)
			b.ResetTimer()
			f.commit(func(tx *Tx) {
				tx.Drop(f.byAmount.OID)
				w := f.writer(tx)
				for i := 0; i < b.N; {
					for _, slot := range batch.Rows {
						batch.Columns[0].Ints[slot], batch.Columns[2].Strings[slot] = key(i), "a note of some forty bytes, give or take"
						i++
					}
					_, err := w.Insert(batch)
					check(b, err)
				}
			})
		})
	}
}

func BenchmarkReads(b *testing.B) {
	f := onDisk(b, benchmarkRows)
	view, r := f.db.Snapshot(), NewReader(f.table, []catalog.ColumnNumber{1, 2})
	defer view.Release()
	b.Run("empty transaction", func(b *testing.B) {
		for b.Loop() {
			tx := f.db.Begin(ReadCommitted)
			tx.View().Release()
			check(b, tx.Commit())
		}
	})
	b.Run("scan", func(b *testing.B) {
		for b.Loop() {
			for r.Scan(view); ; {
				batch, err := r.Next()
				if check(b, err); batch == nil {
					break
				}
			}
		}
	})
	b.Run("fetch ten", func(b *testing.B) {
		ids := make([]int64, 10)
		for b.Loop() {
			for i := range ids {
				ids[i] = 1 + rand.Int64N(benchmarkRows)
			}
			_, err := r.Fetch(view, ids)
			check(b, err)
		}
	})
	b.Run("find key", func(b *testing.B) {
		var s IndexScan
		for key := equalTo(0); b.Loop(); {
			key.Equal[0].Int = rand.Int64N(benchmarkRows)
			s.Open(view, f.byKey, key)
			_, err := s.Next(1)
			check(b, err)
		}
	})
}

func BenchmarkSmallCommits(b *testing.B) {
	f := onDisk(b, benchmarkRows)
	var lastKey atomic.Int64
	b.SetParallelism(4)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		w, batch := NewWriter(f.table), itemBatch(item{amount: 1})
		for pb.Next() {
			tx := f.db.Begin(ReadCommitted)
			batch.Columns[0].Ints[0] = benchmarkRows + lastKey.Add(1)
			check(b, w.Open(background(), tx))
			_, err := w.Insert(batch)
			check(b, err)
			require.NoError(b, tx.Commit())
		}
	})
}
