package mysqldump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"dowse/importer/load"
)

type view struct {
	name string
	definition
}

// createView keeps a view for the end. A later one of the same name replaces it,
// since mysqldump first writes a stand-in.
func (d *Dump) createView(subject tokens, asInvoker bool) error {
	database, name, rest := subject.name()
	if d.skips(database, name) {
		return nil
	}
	v := view{name: d.qualify(database, name)}
	v.what = "view " + v.name
	parsed, cause := parse[*ast.CreateViewStmt](d, "CREATE VIEW v "+rest.withoutCharsets().String())
	if v.cause = cause; cause == nil {
		v.sql = "CREATE VIEW " + v.name
		if parsed.Cols != nil {
			names := make([]string, len(parsed.Cols))
			for i, column := range parsed.Cols {
				names[i] = column.L
			}
			v.sql += " (" + load.Names(names...) + ")"
		}
		if asInvoker {
			v.sql += " WITH (security_invoker)"
		}
		if rest.at(len(rest) - 1).is("option") {
			d.leaveOut("WITH CHECK OPTION of %s", v.what)
		}
		var query string
		query, v.cause = d.translate(parsed.Select)
		v.sql += " AS " + query
		if strings.Contains(query, "= '") || strings.Contains(query, "IN ('") {
			d.noteExactText()
		}
	}
	d.views = append(slices.DeleteFunc(d.views, func(other view) bool { return other.name == v.name }), v)
	return d.makeSchema(database)
}

func (d *Dump) noteExactText() {
	d.note("Keys, checks and views compare text exactly, where MySQL's usual collations ignore case; only LIKE still ignores it.")
}

// createViews goes round until no more can be made, since a view may name a later one.
func (d *Dump) createViews() (err error) {
	for waiting := -1; waiting != len(d.views) && err == nil; {
		waiting = len(d.views)
		d.views = slices.DeleteFunc(d.views, func(v view) bool {
			if v.cause != nil {
				return false
			}
			reason, failure := d.try(v.sql)
			err = cmp.Or(err, failure)
			return reason == ""
		})
	}
	for _, v := range d.views {
		err = cmp.Or(err, d.optional(v.what, v.sql, v.cause))
	}
	return err
}
