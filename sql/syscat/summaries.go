package syscat

import (
	"dowse/sql/catalog"
)

// The views that list objects by name.
func init() {
	fromEach(view(SystemSchema, "pg_tables", `schemaname name, tablename name, tableowner name, tablespace name = null,
		hasindexes bool, hasrules bool = f, hastriggers bool, rowsecurity bool`), func(r *rows, object catalog.Object) {
		if t, isUsers := object.(*catalog.Table); kindOf(object) == 'r' {
			r.add(r.schemaOf(object), object.Head().Name, r.nameOf(r.ownerOf(object)),
				isUsers && len(r.catalog.Indexes(t.OID)) > 0, isUsers && r.inForeignKey(t), isUsers && t.RowSecurity)
		}
	})

	fromEach(view(SystemSchema, "pg_views", `schemaname name, viewname name, viewowner name, definition text`), func(r *rows, v *catalog.View) {
		r.add(r.schemaOf(v), v.Name, r.nameOf(r.ownerOf(v)), r.viewDefinition(v))
	})

	fromEach(view(SystemSchema, "pg_indexes", `schemaname name, tablename name, indexname name, tablespace name = null, indexdef text`),
		func(r *rows, index *catalog.Index) {
			r.add(r.schemaOf(index), r.nameOf(index.Table), index.Name, r.indexDefinition(index, false))
		})

	fromEach(view(SystemSchema, "pg_sequences", `schemaname name, sequencename name, sequenceowner name, data_type regtype,
		start_value int8, min_value int8, max_value int8, increment_by int8, cycle bool, cache_size int8, last_value int8`),
		func(r *rows, s *catalog.Sequence) {
			r.add(r.schemaOf(s), s.Name, r.nameOf(r.ownerOf(s)), s.Type.OID, s.Start, s.Min, s.Max, s.Increment, s.Cycle, s.Cache, r.lastValue(s))
		})

	// The store counts rows but not the operations on them, so those columns are NULL.
	for _, name := range []string{"pg_stat_all_tables", "pg_stat_user_tables"} {
		fromEach(view(SystemSchema, name, `relid oid, schemaname name, relname name, seq_scan int8 = null, seq_tup_read int8 = null,
			idx_scan int8 = null, idx_tup_fetch int8 = null, n_tup_ins int8 = null, n_tup_upd int8 = null, n_tup_del int8 = null,
			n_tup_hot_upd int8 = null, n_live_tup int8, n_dead_tup int8 = null, n_mod_since_analyze int8 = null,
			n_ins_since_vacuum int8 = null, last_vacuum timestamptz = null, last_autovacuum timestamptz = null,
			last_analyze timestamptz = null, last_autoanalyze timestamptz = null, vacuum_count int8 = null,
			autovacuum_count int8 = null, analyze_count int8 = null, autoanalyze_count int8 = null`), func(r *rows, t *catalog.Table) {
			r.add(t.OID, r.schemaOf(t), t.Name, when(r.mayCount(t), r.session.RowCount(t)))
		}, "relid")
	}

	for _, name := range []string{"pg_statio_all_tables", "pg_statio_user_tables"} {
		fromEach(view(SystemSchema, name, `relid oid, schemaname name, relname name, heap_blks_read int8 = null,
			heap_blks_hit int8 = null, idx_blks_read int8 = null, idx_blks_hit int8 = null`), func(r *rows, t *catalog.Table) {
			r.add(t.OID, r.schemaOf(t), t.Name)
		}, "relid")
	}

	fromEach(view(SystemSchema, "dowse_segments", `indexrelid oid, schemaname name, tablename name, indexname name, kind text,
		entries int8, live int8, bytes int8, memory_bytes int8`), func(r *rows, index *catalog.Index) {
		if !r.mayCount(r.tableOf(index)) {
			return
		}
		segments, err := r.session.Segments(index)
		r.check(err)
		for _, s := range segments {
			r.add(index.OID, r.schemaOf(index), r.nameOf(index.Table), index.Name, either(s.IsBuffer, "buffer", "segment"),
				s.Entries, s.Live, when(!s.IsBuffer, s.Bytes), when(!s.IsBuffer, s.MemoryBytes))
		}
	}, "indexrelid")
}

// lastValue returns the last value that a sequence gave, or nil if there is none to show.
func (e *env) lastValue(s *catalog.Sequence) any {
	value, called, err := e.session.SequenceState(s)
	e.check(err)
	return when(called && e.rights().Has(s, catalog.Select|catalog.Usage), value)
}
