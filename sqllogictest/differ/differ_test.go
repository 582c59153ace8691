package differ

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/sqllogictest"
)

func TestIndexesDoNotChangeAnswers(t *testing.T) {
	indexed, plain := Server{Target: sqllogictest.InMemory}, Server{Target: sqllogictest.InMemory, NoIndexes: true}
	for seed := range uint64(4) {
		report, err := Run(t.Context(), indexed, plain, seed, 150)
		require.NoError(t, err, "seed %d", seed)
		require.Empty(t, report.Differences, "seed %d", seed)
		require.Less(t, report.Errors+report.Empty, report.Statements/2, "most statements should give rows")
	}
}

func TestDifferencesAreNoticed(t *testing.T) {
	want := answer{rows: []string{"'1'"}, types: []uint32{23}, tag: "SELECT 1"}
	for _, got := range []answer{
		{rows: []string{"NULL"}, types: want.types, tag: want.tag},
		{rows: want.rows, types: []uint32{20}, tag: want.tag},
		{code: "22012"},
	} {
		require.True(t, new(Report).count(statement{}, got, want), got)
	}
	require.False(t, new(Report).count(statement{}, want, want))
}
