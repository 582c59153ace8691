-- The part of a schema that only dowse has.
CREATE TABLE app.words (terms text[]);
INSERT INTO app.words VALUES ('{환불,반품}');
CREATE TABLE notes (id int PRIMARY KEY, text text, e vector(2));
INSERT INTO notes VALUES (1, '환불 요청이 늦게 처리됨', '[1,0]'), (2, '반품 문의', '[0,1]'), (3, '배송 지연 안내', '[1,1]');
CREATE INDEX ON notes USING bm25 (text) WITH (analyzer = 'korean', k1 = 0.9, synonyms = 'app.words');
CREATE INDEX ON notes USING hnsw (e vector_ip_ops) WITH (quantization = 'int8');
CREATE VIEW found AS SELECT id, score FROM RRF(MATCH(text, '환불'), KNN(e, '[1,0]', 2));
CREATE VIEW matched AS SELECT n.id, m.score FROM notes n, MATCH((n.text^2), '환불', operator => 'and') m;
