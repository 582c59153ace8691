package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/term"

	"dowse/importer"
	"dowse/importer/column"
	"dowse/importer/delimited"
	"dowse/importer/jsondoc"
	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/internal/cli"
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

func (c *importCommand) declare(cmd *cli.Command) {
	cmd.Detail = `It reads CSV, TSV, JSON, JSON Lines, Parquet, Elasticsearch and OpenSearch
exports, and MySQL and TiDB dumps: plain, gzip or zstd. An import is all or
nothing. With neither --url nor --data, it goes to the server that dowse serve
starts.

Examples:

  dowse import reviews.csv --table reviews --index --data ./dowse-data
  dowse import passages.jsonl.gz --vectors passages.npy --index
  dowse import export.ndjson --mapping mapping.json --table articles
  mysqldump shop | dowse import -`
	cmd.Argument(cli.Each(&c.Files), "FILE...", "Files of one format, a folder of them, or - for standard input.")
	cmd.Flag(&c.Table, "--table NAME", "The table, which is created if it is missing. The default is the file's name. From a dump, load only this table.")
	cmd.Flag(&c.Index, "--index", "Add search indexes on the text and vector columns, and print a first query to try.")
	cmd.Flag(&c.Rejects, "--rejects FILE", "Set bad rows aside in this file and load the others. Mend it, then import it.")
	c.target.declare(cmd)

	cmd.Section("Vectors and mappings")
	cmd.Flag(&c.Vectors, "--vectors FILE", "Join the vectors of a .npy or .fvecs file to the rows, in order.")
	cmd.Flag(&c.VectorColumn, "--vector-column NAME", "The column for --vectors. The default is the table's only vector column, or embedding.")
	cmd.Flag(&c.Mapping, "--mapping FILE", "Make the columns and indexes from an Elasticsearch or OpenSearch mapping.")

	cmd.Section("Columns")
	cmd.Flag(cli.Pairs(&c.Type), "--type COLUMN=TYPE", "Give a new column this SQL type, such as zip=text. May be repeated.")
	cmd.Flag(cli.List(&c.PrimaryKey), "--primary-key COLUMN,...", "The new table's primary key.")
	cmd.Flag(cli.List(&c.Ignore), "--ignore COLUMN,...", "Leave these columns of the file out.")
	cmd.Flag(&c.Analyzer, "--analyzer NAME", "The analyzer for --index, such as english. The default, auto, handles Korean and does not stem.")

	cmd.Section("Reading")
	cmd.Flag(&c.Encoding, "--encoding NAME", "The text's encoding, if not UTF-8: cp949 for Korean Excel, shift_jis, gbk, windows-1252 and others.")
	cmd.Flag(cli.OneOf(&c.DateOrder, "dmy", "mdy", "ymd"), "--date-order ORDER", "How to read 01/02/2024, if the file does not show it: dmy, mdy or ymd.")
	cmd.Flag(cli.OneOf(&c.Decimal, "point", "comma"), "--decimal MARK", "How to read 1,234 or 1,2, if the file does not show it: the decimal mark is point or comma.")
	cmd.Flag(cli.OneOf(&c.Format, "csv", "tsv", "json", "jsonl", "parquet", "mysql"), "--format FORMAT", "csv, tsv, json, jsonl, parquet or mysql, if the file does not show it.")

	cmd.Section("JSON and dumps")
	cmd.Flag(&c.Rows, "--rows KEY", "The rows are in this list inside the file's object, such as data or response.docs.")
	cmd.Flag(cli.OneOf(&c.Orient, "columns", "index", "split", "table"), "--orient LAYOUT", "The file is one object as pandas writes it: columns, index, split or table.")
	cmd.Exclusive("rows", "orient")
	cmd.Flag(&c.Partial, "--partial", "Load a MySQL dump that lacks its closing lines.")

	cmd.Section("CSV and TSV")
	cmd.Flag(&c.Delimiter, "--delimiter CHAR", "What separates values, if the file does not show it: one character, or tab.")
	cmd.Flag(&c.Header, "--header LINE", "The line with the column names. Lines above it are skipped.")
	cmd.Flag(cli.Optional(&c.Footer), "--footer N", "The last N rows with text are remarks or totals. With 0, all are data.")
	cmd.Flag(&c.NoHeader, "--no-header", "Every line is data, in the order of the table's columns.")
	cmd.Flag(cli.List(&c.Columns), "--columns NAME,...", "Every line is data, and these are its columns.")
	cmd.Exclusive("header", "no-header", "columns")
	cmd.Flag(cli.Each(&c.Null), "--null WORD", "A word that means no value, such as NA. May be repeated.")
	cmd.Flag(&c.Quotes, "--quotes", "Between tabs, a quoted value may hold what looks like whole rows.")
	cmd.Flag(&c.NoQuotes, "--no-quotes", "The quote is an ordinary character.")
	cmd.Exclusive("quotes", "no-quotes")
	cmd.Flag(&c.Backslashes, "--backslashes", "A backslash escapes the next character, as mysql, Dumpling and jq's @tsv write it.")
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
