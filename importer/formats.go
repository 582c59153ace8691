package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"dowse/importer/input"
	"dowse/importer/record"
	"dowse/internal/lazy"
)

// Format is a kind of file.
type Format string

// The formats. TSV is CSV with a tab for its delimiter.
const (
	CSV     Format = "csv"
	JSON    Format = "json"
	Parquet Format = "parquet"
	MySQL   Format = "mysql"
)

var extensions = map[string]Format{
	".csv": CSV, ".tsv": CSV, ".tab": CSV, ".json": JSON, ".jsonl": JSON, ".ndjson": JSON,
	".parquet": Parquet, ".parq": Parquet, ".pq": Parquet, ".sql": MySQL,
}

func formatByName(path string) Format { return extensions[extension(path)] }

// extension is that of the unpacked file.
func extension(path string) string {
	for _, packing := range []string{".gz", ".zst", ".zstd"} {
		path = strings.TrimSuffix(strings.ToLower(path), packing)
	}
	return filepath.Ext(path)
}

var (
	jsonStart = lazy.Regexp(`^\s*(//.*\s*)*(\{\s*["}]|\[\s*(//|[{\]]))`)
	dumpStart = lazy.Regexp(`(?i)^\s*((--|#).*\s*)*(/\*|(CREATE|DROP) (TABLE|DATABASE|SCHEMA) |(INSERT|REPLACE) INTO |SET \S+ ?=|SET NAMES |USE \S+;)`)
)

// unreadable tells, by their first bytes, files that need another step first.
var unreadable = map[string]string{
	"PK\x03\x04":          "an Excel workbook or a zip archive; save it as CSV, or unzip it",
	"\xd0\xcf\x11\xe0":    "an Excel workbook; save it as CSV",
	"BZh9":                "packed with bzip2; pipe it through bzcat",
	"\xfd7zXZ":            "packed with xz; pipe it through xzcat",
	"\x93NUMPY":           "a NumPy array; import the rows that it belongs to, with --vectors",
	"ARROW1\x00":          "an Arrow or Feather file; save it as Parquet",
	"Obj\x01":             "an Avro file; save it as Parquet or JSON Lines",
	"SQLite format 3\x00": "an SQLite database; pipe in what sqlite3 -json prints for a table",
	"PGDMP":               "a PostgreSQL dump; pipe pg_restore -f - into psql",
}

// formatOf goes by a file's first bytes, and then by its name.
func (i *Import) formatOf(file *input.File) (Format, error) {
	text, err := file.Text(i.encoding)
	if err != nil {
		return "", err
	}
	head := headOf(text)
	for magic, what := range unreadable {
		if bytes.HasPrefix(head, []byte(magic)) {
			return "", fmt.Errorf("%s is %s", file.Name, what)
		}
	}
	switch byName := formatByName(file.Name); {
	case len(bytes.TrimSpace(head)) == 0 && text.Ended && byName != JSON:
		return "", fmt.Errorf("%s is empty", file.Name)
	case bytes.HasPrefix(head, []byte("PAR1\x15")):
		return Parquet, nil
	case bytes.IndexByte(head[:min(len(head), 16)], 0) >= 0:
		return "", fmt.Errorf("%s starts with NUL bytes, so it is not UTF-8 text; if it is UTF-16, pass --encoding utf-16le or utf-16be", file.Name)
	case jsonStart().Match(head):
		return JSON, nil
	case bytes.HasPrefix(head, []byte(record.RejectKey)):
		return CSV, nil
	case bytes.Contains(head[:min(len(head), 100)], []byte("-- PostgreSQL database dump")):
		return "", fmt.Errorf("%s is a PostgreSQL dump; pipe it into psql", file.Name)
	case byName == "" && dumpStart().Match(head), bytes.HasPrefix(head, []byte("-- "+record.RejectKey)):
		return MySQL, nil
	default:
		return cmp.Or(byName, CSV), nil
	}
}

// headOf is as much of a text as tells its format.
func headOf(text *input.Text) []byte { return text.Window[:min(len(text.Window), 16<<10)] }
