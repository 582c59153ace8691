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
)

type importCommand struct {
	Files   []string `arg:"" name:"file" help:"Files of one format, a folder of them, or - for standard input."`
	Table   string   `placeholder:"NAME" help:"The table, which is created if it is missing. The default is the file's name. From a dump, load only this table."`
	Index   bool     `help:"Add search indexes on the text and vector columns, and print a first query to try."`
	Rejects string   `placeholder:"FILE" help:"Set bad rows aside in this file and load the others. Mend it, then import it."`
	target

	Vectors      string `group:"Vectors and mappings" placeholder:"FILE" help:"Join the vectors of a .npy or .fvecs file to the rows, in order."`
	VectorColumn string `group:"Vectors and mappings" placeholder:"NAME" help:"The column for --vectors. The default is the table's only vector column, or embedding."`
	Mapping      string `group:"Vectors and mappings" placeholder:"FILE" help:"Make the columns and indexes from an Elasticsearch or OpenSearch mapping."`

	Type       map[string]string `group:"Columns" placeholder:"COLUMN=TYPE" help:"Give a new column this SQL type, such as zip=text. May be repeated."`
	PrimaryKey []string          `group:"Columns" placeholder:"COLUMN" help:"The new table's primary key."`
	Ignore     []string          `group:"Columns" placeholder:"COLUMN" help:"Leave these columns of the file out."`
	Analyzer   string            `group:"Columns" placeholder:"NAME" help:"The analyzer for --index, such as english. The default, auto, handles Korean and does not stem."`

	Encoding  string `group:"Reading" placeholder:"NAME" help:"The text's encoding, if not UTF-8: cp949 for Korean Excel, shift_jis, gbk, windows-1252 and others."`
	DateOrder string `group:"Reading" enum:",dmy,mdy,ymd" default:"" placeholder:"ORDER" help:"How to read 01/02/2024, if the file does not show it: dmy, mdy or ymd."`
	Decimal   string `group:"Reading" enum:",point,comma" default:"" placeholder:"MARK" help:"How to read 1,234 or 1,2, if the file does not show it: the decimal mark is point or comma."`
	Format    string `group:"Reading" enum:",csv,tsv,json,jsonl,parquet,mysql" default:"" placeholder:"FORMAT" help:"csv, tsv, json, jsonl, parquet or mysql, if the file does not show it."`

	Rows    string `group:"JSON and dumps" xor:"layout" placeholder:"KEY" help:"The rows are in this list inside the file's object, such as data or response.docs."`
	Orient  string `group:"JSON and dumps" xor:"layout" enum:",columns,index,split,table" default:"" placeholder:"LAYOUT" help:"The file is one object as pandas writes it: columns, index, split or table."`
	Partial bool   `group:"JSON and dumps" help:"Load a MySQL dump that lacks its closing lines."`

	Delimiter   string   `group:"CSV and TSV" placeholder:"CHAR" help:"What separates values, if the file does not show it: one character, or tab."`
	Header      int64    `group:"CSV and TSV" xor:"header" placeholder:"LINE" help:"The line with the column names. Lines above it are skipped."`
	Footer      *int     `group:"CSV and TSV" placeholder:"N" help:"The last N rows with text are remarks or totals. With 0, all are data."`
	NoHeader    bool     `group:"CSV and TSV" xor:"header" help:"Every line is data, in the order of the table's columns."`
	Columns     []string `group:"CSV and TSV" xor:"header" placeholder:"NAME" help:"Every line is data, and these are its columns."`
	Null        []string `group:"CSV and TSV" sep:"none" placeholder:"WORD" help:"A word that means no value, such as NA. May be repeated."`
	Quotes      bool     `group:"CSV and TSV" xor:"quotes" help:"Between tabs, a quoted value may hold what looks like whole rows."`
	NoQuotes    bool     `group:"CSV and TSV" xor:"quotes" help:"The quote is an ordinary character."`
	Backslashes bool     `group:"CSV and TSV" help:"A backslash escapes the next character, as mysql, Dumpling and jq's @tsv write it."`
}

// Help is the detail of dowse import --help.
func (*importCommand) Help() string {
	return `It reads CSV, TSV, JSON, JSON Lines, Parquet, Elasticsearch and OpenSearch exports, and MySQL and TiDB dumps: plain, gzip or zstd. An import is all or nothing. With neither --url nor --data, it goes to the server that dowse serve starts.

Examples:

  dowse import reviews.csv --table reviews --index --data ./dowse-data
  dowse import passages.jsonl.gz --vectors passages.npy --index
  dowse import export.ndjson --mapping mapping.json --table articles
  mysqldump shop | dowse import -`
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
