package engine_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"

	"dowse/engine"
)

var workloadGoal = flag.Int("workloads", 1, "how many workloads TestOneWorkloadEveryWay runs")

// way is all that must make no difference to a workload's results.
type way struct{ indexes, merges, restarts bool }

// withoutAssembly tells a copy of the test binary to print its results' digest.
const withoutAssembly = "DOWSE_TEST_WITHOUT_ASSEMBLY"

// wideVector fills the kernels' registers and leaves a tail. Sums of its small
// integers are exact in any order.
func (w workload) wideVector() string {
	elements := make([]string, 75)
	for i := range elements {
		elements[i] = fmt.Sprint(w.IntN(7) - 3)
	}
	return "'[" + strings.Join(elements, ",") + "]'"
}

func (w workload) mixedWrite(nextID *int) string {
	some := w.someRows()
	switch w.IntN(7) {
	case 0:
		return "DELETE FROM docs WHERE " + some
	case 1:
		return fmt.Sprintf("UPDATE docs SET body = %s, tags = '{%d}' WHERE %s", w.orNull("'"+w.words(8)+"'"), w.IntN(9), some)
	case 2:
		return fmt.Sprintf("UPDATE docs SET v = %s, tenant = (tenant + 1) %% 5 WHERE tenant = %d AND %s", w.orNull(w.wideVector()), w.IntN(5), some)
	}
	rows := make([]string, []int{1, 10, 40, 200}[w.IntN(4)])
	for i := range rows {
		*nextID++
		rows[i] = fmt.Sprintf("(%d, %d, %s, %s, '{%d,%d}')", *nextID-5, w.IntN(5), w.orNull("'"+w.words(12)+"'"), w.orNull(w.wideVector()), w.IntN(9), w.IntN(9))
	}
	return "INSERT INTO docs VALUES " + strings.Join(rows, ", ")
}

func (w workload) exactQueries() []string {
	where, k := w.condition(), 1+w.IntN(20)
	match := fmt.Sprintf("MATCH(body, '%s', operator => '%s')", w.words(4), []string{"or", "and"}[w.IntN(2)])
	knn := fmt.Sprintf("KNN(v, %s, %d, metric => 'l2', strategy => 'exact')", w.wideVector(), k)
	return []string{
		fmt.Sprintf("SELECT id, score FROM docs, %s WHERE %s LIMIT %d", match, where, k),
		fmt.Sprintf(`SELECT id, score FROM docs, MATCH(body, '"%s" -%s', syntax => 'web') LIMIT %d`, w.words(2), w.words(1), k),
		fmt.Sprintf("SELECT tenant, count(*) FROM docs, %s GROUP BY 1 ORDER BY 1", match),
		fmt.Sprintf("SELECT id, distance FROM docs, %s WHERE %s", knn, where),
		fmt.Sprintf("SELECT id, score, ranks FROM docs, RRF(%s, %s) WHERE %s LIMIT 20", match, knn, where),
		fmt.Sprintf("SELECT count(*), coalesce(sum(id), 0) FROM docs WHERE tags @> '{%d}' AND %s", w.IntN(9), where),
		fmt.Sprintf("SELECT id FROM docs WHERE tenant = %d AND id > %d ORDER BY id LIMIT %d", w.IntN(5), w.IntN(500), k),
		fmt.Sprintf("SELECT count(*) FROM docs a JOIN docs b ON b.id = a.id + a.tenant WHERE a.id < %d", w.IntN(100)),
	}
}

// run returns each query of a seeded workload, followed by its rows.
func (how way) run(t *testing.T, seed uint64) (results []string) {
	w, upkeep := workload{rand.New(rand.NewPCG(seed, 0))}, rand.New(rand.NewPCG(seed, 1))
	s := newSearchDB(t, engine.Options{FlushRows: map[bool]int{true: 16, false: 1 << 20}[how.merges]})
	s.exec("CREATE TABLE docs (id int, tenant int, body text, v vector(75), tags int[])")
	if how.indexes {
		s.exec(`CREATE UNIQUE INDEX ON docs (id); CREATE INDEX ON docs (tenant, id); CREATE INDEX ON docs USING gin (tags);
			CREATE INDEX ON docs USING bm25 (body); CREATE INDEX ON docs USING hnsw (v vector_l2_ops)`)
	}
	ask := func() {
		for _, sql := range w.exactQueries() {
			results = append(append(results, sql), s.lines(sql)...)
		}
	}
	for step, nextID := 0, 5; step < 20; step++ {
		s.exec("BEGIN; " + w.mixedWrite(&nextID))
		if w.IntN(3) == 0 {
			s.exec(w.mixedWrite(&nextID))
			ask()
		}
		s.exec([]string{"COMMIT", "COMMIT", "COMMIT", "ROLLBACK"}[w.IntN(4)])
		if how.merges && upkeep.IntN(5) == 0 {
			s.exec("VACUUM docs")
		}
		if how.restarts && upkeep.IntN(4) == 0 {
			s.crash(upkeep)
		}
		ask()
	}
	require.Empty(t, s.db.Check(t.Context()))
	return results
}

func TestOneWorkloadEveryWay(t *testing.T) {
	ways := []way{{true, true, true}, {indexes: true, merges: true}, {indexes: true, restarts: true}, {indexes: true}, {restarts: true}, {}}
	child := os.Getenv(withoutAssembly) != ""
	if child {
		require.False(t, cpu.X86.HasAVX2 || cpu.ARM64.HasASIMDDP)
		ways = ways[:1]
	}
	digest, lines := sha256.New(), 0
	for seed := range uint64(*workloadGoal) {
		var want []string
		for _, how := range ways {
			t.Run(fmt.Sprintf("seed %d %+v", seed, how), func(t *testing.T) {
				got := how.run(t, seed)
				if want != nil {
					require.Equal(t, want, got)
				}
				want = got
			})
		}
		lines += len(want)
		_, _ = fmt.Fprintln(digest, want)
	}
	summary := fmt.Sprintf("%d queries and rows, with the digest %x", lines, digest.Sum(nil))
	if t.Log(summary); child {
		return
	}
	plain := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$", fmt.Sprint("-workloads=", *workloadGoal))
	plain.Env = append(os.Environ(), withoutAssembly+"=1", "GODEBUG=cpu.all=off")
	output, err := plain.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), summary)
}
