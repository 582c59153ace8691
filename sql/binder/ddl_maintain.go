package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// The options concern Postgres's pages, and change nothing that a query sees.
var (
	analyzeOptions = []string{"verbose", "skip_locked", "buffer_usage_limit"}
	vacuumOptions  = append([]string{
		"analyze", "full", "freeze", "disable_page_skipping", "index_cleanup", "process_main",
		"process_toast", "truncate", "parallel", "skip_database_stats", "only_database_stats",
	}, analyzeOptions...)
)

// vacuum binds VACUUM and ANALYZE.
func (d *definer) vacuum(n *pg.VacuumStmt) {
	d.Command = "ANALYZE"
	if n.IsVacuumcmd {
		d.Command, d.StandAlone = "VACUUM", "VACUUM"
	}
	on := d.switchedOn(n)
	d.checkVacuum(n, on)
	var tables []*catalog.Table
	for _, node := range n.Rels {
		named := node.GetVacuumRelation()
		table, ok := d.readableRelation(named.Relation).(*catalog.Table)
		if !ok {
			d.notice(`skipping "%s": it is not a table`, named.Relation.Relname)
			continue
		}
		d.columnNumbers(table, identifiers(named.VaCols), nowhere, noSuchColumn)
		tables = append(tables, table)
	}
	if n.Rels == nil && !on["only_database_stats"] {
		tables = d.allTables()
	}
	if tables = d.maintained(tables, strings.ToLower(d.Command)); n.IsVacuumcmd {
		d.add(&bound.Vacuum{Tables: tables})
	}
	if !n.IsVacuumcmd || on["analyze"] {
		d.add(&bound.Analyze{Tables: tables})
	}
}

// switchedOn checks the options of a VACUUM or an ANALYZE, and says which are in force.
func (d *definer) switchedOn(n *pg.VacuumStmt) map[string]bool {
	const mostWorkers, leastBuffer, mostBuffer = 1024, 128, 16 << 20
	on, known := map[string]bool{"analyze": !n.IsVacuumcmd, "process_toast": true}, analyzeOptions
	if n.IsVacuumcmd {
		known = vacuumOptions
	}
	for _, node := range n.Options {
		option := node.GetDefElem()
		switch name := option.Defname; {
		case !slices.Contains(known, name):
			panic(d.errorAt(option.Location, sqlerr.SyntaxError, `unrecognized %s option "%s"`, d.Command, name))
		case name == "parallel":
			workers := option.Arg.GetInteger()
			if workers == nil || workers.Ival < 0 || workers.Ival > mostWorkers {
				panic(d.errorAt(option.Location, sqlerr.SyntaxError, "parallel option requires a value between 0 and %d", mostWorkers))
			}
			on[name] = workers.Ival > 0
		case name == "buffer_usage_limit":
			if size, ok := settings.Kilobytes(d.textOption(option)); !ok || size != 0 && (size < leastBuffer || size > mostBuffer) {
				panic(d.errorAt(nowhere, sqlerr.InvalidParameterValue, "BUFFER_USAGE_LIMIT option must be 0 or between %d kB and %d kB", leastBuffer, mostBuffer))
			}
			on[name] = true
		case name == "index_cleanup" && strings.EqualFold(option.Arg.GetString_().GetSval(), "auto"):
		default:
			on[name] = d.booleanOption(option)
		}
	}
	return on
}

// checkVacuum refuses the options that Postgres does not take together.
func (d *definer) checkVacuum(n *pg.VacuumStmt, on map[string]bool) {
	refuse := func(wrong bool, message string) {
		if wrong {
			panic(d.errorAt(nowhere, sqlerr.FeatureNotSupported, "%s", message))
		}
	}
	hasColumns := slices.ContainsFunc(n.Rels, func(rel *pg.Node) bool { return rel.GetVacuumRelation().VaCols != nil })
	refuse(hasColumns && !on["analyze"], "ANALYZE option must be specified when a column list is provided")
	if on["full"] {
		refuse(on["parallel"], "VACUUM FULL cannot be performed in parallel")
		refuse(on["buffer_usage_limit"] && !on["analyze"], "BUFFER_USAGE_LIMIT cannot be specified for VACUUM FULL")
		refuse(on["disable_page_skipping"], "VACUUM option DISABLE_PAGE_SKIPPING cannot be used with FULL")
		refuse(!on["process_toast"], "PROCESS_TOAST required with VACUUM FULL")
	}
	if on["only_database_stats"] {
		refuse(n.Rels != nil, "ONLY_DATABASE_STATS cannot be specified with a list of tables")
		refuse(on["analyze"] || on["full"] || on["freeze"] || on["skip_locked"] || on["disable_page_skipping"] || on["skip_database_stats"],
			"ONLY_DATABASE_STATS cannot be specified with other VACUUM options")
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
