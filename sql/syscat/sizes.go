package syscat

import (
	"dowse/sql/catalog"
	"dowse/sql/types"
)

func init() {
	own := func(c caller, object catalog.Object) (size int64) {
		var err error
		switch o := object.(type) {
		case *catalog.Table:
			size, err = c.session.Size(o.Storage)
		case *catalog.Index:
			size, err = c.session.Size(o.Storage)
		}
		c.check(err)
		return size
	}
	ofIndexes := func(c caller, object catalog.Object) (size int64) {
		for _, index := range c.catalog.Indexes(object.Head().OID) {
			size += own(c, index)
		}
		return size
	}
	for name, size := range map[string]func(caller, catalog.Object) int64{
		"pg_relation_size": own, "pg_table_size": own, "pg_indexes_size": ofIndexes,
		"pg_total_relation_size": func(c caller, object catalog.Object) int64 { return own(c, object) + ofIndexes(c, object) },
	} {
		define(name+"(regclass) int8", onObject(func(c caller, object catalog.Object, _ []types.Value) any { return size(c, object) }))
	}
	ofDatabase := func(c caller, database *catalog.Database, _ []types.Value) any {
		var size int64
		if rights := c.rights(); !rights.Has(database, catalog.Connect) && !rights.Inherits(catalog.ReadAllStats) {
			c.check(catalog.Denied(database))
		}
		for schema := range c.catalog.Children(catalog.Schemas, database.OID) {
			for object := range c.catalog.Children(catalog.Relations, schema.Head().OID) {
				size += own(c, object)
			}
		}
		return size
	}
	define("pg_database_size(oid) int8", onObject(ofDatabase))
	define("pg_database_size(name) int8", func(c caller, args []types.Value) any {
		if database := c.databaseNamed(args[0].Str); database != nil {
			return ofDatabase(c, database, nil)
		}
		return nil
	})
}
