package mysqldump

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dowse/importer/load"
)

// table is one that the dump defines or fills.
type table struct {
	*load.Table
	database, name string
	// created says that this import made it.
	created bool
	// later waits for the end of the dump.
	later []definition
	// nextID is its AUTO_INCREMENT.
	nextID uint64
	// traits is by column.
	traits map[string]trait
	// target is that of the last row, if there was one, for these columns.
	target        *load.Target
	targetColumns []string
}

// trait is what a column's MySQL type says about its values, beyond its SQL type.
type trait uint8

const (
	plain trait = iota
	bitField
	enum
	// unsigned64 is a bigint until a value needs more.
	unsigned64
)

// definition is a statement that may have no counterpart.
type definition struct {
	what, sql string
	// cause says why there is no sql.
	cause      error
	foreignKey bool
}

// clause is a part of a CREATE TABLE that can be left out: a default or a generation.
type clause struct {
	definition
	line int
}

func (d *Dump) findTable(database, name string) *table {
	qualified := d.qualify(database, name)
	for _, t := range slices.Backward(d.tables) {
		if t.Name == qualified {
			return t
		}
	}
	return nil
}

// table returns a table of the dump or of the database, or nil if it is not wanted.
func (d *Dump) table(database, name string) (*table, error) {
	if d.skips(database, name) {
		return nil, nil
	}
	if t := d.findTable(database, name); t != nil {
		return t, nil
	}
	t := &table{Table: &load.Table{Name: d.qualify(database, name)}, database: cmp.Or(database, d.database), name: name, traits: map[string]trait{}}
	if found, err := d.describe(t); !found {
		return nil, cmp.Or[error](err, d.start.Errorf("", "table %s does not exist; put the file that creates it first", t.Name))
	}
	d.tables = append(d.tables, t)
	return t, nil
}

// describe brings a table's columns up to date.
func (d *Dump) describe(t *table) (found bool, err error) {
	if err := d.loader.Flush(); err != nil {
		return false, err
	}
	described, err := load.Describe(d.ctx, d.conn, t.Name)
	if described != nil {
		t.Table = described
	}
	return described != nil, err
}

// drop removes only what this import made: old dumps put a table in each view's place at first.
func (d *Dump) drop(subject tokens) error {
	names, _ := subject.cut()
	for _, ts := range names {
		database, name, _ := ts.name()
		if d.skips(database, name) {
			continue
		}
		qualified := d.qualify(database, name)
		d.views = slices.DeleteFunc(d.views, func(v view) bool { return v.name == qualified })
		if t := d.findTable(database, name); t != nil && t.created {
			d.tables = slices.DeleteFunc(d.tables, func(other *table) bool { return other == t })
			d.Statements = slices.DeleteFunc(d.Statements, func(sql string) bool { return strings.HasPrefix(sql, "CREATE TABLE "+t.Name+" (") })
			if err := d.exec("DROP TABLE " + t.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

var keyWords = []string{"primary", "unique", "key", "index", "fulltext", "spatial", "constraint", "foreign", "check"}

func isKey(item tokens) bool {
	return item.at(0).is(keyWords...) || item.at(0).is("vector", "columnar", "period") && item.at(1).is("key", "index", "(", "for")
}

func (d *Dump) createTable(subject tokens) error {
	database, name, body := subject.name()
	if d.skips(database, name) {
		return nil
	}
	t := &table{Table: &load.Table{Name: d.qualify(database, name)}, database: cmp.Or(database, d.database), name: name, created: true, traits: map[string]trait{}}
	exists, err := d.describe(t)
	switch {
	case err != nil || exists && subject.at(0).is("if"):
		return err
	case exists:
		return d.start.Errorf("", "table %s exists, and an import replaces nothing; drop it, or import into another database", t.Name)
	case !body.at(0).is("(") || body.find("select") >= 0:
		return d.unsupported(append(tokens{{kind: word, text: "CREATE TABLE"}}, subject...))
	}
	if err := d.makeSchema(database); err != nil {
		return err
	}
	items, options := body[1:].cut()
	var lines []string
	var clauses []clause
	for _, item := range slices.DeleteFunc(slices.Clone(items), isKey) {
		c, err := d.column(t, item)
		if err != nil {
			return err
		}
		for _, optional := range c.clauses {
			clauses = append(clauses, clause{optional, len(lines)})
		}
		lines, items = append(lines, c.sql), append(items, c.keys...)
	}
	if err := d.createWith(t, lines, clauses); err != nil {
		return err
	}
	d.tables = append(d.tables, t)
	d.tableOptions(t, options)
	if _, err := d.describe(t); err != nil {
		return err
	}
	for _, item := range items {
		if isKey(item) {
			err = cmp.Or(err, d.addKey(t, item))
		}
	}
	return err
}

// createWith creates a table with as many of its clauses as the server takes.
func (d *Dump) createWith(t *table, lines []string, clauses []clause) error {
	with := func(clauses []clause) string {
		lines := slices.Clone(lines)
		for _, c := range clauses {
			lines[c.line] += " " + c.sql
		}
		return load.CreateTable(t.Name, lines)
	}
	if !slices.ContainsFunc(clauses, func(c clause) bool { return c.cause != nil }) {
		if reason, err := d.try(with(clauses)); reason == "" {
			return err
		}
	}
	var kept []clause
	for _, c := range clauses {
		if c.cause == nil {
			refusal, err := load.Try(d.ctx, d.conn, with([]clause{c})+"; DROP TABLE "+t.Name)
			if err != nil {
				return err
			}
			if refusal == nil {
				kept = append(kept, c)
				continue
			}
			c.cause = errors.New(refusal.Message)
		}
		d.leaveOut("%s (%v)", c.what, c.cause)
	}
	return d.define(with(kept))
}

func (d *Dump) tableOptions(t *table, options tokens) {
	if next, err := strconv.ParseUint(options.option("auto_increment").text, 10, 63); err == nil {
		t.nextID = next
	}
	if at := options.find("partition"); at >= 0 {
		d.leaveOut("the partitioning of %s; its rows are in one table", t.Name)
		options = options[:at]
	}
	if comment := options.option("comment"); comment.kind == quotedString {
		t.later = append(t.later, definition{what: "the comment on " + t.Name, sql: fmt.Sprintf("COMMENT ON TABLE %s IS %s", t.Name, load.Literal(comment.text))})
	}
	if options.find("ttl") >= 0 {
		d.leaveOut("the TTL of %s, whose rows do not expire", t.Name)
	}
	if options.find("versioning") >= 0 {
		d.leaveOut("the system versioning of %s", t.Name)
	}
}

// alterTable takes what dumps use it for: keys and AUTO_INCREMENT after the rows.
func (d *Dump) alterTable(subject tokens) error {
	database, name, rest := subject.name()
	t, err := d.table(database, name)
	if t == nil {
		return err
	}
	changes, _ := rest.cut()
	for _, change := range changes {
		switch verb := change.at(0); {
		case verb.is("add") && isKey(change[1:]):
			err = d.addKey(t, change[1:])
		case verb.is("modify") && change.find("auto_increment") >= 0:
			if change.at(1).is("column") {
				change = change[1:]
			}
			_, column, _ := change[1:].name()
			err = d.optional("the AUTO_INCREMENT of "+t.Name, fmt.Sprintf("ALTER TABLE %s ALTER %s ADD %s", t.Name, load.Names(column), identity), nil)
		case verb.is("disable", "enable", "engine", "auto_increment", "comment", "default", "set"):
			d.tableOptions(t, change)
		default:
			return d.unsupported(append(tokens{{kind: word, text: "ALTER TABLE"}}, subject...))
		}
		if err != nil {
			return err
		}
	}
	_, err = d.describe(t)
	return err
}

// createIndex rewrites [UNIQUE] INDEX name ON table (...) as a key of that table.
func (d *Dump) createIndex(ts tokens) error {
	on := ts.find("on")
	database, name, columns := ts[on+1:].name()
	t, err := d.table(database, name)
	if t == nil {
		return err
	}
	return d.addKey(t, slices.Concat(ts[:max(on, 0)], columns))
}
