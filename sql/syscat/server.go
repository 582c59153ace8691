package syscat

import (
	"dowse/sql/catalog"
	"dowse/sql/settings"
	"dowse/sql/types"
)

const (
	// VectorVersion is the release of pgvector whose SQL is built in.
	VectorVersion = "0.8.1"
	vectorComment = "pgvector's types, operators and indexes, built in"

	utf8Encoding      = 6
	defaultTablespace = 1663
)

func init() {
	declareShared()
	declareExtensions()
	declareActivity()
}

// declareShared declares what all databases have in common.
func declareShared() {
	fromEach(table(databaseClass, "pg_database", `oid oid, datname name, datdba oid, encoding int4, datlocprovider char = c,
		datistemplate bool = f, datallowconn bool = t, datconnlimit int4 = -1, datfrozenxid xid = 0, datminmxid xid = 0,
		dattablespace oid, datcollate text = C.UTF-8, datctype text = C.UTF-8, daticulocale text = null, datlocale text = null,
		datcollversion text = null, datacl text[]`), func(r *rows, d *catalog.Database) {
		r.add(d.OID, d.Name, r.ownerOf(d), utf8Encoding, defaultTablespace, r.spell(d.ACL))
	}, "oid")

	table(1213, "pg_tablespace", `oid oid, spcname name = pg_default, spcowner oid, spcacl text[] = null, spcoptions text[] = null`).
		from(func(r *rows) { r.add(defaultTablespace, r.systemOwner()) })

}

func declareExtensions() {
	table(extensionClass, "pg_extension", `oid oid, extname name = vector, extowner oid, extnamespace oid, extrelocatable bool = t,
		extversion text, extconfig oid[] = null, extcondition text[] = null`).from(func(r *rows) {
		r.add(vectorExtension, r.systemOwner(), r.extensionSchema(), VectorVersion)
	})
	view(SystemSchema, "pg_available_extensions", `name name = vector, default_version text, installed_version text, comment text`).
		from(func(r *rows) { r.add(VectorVersion, VectorVersion, vectorComment) })
	view(SystemSchema, "pg_available_extension_versions", `name name = vector, version text, installed bool = t, superuser bool = f,
		trusted bool = t, relocatable bool = t, schema name = null, requires name[] = null, comment text`).
		from(func(r *rows) { r.add(VectorVersion, vectorComment) })
	defineRows("pg_available_extensions() (name name, default_version text, comment text) stable",
		func(*env, []types.Value) [][]any { return [][]any{{"vector", VectorVersion, vectorComment}} })
}

// declareActivity declares what describes connections.
func declareActivity() {
	view(SystemSchema, "pg_settings", `name text, setting text, unit text = null, category text = Settings, short_desc text,
		extra_desc text = null, context text, vartype text, source text, min_val text = null, max_val text = null,
		enumvals text[] = null, boot_val text, reset_val text, sourcefile text = null, sourceline int4 = null,
		pending_restart bool = f`).from(func(r *rows) {
		for _, s := range settings.All() {
			value, _ := r.session.Setting(s.Name)
			initial, _ := r.session.InitialSetting(s.Name)
			source := either(value != initial, "session", either(initial != s.Default && !s.Fixed, "client", "default"))
			r.add(s.Name, value, s.Description, either(s.Fixed, "internal", either(s.Privileged, "superuser", "user")), s.Type, source, s.Default, initial)
		}
	})

	view(SystemSchema, "pg_stat_activity", `datid oid, datname name, pid int4, leader_pid int4 = null, usesysid oid, usename name,
		application_name text, client_addr text = null, client_hostname text = null, client_port int4 = null,
		backend_start timestamptz, xact_start timestamptz, query_start timestamptz, state_change timestamptz = null,
		wait_event_type text = null, wait_event text = null, state text, backend_xid xid = null, backend_xmin xid = null,
		query_id int8 = null, query text, backend_type text = client backend`).from(func(r *rows) {
		for _, c := range r.session.Connections() {
			r.add(c.Database.OID, c.Database.Name, c.ID, c.User.OID, c.User.Name, c.Application, c.Started, c.Transaction,
				c.QueryStart, when(c.State != "", c.State), c.Query)
		}
	})

	view(SystemSchema, "pg_prepared_statements", `name text, statement text, prepare_time timestamptz = null,
		parameter_types regtype[], from_sql bool, generic_plans int8 = null, custom_plans int8 = 0`).from(func(r *rows) {
		for _, p := range r.session.PreparedStatements() {
			r.add(p.Name, p.Text, append([]types.OID{}, p.Params...), p.FromSQL)
		}
	})

	view(SystemSchema, "pg_cursors", `name text, statement text, is_holdable bool, is_binary bool = null, is_scrollable bool = f,
		creation_time timestamptz = null`).from(func(r *rows) {
		for _, c := range r.session.Cursors() {
			r.add(c.Name, c.Text, c.Hold)
		}
	})
}
