package eval

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMetrics(t *testing.T) {
	grades := Grades{"a": 3, "b": 1, "c": 0, "d": 2, "e": -1}
	docs := []string{"c", "b", "x", "a", "e"}
	for _, c := range []struct {
		metric   string
		minGrade int
		want     float64
	}{
		{"ndcg@10", 1, (1/math.Log2(3) + 3/math.Log2(5)) / (3 + 2/math.Log2(3) + 1.0/2)},
		{"nDCG@2", 2, 1 / math.Log2(3) / (3 + 2/math.Log2(3))},
		{"recall@3", 1, 1.0 / 3},
		{"recall@10", 2, 1.0 / 2},
		{"mrr@10", 1, 1.0 / 2},
		{"mrr@3", 2, 0},
		{"precision@10", 1, 2.0 / 10},
		{"map@10", 1, (1.0/2 + 2.0/4) / 3},
		{"judged@10", 1, 3.0 / 5},
	} {
		var m Metric
		require.NoError(t, m.UnmarshalText([]byte(c.metric)))
		assert.InDelta(t, c.want, m.Score(docs, grades, c.minGrade), 1e-12, c.metric)
		assert.Zero(t, m.Score(nil, grades, c.minGrade), c.metric)
		assert.Zero(t, m.Score([]string{"x"}, Grades{"c": 0}, c.minGrade), c.metric)
	}
	for _, text := range []string{"ndcg", "ndcg@0", "f1@10"} {
		assert.Error(t, new(Metric).UnmarshalText([]byte(text)))
	}
}

func TestPairingShowsASmallSteadyGain(t *testing.T) {
	before, after := make([]float64, 400), make([]float64, 400)
	for i := range before {
		before[i] = float64(i % 2)
		after[i] = before[i] + 0.01*float64(i%3)
	}
	// A mean of 400 fair coins has a standard error of 0.025.
	e := estimate(before, 1)
	assert.InDelta(t, 0.5-1.96*0.025, e.Low, 0.004)
	assert.InDelta(t, 0.5+1.96*0.025, e.High, 0.004)
	d := compare(after, before, 1)
	assert.True(t, d.Clear())
	assert.Equal(t, [2]int{266, 0}, [2]int{d.Better, d.Worse})
	assert.False(t, compare(before, before, 1).Clear())
}

func TestSweepFindsThePeak(t *testing.T) {
	peak := map[string]float64{"k1": 1.5, "b": 0.4, "rank_constant": 10}
	for _, knobs := range [][]Knob{standardKnobs[:2], standardKnobs[:3]} {
		trials, err := sweep(knobs, func(s Setting) (score float64, _ error) {
			for _, knob := range knobs {
				value, _ := strconv.ParseFloat(s[knob.Name], 64)
				score -= math.Abs(value - peak[knob.Name])
			}
			return score, nil
		})
		require.NoError(t, err)
		assert.Zero(t, trials[0].Score)
		assert.Less(t, len(trials), maxGrid)

		trials, _ = sweep(knobs, func(Setting) (float64, error) { return 1, nil })
		assert.Empty(t, trials[0].Setting, "the defaults win a tie")
	}
}

func TestHeldOutQueriesAreNotTunedOn(t *testing.T) {
	var queries []Query
	for i := range 10 {
		queries = append(queries, Query{ID: fmt.Sprint(i)})
	}
	tuning, heldOut := holdOut(queries, 0.3, 1)
	assert.Len(t, heldOut, 3)
	assert.ElementsMatch(t, queries, append(tuning, heldOut...))
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestQueriesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		`{"_id": "1", "text": "late, \"lost\" refund", "metadata": {}}` + "\n\n" + `{"_id": "2", "text": "환불"}`,
		"\uFEFF// ours\n" + `[{"qid": 1, "query": "late, \"lost\" refund"}, {"qid": 2, "query": "환불"}]`,
		"1\tlate, \"lost\" refund\r\n2\t환불\r\n2\t환불\r\n",
		"Our queries;;\n;;\nQuery;Query ID;\n\"late, \"\"lost\"\" refund\";1;\n;;\n환불;2;\n",
		"id,text\r1,\"late, \"\"lost\"\" refund\"\r2,환불",
		"<top>\n<num> Number: 001\n<title> late, \"lost\"\n refund\n\n<desc> Description:\nmore\n</top>\n<top><num>2</num><title>환불</title></top>",
		`<topics><topic number="1" type="x"><query>late, &quot;lost&quot; refund</query></topic><topic number="2"><query>환불</query></topic></topics>`,
	} {
		queries, err := ReadQueries(file(t, text))
		require.NoError(t, err, text)
		var got []string
		for _, q := range queries {
			got = append(got, q.ID, q.fields["text"])
		}
		assert.Equal(t, []string{"1", `late, "lost" refund`, "2", "환불"}, got, text)
	}
	for text, want := range map[string]string{
		"1\ta\n1\tb":              `line 2 gives the id "1" to a second query`,
		"id,text\n1,a\n2,b,c":     "line 3 has 3 columns, not 2",
		`{"_id":"1"}` + "\n{oops": "line 2 is not a JSON object",
		`{"_id":"1"}}` + "\n{}":   "line 1: the JSON's brackets",
		"1\t\xb9\xae":             "not UTF-8",
		"":                        "no rows",
	} {
		_, err := ReadQueries(file(t, text))
		assert.ErrorContains(t, err, want)
	}
}

func TestJudgementsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"query-id\tcorpus-id\tscore\n1\ta,b\t2\n1\tc\t0\n2\tc\t1\n",
		"# round 1\n1 0 a,b 2\n1  Q0\tc 0\n\n2 0 c 1\n2 0 c 1\n",
		"Grades\nGrade;Doc ID;QID\n2,0;a,b;1\n0,0;c;1\n1,0;c;2\n",
		"1,\"a,b\",2\r\n1,c,0\r\n2,c,1\r\n",
		`{"query_id":1,"doc_id":"a,b","relevance":2} {"query_id":1,"doc_id":"c","relevance":0} {"query_id":2,"doc_id":"c","relevance":1}`,
	} {
		got, err := ReadJudgements(file(t, text))
		require.NoError(t, err, text)
		assert.Equal(t, map[string]Grades{"1": {"a,b": 2, "c": 0}, "2": {"c": 1}}, got, text)
	}
	for text, want := range map[string]string{
		"1 0 a 1\n1 0 a 2":    "two grades",
		"1 0 a 0.5":           "not a whole number",
		"1 Q0 a 1 12.5 myrun": "line 1 has 6 columns",
	} {
		_, err := ReadJudgements(file(t, text))
		assert.ErrorContains(t, err, want)
	}
}
