package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (d *definer) createDatabase(n *pg.CreatedbStmt) {
	d.Command, d.StandAlone = "CREATE DATABASE", "CREATE DATABASE"
	step := &bound.CreateDatabase{NewName: bound.NewName{Name: n.Dbname}}
	for _, option := range d.distinctOptions(n.Options) {
		if option.Arg == nil {
			continue // DEFAULT
		}
		value := d.textOption(option)
		if option.Defname == "encoding" {
			value = types.EncodingName(value)
		}
		if option.Defname == "owner" {
			step.Owner = d.roleNamed(value)
		} else if !slices.ContainsFunc(databaseOptions[option.Defname], func(v string) bool { return strings.EqualFold(v, value) }) {
			panic(d.unsupported(option.Location, `%s "%s"`, strings.ToUpper(option.Defname), value).
				hint("Every database starts empty, is in UTF-8, and orders text by code point."))
		}
	}
	d.add(step)
}

// databaseOptions lists the values that describe what every database is anyway.
var databaseOptions = map[string][]string{
	"template": {"template0", "template1"}, "encoding": {"UTF8"}, "tablespace": {"pg_default"},
	"locale": byteOrderCollations, "lc_collate": byteOrderCollations, "lc_ctype": byteOrderCollations,
	"builtin_locale": byteOrderCollations, "locale_provider": {"libc", "builtin"}, "strategy": {"wal_log", "file_copy"},
	"connection_limit": {"-1"}, "allow_connections": {"true"}, "is_template": {"false"},
}

func (d *definer) createSchema(n *pg.CreateSchemaStmt) {
	d.Command = "CREATE SCHEMA"
	d.refuse(n.SchemaElts != nil, nowhere, "a statement inside CREATE SCHEMA")
	name := n.Schemaname
	if name == "" {
		name = d.role(n.Authrole).Name
	}
	if n.IfNotExists && name == informationSchema {
		d.notice(`schema "%s" already exists, skipping`, name)
		return
	}
	d.checkSchemaName(name)
	d.add(&bound.CreateSchema{NewName: bound.NewName{Parent: d.env.Database, Name: name, IfNotExists: n.IfNotExists}, Owner: d.role(n.Authrole)})
}

func (b *binder) checkSchemaName(name string) {
	if strings.HasPrefix(name, "pg_") {
		panic(b.errorAt(nowhere, sqlerr.ReservedName, `unacceptable schema name "%s"`, name).
			detail(`The prefix "pg_" is reserved for system schemas.`))
	}
	if name == informationSchema {
		panic(b.errorAt(nowhere, sqlerr.DuplicateSchema, `schema "%s" already exists`, name))
	}
}
