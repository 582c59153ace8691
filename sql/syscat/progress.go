package syscat

import (
	"strings"

	"dowse/sql/catalog"
)

func init() {
	view(SystemSchema, "pg_stat_progress_create_index", `pid int4, datid oid, datname name, relid oid, index_relid oid, command text,
		phase text, lockers_total int8 = 0, lockers_done int8 = 0, current_locker_pid int8 = 0, blocks_total int8 = 0, blocks_done int8 = 0,
		tuples_total int8, tuples_done int8, partitions_total int8 = 0, partitions_done int8 = 0`).from(func(r *rows) {
		for _, c := range r.session.Connections() {
			index, building := c.Build.Subject.(*catalog.Index)
			if !building {
				continue
			}
			// A policy may hide how many rows the table has.
			counts := r.rights().Superuser || r.object(index.Table) != nil && r.mayCount(r.tableOf(index))
			command := either(strings.HasPrefix(strings.ToUpper(c.Query), "REINDEX"), "REINDEX", "CREATE INDEX")
			r.add(c.ID, c.Database.OID, c.Database.Name, index.Table, index.OID, command, c.Build.Phase,
				when(counts, c.Build.Total), when(counts, c.Build.Done))
		}
	})
}
