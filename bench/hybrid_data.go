package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

const (
	hybridRows    = 200_000
	hybridTenants = 50
)

// hybridItem is a row or a query.
type hybridItem struct {
	text   string
	vector []byte // in pgvector's binary format
	tenant int32
}

// hybridSet is paragraphs of GCIDE with averaged word vectors, dealt to tenants
// at random, and queries by kind.
type hybridSet struct {
	rows    []hybridItem
	queries map[string][]hybridItem
}

func loadHybridSet(h *harness) (*hybridSet, error) {
	texts, err := loadGCIDE(h)
	if err != nil {
		return nil, err
	}
	embedder, err := h.loadWordEmbedder()
	if err != nil {
		return nil, err
	}
	random, v := rand.New(rand.NewPCG(1, 1)), make([]float32, wordDims)
	items := func(texts []string, most int) (items []hybridItem) {
		texts = slices.Compact(slices.Sorted(slices.Values(texts)))
		random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		for _, text := range texts {
			if len(items) < most && embedder.embed(text, v) {
				items = append(items, hybridItem{text, appendVector(nil, v), random.Int32N(hybridTenants)})
			}
		}
		return items
	}
	set := &hybridSet{rows: items(texts.docs, hybridRows), queries: map[string][]hybridItem{
		"short": items(texts.queries["short"], 200), "long": items(texts.queries["long"], 30),
	}}
	if len(set.rows) < hybridRows {
		return nil, fmt.Errorf("GCIDE has only %d usable paragraphs", len(set.rows))
	}
	return set, nil
}

func (s *hybridSet) loadDowse(dowse *server) error {
	return s.load(dowse, []string{fmt.Sprintf("CREATE TABLE docs (id int PRIMARY KEY, tenant int, body text, v vector(%d))", wordDims)},
		"CREATE INDEX ON docs USING bm25 (body) WITH (analyzer = 'english')", "CREATE INDEX ON docs USING hnsw (v vector_cosine_ops)", "VACUUM docs")
}

// loadPostgres stores the tsvector, keeps it and the vector in line, and indexes the tenant.
func (s *hybridSet) loadPostgres(postgres *server) error {
	return s.load(postgres, []string{
		fmt.Sprintf("CREATE TABLE docs (id int PRIMARY KEY, tenant int, terms tsvector GENERATED ALWAYS AS (to_tsvector('english', body)) STORED, v vector(%d), body text)", wordDims),
		"ALTER TABLE docs ALTER v SET STORAGE MAIN, ALTER terms SET STORAGE MAIN",
	}, "CREATE INDEX ON docs USING gin (terms)", "CREATE INDEX ON docs (tenant)", "CREATE INDEX ON docs USING hnsw (v vector_cosine_ops)", "VACUUM ANALYZE docs")
}

// load runs create, copies the rows into docs, and runs the other statements.
func (s *hybridSet) load(into *server, create []string, after ...string) error {
	if err := into.exec(create...); err != nil {
		return err
	}
	err := withConnection(into, func(conn *pgx.Conn) error {
		rows := pgx.CopyFromSlice(len(s.rows), func(i int) ([]any, error) {
			return []any{int32(i), s.rows[i].tenant, s.rows[i].text, s.rows[i].vector}, nil
		})
		_, err := conn.CopyFrom(context.Background(), pgx.Identifier{"docs"}, []string{"id", "tenant", "body", "v"}, rows)
		return err
	})
	if err != nil {
		return err
	}
	return into.exec(after...)
}

// hybridSearch is a statement whose parameters are written :text, :anyword, :vector and :tenant.
type hybridSearch struct {
	conn *vectorTable
	sql  string
}

// each runs the search for each query, and gives visit the query's number and each id.
func (s hybridSearch) each(queries []hybridItem, visit func(query, id int)) error {
	sql, values := s.sql, []func(hybridItem) []byte(nil)
	for _, param := range []struct {
		name  string
		value func(hybridItem) []byte
	}{
		{":text", func(q hybridItem) []byte { return []byte(q.text) }},
		{":anyword", func(q hybridItem) []byte { return []byte(strings.ReplaceAll(q.text, " ", "|")) }},
		{":vector", func(q hybridItem) []byte { return q.vector }},
		{":tenant", func(q hybridItem) []byte { return int4(int(q.tenant)) }},
	} {
		if strings.Contains(sql, param.name) {
			values = append(values, param.value)
			sql = strings.ReplaceAll(sql, param.name, fmt.Sprint("$", len(values)))
		}
	}
	params := make([][]byte, len(values))
	for n, query := range queries {
		for i, value := range values {
			params[i] = value(query)
		}
		if err := s.conn.run(sql, params, func(id []byte) { visit(n, int(binary.BigEndian.Uint32(id))) }); err != nil {
			return err
		}
	}
	return nil
}
