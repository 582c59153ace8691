package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (d *definer) createView(n *pg.ViewStmt) {
	d.Command = "CREATE VIEW"
	d.refuse(n.WithCheckOption != pg.ViewCheckOption_NO_CHECK_OPTION, nowhere, "WITH CHECK OPTION")
	if n.View.Relpersistence == "u" {
		panic(d.errorAt(nowhere, sqlerr.SyntaxError, "views cannot be unlogged because they do not have storage"))
	}
	view := d.viewQuery(n.Query)
	view.Options = d.viewOptions(d.optionList(n.Options))
	if len(n.Aliases) > len(view.Columns) {
		panic(d.errorAt(nowhere, sqlerr.SyntaxError, "CREATE VIEW specifies more column names than columns"))
	}
	for i, alias := range identifiers(n.Aliases) {
		view.Columns[i].Name = alias
	}
	for i, column := range view.Columns {
		if slices.ContainsFunc(view.Columns[:i], func(c catalog.Column) bool { return c.Name == column.Name }) {
			panic(d.errRepeatedColumn(column.Name, nowhere))
		}
		d.checkColumnType(column.Name, column.Type)
	}
	name := proto.Clone(n.View).(*pg.RangeVar)
	if name.Relpersistence != "t" && slices.ContainsFunc(view.Sources, func(s catalog.ViewSource) bool {
		source := d.Catalog.Object(s.OID)
		return source != nil && d.Catalog.IsTemporary(source)
	}) {
		name.Relpersistence = "t"
		d.notice(`view "%s" will be a temporary view`, name.Relname)
	}
	d.add(&bound.CreateView{NewName: d.newRelationName(name, false), View: view, Replace: n.Replace})
}

// viewQuery binds the query of a view that is being created. It returns the
// view with no header yet.
func (b *binder) viewQuery(query *pg.Node) *catalog.View {
	view := &catalog.View{}
	b.views.recording = view
	b.params = parameters{}
	for i, result := range b.topQuery(query).Results {
		view.Columns = append(view.Columns, catalog.Column{
			Number: catalog.ColumnNumber(i + 1), Name: result.Name, Type: result.Type, Modifier: result.Modifier,
		})
	}
	b.views.recording = nil
	view.SQL = b.format(query)
	return view
}

// viewOptions checks the options of CREATE VIEW or ALTER VIEW ... SET.
func (b *binder) viewOptions(options []catalog.Option) []catalog.Option {
	for _, option := range options {
		b.refuse(option.Name == "check_option", nowhere, "WITH CHECK OPTION")
		if option.Name != catalog.SecurityBarrier && option.Name != catalog.SecurityInvoker {
			panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, `unrecognized parameter "%s"`, option.Name))
		}
		if _, err := types.Bool.Parse(nil, option.Value); err != nil {
			panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, `invalid value for boolean option "%s": %s`, option.Name, option.Value))
		}
	}
	return options
}
