package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
)

func (s *searchDB) createTwins() {
	s.exec(`CREATE TABLE indexed (id int PRIMARY KEY, tenant int, body text, v vector(4));
		CREATE TABLE plain (id int PRIMARY KEY, tenant int, body text, v vector(4));
		CREATE INDEX words ON indexed USING bm25 (body);
		CREATE INDEX near ON indexed USING hnsw (v vector_l2_ops)`)
}

// writeTwins runs a statement on both tables at once.
func (s *searchDB) writeTwins(sql string) {
	s.Helper()
	s.exec(strings.ReplaceAll(sql, "@", "indexed") + "; " + strings.ReplaceAll(sql, "@", "plain"))
}

// compareTwins requires that searches of the indexed table give what plain SQL
// makes of an unfiltered search, or a sort, of the other.
func (s *searchDB) compareTwins(w workload) {
	s.Helper()
	where, k, query := w.condition(), 1+w.IntN(20), w.vector()
	match := fmt.Sprintf("MATCH(body, '%s', operator => '%s')", w.words(3), []string{"or", "and"}[w.IntN(2)])
	matches := fmt.Sprintf("(SELECT * FROM plain, %s) m WHERE %s", match, where)
	nearest := fmt.Sprintf("SELECT id, v <-> %s FROM plain WHERE %s AND v IS NOT NULL ORDER BY 2 LIMIT %d", query, where, k)
	knn := fmt.Sprintf("KNN(v, %s, %d, metric => 'l2'", query, k)
	fused := fmt.Sprintf("SELECT id, score, ranks FROM @, RRF(%s, %s, strategy => 'exact'), rank_window_size => 15) WHERE %s", match, knn, where)
	for _, pair := range [][2]string{
		{fmt.Sprintf("SELECT id, score FROM indexed, %s WHERE %s LIMIT %d", match, where, k),
			fmt.Sprintf("SELECT id, score FROM %s ORDER BY rank + 0 LIMIT %d", matches, k)},
		{fmt.Sprintf("SELECT count(*) FROM indexed, %s WHERE %s", match, where), "SELECT count(score) FROM " + matches},
		{fmt.Sprintf("SELECT id FROM indexed WHERE %s AND %s ORDER BY id", match, where), "SELECT id FROM " + matches + " ORDER BY id"},
		{fmt.Sprintf("SELECT id, distance FROM indexed, %s, strategy => 'exact') WHERE %s", knn, where), nearest},
		{strings.ReplaceAll(fused, "@", "indexed"), strings.ReplaceAll(fused, "@", "plain")},
		// The graph may miss a near row, but never returns too few or one outside the filter.
		{fmt.Sprintf("SELECT count(DISTINCT id) FILTER (WHERE %s) FROM indexed, %s, strategy => 'hnsw') WHERE %[1]s", where, knn),
			"SELECT count(*) FROM (" + nearest + ") n"},
	} {
		require.Equal(s, s.lines(pair[1]), s.lines(pair[0]), pair[0])
	}
}

func TestIndexedTableEqualsUnindexed(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, nextID := workload{rand.New(rand.NewPCG(seed, 1))}, 1
			s := newSearchDB(t, engine.Options{FlushRows: []int{4, 16, 64, 0}[seed]})
			s.createTwins()
			for range 50 {
				switch w.IntN(14) {
				case 0:
					s.crash(w.Rand)
				case 1:
					s.close()
					s.open()
				case 2:
					s.exec([]string{"VACUUM indexed", "REINDEX TABLE indexed"}[w.IntN(2)])
				case 3, 4, 5:
					s.randomTransaction(w, &nextID)
				default:
					s.writeTwins(w.write(&nextID))
				}
				s.compareTwins(w)
				require.Empty(t, s.db.Check(t.Context()))
			}
		})
	}
}

func (s *searchDB) randomTransaction(w workload, nextID *int) {
	s.exec("BEGIN; SAVEPOINT s")
	for range 1 + w.IntN(6) {
		switch w.IntN(10) {
		case 0:
			s.exec("SAVEPOINT s")
		case 1, 2:
			s.exec("ROLLBACK TO s")
		case 3:
			s.exec("REINDEX INDEX " + []string{"words", "near"}[w.IntN(2)])
		default:
			s.writeTwins(w.write(nextID))
		}
		if w.IntN(2) == 0 {
			s.compareTwins(w)
		}
	}
	s.exec([]string{"COMMIT", "COMMIT", "ROLLBACK"}[w.IntN(3)])
}

func TestIndexesAreRebuiltAndMergedUnderWriters(t *testing.T) {
	s := newSearchDB(t, engine.Options{FlushRows: 8})
	s.createTwins()
	var writers sync.WaitGroup
	defer writers.Wait()
	var inserting sync.Mutex // so that ties break the same way in both tables
	for writer := range 3 {
		other := s.another()
		writers.Go(func() {
			defer other.conn.Close()
			w := workload{rand.New(rand.NewPCG(uint64(writer), 2))}
			for i := range 150 {
				// Each writer keeps to rows of its own.
				first, old := 10000*writer+5*i, 10000*writer+w.IntN(5*i+1)
				switch i % 4 {
				case 2:
					other.writeTwins(fmt.Sprint("DELETE FROM @ WHERE id = ", old))
				case 3:
					other.writeTwins(fmt.Sprintf("UPDATE @ SET body = '%s', v = %s WHERE id = %d", w.words(8), w.vector(), old))
				default:
					other.exec("BEGIN")
					func() {
						inserting.Lock()
						defer inserting.Unlock()
						other.writeTwins("INSERT INTO @ VALUES " + w.values(first, 5))
					}()
					other.exec("COMMIT")
				}
			}
		})
	}
	done := make(chan struct{})
	go func() { writers.Wait(); close(done) }()
	w := workload{rand.New(rand.NewPCG(9, 2))}
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		s.exec([]string{"REINDEX INDEX words", "REINDEX INDEX near", "VACUUM indexed", "SELECT"}[w.IntN(4)])
		s.exec("BEGIN ISOLATION LEVEL REPEATABLE READ")
		s.compareTwins(w)
		s.exec("COMMIT")
		require.Empty(t, s.db.Check(t.Context()))
	}
	s.crash(w.Rand)
	s.compareTwins(w)
	require.Empty(t, s.db.Check(t.Context()))
}

func TestWorkedExampleSurvivesCrash(t *testing.T) {
	s := newSearchDB(t, engine.Options{})
	s.exec(`CREATE TABLE docs (id text PRIMARY KEY, tenant int, body text, v vector(3));
		CREATE INDEX ON docs USING bm25 (body);
		CREATE INDEX ON docs USING hnsw (v vector_cosine_ops);
		INSERT INTO docs VALUES ('A', 1, '환불 요청이 늦게 처리됨', '[1,0,0]'), ('B', 1, '환불 문의', '[0,0,1]'),
			('C', 2, '돈을 돌려받고 싶음', '[0.95,0.05,0]'), ('D', 2, '배송 지연 안내', '[0,1,0]')`)
	for range 2 {
		s.crash(rand.New(rand.NewPCG(1, 1)))
		require.Equal(t, []string{"B 0.364814", "A 0.277259"}, s.lines("SELECT id, round(score::numeric, 6) FROM docs, MATCH(body, '환불')"))
		require.Equal(t, []string{"A 0.032522", "B 0.016393", "C 0.016129"},
			s.lines("SELECT id, round(score::numeric, 6) FROM docs, RRF(MATCH(body, '환불'), KNN(v, '[1,0,0]', 2))"))
		s.exec("VACUUM docs")
	}
}

// The table is large enough for graphs to pay, and for filters to be tested on
// candidates alone.
func TestFiltersOnLargeTable(t *testing.T) {
	s := newSearchDB(t, engine.Options{})
	s.createTwins()
	s.exec(`INSERT INTO plain SELECT i, i % 5, 'w' || chr(97 + i % 26) || ' w' || chr(97 + i / 26 % 26) || repeat(' pad', i % 7),
			ARRAY[sin(i), sin(2.1 * i), sin(0.37 * i), i / 3000.0]::vector FROM generate_series(1, 40000) i;
		INSERT INTO indexed SELECT * FROM plain`)

	const knn = "SELECT id FROM indexed, KNN(v, '[0,0,0,7]', 10) WHERE id % 1000 < $1"
	for share, strategy := range map[int]string{500: "Filtered HNSW", 1: "Exact Scan"} {
		require.Contains(t, s.plan(knn, share), strategy+" using near")
		require.Contains(t, s.plan("ANALYZE "+knn, share), fmt.Sprintf("actual %.1f", float64(share)/10))
		require.Len(t, s.lines(knn, share), 10)
	}
	require.Contains(t, s.plan("SELECT id FROM indexed ORDER BY v <-> '[0,0,0,7]' LIMIT 3"), "HNSW using near")

	// Half of the rows pass, but none near the query.
	const hostile = "SELECT id FROM @, KNN(v, '[0,0,0,0]', 10, metric => 'l2') WHERE id > 20000"
	require.Contains(t, s.plan("ANALYZE "+strings.ReplaceAll(hostile, "@", "indexed")), "Switched")
	require.Equal(t, s.lines(strings.ReplaceAll(hostile, "@", "plain")), s.lines(strings.ReplaceAll(hostile, "@", "indexed")))

	w := workload{rand.New(rand.NewPCG(3, 3))}
	for range 6 {
		s.compareTwins(w)
	}
}
