-- What a new fixture holds. The folder is closed and reopened at the line of
-- dashes, so some of it is in tables and segments and some only in logs. Each
-- SELECT is one line, and must answer as on a database that was just built.
CREATE SCHEMA shop;
CREATE TYPE shop.mood AS ENUM ('sad', 'calm', 'glad');
CREATE TABLE shop.makers (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name varchar(20) NOT NULL UNIQUE);
CREATE TABLE shop.items (
  id bigserial PRIMARY KEY, maker int REFERENCES shop.makers ON DELETE CASCADE, gone int,
  price numeric(8,2) CHECK (price >= 0), weight float8, sold bool DEFAULT false, mood shop.mood,
  made date, seen timestamptz, lasts interval, code uuid, tags text[], meta jsonb, raw bytea,
  twice numeric GENERATED ALWAYS AS (price * 2) STORED, body text, manual text, v vector(24));
CREATE INDEX ON shop.items (price DESC NULLS LAST, made);
CREATE INDEX ON shop.items (mood, seen, lasts, code, tags, weight);
CREATE UNIQUE INDEX ON shop.items ((meta->>'sku')) WHERE NOT sold;
CREATE INDEX ON shop.items USING bm25 (body);
CREATE INDEX ON shop.items USING hnsw (v vector_l2_ops);
CREATE INDEX ON shop.items USING gin (meta);
CREATE ROLE clerk LOGIN PASSWORD 'fixture';
CREATE ROLE staff;
GRANT staff TO clerk;
GRANT USAGE ON SCHEMA shop TO staff;
GRANT SELECT, INSERT ON shop.items TO staff;
ALTER TABLE shop.items ENABLE ROW LEVEL SECURITY;
CREATE POLICY north ON shop.items TO staff USING (maker = 1) WITH CHECK (price > 0);
SET check_function_bodies = off;
CREATE TABLE notes (id int PRIMARY KEY, body text, v vector(3));
ALTER TABLE notes ALTER v SET (embed_model = 'm', embed_from = 'body');
INSERT INTO notes VALUES (1, 'refund', '[1,0,0]');
CREATE VIEW shop.cheap AS SELECT id, price FROM shop.items WHERE price < 20;
INSERT INTO shop.makers (name) VALUES ('north'), ('south');
INSERT INTO shop.items (maker, price, weight, mood, made, seen, lasts, code, tags, meta, raw, body, manual, v)
SELECT 1 + i % 2, i * 1.25, i / 8.0, 'calm', date '2020-01-01' + i, timestamptz '2021-01-01 00:00Z' + i * interval '1 hour',
  i * interval '1 day', md5(i::text)::uuid, ARRAY['t' || i % 3, NULL], jsonb_build_object('sku', 's' || i, 'n', i), '\x00ff',
  'refund ' || repeat('late ', i % 4) || 'parcel' || i % 7, CASE WHEN i % 50 = 0 THEN repeat('page ', 1000) END,
  ARRAY(SELECT (i * d * d) % 101 FROM generate_series(1, 24) d)::vector
FROM generate_series(1, 100) i;
VACUUM shop.items;
-----
ALTER TABLE shop.items DROP COLUMN gone, ADD COLUMN added text DEFAULT 'old';
DELETE FROM shop.items WHERE id % 10 = 3;
UPDATE shop.items SET body = 'late delivery', sold = true, mood = 'glad' WHERE id % 10 = 4;
INSERT INTO shop.items (maker, body, added, v) SELECT 2, 'late refund', 'new', v FROM shop.items WHERE id = 1;
SELECT items::text FROM shop.items ORDER BY id;
SELECT id, price FROM shop.cheap ORDER BY price DESC NULLS LAST;
SELECT id FROM shop.items WHERE meta->>'sku' = 's17' AND NOT sold;
SELECT id, round(score::numeric, 5) FROM shop.items, MATCH(body, 'late parcel3');
SELECT id, rank FROM shop.items, KNN(v, (SELECT v FROM shop.items WHERE id = 7), 5, strategy => 'exact');
SELECT nextval('shop.items_id_seq');
SELECT id FROM shop.items WHERE meta @> '{"n": 17}';
SELECT notes::text, attoptions::text FROM notes, pg_attribute WHERE attrelid = 'notes'::regclass AND attname = 'v';
SELECT p::text FROM pg_policies p;
SELECT set_config('role', 'clerk', false);
SELECT has_schema_privilege('public', 'USAGE'), has_table_privilege('shop.items', 'INSERT'), has_table_privilege('shop.items', 'DELETE');
SELECT id, maker FROM shop.items, MATCH(body, 'late') ORDER BY id;
