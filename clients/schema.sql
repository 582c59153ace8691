CREATE EXTENSION IF NOT EXISTS vector;
DROP TABLE IF EXISTS docs;
CREATE TABLE docs (id text PRIMARY KEY, tenant int NOT NULL, body text, v vector(3));
CREATE INDEX ON docs USING bm25 (body);
CREATE INDEX ON docs USING hnsw (v vector_cosine_ops);
