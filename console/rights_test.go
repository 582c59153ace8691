package console

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGrantsDecideWhatIsShown(t *testing.T) {
	s := newSite(t)
	s.exec(`CREATE ROLE reader LOGIN PASSWORD '` + password + `'; GRANT SELECT ON ` + awkwardTable + ` TO reader`)
	v := s.logIn("reader")
	nothing := call[overview](v, "overview", object{})
	require.Empty(t, nothing.Tables, "the schema is closed")
	require.Empty(t, nothing.Indexes)
	require.Contains(t, v.post("search", searching(nil)).body, "no column that you may read")
	require.Contains(t, v.post("recall", object{"index": "articles_topics_idx", "k": 2, "sample": 5}).body, "42501")

	s.exec("GRANT SELECT (title, topics) ON articles TO reader")
	require.Equal(t, []string{"articles"}, call[overview](v, "overview", object{}).Tables)
	require.Contains(t, v.post("search", searching(nil)).body, "no text column body")
	titles := object{"columns": columns("title")}
	reply := v.search(titles)
	require.Len(t, reply.Fused.Hits, 4)
	require.Empty(t, reply.Fused.Hits[0].Key)
	require.Empty(t, reply.Values)
	for _, filter := range []string{"views > 0", "EXISTS (SELECT FROM only_text)", "set_config('role', 'dowse', true) <> ''"} {
		titles["filter"] = filter
		require.Equal(t, "42501", v.search(titles).BM25.Failure.Code, filter)
	}

	for _, shutOut := range []string{"REVOKE CONNECT ON DATABASE dowse FROM PUBLIC", "GRANT CONNECT ON DATABASE dowse TO PUBLIC; ALTER ROLE reader NOLOGIN"} {
		s.exec(shutOut)
		require.Equal(t, http.StatusUnauthorized, v.post("overview", object{}).status, shutOut)
	}
}

func TestRowSecurityHidesRows(t *testing.T) {
	s := newSite(t)
	s.exec(`CREATE ROLE reader LOGIN PASSWORD '` + password + `'; GRANT SELECT ON articles TO reader;
		ALTER TABLE articles ENABLE ROW LEVEL SECURITY; CREATE POLICY korean ON articles USING (lang = 'ko')`)
	v := s.logIn("reader")
	reply := v.search(object{"text": "환불 refund", "filter": "1 / (id - 3) <> 7"})
	require.Equal(t, []string{"5"}, keys(t, reply.BM25))
	require.Equal(t, []string{"5", "12", "9"}, keys(t, reply.Fused))
	require.EqualValues(t, 1, reply.Matches)
	require.Contains(t, string(reply.BM25.Hits[0].Explanation), `"N":3,`)
	require.Equal(t, []string{"5", "9", "12"}, keys(t, v.search(object{"text": "", "vector": ""}).Browse))
	require.Contains(t, v.search(object{"vector": "", "likeRow": []string{"3"}}).Vector.Failure.Message, "no longer there")
	require.Contains(t, v.post("recall", object{"index": "articles_topics_idx", "k": 2, "sample": 5}).body, "42501")
	require.Len(t, s.logIn("dowse").search(nil).Fused.Hits, 4)
}
