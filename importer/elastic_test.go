package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExportLayouts(t *testing.T) {
	const first, second = `{"_index":"i","_id":"007","_score":1.0,"_source":{"n":1}}`, `{"_index":"i","_id":"b","_source":{"n":2},"sort":[1]}`
	d := newDatabase(t)
	for name, content := range map[string]string{
		"bulk":     `{"index":{"_index":"i","_id":"007"}}` + "\n" + `{"n":1}` + "\n" + `{ "create" : { "_id" : "b", "_index": "i" } }` + "\n" + `{"n":2}`,
		"options":  `{"index":{"if_seq_no":1,"_id":"007","dynamic_templates":{"a":"b"}}}` + "\n" + `{"n":1}` + "\n" + `{"index":{"_id":"b"}}` + "\n" + `{"n":2}`,
		"fields":   `{"fields":{"n":[1]},` + first[1:] + "\n" + second,
		"sorted":   `{"_shards":{"failed":0},"hits":{"hits":[` + first + "," + second + `]},"took":1}`,
		"hits":     first + "\n" + second,
		"array":    "[" + first + "," + second + "]",
		"response": `{"took":1,"hits":{"total":{"value":2},"hits":[` + first + "," + second + "]}}",
	} {
		d.each(name, func(d *database) {
			d.load(content, Options{})
			d.expectTable("_id text, n bigint", "007|1\nb|2")
			_, err := d.try(content, Options{})
			require.ErrorContains(d, err, `column "_id": duplicate key`)
		})
	}
	d.each("two indexes", func(d *database) {
		d.load(first+"\n"+strings.Replace(first, `"i"`, `"j"`, 1), Options{})
		d.expectTable("_index text, _id text, n bigint", "i|007|1\nj|007|1")
	})
	d.each("rejects", func(d *database) {
		path := d.file("bad.jsonl", "")
		d.load(first+"\n"+first, Options{Rejects: path})
		d.load(strings.ReplaceAll(d.read(path), "007", "008"), Options{})
		d.expectTable("_id text, n bigint", "007|1\n008|1")
	})
	d.each("no ids", func(d *database) {
		_, err := d.try("{\"index\":{}}\n{\"n\":1}\n{\"delete\":{\"_id\":\"1\"}}\n", Options{})
		require.ErrorContains(d, err, "line 3: an import only adds documents")
		d.load("{\"index\":{}}\n{\"n\":1}\n", Options{})
		d.expectTable("n bigint", "1")
	})
}

func TestMappedValues(t *testing.T) {
	d := newDatabase(t)
	date := func(format string) string { return `"type":"date","format":"` + format + `"` }
	for _, c := range [][3]string{
		{date("yyyyMMdd||epoch_millis"), `"20240301"`, "2024-03-01 00:00:00+00"},
		{date("yyyyMMddHHmmss||epoch_millis"), `20240301101500`, "2024-03-01 10:15:00+00"},
		{date("yyyyMMddHHmmss||epoch_millis"), `1709251200000`, "2024-03-01 00:00:00+00"},
		{date("epoch_second||basic_date"), `20240301`, "1970-08-23 06:18:21+00"},
		{date("epoch_second"), `1709251200.5`, "2024-03-01 00:00:00.5+00"},
		{`"type":"date"`, `"2024"`, "2024-01-01 00:00:00+00"},
		{`"type":"date"`, `"2024-03"`, "2024-03-01 00:00:00+00"},
		{`"type":"float"`, `1234567.89`, "1234567.89"},
	} {
		d.each(c[1], func(d *database) {
			d.load(`{"x":`+c[1]+"}", Options{Mapping: d.file("m.json", `{"properties":{"x":{`+c[0]+"}}}")})
			d.expect("SET TIME ZONE 'UTC'; TABLE t", c[2])
		})
	}
	d.each("dotted key", func(d *database) {
		result := d.load(`{"user.name":"kim"}`, Options{Mapping: d.file("m.json", `{"properties":{"user":{"properties":{"name":{"type":"text"}}}}}`)})
		require.Contains(d, d.query(result.Query), "kim")
	})
}

func TestMapping(t *testing.T) {
	d := newDatabase(t)
	mapping := d.file("mapping.json", `{"posts": {
		"settings": {"index": {
			"similarity": {"flat": {"type": "BM25", "k1": "0.9", "b": 0.4}},
			"analysis": {
				"tokenizer": {"ko": {"type": "nori_tokenizer", "user_dictionary_rules": ["제로페이", "에어팟프로 에어팟 프로"]}},
				"filter": {"same": {"type": "synonym_graph", "synonyms": ["휴대폰, 핸드폰"]}},
				"analyzer": {"mine": {"type": "custom", "tokenizer": "ko", "filter": ["lowercase", "same", "asciifolding"]}}}}},
		"mappings": {"properties": {
			"title": {"type": "text", "analyzer": "english", "similarity": "flat", "fields": {"raw": {"type": "keyword"}}},
			"body": {"type": "text", "analyzer": "mine"},
			"tag": {"type": "keyword"},
			"at": {"type": "date"},
			"spot": {"type": "geo_point"},
			"meta": {"properties": {"note": {"type": "text"}}},
			"v": {"type": "dense_vector", "dims": 2, "similarity": "l2_norm", "index_options": {"type": "int8_hnsw", "m": 32, "ef_construction": 200}},
			"w": {"type": "knn_vector", "dimension": 2, "method": {"name": "hnsw", "space_type": "innerproduct", "parameters": {"m": 8}}},
			"s": {"type": "sparse_vector"}}}}}`)
	result := d.load(`{"_id":"a","_source":{"title":"Running dogs","body":"휴대폰 수리","tag":"1","at":1709251200000,"meta":{"note":"hi"},"v":[1,0],"w":[0,1],"s":{"dog":2,"run":0.5}}}
{"_id":"b","_source":{"tag":["x","y"],"at":"2024-03-01T01:00:00","s":{"run":1},"more":true}}`, Options{Mapping: mapping})

	require.Subset(t, result.Statements, []string{
		"CREATE INDEX ON t USING bm25 (title) WITH (analyzer = 'english', k1 = 0.9, b = 0.4)",
		"CREATE INDEX ON t USING bm25 (body) WITH (analyzer = 'auto', synonyms = 't_body_synonyms', user_words = 't_body_user_words')",
		"CREATE INDEX ON t USING hnsw (v vector_l2_ops) WITH (m = 32, ef_construction = 200, quantization = 'int8')",
		"CREATE INDEX ON t USING hnsw (w vector_ip_ops) WITH (m = 8)",
		"CREATE INDEX ON t USING hnsw (s sparsevec_ip_ops)",
	})
	require.Equal(t, []string{"the filter asciifolding of the analyzer mine", "searching spot as geo_point; its values are kept"}, result.LeftOut)
	d.expect("SET TIME ZONE 'UTC'; SELECT _id, tag, at, s, more FROM t",
		"a|{1}|2024-03-01 00:00:00+00|{1:2,2:0.5}/1000000000|NULL\nb|{x,y}|2024-03-01 01:00:00+00|{2:1}/1000000000|t")
	for _, search := range []string{"MATCH(title, 'run')", "MATCH(body, '핸드폰')", "MATCH(meta->>'note', 'hi')", "KNN(s, '{1:1}/1000000000', 1)"} {
		d.expect("SELECT _id FROM t, "+search, "a")
	}
	require.NotEmpty(t, d.query(result.Query))

	d.load(`{"_id":"c","_source":{"s":{"cat":3,"dog":1}}}`, Options{})
	d.expect("SELECT s FROM t WHERE _id = 'c'", "{1:1,3:3}/1000000000")
	d.expect("SELECT * FROM t_s_tokens", "1|dog\n2|run\n3|cat")
}
