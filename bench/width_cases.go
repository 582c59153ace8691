package main

import "fmt"

// widthCase is one use of a feature, named group/case.
type widthCase struct {
	name string
	// sql is one or more statements, with "; " between them. Each {argument} is drawn
	// anew for each call: see widthArguments.
	sql string
	// peer is what Postgres runs, if that differs. The answers may then differ too.
	peer string
	// loose says that the answers may differ even so.
	loose bool
	// flat says that the job does not grow with the tables. Others may grow in proportion.
	flat bool
	// setUp runs once, and before ahead of each call. Neither is timed.
	setUp, before string
	// input is the COPY TO that makes the data for a COPY FROM.
	input string
	// graph marks what needs pgvector's index, which takes too long to build on the largest table.
	graph bool
	// modest marks what is not run on the largest tables.
	modest bool
}

const noPeer = "none"

// The work tables, which the cases fill for themselves.
const (
	workTables = `CREATE TABLE log (id bigserial PRIMARY KEY, kind int, what text, amount numeric);
		CREATE TABLE counters (id int PRIMARY KEY, hits int);
		CREATE ROLE reader`
	emptyScratch = "DROP TABLE IF EXISTS child, scratch; CREATE TABLE scratch (id int PRIMARY KEY, customer int, price numeric, note text)"
	fillScratch  = "INSERT INTO scratch SELECT id, customer, price, note FROM sales WHERE id < {rows} / 5"
	fullScratch  = emptyScratch + "; " + fillScratch + "; ANALYZE scratch"
	withChild    = fullScratch + "; CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES scratch ON DELETE CASCADE); CREATE INDEX ON child (parent)"
	fillChild    = "INSERT INTO child SELECT id, id FROM scratch"
	scratchRows  = "COPY (SELECT id, customer, price, note FROM sales WHERE id < {rows} / 5) TO STDOUT"
)

// ranked is Postgres's nearest match for a BM25 search.
func ranked(columns, table, query, rest string) string {
	return "SELECT " + columns + " FROM " + table + ", " + query + " q WHERE tsv @@ q " + rest
}

const (
	anyWord = "to_tsquery('simple', replace({words}, ' ', '|'))"
	oneWord = "to_tsquery('simple', {common})"
	topTen  = "ORDER BY ts_rank(tsv, q) DESC LIMIT 10"
)

// restricted runs a statement as a role that a policy applies to.
func restricted(sql string) string {
	return "BEGIN; SET LOCAL ROLE reader; SELECT set_config('app.tenant', {n}::text, true); " + sql + "; COMMIT"
}

// policyOn shows reader the rows in which a column has the setting's value.
func policyOn(table, column string) string {
	return fmt.Sprintf(`GRANT SELECT ON %[1]s TO reader; ALTER TABLE %[1]s ENABLE ROW LEVEL SECURITY; DROP POLICY IF EXISTS own ON %[1]s;
		CREATE POLICY own ON %[1]s USING (%s = current_setting('app.tenant')::int)`, table, column)
}

const selfEmbedding = `CREATE TABLE IF NOT EXISTS notes (body text, v vector(3));
	ALTER TABLE notes ALTER v SET (embed_model = 'letters', embed_from = 'body')`

// widthCases has the reads first, so that they run on the tables as loaded.
var widthCases = []widthCase{
	{name: "basic/select-1", sql: "SELECT {id}::int + 1", flat: true},
	{name: "basic/set-show", sql: "SET application_name = {word}; SHOW application_name", flat: true},
	{name: "basic/transaction", sql: "BEGIN; SAVEPOINT a; SELECT name FROM customers WHERE id = {tenth}; RELEASE a; COMMIT", flat: true},
	{name: "basic/explain", sql: "EXPLAIN SELECT * FROM sales s JOIN customers c ON c.id = s.customer WHERE s.id = {id}", flat: true, loose: true},

	{name: "btree/key", sql: "SELECT * FROM sales WHERE id = {id}", flat: true},
	{name: "btree/uuid", sql: "SELECT id, price FROM sales WHERE code = {code}", flat: true},
	{name: "btree/secondary", sql: "SELECT id, price, note FROM sales WHERE customer = {tenth}", flat: true},
	{name: "btree/any-100", sql: "SELECT id, note FROM sales WHERE id = ANY({ids})", flat: true},
	{name: "btree/in-1000", sql: "SELECT count(*), sum(quantity) FROM sales WHERE id IN ({idlist})", flat: true},
	{name: "btree/or", sql: "SELECT id FROM sales WHERE id = {id} OR customer = {tenth}", flat: true},
	{name: "btree/or-subquery", sql: "SELECT id FROM sales WHERE id = {id} OR id = (SELECT customer FROM sales WHERE id = {tenth})", flat: true},
	{name: "btree/range", sql: "SELECT id, price FROM sales WHERE id BETWEEN {id} AND {id} + 99", flat: true},
	{name: "btree/time-range", sql: "SELECT id, price FROM sales WHERE sold >= timestamptz '2020-01-01Z' + {id} * interval '1 minute' AND sold < timestamptz '2020-01-01 01:00Z' + {id} * interval '1 minute'", flat: true},
	{name: "btree/keyset-page", sql: "SELECT * FROM sales WHERE id > {id} ORDER BY id LIMIT 20", flat: true},
	{name: "btree/row-keyset", sql: "SELECT id FROM sales WHERE (customer, id) > ({tenth}, {id}) ORDER BY customer, id LIMIT 20", flat: true},
	{name: "btree/latest", sql: "SELECT sold FROM sales WHERE quantity = {n} ORDER BY sold DESC LIMIT 10", flat: true},
	{name: "btree/latest-two-keys", sql: "SELECT id, sold FROM sales ORDER BY sold DESC, id DESC LIMIT 10", flat: true},
	{name: "btree/prefix", sql: "SELECT id FROM customers WHERE name LIKE 'kutaz%' LIMIT 10", setUp: "CREATE INDEX ON customers (name)", flat: true, loose: true},
	{name: "btree/recent", sql: "SELECT id FROM sales WHERE sold > timestamptz '2020-01-01Z' + ({rows} - {n}) * interval '1 minute'", flat: true},
	{name: "btree/group-page", sql: "SELECT customer, count(*) FROM sales WHERE customer > {tenth} / 2 GROUP BY 1 ORDER BY 1 LIMIT 10", flat: true},
	{name: "btree/min-max", sql: "SELECT min(sold), max(id) FROM sales", flat: true},
	{name: "btree/offset", sql: "SELECT * FROM sales ORDER BY id LIMIT 20 OFFSET {rows} / 2"},
	{name: "btree/count-range", sql: "SELECT count(*) FROM sales WHERE customer < {rows} / 100"},

	{name: "scan/count", sql: "SELECT count(*) FROM sales"},
	{name: "scan/first-rows", sql: "SELECT * FROM sales LIMIT 10", flat: true, loose: true},
	{name: "scan/exists", sql: "SELECT EXISTS (SELECT FROM sales WHERE quantity = {n})", flat: true},
	{name: "scan/star", sql: "SELECT * FROM sales WHERE quantity = {n}"},
	{name: "scan/wide-star", sql: "SELECT * FROM wide WHERE id % 4 = 0"},
	{name: "scan/wide-row", sql: "SELECT * FROM wide WHERE id = {tenth}", flat: true},
	{name: "scan/case", sql: "SELECT sum(CASE WHEN state IN ('open', 'sent') THEN quantity ELSE coalesce(nullif(product, 7), 0) END) FROM sales"},

	{name: "join/lookup", sql: "SELECT s.id, c.name, p.title FROM sales s JOIN customers c ON c.id = s.customer JOIN products p ON p.id = s.product WHERE s.id = {id}", flat: true},
	{name: "join/children", sql: "SELECT c.name, s.price FROM customers c LEFT JOIN sales s ON s.customer = c.id WHERE c.id = {tenth}", flat: true},
	{name: "join/page", sql: "SELECT s.id, c.name FROM sales s JOIN customers c ON c.id = s.customer ORDER BY s.id DESC LIMIT 20", flat: true},
	{name: "join/left-page", sql: "SELECT c.id, p.title FROM customers c LEFT JOIN products p ON p.id = c.boss WHERE c.id >= {tenth} / 2 ORDER BY c.id LIMIT 20", flat: true},
	{name: "join/counted-page", sql: "SELECT c.id, count(s.id) FROM customers c LEFT JOIN sales s ON s.customer = c.id GROUP BY 1 ORDER BY 1 LIMIT 10", flat: true},
	{name: "join/any-rows", sql: "SELECT * FROM sales s JOIN customers c ON c.id = s.customer LIMIT 10", flat: true, loose: true},
	{name: "join/unused", sql: "SELECT count(*) FROM sales s LEFT JOIN sales t ON t.id = s.customer"},
	{name: "join/nine-tables", sql: `SELECT count(*) FROM customers a JOIN customers b ON b.id = a.boss JOIN customers c ON c.id = b.boss
		JOIN customers d ON d.id = c.boss JOIN customers e ON e.id = d.boss JOIN customers f ON f.id = e.boss JOIN customers g ON g.id = f.boss
		JOIN customers h ON h.id = g.boss JOIN customers i ON i.id = h.boss WHERE a.id = {tenth}`, flat: true},
	{name: "join/star", sql: "SELECT c.country, p.kind, sum(s.quantity) FROM sales s JOIN customers c ON c.id = s.customer JOIN products p ON p.id = s.product GROUP BY 1, 2"},
	{name: "join/self", sql: "SELECT count(*) FROM sales a JOIN sales b ON a.id = b.id + 1 WHERE a.state = b.state"},
	{name: "join/full", sql: "SELECT count(*), count(c.id) FROM customers c FULL JOIN sales s ON c.id = s.id"},
	{name: "join/band", sql: "SELECT count(*) FROM customers c JOIN generate_series(0, 19) g ON c.boss BETWEEN g * 10 AND g * 10 + 20"},
	{name: "join/lateral", sql: "SELECT c.id, s.id FROM customers c, LATERAL (SELECT id FROM sales WHERE customer = c.id ORDER BY price DESC, id LIMIT 2) s WHERE c.id < 50", flat: true},

	{name: "subquery/scalar", sql: "SELECT c.id, (SELECT count(*) FROM sales s WHERE s.customer = c.id) FROM customers c WHERE c.country = 'c1'"},
	{name: "subquery/exists", sql: "SELECT count(*) FROM customers c WHERE EXISTS (SELECT FROM sales s WHERE s.customer = c.id AND s.product < 10)"},
	{name: "subquery/not-exists", sql: "SELECT count(*) FROM customers c WHERE NOT EXISTS (SELECT FROM sales s WHERE s.customer = c.id AND s.state = 'lost')"},
	{name: "subquery/not-in", sql: "SELECT count(*) FROM sales WHERE product NOT IN (SELECT id FROM products WHERE kind = {n})"},
	{name: "subquery/in-few", sql: "SELECT id FROM sales WHERE customer IN (SELECT id FROM customers WHERE id BETWEEN {tenth} AND {tenth} + 2)", flat: true},
	{name: "subquery/unindexed", sql: "SELECT count(*) FROM products p WHERE p.id < 10 AND 500 < (SELECT max(price) FROM sales s WHERE s.product = p.id)"},
	{name: "subquery/grouped", sql: "SELECT * FROM (SELECT customer, sum(price) FROM sales GROUP BY 1) t WHERE customer = {tenth}", flat: true},
	{name: "subquery/cte", sql: "WITH t AS (SELECT customer, sum(quantity) n FROM sales GROUP BY 1) SELECT count(*) FROM t WHERE n > (SELECT avg(n) FROM t)"},
	{name: "subquery/recursive-tree", sql: "WITH RECURSIVE t AS (SELECT 1 AS id UNION ALL SELECT c.id FROM customers c JOIN t ON c.boss = t.id) SELECT count(*) FROM t"},
	{name: "subquery/recursive-count", sql: "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < {rows} / 10) SELECT sum(n) FROM t"},

	{name: "group/many", sql: "SELECT count(*) FROM (SELECT customer, product FROM sales GROUP BY 1, 2 HAVING count(*) > 1) t"},
	{name: "group/count-distinct", sql: "SELECT state, count(DISTINCT customer) FROM sales GROUP BY 1"},
	{name: "group/rollup", sql: "SELECT state, quantity, count(*) FILTER (WHERE product < 500) FROM sales GROUP BY ROLLUP (1, 2)"},
	{name: "group/string-agg", sql: "SELECT product, md5(string_agg(state, ',' ORDER BY id)) FROM sales GROUP BY 1"},
	{name: "group/percentile", sql: "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY weight), round(stddev(weight)) FROM sales"},
	{name: "sort/top", sql: "SELECT * FROM sales ORDER BY price DESC, id LIMIT 10"},
	{name: "sort/text", sql: "SELECT id FROM sales ORDER BY note, id OFFSET {rows} - 10"},
	{name: "sort/distinct", sql: "SELECT DISTINCT state, quantity FROM sales"},
	{name: "sort/distinct-on", sql: "SELECT sum(id) FROM (SELECT DISTINCT ON (customer) id FROM sales ORDER BY customer, weight DESC, id) t"},
	{name: "set/union", sql: "SELECT count(*) FROM (SELECT note FROM sales UNION SELECT name FROM customers) t"},
	{name: "set/except", sql: "SELECT count(*) FROM (SELECT id FROM sales EXCEPT SELECT customer FROM sales INTERSECT SELECT id FROM customers) t"},
	{name: "set/union-page", sql: "SELECT id FROM sales UNION ALL SELECT id FROM customers ORDER BY id LIMIT 10", flat: true},
	{name: "window/rank", sql: "SELECT sum(id) FROM (SELECT id, row_number() OVER (PARTITION BY product ORDER BY weight, id) r FROM sales) t WHERE r <= 3"},
	{name: "window/running", sql: "SELECT max(s), max(d) FROM (SELECT sum(quantity) OVER w s, quantity - lag(quantity) OVER w d FROM sales WINDOW w AS (ORDER BY id)) t"},
	{name: "window/moving", sql: "SELECT max(s) FROM (SELECT sum(quantity) OVER (ORDER BY id ROWS 200 PRECEDING) s FROM sales) t"},
	{name: "window/first-rows", sql: "SELECT * FROM (SELECT id, row_number() OVER (ORDER BY id) r FROM sales) t WHERE r <= 10", flat: true},
	{name: "window/page-total", sql: "SELECT id, count(*) OVER () FROM sales WHERE quantity = {n} ORDER BY id LIMIT 10"},

	{name: "text/like", sql: "SELECT count(*) FROM sales WHERE note LIKE '%' || {word} || '%'"},
	{name: "text/ilike", sql: "SELECT count(*) FROM sales WHERE note ILIKE '%' || {word} || '%'"},
	{name: "text/like-prefix", sql: "SELECT id FROM customers WHERE country LIKE 'c1%' AND id % 100 = 0"},
	{name: "text/regexp", sql: `SELECT count(*) FROM sales WHERE note ~ '(ka|ki)[a-z]+ zu'`},
	{name: "text/regexp-nocase", sql: "SELECT count(*) FROM sales WHERE note ~* {word}"},
	{name: "text/regexp-replace", sql: `SELECT max(regexp_replace(name, '[aiou]+', '_', 'g')), max(substring(name FROM '\d+')) FROM customers`},
	{name: "text/regexp-split", sql: `SELECT count(*) FROM sales, regexp_split_to_table(note, '\s+') WHERE id < {rows} / 10`},
	{name: "text/functions", sql: "SELECT max(upper(split_part(note, ' ', 2)) || lpad(state, 8) || substr(replace(note, 'a', 'e'), 3, 5)), sum(length(note)) FROM sales"},
	{name: "text/format", sql: "SELECT max(md5(format('%s: %L', id, name))), max(concat_ws('-', id, joined)) FROM customers"},
	{name: "number/sum", sql: "SELECT state, sum(price * quantity), avg(price) FROM sales GROUP BY 1"},
	{name: "number/divide", sql: "SELECT max(round(price / quantity, 2)) FROM sales WHERE price > 500.5"},
	{name: "number/logarithm", sql: "SELECT sum(ln(price + 1)), sum(sqrt(price)) FROM sales WHERE id < {rows} / 200"},
	{name: "number/float", sql: "SELECT round(max(sqrt(weight) * ln(weight + 1) + power(weight, 0.3))), max(price::float8), max(weight::numeric) FROM sales"},
	{name: "date/trunc", sql: "SELECT date_trunc('month', sold), count(*) FROM sales GROUP BY 1"},
	{name: "date/zone", sql: "SELECT extract(hour FROM sold AT TIME ZONE 'America/New_York'), max((sold + interval '1 month')::date) FROM sales GROUP BY 1"},
	{name: "date/to-char", sql: "SELECT to_char(joined, 'YYYY-MM'), max(age(date '2030-01-01', joined)) FROM customers GROUP BY 1"},
	{name: "json/field", sql: "SELECT attrs->'to'->>'city', sum((attrs->>'shop')::int) FROM sales GROUP BY 1"},
	{name: "json/gin", sql: "SELECT id FROM sales WHERE attrs @> {attrs}"},
	{name: "json/path", sql: "SELECT count(*) FROM sales WHERE attrs @? '$.shop ? (@ > 400)'"},
	{name: "json/each", sql: "SELECT key, count(*) FROM sales, jsonb_each(attrs) WHERE quantity = 1 GROUP BY 1"},
	{name: "json/build", sql: "SELECT jsonb_agg(jsonb_build_object('id', id, 'price', price, 'attrs', attrs || '{\"a\": 1}') ORDER BY id) FROM sales WHERE product < 20"},
	{name: "json/rows", sql: "SELECT row_to_json(c) FROM customers c WHERE boss % 4 = 0"},
	{name: "json/parse", sql: "SELECT max(attrs::text::jsonb->>'shop') FROM sales WHERE quantity = 1"},
	{name: "array/gin", sql: "SELECT count(*) FROM sales WHERE tags @> ARRAY[{tag}::text]"},
	{name: "array/any", sql: "SELECT count(*) FROM sales WHERE {tag} = ANY(tags)"},
	{name: "array/unnest", sql: "SELECT t, count(*) FROM sales, unnest(tags) t GROUP BY 1"},
	{name: "array/build", sql: "SELECT sum(cardinality(a)) FROM (SELECT array_agg(id) a FROM sales GROUP BY customer) t"},
	{name: "array/split", sql: "SELECT max(array_to_string((string_to_array(note, ' '))[2:3], '+')) FROM sales WHERE quantity < 4"},
	{name: "array/series", sql: "SELECT sum(g) FROM generate_series(1, {rows}) g"},

	{name: "tsvector/count", sql: "SELECT count(*) FROM articles WHERE tsv @@ to_tsquery('simple', {word})"},
	{name: "tsvector/rank", sql: ranked("id", "articles", anyWord, "ORDER BY ts_rank(tsv, q) DESC, id LIMIT 10")},
	{name: "tsvector/phrase", sql: "SELECT count(*) FROM articles WHERE tsv @@ phraseto_tsquery('simple', {pair})"},
	{name: "tsvector/headline", sql: ranked("ts_headline('simple', body, q)", "articles", oneWord, "AND id BETWEEN {id} AND {id} + 99"), flat: true},
	{name: "tsvector/make", sql: "SELECT sum(length(to_tsvector('english', body))) FROM articles WHERE id < {rows} / 50"},

	{name: "match/top-10", sql: "SELECT id, score FROM articles, MATCH(body, {words}) LIMIT 10", peer: ranked("id", "articles", anyWord, topTen)},
	{name: "match/star", sql: "SELECT * FROM articles, MATCH(body, {words}) LIMIT 10", peer: ranked("*", "articles", anyWord, topTen)},
	{name: "match/top-10000", sql: "SELECT id, title FROM articles, MATCH(body, {common}) LIMIT 10000", peer: ranked("id, title", "articles", oneWord, topTen+"000")},
	{name: "match/offset", sql: "SELECT id, title FROM articles, MATCH(body, {common}) LIMIT 10 OFFSET {rows} / 50", peer: ranked("id, title", "articles", oneWord, topTen+" OFFSET {rows} / 50")},
	{name: "match/facets", sql: "SELECT topic, count(*) FROM articles, MATCH(body, {common}) GROUP BY 1", peer: ranked("topic, count(*)", "articles", oneWord, "GROUP BY 1")},
	{name: "match/by-column", sql: "SELECT id FROM articles WHERE MATCH(body, {common}) ORDER BY views DESC, id LIMIT 10", peer: ranked("id", "articles", oneWord, "ORDER BY views DESC, id LIMIT 10")},
	{name: "match/boosted", sql: "SELECT id FROM articles, MATCH(body, {words}) ORDER BY score * ln(2 + views) DESC LIMIT 10", peer: ranked("id", "articles", anyWord, "ORDER BY ts_rank(tsv, q) * ln(2 + views) DESC LIMIT 10")},
	{name: "match/filter", sql: "SELECT id FROM articles, MATCH(body, {words}) WHERE topic = {topic} LIMIT 10", peer: ranked("id", "articles", anyWord, "AND topic = {topic} "+topTen)},
	{name: "match/join", sql: "SELECT a.id, p.title FROM articles a JOIN products p ON p.id = a.topic, MATCH(a.body, {words}) WHERE p.kind < 10 LIMIT 10", peer: ranked("a.id, p.title", "articles a JOIN products p ON p.id = a.topic", anyWord, "AND p.kind < 10 "+topTen)},
	{name: "match/highlight", sql: "SELECT highlight(body, {words}) FROM articles, MATCH(body, {words}) LIMIT 10", peer: ranked("ts_headline('simple', body, q)", "articles", anyWord, topTen)},
	{name: "match/phrase", sql: `SELECT id FROM articles, MATCH(body, '"' || {pair} || '"', syntax => 'web') LIMIT 10`, peer: ranked("id", "articles", "phraseto_tsquery('simple', {pair})", topTen)},
	{name: "match/prefix", sql: "SELECT id FROM articles, MATCH(body, left({word}, 3) || '*', syntax => 'web') LIMIT 10", peer: ranked("id", "articles", "to_tsquery('simple', left({word}, 3) || ':*')", topTen)},
	{name: "match/all-words", sql: "SELECT id FROM articles, MATCH(body, {pair}, operator => 'and') LIMIT 10", peer: ranked("id", "articles", "plainto_tsquery('simple', {pair})", topTen)},
	{name: "match/fuzzy", sql: "SELECT id FROM articles, MATCH(body, {words}, fuzziness => 2) LIMIT 10", peer: noPeer},
	{name: "match/columns", sql: "SELECT id, explanation FROM articles, MATCH((title^2, body), {text}, minimum_should_match => 2, combine => 'sum') LIMIT 10", peer: noPeer},
	{name: "match/no-index", sql: "SELECT id FROM customers, MATCH(name, {common}) LIMIT 10", peer: ranked("id", "customers, to_tsvector('simple', name) tsv", oneWord, topTen)},
	{name: "match/korean", sql: "SELECT id, highlight(body, {noun}) FROM reviews, MATCH(body, {noun}) LIMIT 10", peer: noPeer},
	{name: "match/tokenize", sql: "SELECT * FROM tokenize({korean})", peer: noPeer, flat: true},
	{name: "match/100KB", sql: "SELECT id, highlight(body, {words}) FROM books, MATCH(body, {words}) LIMIT 2", peer: ranked("id, ts_headline('simple', body, q)", "books", anyWord, "ORDER BY ts_rank(tsv, q) DESC LIMIT 2")},
	{name: "match/read-100KB", sql: "SELECT body FROM books WHERE id = {n} % 2", flat: true},

	{name: "knn/top-10", sql: "SELECT * FROM articles ORDER BY v <=> {vector} LIMIT 10", graph: true, loose: true},
	{name: "knn/top-1000", sql: "SELECT id FROM articles, KNN(v, {vector}, 1000)", peer: "BEGIN; SET LOCAL hnsw.ef_search = 1000; SELECT id FROM articles ORDER BY v <=> {vector} LIMIT 1000; COMMIT", graph: true},
	{name: "knn/offset", sql: "SELECT id FROM articles ORDER BY v <=> {vector} LIMIT 10 OFFSET 30", graph: true, loose: true},
	{name: "knn/filter", sql: "SELECT id FROM articles, KNN(v, {vector}, 10) WHERE topic = {topic}", peer: "SELECT id FROM articles WHERE topic = {topic} ORDER BY (v <=> {vector}) + 0 LIMIT 10"},
	{name: "knn/like-row", sql: "SELECT id FROM articles ORDER BY v <=> (SELECT v FROM articles WHERE id = {id}) LIMIT 10", graph: true, loose: true},
	{name: "knn/lateral", sql: "SELECT a.id, n.id FROM articles a, LATERAL (SELECT b.id FROM articles b ORDER BY b.v <=> a.v LIMIT 3) n WHERE a.id BETWEEN {id} AND {id} + 19", graph: true, loose: true},
	{name: "knn/other-metric", sql: "SELECT id FROM articles ORDER BY v <+> {vector} LIMIT 10", loose: true},
	{name: "knn/radius", sql: "SELECT count(*) FROM articles WHERE v <-> {vector} < 2.5", loose: true},
	{name: "knn/centroid", sql: "SELECT topic, vector_dims(avg(v)) FROM articles GROUP BY 1"},
	{name: "knn/3072", sql: "SELECT id FROM embeddings ORDER BY v <=> {longv} LIMIT 10", loose: true},
	{name: "knn/read-3072", sql: "SELECT v FROM embeddings WHERE id < 10", flat: true},
	{name: "knn/halfvec", sql: "SELECT id FROM kinds ORDER BY half <-> (SELECT half FROM kinds WHERE id = {topic}) LIMIT 10", loose: true},
	{name: "knn/bit", sql: "SELECT id FROM kinds ORDER BY bits <~> (SELECT bits FROM kinds WHERE id = {topic}) LIMIT 10", loose: true},
	{name: "knn/sparsevec", sql: "SELECT id FROM kinds ORDER BY sparse <#> (SELECT sparse FROM kinds WHERE id = {topic}) LIMIT 10", loose: true},
	{name: "fusion/rrf", sql: "SELECT id, score FROM articles, RRF(MATCH(body, {words}), KNN(v, {vector}, 40)) LIMIT 10", graph: true,
		peer: "SELECT id, sum(1.0 / (60 + r)) FROM ((" + ranked("id, rank() OVER (ORDER BY ts_rank(tsv, q) DESC) r", "articles", anyWord, "ORDER BY r LIMIT 100") +
			") UNION ALL SELECT id, row_number() OVER () FROM (SELECT id FROM articles ORDER BY v <=> {vector} LIMIT 40) n) t GROUP BY 1 ORDER BY 2 DESC LIMIT 10"},
	{name: "fusion/weighted", sql: "SELECT * FROM articles, WEIGHTED(MATCH(body, {words}), KNN(v, {vector}, 500), rank_window_size => 500) WHERE topic < 25 LIMIT 100", peer: noPeer},

	{name: "policy/key", sql: restricted("SELECT * FROM sales WHERE id = {id}"), setUp: policyOn("sales", "quantity"), flat: true},
	{name: "policy/page", sql: restricted("SELECT s.id FROM sales s JOIN sales t ON t.id = s.id ORDER BY s.id DESC LIMIT 20"), setUp: policyOn("sales", "quantity"), flat: true},
	{name: "policy/scan", sql: restricted("SELECT state, count(*) FROM sales GROUP BY 1"), setUp: policyOn("sales", "quantity")},
	{name: "policy/match", sql: restricted("SELECT id FROM articles, MATCH(body, {words}) LIMIT 10"), peer: restricted(ranked("id", "articles", anyWord, topTen)), setUp: policyOn("articles", "topic")},
	{name: "policy/knn", sql: restricted("SELECT id FROM articles, KNN(v, {vector}, 10)"), peer: restricted("SELECT id FROM articles ORDER BY (v <=> {vector}) + 0 LIMIT 10"), setUp: policyOn("articles", "topic")},
	{name: "embed/query", sql: "SELECT embed('letters', {words})", peer: noPeer, flat: true},
	{name: "embed/insert", sql: "INSERT INTO notes (body) VALUES ({text})", setUp: selfEmbedding, peer: noPeer, flat: true},
	{name: "embed/insert-many", sql: "INSERT INTO notes (body) SELECT note FROM sales WHERE id < {rows} / 50", setUp: selfEmbedding, peer: noPeer},

	{name: "copy/out-text", sql: "COPY (SELECT * FROM sales WHERE id < {rows} / 5) TO STDOUT"},
	{name: "copy/out-csv", sql: "COPY customers TO STDOUT (FORMAT csv)"},
	{name: "copy/out-binary", sql: "COPY wide TO STDOUT (FORMAT binary)", loose: true},
	{name: "cursor/first-page", sql: "BEGIN; DECLARE c CURSOR FOR SELECT * FROM sales ORDER BY id; FETCH 10 FROM c; COMMIT", flat: true},
	{name: "cursor/pages", sql: "BEGIN; DECLARE c CURSOR FOR SELECT * FROM customers ORDER BY id; " + repeated(20, "FETCH 5 FROM c; ") + "FETCH ALL FROM c; COMMIT"},

	{name: "catalog/tables", sql: "SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'many%'", modest: true},
	{name: "catalog/columns", sql: "SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = 'public' AND table_name = {table}", modest: true, flat: true},
	{name: "catalog/attributes", sql: `SELECT a.attname, format_type(a.atttypid, a.atttypmod), pg_get_expr(d.adbin, d.adrelid) FROM pg_attribute a
		LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum WHERE a.attrelid = {table}::text::regclass AND a.attnum > 0`, modest: true, flat: true},
	{name: "catalog/by-name", sql: "SELECT c.relkind FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relname = {table} AND pg_table_is_visible(c.oid)", modest: true, flat: true},
	{name: "catalog/indexes", sql: `SELECT i.relname, pg_get_indexdef(x.indexrelid) FROM pg_index x JOIN pg_class i ON i.oid = x.indexrelid
		WHERE x.indrelid = {table}::text::regclass`, modest: true, flat: true},
	{name: "catalog/constraints", sql: "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = {table}::text::regclass", modest: true, flat: true},
	{name: "catalog/type", sql: "SELECT oid, typarray FROM pg_type WHERE typname = 'jsonb'", modest: true, flat: true},
	{name: "catalog/after-change", sql: "SELECT relkind FROM pg_class WHERE relname = {table}", before: "COMMENT ON TABLE log IS {word}", modest: true, flat: true},
	{name: "catalog/create-drop", sql: "CREATE TABLE {name} (id serial PRIMARY KEY, body text UNIQUE); DROP TABLE {name}", modest: true, flat: true},
	{name: "catalog/temporary", sql: "CREATE TEMP TABLE {name} (id int); INSERT INTO {name} VALUES (1); DROP TABLE {name}", modest: true, flat: true},
	{name: "catalog/view", sql: "CREATE VIEW {name} AS SELECT id FROM many1 WHERE id > 0; SELECT * FROM {name}; DROP VIEW {name}", modest: true, flat: true},
	{name: "catalog/truncate", sql: "INSERT INTO many2 (body) VALUES ({word}); TRUNCATE many2", modest: true, flat: true},

	{name: "write/insert", sql: "INSERT INTO log (kind, what) VALUES ({n}, {text}) RETURNING id", flat: true},
	{name: "write/insert-1000", sql: "INSERT INTO log (kind, what, amount) VALUES {thousand}", flat: true},
	{name: "write/insert-unnest", sql: "INSERT INTO log (kind) SELECT unnest({ids}::int[])", flat: true},
	{name: "write/long-transaction", sql: "BEGIN; " + repeated(200, "INSERT INTO log (kind, what) VALUES ({n}, {word}); ") + "COMMIT", flat: true},
	{name: "write/upsert", sql: "INSERT INTO counters VALUES ({topic}, 1) ON CONFLICT (id) DO UPDATE SET hits = counters.hits + 1", flat: true},
	{name: "write/insert-indexed", sql: "INSERT INTO sales (id, customer, sold, code, tags, attrs) VALUES ({new}, {tenth}, now(), gen_random_uuid(), ARRAY[{tag}::text], {attrs})", flat: true},
	{name: "write/insert-searched", sql: "INSERT INTO articles VALUES ({new}, 1, 1, {words}, {text}, {vector})", flat: true, graph: true},
	{name: "write/insert-100KB", sql: "INSERT INTO books VALUES ({new}, 0, {book})", flat: true},
	{name: "write/insert-3072", sql: "INSERT INTO embeddings VALUES ({new}, 0, {longv})", flat: true},
	{name: "write/update", sql: "UPDATE sales SET quantity = {n} WHERE id = {id}", flat: true},
	{name: "write/update-other", sql: "UPDATE articles SET views = views + 1 WHERE id = {id}", flat: true},
	{name: "write/update-other-100KB", sql: "UPDATE books SET views = views + 1 WHERE id = {n} % 2", flat: true},
	{name: "write/update-other-3072", sql: "UPDATE embeddings SET views = views + 1 WHERE id = {n}", flat: true},
	{name: "write/update-then-search", sql: "UPDATE articles SET body = {text} WHERE id = {id}; SELECT id FROM articles, MATCH(body, {words}) LIMIT 10",
		peer: "UPDATE articles SET body = {text} WHERE id = {id}; " + ranked("id", "articles", anyWord, topTen)},
	{name: "write/update-then-scan", sql: "UPDATE sales SET quantity = {n} WHERE id = {id}; SELECT sum(quantity) FROM sales"},
	{name: "write/queue", sql: "UPDATE sales SET state = 'taken' WHERE id = (SELECT id FROM sales WHERE id >= {id} AND state = 'open' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)", flat: true},
	{name: "write/take-first", sql: "DELETE FROM log WHERE id = (SELECT min(id) FROM log)", flat: true},
	{name: "write/delete", sql: "DELETE FROM articles WHERE id = {id}", flat: true},

	{name: "bulk/copy-csv", sql: "COPY scratch FROM STDIN (FORMAT csv)", input: scratchRows + " (FORMAT csv)", before: emptyScratch},
	{name: "bulk/copy-binary", sql: "COPY scratch FROM STDIN (FORMAT binary)", input: scratchRows + " (FORMAT binary)", before: emptyScratch},
	{name: "bulk/insert-select", sql: fillScratch, before: emptyScratch},
	{name: "bulk/create-as", sql: "CREATE TABLE scratch AS SELECT * FROM sales WHERE id < {rows} / 5", before: "DROP TABLE IF EXISTS child, scratch"},
	{name: "bulk/update", sql: "UPDATE scratch SET price = price + 1", before: fullScratch},
	{name: "bulk/update-from", sql: "UPDATE scratch s SET note = c.name FROM customers c WHERE c.id = s.customer", before: fullScratch},
	{name: "bulk/upsert", sql: fillScratch + " ON CONFLICT (id) DO UPDATE SET note = excluded.note", before: fullScratch},
	{name: "bulk/delete", sql: "DELETE FROM scratch WHERE id % 10 > 0", before: fullScratch},
	{name: "bulk/after-delete", sql: "SELECT min(id), count(*) FROM scratch", before: fullScratch + "; DELETE FROM scratch WHERE id < {rows} / 6"},
	{name: "bulk/foreign-key", sql: fillChild, before: withChild},
	{name: "bulk/cascade", sql: "DELETE FROM scratch WHERE id % 4 = 0", before: withChild + "; " + fillChild},
	{name: "bulk/update-searched", sql: "UPDATE articles SET views = views + 1 WHERE id < {rows} / 100"},
	{name: "bulk/delete-searched", sql: "DELETE FROM articles WHERE id >= {rows} / 2 AND topic = (SELECT min(topic) FROM articles WHERE id BETWEEN {rows} / 2 AND {rows} - 1)", before: "SELECT 1"},
	{name: "alter/add-drop-column", sql: "ALTER TABLE sales ADD {name} int DEFAULT 5; ALTER TABLE sales DROP {name}", flat: true, before: "SELECT 1"},
	{name: "alter/type", sql: "ALTER TABLE scratch ALTER customer TYPE bigint", before: fullScratch},
	{name: "alter/constraints", sql: "ALTER TABLE scratch ADD CHECK (price >= 0), ADD FOREIGN KEY (customer) REFERENCES customers", before: fullScratch},
}
