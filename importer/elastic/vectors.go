package elastic

import (
	"cmp"
	"strings"
)

// classes gives the operator class for Elasticsearch's similarities and OpenSearch's spaces.
var classes = map[string]string{
	"cosine": "vector_cosine_ops", "l2_norm": "vector_l2_ops", "dot_product": "vector_ip_ops", "max_inner_product": "vector_ip_ops",
	"cosinesimil": "vector_cosine_ops", "l2": "vector_l2_ops", "innerproduct": "vector_ip_ops", "l1": "vector_l1_ops",
}

// quantizations is by Elasticsearch's type of index, and by OpenSearch's compression level or encoder.
var quantizations = map[string]string{
	"hnsw": "none", "int8_hnsw": "int8", "int4_hnsw": "int4", "bbq_hnsw": "bbq", "bbq_disk": "bbq",
	"1x": "none", "4x": "int8", "8x": "int4", "32x": "bbq", "flat": "none", "sq": "int8", "binary": "bbq",
}

// addVector adds a dense vector's index, and returns its type.
func (m *Mapping) addVector(path []string, definition object) (sqlType string) {
	name, method := strings.Join(path, "."), definition.object("method")
	metric, parameters := cmp.Or(definition.text("similarity"), "cosine"), definition.object("index_options")
	codes := parameters.text("type")
	if definition.text("type") == "knn_vector" {
		metric = cmp.Or(definition.text("space_type"), method.text("space_type"), m.settings.text("index", "knn", "space_type"), "l2")
		parameters = method.object("parameters")
		codes = cmp.Or(definition.text("compression_level"), parameters.text("encoder", "name"))
		if codes == "" && definition.text("mode") == "on_disk" {
			codes = "32x"
		}
	} else if definition.text("index") == "false" || strings.HasSuffix(codes, "flat") {
		m.note("the exact search of %s needs no index; KNN scans, and takes its metric as an argument", name)
		metric = ""
	}

	index := Index{Path: path, Class: classes[metric]}
	sqlType = "vector"
	if element := cmp.Or(definition.text("element_type"), definition.text("data_type")); element == "bit" || element == "binary" {
		sqlType, index.Class, codes = "bit", "bit_hamming_ops", ""
	}
	if dimensions := cmp.Or(definition.number("dims"), definition.number("dimension")); dimensions != "" {
		sqlType += "(" + dimensions + ")"
	}
	if len(path) > 1 {
		index.Cast = sqlType
	}
	for _, option := range []string{"m", "ef_construction"} {
		if value := parameters.number(option); value != "" {
			index.Options = append(index.Options, option+" = "+value)
		}
	}
	if quantization, ok := quantizations[codes]; ok {
		index.Options = append(index.Options, "quantization = '"+quantization+"'")
	} else if codes != "" && metric != "" {
		m.note("the %s codes of %s; its index chooses its own", codes, name)
	}
	switch {
	case metric == "":
	case index.Class == "":
		m.note("the index of %s, whose metric is %s", name, metric)
	default:
		m.Indexes = append(m.Indexes, index)
	}
	return sqlType
}
