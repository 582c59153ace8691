-- Names and values that would be markup or SQL if they were not kept as text.
CREATE SCHEMA "a'b";
CREATE TABLE "a'b"."<img src=x onerror=alert(1)>""; --" (
  "<b>key</b>" text, part int, "<script>alert(2)</script>" text, "x"" onfocus=""alert(3)" text,
  score text, rank int, "v'); <i>" vector(2), PRIMARY KEY ("<b>key</b>", part));
CREATE INDEX "</text><script>alert(4)</script>" ON "a'b"."<img src=x onerror=alert(1)>""; --" USING hnsw ("v'); <i>" vector_l2_ops);
INSERT INTO "a'b"."<img src=x onerror=alert(1)>""; --" VALUES
  ('''); <svg onload=alert(5)>\', 1, 'alert <img src=x onerror=alert(6)> </mark><mark>kept</mark> &lt; & "', '<a href="javascript:alert(7)">alert</a>', 'alert', 1, '[1,0]'),
  ('long', 2, 'alert ' || repeat('W', 3000000), U&'\202Ealert \05E9\05DC\05D5\05DD', NULL, 2, '[0,1]');

-- Tables with less than the console can use.
CREATE TABLE only_text (note text);
INSERT INTO only_text VALUES ('a short note'), ('another note'), (NULL);
CREATE TABLE only_vectors (n int, v vector(2));
INSERT INTO only_vectors VALUES (1, '[1,0]'), (2, '[0,1]'), (3, '[0.1,1]'), (4, NULL);
CREATE TABLE only_numbers (n int);

-- Every kind of thing that can be searched.
CREATE TABLE hit (id int PRIMARY KEY, tags text[], meta jsonb, loose vector, half halfvec(2), sparse sparsevec(3), bits bit(3));
CREATE INDEX ON hit USING bm25 (tags, (meta->>'title')) WITH (analyzer = 'english');
CREATE INDEX ON hit USING hnsw ((loose::vector(2)) vector_l2_ops);
CREATE INDEX ON hit USING hnsw (half halfvec_l2_ops);
CREATE INDEX ON hit USING hnsw (half halfvec_ip_ops);
INSERT INTO hit VALUES
  (1, '{running,shoes}', '{"title": "He runs"}', '[1,0]', '[1,0]', '{1:1}/3', '100'),
  (2, '{hats}', '{}', '[0,1]', '[0,1]', '{2:1}/3', '011');
CREATE VIEW korean AS SELECT id, body, topics FROM articles WHERE lang = 'ko';
