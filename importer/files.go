package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dowse/importer/delimited"
	"dowse/importer/elastic"
	"dowse/importer/input"
	"dowse/importer/jsonrows"
	"dowse/importer/mysqldump"
	"dowse/importer/parquetrows"
	"dowse/importer/record"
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
	".csv": CSV, ".tsv": CSV, ".tab": CSV, ".json": JSON, ".jsonl": JSON, ".ndjson": JSON, ".parquet": Parquet, ".sql": MySQL,
}

func formatByName(path string) Format {
	for _, packing := range []string{".gz", ".zst", ".zstd"} {
		path = strings.TrimSuffix(strings.ToLower(path), packing)
	}
	return extensions[filepath.Ext(path)]
}

// openFiles opens the paths and settles their one format.
func (i *Import) openFiles(ctx context.Context) error {
	given := i.Format
	for _, path := range i.Paths {
		paths, err := filesIn(path)
		if err != nil {
			return err
		}
		for _, path := range paths {
			file, err := input.Open(ctx, path, i.Stdin)
			if err != nil {
				return err
			}
			i.files = append(i.files, file)
			format := given
			if format == "" {
				if format, err = i.formatOf(file); err != nil {
					return err
				}
			}
			if i.Format = cmp.Or(i.Format, format); format != i.Format {
				return fmt.Errorf("%s is %s and %s is %s; import one format at a time", i.files[0].Name, i.Format, file.Name, format)
			}
		}
	}
	if i.Format == MySQL {
		slices.SortStableFunc(i.files, func(a, b *input.File) int { return mysqldump.Turn(a.Name) - mysqldump.Turn(b.Name) })
	}
	return i.checkFlags()
}

// filesIn lists a folder's data files by name. Any other path stands for itself.
func filesIn(path string) (paths []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening it reports the error
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() && entry.Name()[0] != '.' && formatByName(entry.Name()) != "" {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && paths == nil {
		err = fmt.Errorf("the folder %s has no .csv, .tsv, .json, .jsonl, .parquet or .sql files", path)
	}
	return paths, err
}

// checkFlags refuses flags that would have no effect.
func (i *Import) checkFlags() error {
	d := i.Delimited
	switch {
	case i.Format != CSV && (d.Delimiter != 0 || d.Quotes || d.NoQuotes || d.Backslashes || d.HeaderLine != 0 || d.NoHeader || d.Nulls != nil):
		return fmt.Errorf("--delimiter, --header, --no-header, --columns, --quotes, --no-quotes, --backslashes and --null are for CSV and TSV, and %s is %s", i.files[0].Name, i.Format)
	case i.Format == MySQL && (i.Vectors != "" || i.Mapping != "" || len(i.Types)+len(i.Ignore)+len(i.PrimaryKey) > 0):
		return errors.New("a dump defines its own tables, so --vectors, --mapping, --type, --ignore and --primary-key do not apply")
	case i.Format != MySQL && i.Table == "" && i.Paths[0] == "-":
		return errors.New("name the table with --table")
	case i.VectorColumn != "" && i.Vectors == "":
		return errors.New("--vector-column needs --vectors")
	case i.Analyzer != "" && !i.Index && i.Format != MySQL:
		return errors.New("--analyzer needs --index")
	}
	return nil
}

var (
	jsonStart = regexp.MustCompile(`^\s*(//.*\s*)*(\{\s*["}]|\[\s*(//|[{\]]))`)
	dumpStart = regexp.MustCompile(`(?i)^\s*((--|#).*\s*)*(/\*|(CREATE|DROP) (TABLE|DATABASE|SCHEMA) |(INSERT|REPLACE) INTO |SET \S+ ?=|SET NAMES |USE \S+;)`)
)

// unreadable tells, by their first bytes, files that need another step first.
var unreadable = map[string]string{
	"PK\x03\x04":       "an Excel workbook or a zip archive; save it as CSV, or unzip it",
	"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
	"BZh9":             "packed with bzip2; pipe it through bzcat",
	"\xfd7zXZ":         "packed with xz; pipe it through xzcat",
	"\x93NUMPY":        "a NumPy array; import the rows that it belongs to, with --vectors",
	"PGDMP":            "a PostgreSQL dump; pipe pg_restore -f - into psql",
}

// formatOf goes by a file's first bytes, and then by its name.
func (i *Import) formatOf(file *input.File) (Format, error) {
	text, err := file.Text(i.encoding)
	if err != nil {
		return "", err
	}
	head := text.Window[:min(len(text.Window), 16<<10)]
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
	case jsonStart.Match(head):
		return JSON, nil
	case bytes.HasPrefix(bytes.TrimPrefix(head, []byte("\ufeff")), []byte(record.RejectKey)):
		return CSV, nil
	case bytes.Contains(head[:min(len(head), 100)], []byte("-- PostgreSQL database dump")):
		return "", fmt.Errorf("%s is a PostgreSQL dump; pipe it into psql", file.Name)
	case byName == "" && dumpStart.Match(head), bytes.HasPrefix(head, []byte("-- "+record.RejectKey)):
		return MySQL, nil
	default:
		return cmp.Or(byName, CSV), nil
	}
}

// reader starts on a file.
func (j *rowJob) reader(file *input.File) (record.Reader, error) {
	if j.Format == Parquet {
		return parquetrows.NewReader(file, j.fields)
	}
	text, err := file.Text(j.encoding)
	if err != nil {
		return nil, err
	}
	if j.Format == JSON {
		if layout := elastic.LayoutOf(text.Window[:min(len(text.Window), 16<<10)]); layout != elastic.Plain {
			j.exported = true
			return elastic.NewReader(text, j.fields, layout), nil
		}
		return jsonrows.NewReader(text, j.fields), nil
	}
	options := j.Delimited
	options.Note = j.note
	if options.NoHeader && options.Columns == nil && j.existing != nil {
		for _, c := range j.existing.Columns {
			if !c.Generated {
				options.Columns = append(options.Columns, c.Name)
			}
		}
	}
	reader, err := delimited.NewReader(text, j.fields, options)
	if err != nil {
		return nil, err
	}
	if given := len(j.Delimited.Columns); given > reader.Width() {
		return nil, fmt.Errorf("--columns names %d columns, and the first row of %s has %d", given, file.Name, reader.Width())
	}
	j.Conventions.Semicolons = j.Conventions.Semicolons || reader.Delimiter() == ';'
	return reader, nil
}
