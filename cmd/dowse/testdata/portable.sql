-- A schema with one of everything that a dump must carry. It runs on PostgreSQL with pgvector too.
CREATE SCHEMA app;
CREATE TYPE app.mood AS ENUM ('sad', 'ok');
CREATE TABLE users (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "Name" varchar(20) NOT NULL UNIQUE, mood app.mood DEFAULT 'ok', moods app.mood[], age int2 CHECK (age > 0 AND age < 200), twice int GENERATED ALWAYS AS (age * 2) STORED, at timestamptz DEFAULT now(), price numeric(8,2) DEFAULT 0, kind varchar(5) DEFAULT 'a' CHECK (kind IN ('a','b')));
CREATE TABLE app.docs (id bigserial PRIMARY KEY, owner int REFERENCES users ON DELETE CASCADE, gone int, body text, meta jsonb DEFAULT '{}') WITH (fillfactor = 70);
ALTER TABLE app.docs DROP COLUMN gone;
CREATE INDEX ON app.docs ((meta->>'k'), lower(body) DESC, owner NULLS FIRST) INCLUDE (id) WHERE owner > 0;
CREATE SEQUENCE tickets INCREMENT 5 START 10 CYCLE;
CREATE VIEW adults AS SELECT * FROM users WHERE age > 17;
CREATE VIEW app.a_names (who) AS SELECT "Name" FROM adults;
COMMENT ON TABLE users IS 'people';
COMMENT ON COLUMN users.age IS 'years';
COMMENT ON SCHEMA app IS 'the app';
COMMENT ON CONSTRAINT users_age_check ON users IS 'sane';
INSERT INTO users ("Name", age, at) VALUES ('ann', 30, '2020-01-01');
INSERT INTO app.docs (owner, body) VALUES (1, '환불 문의');
CREATE EXTENSION IF NOT EXISTS vector;
CREATE TABLE items (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), body text, v vector(3), h halfvec(3), s sparsevec(5), b bit(3), meta jsonb, free vector, tags text[] DEFAULT '{}', CHECK (vector_dims(free) = 3));
CREATE INDEX ON items USING hnsw (v vector_cosine_ops) WITH (m = 8, ef_construction = 32);
CREATE INDEX ON items USING hnsw ((free::halfvec(3)) halfvec_l2_ops);
CREATE INDEX ON items USING ivfflat (v) WITH (lists = 1);
CREATE INDEX ON items USING hnsw ((binary_quantize(v)::bit(3)) bit_hamming_ops) WHERE body <> '';
CREATE INDEX ON items (body text_pattern_ops);
INSERT INTO items (body, v, h, s, b, meta, free) VALUES ('a', '[1,0,0]', '[1,0,0]', '{1:1}/5', '101', '{"a":1}', '[1,2,3]');
CREATE VIEW near AS SELECT id, v <=> '[1,0,0]' AS d FROM items ORDER BY v <=> '[1,0,0]' LIMIT 3;
CREATE VIEW grouped AS SELECT i.id, i.body, count(*) FROM items i GROUP BY i.id;
CREATE TABLE "Odd ""one""" ("select" int DEFAULT -1, "한 글" char(2) DEFAULT 'a', f real DEFAULT 1.5, big bigint DEFAULT 7, day date DEFAULT CURRENT_DATE,
  span interval DEFAULT '1 day', bits bit(2) DEFAULT B'10', list varchar(3)[] DEFAULT ARRAY['a'], quote text DEFAULT E'it''s \\', ticket int DEFAULT nextval('tickets'),
  CHECK ("select" BETWEEN -5 AND 5 OR "select" IS NULL), CHECK (nullif(length(quote) + 1 + 2 + 3 + 4, 0) IS DISTINCT FROM 3),
  CHECK (CASE WHEN f > 0 THEN quote LIKE 'i%' ELSE quote NOT IN ('x', 'y') END), CHECK (extract(year FROM day) > 1999 AND (list[1] <> 'z') IS TRUE),
  UNIQUE NULLS NOT DISTINCT (big, f), FOREIGN KEY ("select") REFERENCES users MATCH FULL ON UPDATE SET NULL DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "Odd ""one""" ("select", day) VALUES (1, '2020-01-01');
ALTER TABLE "Odd ""one""" ADD CONSTRAINT later CHECK (big > 100) NOT VALID;
CREATE INDEX ON "Odd ""one""" (coalesce(big, 0), (big::text), greatest(f, 1), (quote || 'x'), substring(quote FROM 2));
-- A view keeps its meaning when what it reads is renamed and extended.
CREATE TABLE old (a int, b app.mood, c int);
INSERT INTO old VALUES (1, 'sad', 3);
CREATE VIEW pinned AS SELECT *, 'old'::regclass AS source FROM old WHERE b = 'sad'::app.mood;
CREATE VIEW renamed (x) AS SELECT old.a AS y FROM old ORDER BY y;
ALTER TABLE old RENAME a TO first;
ALTER TABLE old ADD a int DEFAULT 9;
ALTER TABLE old RENAME TO new;
ALTER TYPE app.mood RENAME VALUE 'sad' TO 'blue';
ALTER TYPE app.mood RENAME TO feeling;
