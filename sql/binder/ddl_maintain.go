package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// vacuumOptions concern Postgres's pages, and change nothing that a query sees.
var vacuumOptions = []string{
	"analyze", "verbose", "full", "freeze", "skip_locked", "disable_page_skipping", "index_cleanup", "process_main",
	"process_toast", "truncate", "parallel", "skip_database_stats", "only_database_stats", "buffer_usage_limit",
}

// vacuum binds VACUUM and ANALYZE. Statistics are always current, so ANALYZE has
// only names to check.
func (d *definer) vacuum(n *pg.VacuumStmt) {
	d.Command = "ANALYZE"
	if n.IsVacuumcmd {
		d.Command, d.StandAlone = "VACUUM", "VACUUM"
	}
	for _, node := range n.Options {
		if option := node.GetDefElem(); !slices.Contains(vacuumOptions, option.Defname) {
			panic(d.errorAt(option.Location, sqlerr.SyntaxError, `unrecognized %s option "%s"`, d.Command, option.Defname))
		}
	}
	var tables []*catalog.Table
	for _, node := range n.Rels {
		named := node.GetVacuumRelation()
		table, ok := d.relationNamed(named.Relation).(*catalog.Table)
		if !ok {
			d.notice(`skipping "%s": it is not a table`, named.Relation.Relname)
			continue
		}
		d.columnNumbers(table, identifiers(named.VaCols), nowhere, noSuchColumn)
		tables = append(tables, table)
	}
	if n.Rels == nil {
		tables = d.allTables()
	}
	if tables = d.maintained(tables, strings.ToLower(d.Command)); n.IsVacuumcmd {
		d.add(&bound.Vacuum{Tables: tables})
	}
}

// maintained leaves out, with a warning, the tables that a VACUUM or an ANALYZE may not touch.
func (d *definer) maintained(tables []*catalog.Table, verb string) []*catalog.Table {
	actor := d.invoker()
	return slices.DeleteFunc(tables, func(table *catalog.Table) bool {
		if actor.Has(table, catalog.Maintain) || actor.Owns(table) || actor.Owns(d.Catalog.Object(d.env.Database)) {
			return false
		}
		d.add(&bound.Notice{Warns: true, Message: sqlerr.New(sqlerr.GenericWarning, `permission denied to %s "%s", skipping it`, verb, table.Name)})
		return true
	})
}

// allTables returns the database's tables, but for other sessions' temporary ones.
func (b *binder) allTables() (tables []*catalog.Table) {
	for schema := range b.env.Catalog.Children(catalog.Schemas, b.env.Database) {
		if oid := schema.Head().OID; oid == b.env.TempSchema || !schema.(*catalog.Schema).Temporary {
			tables = append(tables, b.tablesIn(oid)...)
		}
	}
	return tables
}

func (b *binder) tablesIn(schema types.OID) (tables []*catalog.Table) {
	for object := range b.env.Catalog.Children(catalog.Relations, schema) {
		if table, ok := object.(*catalog.Table); ok {
			tables = append(tables, table)
		}
	}
	return tables
}

func (d *definer) reindex(n *pg.ReindexStmt) {
	d.Command = "REINDEX"
	for _, node := range n.Params {
		switch option := node.GetDefElem(); option.Defname {
		case "concurrently":
			if d.booleanOption(option) {
				d.StandAlone = "REINDEX CONCURRENTLY"
			}
		case "tablespace":
			d.checkTablespace(d.textOption(option))
		default:
			panic(d.unsupported(option.Location, `REINDEX option "%s"`, option.Defname))
		}
	}
	step := &bound.Reindex{}
	var tables []*catalog.Table
	switch n.Kind {
	case pg.ReindexObjectType_REINDEX_OBJECT_INDEX:
		step.Indexes = append(step.Indexes, as[*catalog.Index](d.binder, d.definedRelation(n.Relation)))
	case pg.ReindexObjectType_REINDEX_OBJECT_TABLE:
		tables = append(tables, as[*catalog.Table](d.binder, d.definedRelation(n.Relation)))
	case pg.ReindexObjectType_REINDEX_OBJECT_SCHEMA:
		d.StandAlone, tables = "REINDEX SCHEMA", d.tablesIn(d.schemaNamed(n.Name, nowhere).OID)
	case pg.ReindexObjectType_REINDEX_OBJECT_DATABASE:
		if n.Name != "" && n.Name != d.Catalog.Object(d.env.Database).Head().Name {
			panic(d.errorAt(nowhere, sqlerr.FeatureNotSupported, "can only reindex the currently open database"))
		}
		d.StandAlone, tables = "REINDEX DATABASE", d.allTables()
	default:
		panic(d.unsupported(nowhere, "REINDEX SYSTEM"))
	}
	for _, table := range tables {
		step.Indexes = append(step.Indexes, d.Catalog.Indexes(table.OID)...)
	}
	d.add(step)
}
