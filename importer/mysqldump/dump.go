// Package mysqldump loads what mysqldump, mariadb-dump and TiDB's Dumpling write.
//
// A dump is a stream of tokens. Rows go from there to COPY one at a time, however
// long their INSERT, and definitions go through the TiDB parser. Tables start with
// their unique keys and checks, so that a bad row can be named. Other indexes,
// foreign keys and views wait for the end.
//
// Start with Read here, then tables.go and rows.go.
package mysqldump

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/pingcap/tidb/pkg/parser"

	"dowse/importer/input"
	"dowse/importer/load"
	"dowse/importer/record"
	"dowse/internal/lazy"
)

// Options may all be left zero.
type Options struct {
	// Only is the one table to load.
	Only string
	// Encoding overrides SET NAMES.
	Encoding input.Encoding
	// KeepOriginals gives the loader each row as an INSERT.
	KeepOriginals bool
	// Analyzer is that of FULLTEXT indexes.
	Analyzer string
	// Partial accepts a dump that lacks its closing lines.
	Partial bool
}

// Dump is the state that a dump's files share.
type Dump struct {
	// Statements defined something. LeftOut names what has no counterpart.
	Statements, Notes, LeftOut []string

	options Options
	ctx     context.Context
	conn    *pgx.Conn
	loader  *load.Loader
	parser  *parser.Parser

	*lexer
	// start is where the statement began.
	start record.Place
	// names is the encoding of strings, and usualNames that of the last SET NAMES.
	// fixedNames says that the dump cannot change it.
	names, usualNames input.Encoding
	fixedNames        bool
	// zone is the offset of TIMESTAMP values, or "" for the session's.
	zone string
	// locked says that UNLOCK TABLES has yet to end a table's rows.
	locked bool

	// The first database goes to the current schema, and each other to one of its own.
	database, home string
	schemas        map[string]bool
	tables         []*table
	views          []view
}

// New returns a Dump that works inside conn's transaction.
func New(ctx context.Context, conn *pgx.Conn, loader *load.Loader, o Options) *Dump {
	return &Dump{options: o, ctx: ctx, conn: conn, loader: loader, parser: parser.New(), schemas: map[string]bool{}}
}

var dumplingFile = lazy.Regexp(`^([^.]+)\.[^.]+(-schema(-view)?|\.\d{9,})\.sql`)

// Turn orders the files of a dump: those named as schemas come before the data.
func Turn(path string) int {
	switch name := filepath.Base(path); {
	case strings.Contains(name, "-schema-"):
		return 1
	case strings.Contains(name, "schema"):
		return 0
	}
	return 2
}

// Read loads a file, and calls progress now and then.
func (d *Dump) Read(file *input.File, progress func()) error {
	stream, err := file.LastStream()
	if err != nil {
		return err
	}
	head, err := input.Peek(stream, len("\ufeff"))
	if err != nil {
		return err
	}
	// Strings are decoded one by one, since blobs stand between them. What a shell or an editor has
	// saved as Unicode can have no blobs, and SET NAMES no longer describes it. No SQL starts past ASCII.
	marked, whole := len(head) > 0 && head[0] >= utf8.RuneSelf, input.Encoding{}
	d.names = d.options.Encoding
	if d.fixedNames = marked || d.names != whole; strings.HasPrefix(d.names.Name(), "utf-16") {
		whole, d.names = d.names, whole
	} else if marked {
		d.names = whole
	}
	text, err := input.NewText(file.Name, whole.Reader(stream), whole.UnlessMarked(head))
	if err != nil {
		return err
	}
	d.lexer = &lexer{text: text, delimiter: ";", leads: leadBytes(d.names)}
	if match := dumplingFile().FindStringSubmatch(filepath.Base(file.Name)); match != nil {
		d.database = strings.ToLower(match[1])
	}
	// Tables that exist already get their rows in the dump's order, not their keys'.
	if err := d.exec("SET CONSTRAINTS ALL DEFERRED"); err != nil {
		return err
	}
	for d.next() != endOfFile {
		progress()
		switch d.start = d.place; {
		case d.isWord("delimiter"):
			d.readDelimiter()
		case d.isWord("insert"), d.isWord("replace"):
			err = d.insert(progress)
		default:
			err = d.statement()
		}
		if err = cmp.Or(d.err, err); err != nil {
			return cmp.Or(d.loader.Abandon(), err)
		}
	}
	if d.err == nil && d.locked {
		return d.place.Errorf("", "the file ends before UNLOCK TABLES; is it cut short?")
	}
	if d.err == nil && d.frame.broken() && !d.options.Partial {
		return fmt.Errorf("%s starts as mysqldump does and lacks its closing lines, so it was cut short and tables may be missing; "+
			"dump it again, or pass --partial to load what it has", file.Name)
	}
	return d.err
}

// decode turns a string or a name into UTF-8.
func (d *Dump) decode(data []byte) ([]byte, error) {
	if d.text.Encoding != (input.Encoding{}) {
		return data, d.text.Check(data, d.place)
	}
	return d.names.Decode(data, d.place)
}

// collect returns the tokens from the current one to the statement's end, or to one outside
// parentheses at which stop says so.
func (d *Dump) collect(stop func() bool) (ts tokens, err error) {
	const most = 1 << 20
	for depth := 0; !d.atEnd() && (depth > 0 || !stop()); d.next() {
		if d.isSymbol('(') {
			depth++
		} else if d.isSymbol(')') {
			depth--
		}
		t := token{d.kind, string(d.data), d.spaced}
		if t.kind != byteString {
			decoded, err := d.decode(d.data)
			if err != nil {
				return nil, err
			}
			t.text = string(decoded)
		}
		// Renaming the token reaches every key, INSERT and view that names the column.
		if name := record.Unreserved(t.text); name != t.text && (t.kind == word || t.kind == quotedName) {
			d.note("%s is named %s, since a system column has that name.", t.text, name)
			t.text = name
		}
		if ts = append(ts, t); len(ts) > most {
			return nil, d.start.Errorf("", "the statement has more than %d words", most)
		}
	}
	return ts, nil
}

func (d *Dump) statement() error {
	ts, err := d.collect(func() bool { return false })
	if err != nil || d.err != nil || len(ts) == 0 {
		return err
	}
	kindAt := ts.find("table", "view", "index", "database", "schema", "trigger", "procedure", "function", "event", "sequence", "user", "role", "policy", "package")
	kind, subject := ts.at(kindAt), ts[kindAt+1:]
	switch verb := ts[0]; {
	case verb.is("lock", "unlock"):
		d.locked = verb.is("lock")
	case verb.is("commit", "start", "begin", "flush", "analyze", "optimize", "select", "do", "change"):
	case verb.is("set"):
		return d.set(ts[1:])
	case verb.is("use"):
		_, d.database, _ = ts[1:].name()
	case verb.is("drop") && kind.is("table", "view"):
		return d.drop(subject)
	case verb.is("create", "alter") && kind.is("database", "schema"), verb.is("drop") && !kind.is("index"):
	case verb.is("create") && kind.is("table"):
		return d.createTable(subject)
	case verb.is("alter") && kind.is("table"):
		return d.alterTable(subject)
	case verb.is("create") && kind.is("index"):
		return d.createIndex(ts[1:])
	case verb.is("create") && kind.is("view"):
		return d.createView(subject, ts[:kindAt].find("invoker") >= 0)
	case verb.is("create") && kindAt > 0:
		_, name, _ := subject.name()
		d.leaveOut("%s %s", strings.ToLower(kind.text), name)
	case verb.is("grant", "revoke"):
		d.leaveOut("%s", ts.summary())
	default:
		return d.unsupported(ts)
	}
	return nil
}

func (d *Dump) unsupported(ts tokens) error {
	return d.start.Errorf("", "%s is not part of a MySQL dump that can be imported: only definitions and INSERT ... VALUES are", ts.summary())
}

// set follows the settings that change how the rest is read.
func (d *Dump) set(ts tokens) (err error) {
	if ts.at(0).is("names") {
		err = d.setNames(ts.at(1))
		d.usualNames = d.names
	}
	settings, _ := ts.cut()
	for _, setting := range settings {
		equals := setting.find("=")
		d.frame.seeSetting(setting[:max(equals, 0)], setting[equals+1:])
		switch name, value := setting.at(equals-1), setting.at(equals+1); {
		case name.is("character_set_client"): // definitions are in UTF-8, whatever the rows are in
			err = d.setNames(value)
		case name.is("sql_mode"):
			mode := strings.ToUpper(value.text)
			d.noBackslashes, d.ansiQuotes = strings.Contains(mode, "NO_BACKSLASH_ESCAPES"), strings.Contains(mode, "ANSI")
		case name.is("time_zone") && value.kind == quotedString && !strings.EqualFold(value.text, "system"):
			d.zone = " " + value.text
		}
	}
	return err
}

func (d *Dump) setNames(name token) (err error) {
	switch {
	case d.fixedNames:
	case name.is("@"): // a variable that saved it
		d.names = d.usualNames
	case strings.EqualFold(name.text, "binary"):
		d.names = input.Encoding{}
	default:
		if d.names, err = input.LookUpEncoding(name.text); err != nil {
			return d.start.Errorf("", "%v", err)
		}
	}
	d.leads = leadBytes(d.names)
	return nil
}

func (d *Dump) leaveOut(format string, args ...any) {
	d.LeftOut = append(d.LeftOut, fmt.Sprintf(format, args...))
}

func (d *Dump) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.Notes, note) {
		d.Notes = append(d.Notes, note)
	}
}

// exec runs statements once the rows before them are in.
func (d *Dump) exec(sql string) error {
	if err := d.loader.Flush(); err != nil {
		return err
	}
	return load.Exec(d.ctx, d.conn, sql)
}

// define runs a statement that must succeed.
func (d *Dump) define(sql string) error {
	refusal, err := d.try(sql)
	if refusal != "" {
		return d.start.Errorf("", "%s, in %s", refusal, record.Show(sql))
	}
	return err
}

// try runs a definition, and returns the server's reason if it refuses.
func (d *Dump) try(sql string) (reason string, err error) {
	if err := d.loader.Flush(); err != nil {
		return "", err
	}
	refusal, err := load.Try(d.ctx, d.conn, sql)
	switch {
	case err != nil:
		return "", err
	case refusal == nil:
		d.Statements = append(d.Statements, sql)
		return "", nil
	// Running out of something says nothing about the definition.
	case strings.Contains("53 57 58 XX 40", refusal.Code[:2]):
		return "", refusal
	case refusal.Detail != "":
		return refusal.Message + ": " + strings.TrimSuffix(refusal.Detail, "."), nil
	}
	return refusal.Message, nil
}

// optional runs a definition, or lists it as left out. Its sql may be missing for the given cause.
func (d *Dump) optional(what, sql string, cause error) (err error) {
	reason := ""
	if cause != nil {
		reason = cause.Error()
	} else {
		reason, err = d.try(sql)
	}
	if reason != "" {
		d.leaveOut("%s (%s)", what, reason)
	}
	return err
}

// qualify returns the SQL name for a name in a database, or in the current one.
func (d *Dump) qualify(database, name string) string {
	if schema := d.schemaOf(database); schema != "" {
		return load.Names(schema) + "." + load.Names(name)
	}
	return load.Names(name)
}

func (d *Dump) schemaOf(database string) string {
	database = cmp.Or(database, d.database)
	if d.home = cmp.Or(d.home, database); database == d.home {
		return ""
	}
	return database
}

// skips reports whether a table is not wanted. The server's own databases never are.
func (d *Dump) skips(database, name string) bool {
	if database = cmp.Or(database, d.database); slices.Contains([]string{"mysql", "sys", "performance_schema", "information_schema"}, database) {
		if what := "the system database " + database; !slices.Contains(d.LeftOut, what) {
			d.leaveOut("%s", what)
		}
		return true
	}
	return d.options.Only != "" && !strings.EqualFold(name, d.options.Only)
}

// makeSchema creates the schema of a database other than the first.
func (d *Dump) makeSchema(database string) error {
	schema := d.schemaOf(database)
	if schema == "" || d.schemas[schema] {
		return nil
	}
	d.schemas[schema] = true
	d.note("Database %s is in the current schema, and database %s in the schema of its name.", d.home, schema)
	return d.define("CREATE SCHEMA IF NOT EXISTS " + load.Names(schema))
}
