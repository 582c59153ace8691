package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/sqlerr"
)

// builtInExtensions are in every database. Dumps name plpgsql whether or not they use it,
// and ORMs create the last two for their random keys.
var builtInExtensions = []string{"vector", "plpgsql", "uuid-ossp", "pgcrypto"}

func (d *definer) createExtension(n *pg.CreateExtensionStmt) {
	d.Command = "CREATE EXTENSION"
	if !slices.Contains(builtInExtensions, n.Extname) {
		panic(d.errorAt(nowhere, sqlerr.FeatureNotSupported, `extension "%s" is not available`, n.Extname))
	}
	if n.Extname == "uuid-ossp" || n.Extname == "pgcrypto" {
		d.notice(`extension "%s" adds nothing: uuid_generate_v4 and gen_random_uuid are built in, and its other functions are missing`, n.Extname)
	}
	for _, node := range n.Options {
		if option := node.GetDefElem(); option.Defname == "schema" {
			d.checkRoutineSchema(d.textOption(option), nowhere)
		}
	}
}

func (d *definer) updateExtension(n *pg.AlterExtensionStmt) {
	d.Command = "ALTER EXTENSION"
	if !slices.Contains(builtInExtensions, n.Extname) {
		panic(d.errorAt(nowhere, sqlerr.UndefinedObject, `extension "%s" does not exist`, n.Extname))
	}
	d.notice(`extension "%s" is built in, and keeps its version`, n.Extname)
}

// dropExtensions lets a script that cleans up after itself go on, as pg_restore --clean does.
func (d *definer) dropExtensions(n *pg.DropStmt) {
	for _, name := range identifiers(n.Objects) {
		switch builtIn := slices.Contains(builtInExtensions, name); {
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
