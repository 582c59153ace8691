// Package importer loads users' files into tables, as a client of the server.
//
// An import is one transaction. Files are read into rows (package record and one
// package a format), whose values decide the columns (column) and go to the
// server by COPY (load). A MySQL dump brings its own tables (mysqldump).
//
// Start with Open and Run here, then rows.go.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/jackc/pgx/v5"

	"dowse/importer/column"
	"dowse/importer/delimited"
	"dowse/importer/elastic"
	"dowse/importer/input"
	"dowse/importer/jsondoc"
	"dowse/importer/load"
	"dowse/importer/mysqldump"
	"dowse/importer/record"
	"dowse/importer/rejects"
	"dowse/importer/vectorfile"
)

// Options are the flags of dowse import. All but Paths may be left zero.
type Options struct {
	// Paths are files or folders, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	Table string

	Format      Format
	Encoding    string
	Delimited   delimited.Options
	Conventions column.Conventions
	// Layout says where a JSON file's rows are, and Lines that each object is one.
	Layout jsondoc.Layout
	Lines  bool
	// Partial accepts a dump that lacks its closing lines.
	Partial bool

	// Types and Ignore name columns of the files.
	Types      map[string]string
	Ignore     []string
	PrimaryKey []string

	Vectors, VectorColumn string
	Mapping               string
	Index                 bool
	Analyzer              string
	Rejects               string

	// Progress hears how many bytes of a stage are done. The total is -1 if it is not known.
	Progress func(stage string, done, total int64)
}

// Result is what an import did.
type Result struct {
	// Statements are those that defined something.
	Statements []string
	// Into is a table's name, or a number of tables.
	Into           string
	Rows, Rejected int64
	Notes          []string
	// LeftOut names what the files define and dowse does not have.
	LeftOut []string
	// Query is a first search to try, if there is a search index.
	Query string
}

// Import is a set of open files.
type Import struct {
	Options
	files    []*source
	encoding input.Encoding
	mapping  *elastic.Mapping
	// vectorFile is behind vectors.
	vectorFile *input.File
	vectors    *vectorfile.Reader
	rejects    *rejects.File
	committed  bool
	result     Result
}

// Open checks all that can be checked without a database. Reading fails once ctx ends.
func Open(ctx context.Context, o Options) (*Import, error) {
	i := &Import{Options: o}
	if err := i.open(ctx); err != nil {
		return nil, errors.Join(err, i.Close())
	}
	return i, nil
}

func (i *Import) open(ctx context.Context) (err error) {
	if i.encoding, err = input.LookUpEncoding(i.Encoding); err != nil {
		return err
	}
	if err := i.openFiles(ctx); err != nil {
		return err
	}
	var inputs []os.FileInfo
	for _, file := range i.files {
		inputs = append(inputs, file.Info)
	}
	if i.Mapping != "" {
		if i.mapping, err = readMapping(i.Mapping); err != nil {
			return fmt.Errorf("--mapping %s: %w", i.Mapping, err)
		}
	}
	if i.Vectors != "" {
		if err := i.openVectors(ctx); err != nil {
			return fmt.Errorf("--vectors %s: %w", i.Vectors, err)
		}
	}
	if i.Rejects != "" {
		i.rejects, err = rejects.Create(i.Rejects, inputs)
	}
	return err
}

func readMapping(path string) (*elastic.Mapping, error) {
	text, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return elastic.ParseMapping(text)
}

func (i *Import) openVectors(ctx context.Context) (err error) {
	if i.vectorFile, err = input.Open(ctx, i.Vectors, i.Stdin); err != nil {
		return err
	}
	bytes, err := i.vectorFile.Random()
	if err == nil {
		i.vectors, err = vectorfile.Open(bytes)
	}
	return err
}

// Close releases the files, and gives the file of rejected rows its name if the import was committed.
func (i *Import) Close() (err error) {
	for _, file := range i.files {
		err = errors.Join(err, file.Close())
	}
	if i.vectorFile != nil {
		err = errors.Join(err, i.vectorFile.Close())
	}
	if i.rejects != nil {
		err = errors.Join(err, i.rejects.Close(i.committed))
	}
	return err
}

// Run loads the files. If it fails, the database is as it was.
func (i *Import) Run(ctx context.Context, conn *pgx.Conn) (*Result, error) {
	if err := load.Exec(ctx, conn, "BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"); err != nil {
		return nil, err
	}
	run := i.loadRows
	if i.Format == MySQL {
		run = i.loadDump
	}
	err := run(ctx, conn)
	if err == nil && i.rejects != nil {
		i.result.Rejected, err = i.rejects.Rows, i.rejects.Sync()
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		_ = load.Exec(ctx, conn, "ROLLBACK") // if this fails the connection is closed, which does the same
		return nil, err
	}
	// An interrupt from here on would leave the outcome unknown.
	i.stage("Committing")
	if err := load.Exec(context.WithoutCancel(ctx), conn, "COMMIT"); err != nil {
		return nil, err
	}
	i.committed = true
	return &i.result, nil
}

// BadRow is the error for a row that --rejects would have set aside.
type BadRow struct{ Cause *record.Error }

func (b BadRow) Error() string { return b.Cause.Error() }

// newLoader returns a loader whose bad rows stop the import, or are set aside in some form.
func (i *Import) newLoader(ctx context.Context, conn *pgx.Conn, form rejects.Form) (*load.Loader, error) {
	if i.rejects == nil {
		return load.New(ctx, conn, func(cause *record.Error, _ []byte) error { return BadRow{cause} }), nil
	}
	return load.New(ctx, conn, i.rejects.Add), i.rejects.Start(form)
}

func (i *Import) loadDump(ctx context.Context, conn *pgx.Conn) error {
	loader, err := i.newLoader(ctx, conn, rejects.MySQL{})
	if err != nil {
		return err
	}
	defer func() { _ = loader.Abandon() }() // an earlier error is on its way
	dump := mysqldump.New(ctx, conn, loader, mysqldump.Options{
		Only: i.Table, Encoding: i.encoding, KeepOriginals: i.rejects != nil, Analyzer: i.Analyzer, Partial: i.Partial,
	})
	for n, file := range i.files {
		if err := dump.Read(file.File, func() { i.report("Loading", n) }); err != nil {
			return err
		}
	}
	i.stage("Indexing")
	if err := dump.Finish(); err != nil {
		return err
	}
	i.result = Result{
		Statements: dump.Statements, Into: record.Count(len(dump.Tables()), "table"), Rows: loader.Rows,
		Notes: append(i.result.Notes, dump.Notes...), LeftOut: dump.LeftOut,
	}
	return i.finishSearch(ctx, conn, dump.Tables())
}

// stage reports work whose length is not known.
func (i *Import) stage(name string) {
	if i.Progress != nil {
		i.Progress(name, 0, -1)
	}
}

// report tells how far reading has come in a file and those before it.
func (i *Import) report(stage string, current int) {
	if i.Progress == nil {
		return
	}
	var done, total int64
	for n, file := range i.files {
		if n <= current {
			done += file.Position()
		}
		if total += file.Size(); file.Size() < 0 {
			i.Progress(stage, done, -1)
			return
		}
	}
	i.Progress(stage, done, total)
}

// note adds a note once, though a file may be read twice.
func (i *Import) note(text string) {
	if !slices.Contains(i.result.Notes, text) {
		i.result.Notes = append(i.result.Notes, text)
	}
}

// define runs a statement that the user is shown.
func (i *Import) define(ctx context.Context, conn *pgx.Conn, statement string) error {
	if err := load.Exec(ctx, conn, statement); err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	i.result.Statements = append(i.result.Statements, statement)
	return nil
}
