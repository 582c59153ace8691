package recall

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAdvice(t *testing.T) {
	curve := []Point{{10, 0.92, 0.01, 2}, {20, 0.99, 2, 3}, {40, 0.981, 3, 4}, {80, 0.99, 4, 5}, {2000, 0.999, 9, 9}}
	for name, c := range map[string]struct {
		target    float64
		byDefault Point
		want      *Point
		sql       string
	}{
		"the default suffices":        {0.98, Point{0, 0.99, 4.5, 9}, &Point{0, 0.99, 4.5, 9}, "^$"},
		"only the default suffices":   {1, Point{0, 1, 50, 60}, &Point{0, 1, 50, 60}, "^$"},
		"the gain is tiny":            {0.9, Point{0, 0.99, 0.04, 9}, &Point{0, 0.99, 0.04, 9}, "^$"},
		"the default is slow":         {0.9, Point{0, 0.99, 4, 9}, &curve[0], `(?s)num_candidates => 10,.*ef_search = 10;$`},
		"a lucky width is passed by":  {0.98, Point{0, 0.97, 1, 2}, &curve[3], `num_candidates => 80,`},
		"too wide for hnsw.ef_search": {0.995, Point{0, 0.97, 1, 2}, &curve[4], `num_candidates => 2000, metric => 'l2'\);$`},
		"nothing suffices":            {0.9995, Point{0, 0.97, 1, 2}, nil, `^ALTER INDEX i SET \(target_recall = 1\);$`},
	} {
		advice := (&Report{Index: Index{Name: "i", Metric: "l2"}, K: 10, Queries: 200, Target: c.target, Default: c.byDefault, Curve: curve}).Advise()
		require.Equal(t, c.want, advice.Point, name)
		require.Regexp(t, c.sql, advice.SQL, name)
	}
}

func TestDefaultWidthsStopAtTheTable(t *testing.T) {
	require.Equal(t, []int{10, 15, 20, 30, 40}, defaultWidths(10, 35))
	require.Equal(t, []int{1, 2, 3, 4, 6}, defaultWidths(1, 5))
}
