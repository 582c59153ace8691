package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/sqlerr"
	"dowse/sql/syscat"
)

// builtInExtensions are in every database, at these versions. Dumps name plpgsql whether or not they use it,
// and ORMs create the last two for their random keys.
var builtInExtensions = map[string]string{"vector": syscat.VectorVersion, "plpgsql": "1.0", "uuid-ossp": "1.1", "pgcrypto": "1.3"}

func (d *definer) createExtension(n *pg.CreateExtensionStmt) {
	d.Command = "CREATE EXTENSION"
	version, builtIn := builtInExtensions[n.Extname]
	if !builtIn {
		panic(d.errorAt(nowhere, sqlerr.FeatureNotSupported, `extension "%s" is not available`, n.Extname))
	}
	if n.Extname == "uuid-ossp" || n.Extname == "pgcrypto" {
		d.notice(`extension "%s" adds nothing: uuid_generate_v4 and gen_random_uuid are built in, and its other functions are missing`, n.Extname)
	}
	for _, option := range d.distinctOptions(n.Options) {
		switch {
		case option.Defname == "schema":
			d.checkRoutineSchema(d.textOption(option), nowhere)
		case option.Defname != "new_version" || d.textOption(option) == version:
		case n.IfNotExists:
			d.notice(`extension "%s" already exists at version "%s", skipping`, n.Extname, version)
		default:
			panic(d.unsupported(option.Location, `version "%s" of extension "%s"`, d.textOption(option), n.Extname).
				hint(`Version "%s" is built in. Leave VERSION out.`, version))
		}
	}
}

func (d *definer) updateExtension(n *pg.AlterExtensionStmt) {
	d.Command = "ALTER EXTENSION"
	version, builtIn := builtInExtensions[n.Extname]
	if !builtIn {
		panic(d.errorAt(nowhere, sqlerr.UndefinedObject, `extension "%s" does not exist`, n.Extname))
	}
	for _, option := range d.distinctOptions(n.Options) {
		if wanted := d.textOption(option); wanted != version {
			panic(d.errorAt(nowhere, sqlerr.InvalidParameterValue, `extension "%s" has no update path from version "%s" to version "%s"`, n.Extname, version, wanted))
		}
	}
	d.notice(`extension "%s" is built in, and keeps its version`, n.Extname)
}

// dropExtensions lets a script that cleans up after itself go on, as pg_restore --clean does.
func (d *definer) dropExtensions(n *pg.DropStmt) {
	for _, name := range identifiers(n.Objects) {
		switch _, builtIn := builtInExtensions[name]; {
		case builtIn && cascades(n.Behavior):
			panic(d.unsupported(nowhere, `DROP EXTENSION %s CASCADE`, name).hint("It is built in. Drop the columns that use it instead."))
		case builtIn:
			d.notice(`extension "%s" is built in, and stays`, name)
		case n.MissingOk:
			d.notice(`extension "%s" does not exist, skipping`, name)
		default:
			panic(d.errorAt(nowhere, sqlerr.UndefinedObject, `extension "%s" does not exist`, name))
		}
	}
}
