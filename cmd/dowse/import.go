package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jackc/pgx/v5"
	"golang.org/x/term"

	"dowse/importer"
	"dowse/importer/column"
	"dowse/importer/delimited"
	"dowse/importer/jsondoc"
	"dowse/importer/record"
	"dowse/importer/spelling"
)

type importCommand struct {
	Files   []string
	Table   string
	Index   bool
	Rejects string
	target

	Vectors      string
	VectorColumn string
	Mapping      string

	Type       map[string]string
	PrimaryKey []string
	Ignore     []string
	Analyzer   string

	Encoding  string
	DateOrder string
	Decimal   string
	Format    string

	Rows    string
	Orient  string
	Partial bool

	Delimiter   string
	Header      int64
	Footer      *int
	NoHeader    bool
	Columns     []string
	Null        []string
	Quotes      bool
	NoQuotes    bool
	Backslashes bool
}

func (c *importCommand) declare(cmd *cobra.Command) {
	cmd.Long = `It reads CSV, TSV, JSON, JSON Lines, Parquet, Elasticsearch and OpenSearch
exports, and MySQL and TiDB dumps: plain, gzip or zstd. Give files of one format,
a folder of them, or - for standard input. An import is all or nothing. With
neither --url nor --data, it goes to the server that dowse serve starts.

Examples:

  dowse import reviews.csv --table reviews --index --data ./dowse-data
  dowse import passages.jsonl.gz --vectors passages.npy --index
  dowse import export.ndjson --mapping mapping.json --table articles
  mysqldump shop | dowse import -`
	cmd.Use += " FILE..."
	cmd.Args, cmd.PreRun = cobra.MinimumNArgs(1), func(_ *cobra.Command, files []string) { c.Files = files }
	f := cmd.Flags()
	f.StringVar(&c.Table, "table", "", "The `name` of the table, which is created if it is missing. The default is the file's. From a dump, load only this table.")
	f.BoolVar(&c.Index, "index", false, "Add search indexes on the text and vector columns, and print a first query to try.")
	f.StringVar(&c.Rejects, "rejects", "", "Set bad rows aside in this `file` and load the others. Mend it, then import it.")
	c.target.declare(cmd)
	endSection(cmd, "Flags")

	f.StringVar(&c.Vectors, "vectors", "", "Join the vectors of a .npy or .fvecs `file` to the rows, in order.")
	f.StringVar(&c.VectorColumn, "vector-column", "", "The `column` for --vectors. The default is the table's only vector column, or embedding.")
	f.StringVar(&c.Mapping, "mapping", "", "Make the columns and indexes from a `file` with an Elasticsearch or OpenSearch mapping.")
	endSection(cmd, "Vectors and mappings")

	f.Func("type", "Give a new column an SQL type, as `COLUMN=TYPE`: zip=text. May be repeated.", c.setType)
	f.StringSliceVar(&c.PrimaryKey, "primary-key", nil, "The `columns` of the new table's primary key, with commas between.")
	f.StringSliceVar(&c.Ignore, "ignore", nil, "Leave these `columns` of the file out.")
	f.StringVar(&c.Analyzer, "analyzer", "", "The `name` of the analyzer for --index, such as english. The default, auto, handles Korean and does not stem.")
	endSection(cmd, "Columns")

	f.StringVar(&c.Encoding, "encoding", "", "The `name` of the text's encoding, if not UTF-8: cp949 for Korean Excel, shift_jis, gbk, windows-1252 and others.")
	choiceVar(f, &c.DateOrder, "date-order", "The `order` in 01/02/2024, if the file does not show it", "dmy", "mdy", "ymd")
	choiceVar(f, &c.Decimal, "decimal", "The decimal `mark`, if the file does not show how to read 1,234 or 1,2", "point", "comma")
	choiceVar(f, &c.Format, "format", "The `format`, if the file does not show it", "csv", "tsv", "json", "jsonl", "parquet", "mysql")
	endSection(cmd, "Reading")

	f.StringVar(&c.Rows, "rows", "", "The rows are in the list with this `key` inside the file's object, such as data or response.docs.")
	choiceVar(f, &c.Orient, "orient", "The file is one object, in a `layout` that pandas writes", "columns", "index", "split", "table")
	f.BoolVar(&c.Partial, "partial", false, "Load a MySQL dump that lacks its closing lines.")
	cmd.MarkFlagsMutuallyExclusive("rows", "orient")
	endSection(cmd, "JSON and dumps")

	f.StringVar(&c.Delimiter, "delimiter", "", "The `character` between values, or tab, if the file does not show it.")
	f.Int64Var(&c.Header, "header", 0, "The `line` with the column names. Lines above it are skipped.")
	f.Func("footer", "The last `N` rows with text are remarks or totals. With 0, all are data.", c.setFooter)
	f.BoolVar(&c.NoHeader, "no-header", false, "Every line is data, in the order of the table's columns.")
	f.StringSliceVar(&c.Columns, "columns", nil, "Every line is data, and its columns have these `names`.")
	f.StringArrayVar(&c.Null, "null", nil, "A `word` that means no value, such as NA. May be repeated.")
	f.BoolVar(&c.Quotes, "quotes", false, "Between tabs, a quoted value may hold what looks like whole rows.")
	f.BoolVar(&c.NoQuotes, "no-quotes", false, "The quote is an ordinary character.")
	f.BoolVar(&c.Backslashes, "backslashes", false, "A backslash escapes the next character, as mysql, Dumpling and jq's @tsv write it.")
	cmd.MarkFlagsMutuallyExclusive("header", "no-header", "columns")
	cmd.MarkFlagsMutuallyExclusive("quotes", "no-quotes")
	endSection(cmd, "CSV and TSV")
}

func (c *importCommand) setType(text string) error {
	column, name, ok := strings.Cut(text, "=")
	if !ok {
		return errors.New("it needs a column and a type, with = between them")
	}
	if c.Type == nil {
		c.Type = map[string]string{}
	}
	c.Type[column] = name
	return nil
}

func (c *importCommand) setFooter(text string) error {
	rows, err := strconv.Atoi(text)
	c.Footer = &rows
	return err
}

func (c *importCommand) options(t terminal) (importer.Options, error) {
	delimiter := cmp.Or(map[string]string{"tab": "\t", `\t`: "\t"}[c.Delimiter], c.Delimiter, map[string]string{"tsv": "\t"}[c.Format], "\x00")
	if len(delimiter) != 1 || strings.ContainsAny(delimiter, "\"\r\n") {
		return importer.Options{}, fmt.Errorf("--delimiter takes one ASCII character, or tab, and not %q", c.Delimiter)
	}
	return importer.Options{
		Paths: c.Files, Stdin: t.in, Table: c.Table, Encoding: c.Encoding,
		Format: cmp.Or(map[string]importer.Format{"tsv": importer.CSV, "jsonl": importer.JSON}[c.Format], importer.Format(c.Format)),
		Delimited: delimited.Options{
			Delimiter: delimiter[0], Quotes: c.Quotes, NoQuotes: c.NoQuotes, Backslashes: c.Backslashes,
			HeaderLine: c.Header, NoHeader: c.NoHeader || c.Columns != nil, Columns: c.Columns, Footer: c.Footer, Nulls: c.Null,
		},
		Layout: jsondoc.Layout{List: c.Rows, Orient: jsondoc.Orient(c.Orient)}, Lines: c.Format == "jsonl", Partial: c.Partial,
		Conventions: column.Conventions{
			Marks:  map[string]spelling.Marks{"point": spelling.Point, "comma": spelling.Comma}[c.Decimal],
			Orders: map[string]spelling.Orders{"dmy": spelling.DMY, "mdy": spelling.MDY, "ymd": spelling.YMD}[c.DateOrder],
		},
		Types: c.Type, Ignore: c.Ignore, PrimaryKey: c.PrimaryKey, Vectors: c.Vectors, VectorColumn: c.VectorColumn,
		Mapping: c.Mapping, Index: c.Index, Analyzer: c.Analyzer, Rejects: c.Rejects,
	}, nil
}

func (c *importCommand) Run(ctx context.Context, t terminal) error {
	start := time.Now()
	options, err := c.options(t)
	if err != nil {
		return err
	}
	bar := progress{to: t.errors}
	if file, ok := t.errors.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		options.Progress = bar.show
	}
	var result *importer.Result
	job, err := importer.Open(ctx, options)
	if err == nil {
		undo, failed := undoNewFolder(c.Data), false
		err = c.with(ctx, func(conn *pgx.Conn) (err error) {
			result, err = job.Run(ctx, conn)
			failed = err != nil
			return err
		})
		// A folder that could not be opened may be another process's.
		if err = errors.Join(err, job.Close()); failed {
			err = errors.Join(err, undo())
		}
	}
	bar.clear()
	if result == nil {
		return explainFailure(ctx, err)
	}
	return errors.Join(c.print(t, result, time.Since(start)), err)
}

// explainFailure says what a user can do next.
func explainFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("interrupted; nothing was imported")
	}
	if _, ok := errors.AsType[importer.BadRow](err); ok {
		return fmt.Errorf("%w\nNothing was imported. To set bad rows aside and load the rest, pass --rejects FILE", err)
	}
	return err
}

func (c *importCommand) print(t terminal, r *importer.Result, took time.Duration) error {
	var err error
	say := func(to io.Writer, format string, args ...any) {
		_, failure := fmt.Fprintf(to, format+"\n", args...)
		err = cmp.Or(err, failure)
	}
	for _, statement := range r.Statements {
		say(t.out, "%s;", statement)
	}
	for _, note := range r.Notes {
		say(t.errors, "Note: %s", note)
	}
	for _, what := range r.LeftOut {
		say(t.errors, "Left out: %s", what)
	}
	summary := fmt.Sprintf("Imported %s into %s in %.1f s", record.Count(r.Rows, "row"), r.Into, took.Seconds())
	if r.Rejected > 0 {
		summary += fmt.Sprintf("; set %s aside in %s", record.Count(r.Rejected, "bad row"), c.Rejects)
	} else if c.Rejects != "" {
		summary += "; none was set aside"
	}
	if say(t.out, "%s.", summary); r.Query != "" {
		say(t.out, "Try a search:\n  %s;", r.Query)
	}
	return err
}
