package sqllogictest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScripts(t *testing.T) {
	paths, err := Find("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, "testdata/"), func(t *testing.T) {
			t.Parallel()
			script, err := Load(path)
			require.NoError(t, err)
			report, err := (&Runner{Target: InMemory}).Run(t.Context(), script)
			for _, failure := range report.Failures {
				t.Error(failure)
			}
			require.NoError(t, err)
			require.Positive(t, report.Passed)
		})
	}
}

func runText(t *testing.T, runner Runner, text string) *Report {
	script, err := Parse("inline", text)
	require.NoError(t, err)
	runner.Target = InMemory
	report, err := runner.Run(t.Context(), script)
	require.NoError(t, err)
	return report
}

func TestWrongExpectationsFail(t *testing.T) {
	wrong := []string{
		"statement ok\nSELECT 1/0",
		"statement error\nSELECT 1",
		"statement error 22003\nSELECT 1/0",
		"query error overflow\nSELECT 1/0",
		"statement count 2\nSELECT 1",
		"query I\nSELECT 1\n----\n2",
		"query I\nSELECT 1",
		"query II\nSELECT 1\n----\n1",
		"query I\nVALUES (2), (1)\n----\n1\n2",
		"query I\nSELECT 1\n----\n1 values hashing to 26ab0db90d72e28ad0ba1e22ee510510",
		"query I nosort one\nSELECT 2\n----\n2",
		"notice anything\nstatement ok\nSELECT 1",
		"quiet\nstatement ok\nCOMMIT",
	}
	text := "query I nosort one\nSELECT 1\n----\n1\n\n" + strings.Join(wrong, "\n\n")
	report := runText(t, Runner{}, text)
	require.Len(t, report.Failures, len(wrong))
	require.Equal(t, 1, report.Passed)

	report = runText(t, Runner{Reference: InMemory}, text)
	require.Empty(t, report.Failures)
	require.Equal(t, len(wrong), report.Skipped)
}

func TestSQLiteFormat(t *testing.T) {
	report := runText(t, Runner{}, strings.ReplaceAll(`hash-threshold 8

query IIRTT
SELECT -0.5, true, 2, '', E'a\nb'
----
0
1
2.000
(empty)
a@b

query II valuesort
VALUES (9, 10), (NULL, 1)
----
1
10
9
NULL

query I
SELECT 2
----
1 values hashing to 26ab0db90d72e28ad0ba1e22ee510510

skipif postgresql # not its syntax
statement ok
SELECT 1 DIV 1

onlyif mysql
halt

halt

statement ok
never run
`, "\n", "\r\n"))
	require.Equal(t, &Report{Passed: 3, Skipped: 2}, report)
}

func TestRewrite(t *testing.T) {
	report := runText(t, Runner{Rewrite: true}, "# kept\nquery TF\nSELECT 'a', 0.5\n----\nstale\n\nstatement error\nSELECT 1/0\n")
	require.Equal(t, "# kept\nquery TF\nSELECT 'a', 0.5\n----\na 0.500000\n\nstatement error 22012\nSELECT 1/0\n", report.Rewritten)
}
