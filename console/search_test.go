package console

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/embedding/embeddingtest"
)

const awkwardTable = `"a'b"."<img src=x onerror=alert(1)>""; --"`

// checkCopiedSQL runs the SQL that the page offers, which must give the scores that it shows.
func (s *site) checkCopiedSQL(reply searchReply) {
	s.t.Helper()
	for _, r := range []*ranking{reply.BM25, reply.Vector, reply.Fused} {
		require.NotNil(s.t, r)
		require.Nil(s.t, r.Failure, r.SQL)
		rows := s.exec(r.SQL)
		require.Len(s.t, rows, len(r.Hits), r.SQL)
		for i, h := range r.Hits {
			var explanation struct{ Score float64 }
			require.NoError(s.t, json.Unmarshal(h.Explanation, &explanation))
			score, err := strconv.ParseFloat(rows[i][len(h.Key)], 64)
			require.NoError(s.t, err, r.SQL)
			require.Equal(s.t, h.Key, rows[i][:len(h.Key)])
			require.InDelta(s.t, explanation.Score, score, 1e-9)
		}
	}
}

func TestThreeRankings(t *testing.T) {
	v := newSite(t).logIn("dowse")
	reply := v.search(nil)
	require.Equal(t, "3", keys(t, reply.BM25)[0])
	require.Equal(t, []string{"3", "5", "2", "12"}, keys(t, reply.Vector))
	require.Equal(t, []string{"Why is my ", "refund", " ", "late", "?"}, reply.Fused.Hits[0].Texts[0])
	require.Contains(t, string(reply.Fused.Hits[0].Explanation), `"score":0.03278688`) // first in both: 2/61
	require.Equal(t, []string{"lang", "views"}, reply.Values)
	require.Equal(t, []string{"late", "refund"}, reply.Terms)
	require.EqualValues(t, 6, reply.Matches)
	require.Contains(t, reply.Fused.Plan, "Leg: BM25 using articles_title_body_idx")
	require.Positive(t, reply.Fused.MS)
	v.checkCopiedSQL(reply)

	reply = v.search(object{"filter": "lang = 'ko' -- only Korean", "text": "환불", "vector": "", "likeRow": []string{"4"}})
	require.Equal(t, []string{"5"}, keys(t, reply.BM25))
	require.Equal(t, []string{"9", "5", "12"}, keys(t, reply.Vector))
	require.Equal(t, []string{"5", "9", "12"}, keys(t, reply.Fused))
	v.checkCopiedSQL(reply)
}

func TestSettingsReachTheSQL(t *testing.T) {
	v := newSite(t).logIn("dowse")
	reply := v.search(object{
		"text": `refnd -gift it's\`, "columns": []object{{"name": "title", "boost": 2.5}, {"name": "body"}},
		"syntax": "web", "fuzziness": "auto", "operator": "or", "combine": "sum", "k1": 0.9, "b": 0,
		"numCandidates": 7, "metric": "l2", "strategy": "exact", "weights": []float64{0, 2}, "rankConstant": 5, "window": 3,
	})
	require.Contains(t, reply.Fused.SQL, `RRF(
  MATCH((title^2.5, body), 'refnd -gift it''s\', syntax => 'web', fuzziness => 'auto', operator => 'or', combine => 'sum', k1 => 0.9, b => 0),
  KNN(topics, '[0.8,0.5,0.4,0,0]', 4, num_candidates => 7, metric => 'l2', strategy => 'exact'),
  rank_constant => 5, weights => ARRAY[0, 2], rank_window_size => 3
)`)
	require.ElementsMatch(t, []string{"1", "3", "7"}, keys(t, reply.BM25))
	require.Equal(t, []string{"3", "5", "2"}, keys(t, reply.Fused)[:3])
	v.checkCopiedSQL(reply)

	reply = v.search(object{"normalization": "zscore", "rankConstant": 5, "columns": []object{{"name": "body", "boost": 3}}})
	require.Contains(t, reply.Fused.SQL, "WEIGHTED(")
	v.checkCopiedSQL(reply)
}

func TestEveryKindOfColumn(t *testing.T) {
	v := newSite(t).logIn("dowse")
	overview := call[overview](v, "overview", object{})
	require.Equal(t, []string{awkwardTable, "articles", "hit", "korean", "only_text", "only_vectors"}, overview.Tables)
	described := call[table](v, "table", object{"table": "hit"})
	require.Equal(t, []string{"l2", "inner_product"}, described.field("half").Metrics)
	require.Len(t, described.Fields, 9)
	for _, f := range described.Fields {
		if f.Kind != "vector" {
			continue
		}
		request := object{
			"table": "hit", "text": "run", "columns": columns("tags", "(meta ->> 'title'::text)"),
			"vectorColumn": f.Name, "vector": "", "likeRow": []string{"2"},
		}
		if len(f.Metrics) > 1 {
			request["metric"] = f.Metrics[0]
		}
		reply := v.search(request)
		require.Equal(t, []string{"2", "1"}, keys(t, reply.Vector), f.Name)
		require.Equal(t, [][]string{{"", "running", ", shoes"}, {"He ", "runs", ""}}, reply.BM25.Hits[0].Texts)
		v.checkCopiedSQL(reply)
	}
	reply := v.search(object{"table": "korean", "text": "환불", "columns": columns("body")})
	require.Len(t, reply.Fused.Hits, 3)

	reply = v.search(object{"table": "only_text", "text": "short", "columns": columns("note"), "vectorColumn": ""})
	require.Equal(t, [][]string{{"a ", "short", " note"}}, reply.BM25.Hits[0].Texts)
	require.Nil(t, reply.Fused)
	require.Len(t, v.exec(reply.BM25.SQL), 1)

	request := object{"table": "only_vectors", "columns": nil, "vectorColumn": "v", "vector": ""}
	request["vector"] = v.search(request).Browse.Hits[1].Vector
	reply = v.search(request)
	require.Equal(t, "3", *reply.Vector.Hits[1].Values[0])
	require.Len(t, v.exec(reply.Vector.SQL), 3)
}

func TestAwkwardNamesAndText(t *testing.T) {
	v := newSite(t).logIn("dowse")
	const key = `'); <svg onload=alert(5)>\`
	reply := v.search(object{
		"table": awkwardTable, "text": "alert", "columns": columns(`"<script>alert(2)</script>"`, "score"),
		"vectorColumn": `"v'); <i>"`, "vector": "", "likeRow": []string{key, "1"},
	})
	require.Equal(t, []string{key, "long"}, keys(t, reply.Fused))
	require.Equal(t, []string{"", "alert", " <img src=x onerror=", "alert", `(6)> </mark><mark>kept</mark> &lt; & "`}, reply.Fused.Hits[0].Texts[0])
	require.LessOrEqual(t, len(strings.Join(reply.Fused.Hits[1].Texts[0], "")), maxTextLength)
	v.checkCopiedSQL(reply)
}

func TestQueryVectorFromAModel(t *testing.T) {
	v := newSite(t).logIn("dowse")
	v.exec(`CREATE TABLE notes (id int PRIMARY KEY, body text, v vector(3));
		ALTER TABLE notes ALTER v SET (embed_model = 'my-model', embed_from = 'body');
		CREATE INDEX near ON notes USING hnsw (v vector_cosine_ops);
		INSERT INTO notes VALUES (1, 'bbb'), (2, 'aaa'), (3, 'aa and more')`)
	require.Equal(t, []model{{"my-model", 3}}, call[overview](v, "overview", object{}).Models)
	require.Equal(t, "my-model", call[*table](v, "table", object{"table": "notes"}).field("v").Model)
	request := object{"table": "notes", "text": "aa", "columns": columns("body"), "vectorColumn": "v", "vector": "", "model": "my-model"}
	v.model.Batches()
	reply := v.search(request)
	require.Equal(t, [][]string{{"aa"}}, v.model.Batches(), "one call serves all the statements")
	require.Equal(t, []string{"2", "3", "1"}, keys(t, reply.Vector))
	require.Contains(t, reply.Fused.SQL, "try_embed('my-model', 'aa')")
	v.checkCopiedSQL(reply)

	measured := call[recallReply](v, "recall", object{"index": "near", "k": 2, "queryLines": "ab\n[b]\n"})
	require.Contains(t, measured.SVG, "near: 3 rows, 2 queries")
	require.InDelta(t, 1, measured.Default.Recall, 0)

	other := searching(request)
	other["model"] = "another"
	require.Contains(t, v.post("search", other).body, "is embedded by model")

	v.model.Answer(embeddingtest.Fail(http.StatusBadRequest, "out of order"))
	request["text"] = "more"
	reply = v.search(request)
	require.Empty(t, keys(t, reply.Vector))
	require.NotEmpty(t, reply.Vector.Notices)
	require.Equal(t, []string{"3"}, keys(t, reply.Fused))
}

func TestOneFailureLeavesTheOtherRankings(t *testing.T) {
	v := newSite(t).logIn("dowse")
	reply := v.search(object{"vector": "[1,2]"})
	require.Contains(t, reply.Vector.Failure.Message, "dimensions")
	require.Len(t, keys(t, reply.BM25), 4)
	reply = v.search(object{"k1": -1})
	require.Equal(t, "22023", reply.BM25.Failure.Code)
	require.Len(t, keys(t, reply.Vector), 4)
	require.Contains(t, v.search(object{"vector": "", "likeRow": []string{"99"}}).Vector.Failure.Message, "no longer there")
}

func TestBadRequests(t *testing.T) {
	v := newSite(t).logIn("dowse")
	for want, changes := range map[string]object{
		"does not exist":            {"table": "missing"},
		"has no text column":        {"columns": columns("title || body")},
		"has no vector column":      {"vectorColumn": "body"},
		"shows 1 to 100 rows":       {"limit": 101},
		"has 1 columns, not 2":      {"likeRow": []string{"1", "2"}},
		"zero byte":                 {"text": "a\x00"},
		"unknown field":             {"sql": "SELECT 1"},
		"cannot unmarshal":          {"k": "1); DROP TABLE articles"},
		"is larger than 8192 kB":    {"text": strings.Repeat("a", maxRequestBytes)},
		"is larger than 64 kB, the": {"filter": strings.Repeat("1", maxQueryBytes+1)},
	} {
		answer := v.post("search", searching(changes))
		require.Equal(t, 4, answer.status/100, want)
		require.Contains(t, answer.body, want)
	}
}
