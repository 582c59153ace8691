-- Keyword search, vector search and their fusion over four support tickets.
-- Run it with: go run ./cmd/dowse sql -f examples/hybrid.sql

CREATE TABLE docs (id text PRIMARY KEY, tenant int, body text, v vector(3));
CREATE INDEX ON docs USING bm25 (body);
CREATE INDEX ON docs USING hnsw (v vector_cosine_ops);

INSERT INTO docs VALUES
  ('A', 1, '환불 요청이 늦게 처리됨', '[1,0,0]'),        -- a refund request was handled late
  ('B', 1, '환불 문의',               '[0,0,1]'),        -- a question about a refund
  ('C', 2, '돈을 돌려받고 싶음',      '[0.95,0.05,0]'),  -- wants their money back
  ('D', 2, '배송 지연 안내',          '[0,1,0]');        -- notice of a late delivery

-- BM25 finds the word for "refund" in A and B, and prefers the shorter row.
SELECT id, score FROM docs, MATCH(body, '환불');

-- The nearest vectors include C, which asks for a refund in other words.
SELECT id, score FROM docs, KNN(v, '[1,0,0]', 2, 100);

-- Reciprocal rank fusion puts first the row that both searches found.
SELECT id, score FROM docs, RRF(MATCH(body, '환불'), KNN(v, '[1,0,0]', 2));

-- WHERE applies before ranking, so each search ranks only this tenant's rows.
SELECT id FROM docs, RRF(MATCH(body, '환불'), KNN(v, '[1,0,0]', 2)) WHERE tenant = 2;
