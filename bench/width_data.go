package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const (
	vocabularySize = 30_000
	articleDims    = 16
	longDims       = 3072
	productCount   = 1000
	wideColumns    = 40
	// Up to so many rows Postgres builds its graph, and the catalog has a table for each hundred.
	modestRows = 100_000
)

var (
	saleStates  = []string{"open", "packed", "sent", "lost", "closed"}
	koreanNouns = strings.Fields(`가격 배송 포장 품질 색상 크기 소재 디자인 교환 환불 주문 결제 할인 쿠폰 선물 가방 신발 의자 책상 냉장고
		세탁기 노트북 화면 배터리 소음 냄새 설명서 고객센터 택배 상자 마감 무게 두께 재구매 추천 후기 사진 실물 매장 기사`)
	koreanParticles = strings.Fields("이 은 을 도 에서 으로 까지 만 보다 의")
	koreanEndings   = strings.Fields("좋았습니다 아쉬워요 빠르네요 만족합니다 늦었어요 괜찮은데 달랐다 예뻐서 불편하고 튼튼해요")
)

// vocabulary holds made-up words, the most frequent first.
var vocabulary = func() (words []string) {
	const consonants, vowels = "bdfgklmnprtvz", "aiou"
	random, seen := rand.New(rand.NewPCG(3, 0)), map[string]bool{}
	for len(words) < vocabularySize {
		var word []byte
		for range 2 + random.IntN(3) {
			word = append(word, consonants[random.IntN(len(consonants))], vowels[random.IntN(len(vowels))])
		}
		if !seen[string(word)] {
			seen[string(word)], words = true, append(words, string(word))
		}
	}
	return words
}()

// source draws the tables' values and the cases' arguments, for one size.
type source struct {
	*rand.Rand
	rows int
	// made counts the keys handed out for new rows.
	made int
}

func (s *source) oneOf(choices []string) string { return choices[s.IntN(len(choices))] }

// words returns a text whose words follow Zipf's law.
func (s *source) words(count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = vocabulary[int(math.Pow(vocabularySize, s.Float64()))-1]
	}
	return strings.Join(words, " ")
}

func (s *source) korean(clauses int) (text string) {
	for range clauses {
		text += s.oneOf(koreanNouns) + s.oneOf(koreanParticles) + " " + s.oneOf(koreanEndings) + " "
	}
	return text
}

// vector returns a point near one of a hundred centres.
func (s *source) vector(dims int) []float32 {
	centre, v := rand.New(rand.NewPCG(4, s.Uint64N(100))), make([]float32, dims)
	for i := range v {
		v[i] = float32(math.Round((centre.NormFloat64()+s.NormFloat64()/2)*1000) / 1000)
	}
	return v
}

func (s *source) ids(count int) []int {
	ids := make([]int, count)
	for i := range ids {
		ids[i] = s.IntN(s.rows)
	}
	return ids
}

func saleCode(id int) (code [16]byte) {
	random := rand.New(rand.NewPCG(5, uint64(id)))
	binary.BigEndian.PutUint64(code[:], random.Uint64())
	binary.BigEndian.PutUint64(code[8:], random.Uint64())
	return code
}

// spliced is an argument that is part of a statement's text under every interface.
type spliced string

// widthArguments draw what a case writes in braces.
var widthArguments = map[string]func(*source) any{
	"id":       func(s *source) any { return s.IntN(s.rows - 100) },
	"ids":      func(s *source) any { return s.ids(100) },
	"idlist":   func(s *source) any { return spliced(strings.Trim(argumentText(s.ids(1000)), "{}")) },
	"new":      func(s *source) any { s.made++; return s.rows + s.made },
	"name":     func(s *source) any { s.made++; return spliced(fmt.Sprint("made", s.made)) },
	"rows":     func(s *source) any { return spliced(strconv.Itoa(s.rows)) },
	"tenth":    func(s *source) any { return s.IntN(s.rows / 10) },
	"product":  func(s *source) any { return s.IntN(productCount) },
	"topic":    func(s *source) any { return s.IntN(50) },
	"n":        func(s *source) any { return 1 + s.IntN(9) },
	"code":     func(s *source) any { return saleCode(s.IntN(s.rows)) },
	"tag":      func(s *source) any { return fmt.Sprint("t", s.IntN(200)) },
	"attrs":    func(s *source) any { return fmt.Sprintf(`{"shop": %d}`, s.IntN(500)) },
	"table":    func(s *source) any { return fmt.Sprint("many", s.IntN(s.rows/100)) },
	"common":   func(s *source) any { return vocabulary[2+s.IntN(8)] },
	"word":     func(s *source) any { return vocabulary[50+s.IntN(50)] },
	"words":    func(s *source) any { return vocabulary[50+s.IntN(50)] + " " + vocabulary[100+s.IntN(900)] },
	"pair":     func(s *source) any { return vocabulary[s.IntN(3)] + " " + vocabulary[3+s.IntN(5)] },
	"text":     func(s *source) any { return s.words(20) },
	"book":     func(s *source) any { return s.words(15_000) },
	"noun":     func(s *source) any { return s.oneOf(koreanNouns) },
	"korean":   func(s *source) any { return s.korean(4) },
	"vector":   func(s *source) any { return s.vector(articleDims) },
	"longv":    func(s *source) any { return s.vector(longDims) },
	"thousand": func(s *source) any { return spliced(s.valueRows(1000)) },
}

func (s *source) valueRows(count int) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, '%s', %d.25)", s.IntN(1000), s.words(4), s.IntN(100))
	}
	return strings.Join(rows, ", ")
}

// argumentText returns a value as SQL reads it from text.
func argumentText(value any) string {
	switch v := value.(type) {
	case []float32:
		return strings.ReplaceAll(fmt.Sprint(v), " ", ",")
	case []int:
		return "{" + strings.ReplaceAll(strings.Trim(fmt.Sprint(v), "[]"), " ", ",") + "}"
	case [16]byte:
		return fmt.Sprintf("%x", v)
	}
	return fmt.Sprint(value)
}

// widthTable is loaded when a chosen case names it. Its COPY and its indexes are timed.
type widthTable struct {
	name, columns string
	count         func(rows int) int
	// row returns the fields after the id.
	row     func(s *source, id int) []any
	indexes []widthCase
}

func allRows(rows int) int { return rows }
func aTenth(rows int) int  { return rows / 10 }

var widthTables = []widthTable{
	{
		name: "customers", columns: "name text NOT NULL, country text, joined date, boss int", count: aTenth,
		row: func(s *source, id int) []any {
			return []any{fmt.Sprint(s.words(1), " ", id), fmt.Sprint("c", s.IntN(30)), moment(s.IntN(3000) * 1440).Format(time.DateOnly), id / 4}
		},
	},
	{
		name: "products", columns: "title text, kind int", count: func(int) int { return productCount },
		row: func(s *source, _ int) []any { return []any{s.words(3), s.IntN(20)} },
	},
	{
		name: "sales", count: allRows,
		columns: `customer int NOT NULL, product int, quantity int, price numeric(10,2), weight float8, sold timestamptz,
			code uuid, state text, note text, tags text[], attrs jsonb`,
		row: func(s *source, id int) []any {
			return []any{s.IntN(s.rows / 10), s.IntN(productCount), 1 + s.IntN(9), float64(s.IntN(100_000)) / 100, float64(s.IntN(1<<20)) / 64,
				moment(s.IntN(s.rows)).Format(time.RFC3339), saleCode(id), s.oneOf(saleStates), s.words(5), fmt.Sprintf("{t%d,t%d}", s.IntN(200), s.IntN(200)),
				fmt.Sprintf(`{"shop": %d, "gift": %t, "to": {"city": "%s"}}`, s.IntN(500), s.IntN(4) == 0, vocabulary[s.IntN(100)])}
		},
		indexes: []widthCase{
			{name: "btree-int", sql: "CREATE INDEX ON sales (customer)"},
			{name: "btree-time", sql: "CREATE INDEX ON sales (sold)"},
			{name: "btree-unique", sql: "CREATE UNIQUE INDEX ON sales (code)"},
			{name: "gin-array", sql: "CREATE INDEX ON sales USING gin (tags)"},
			{name: "gin-jsonb", sql: "CREATE INDEX ON sales USING gin (attrs jsonb_path_ops)"},
		},
	},
	{
		name: "wide", count: aTenth,
		columns: strings.TrimSuffix(repeated(wideColumns/4, "i# int, t# text, f# float8, d# date,"), ","),
		row: func(s *source, _ int) (fields []any) {
			for range wideColumns / 4 {
				fields = append(fields, s.IntN(1e6), s.words(2), s.Float64(), moment(s.IntN(1e6)).Format(time.DateOnly))
			}
			return fields
		},
	},
	{
		name: "articles", count: allRows,
		columns: fmt.Sprintf("topic int, views int, title text, body text, v vector(%d), %s", articleDims, tsvColumn),
		row: func(s *source, _ int) []any {
			return []any{s.IntN(50), s.IntN(10_000), s.words(3), s.words(6 + s.IntN(20)), s.vector(articleDims)}
		},
		indexes: []widthCase{
			{name: "gin-tsvector", sql: "CREATE INDEX ON articles USING gin (tsv)"},
			{name: "bm25", sql: "CREATE INDEX ON articles USING bm25 (title, body)", peer: noPeer},
			{name: "hnsw", sql: "CREATE INDEX ON articles USING hnsw (v vector_cosine_ops) WITH (ef_construction = 64)", graph: true},
		},
	},
	{
		name: "reviews", columns: "body text", count: aTenth,
		row:     func(s *source, _ int) []any { return []any{s.korean(4)} },
		indexes: []widthCase{{name: "bm25-korean", sql: "CREATE INDEX ON reviews USING bm25 (body)", peer: noPeer}},
	},
	{
		name: "books", columns: "views int, body text, " + tsvColumn, count: func(rows int) int { return max(rows/5000, 2) },
		row: func(s *source, _ int) []any { return []any{0, s.words(15_000)} },
		indexes: []widthCase{
			{name: "bm25-100KB", sql: "CREATE INDEX ON books USING bm25 (body)", peer: "CREATE INDEX ON books USING gin (tsv)"},
		},
	},
	{
		name: "embeddings", columns: fmt.Sprintf("views int, v vector(%d)", longDims), count: func(rows int) int { return max(rows/200, 10) },
		row: func(s *source, _ int) []any { return []any{0, s.vector(longDims)} },
		// pgvector indexes no more than 2,000 dimensions.
		indexes: []widthCase{{name: "hnsw-3072", sql: "CREATE INDEX ON embeddings USING hnsw (v vector_cosine_ops)", peer: noPeer}},
	},
	{
		name: "kinds", columns: "half halfvec(64), bits bit(64), sparse sparsevec(30000)", count: func(rows int) int { return max(rows/50, 100) },
		row: func(s *source, _ int) []any {
			return []any{s.vector(64), fmt.Sprintf("%064b", s.Uint64()),
				fmt.Sprintf("{%d:1.5,%d:0.5,%d:2}/30000", 1+s.IntN(20), 21+s.IntN(500), 521+s.IntN(20_000))}
		},
		indexes: []widthCase{
			{name: "hnsw-halfvec", sql: "CREATE INDEX ON kinds USING hnsw (half halfvec_l2_ops)"},
			{name: "hnsw-bit", sql: "CREATE INDEX ON kinds USING hnsw (bits bit_hamming_ops)"},
			{name: "hnsw-sparsevec", sql: "CREATE INDEX ON kinds USING hnsw (sparse sparsevec_ip_ops)"},
		},
	},
}

const tsvColumn = "tsv tsvector GENERATED ALWAYS AS (to_tsvector('simple', body)) STORED"

func moment(minutes int) time.Time { return time.Date(2020, 1, 1, 0, minutes, 0, 0, time.UTC) }

// repeated joins copies of a pattern, with each copy's number for its #.
func repeated(count int, pattern string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(pattern, "#", strconv.Itoa(i)))
	}
	return all.String()
}

// copyText returns the table's rows in COPY's text format.
func (t *widthTable) copyText(s *source) (data []byte) {
	for id := range t.count(s.rows) {
		data = strconv.AppendInt(data, int64(id), 10)
		for _, field := range t.row(s, id) {
			data = append(append(data, '\t'), argumentText(field)...)
		}
		data = append(data, '\n')
	}
	return data
}
