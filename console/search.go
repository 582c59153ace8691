package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// searchReply has a ranking for each search that the request gave enough for.
// If it gave enough for none, it has the table's first rows.
type searchReply struct {
	// Texts and Values name the parts of each hit.
	Texts  []string `json:"texts"`
	Values []string `json:"values"`

	BM25   *ranking `json:"bm25"`
	Vector *ranking `json:"vector"`
	Fused  *ranking `json:"fused"`
	Browse *ranking `json:"browse"`

	// Terms are the query's as the first column's analyzer makes them, and Matches counts all the rows that BM25 finds.
	Terms   []string `json:"terms"`
	Matches int64    `json:"matches"`
	// EmbedMS is how long the model took over the query.
	EmbedMS float64 `json:"embedMs"`
}

type ranking struct {
	SQL     string   `json:"sql"`
	Hits    []hit    `json:"hits"`
	Plan    string   `json:"plan"`
	MS      float64  `json:"ms"`
	Notices []string `json:"notices"`
	Failure *failure `json:"failure"`
}

type hit struct {
	Rank        int64           `json:"rank"`
	Explanation json.RawMessage `json:"explanation"`
	Key         []string        `json:"key"`
	// Each text is cut into pieces, of which those at odd places matched.
	Texts  [][]string `json:"texts"`
	Values []*string  `json:"values"`
	// Vector is nil if the row has none, and empty if its key can stand for it.
	Vector *string `json:"vector"`
}

func runSearch(ctx context.Context, tx *transaction, request searchRequest) (*searchReply, error) {
	t, err := describeTable(ctx, tx, request.tableRequest)
	if err != nil {
		return nil, err
	}
	s, err := newStatements(t, request)
	if err != nil {
		return nil, err
	}
	reply := &searchReply{Values: s.values}
	for _, f := range s.texts {
		reply.Texts = append(reply.Texts, f.Name)
	}
	match, source := s.match(), s.queryVector()
	if match == "" && source == "" {
		reply.Browse = s.rank(ctx, tx, "", "")
	}
	if match != "" {
		if reply.BM25 = s.rank(ctx, tx, match, match); reply.BM25.Failure == nil {
			sql := fmt.Sprintf("SELECT (SELECT count(*) %s), ARRAY(SELECT term FROM tokenize($1, $2) LIMIT 40)", s.from(match))
			if err := tx.QueryRow(ctx, sql, s.Text, cmp.Or(s.texts[0].Analyzer, "auto")).Scan(&reply.Matches, &reply.Terms); err != nil {
				return nil, err
			}
		}
	}
	if source != "" {
		s.searchVectors(ctx, tx, source, reply)
	}
	return reply, nil
}

// searchVectors works out the query vector once, for a model's calls are slow
// and may be paid for, and passes it to each statement as a parameter.
func (s *statements) searchVectors(ctx context.Context, tx *transaction, source string, reply *searchReply) {
	var vector *string
	start := time.Now()
	notices, err := tx.attempt(ctx, func() error { return tx.QueryRow(ctx, "SELECT "+source+"::text").Scan(&vector) })
	if s.Vector == "" && len(s.LikeRow) == 0 {
		reply.EmbedMS = time.Since(start).Seconds() * 1000
	} else if err == nil && vector == nil {
		err = errors.New("that row has no vector, or is no longer there")
	}
	if err != nil {
		reply.Vector = &ranking{SQL: s.plain(s.knn(source)) + ";", Failure: failureOf(err)}
		return
	}
	reply.Vector = s.rank(ctx, tx, s.knn(source), s.knn("$1"), vector)
	reply.Vector.Notices = append(notices, reply.Vector.Notices...)
	if reply.BM25 != nil && reply.BM25.Failure == nil && reply.Vector.Failure == nil {
		reply.Fused = s.rank(ctx, tx, s.fusion(source), s.fusion("$1"), vector)
	}
}

// rank runs a search for its rows, and again for its plan and time. The SQL
// to copy has the same search as shown, which needs no arguments.
func (s *statements) rank(ctx context.Context, tx *transaction, shown, search string, args ...any) *ranking {
	r := &ranking{SQL: s.plain(shown) + ";"}
	var err error
	r.Notices, err = tx.attempt(ctx, func() (err error) {
		rows, _ := tx.Query(ctx, s.detailed(search), args...)
		if r.Hits, err = pgx.CollectRows(rows, scanHit); err != nil || search == "" {
			return err
		}
		rows, _ = tx.Query(ctx, "EXPLAIN ANALYZE "+s.plain(search), args...)
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return err
		}
		r.Plan = strings.Join(lines, "\n")
		_, err = fmt.Sscanf(lines[len(lines)-1], "Execution Time: %f ms", &r.MS)
		return err
	})
	if err != nil {
		r.Failure = failureOf(err)
	}
	return r
}

func scanHit(row pgx.CollectableRow) (h hit, err error) {
	var texts []*string
	err = row.Scan(&h.Rank, &h.Explanation, &h.Key, &texts, &h.Values, &h.Vector)
	h.Texts = make([][]string, len(texts))
	for i, text := range texts {
		if text == nil {
			continue
		}
		// highlight has escaped the text, so these are its own tags.
		for piece := range strings.SplitSeq(strings.ReplaceAll(*text, "</mark>", "<mark>"), "<mark>") {
			h.Texts[i] = append(h.Texts[i], html.UnescapeString(piece))
		}
	}
	return h, err
}
