package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// viewState says how names resolve while a view's query is bound.
type viewState struct {
	// pinned is the view being read, whose names mean what they did when it was
	// created. Inside it, nothing is recorded.
	pinned *catalog.View
	// recording is the view being created, which collects what its names mean.
	recording *catalog.View
	// open are the views being read, outermost first.
	open []*catalog.View
	// rights are those with which the view being read reads.
	rights *catalog.Rights
}

// readView binds a view's query as the rows of a relation.
func (b *binder) readView(r *relation, view *catalog.View) {
	rows := b.pinnedQuery(view, b.level.lockingOf(r.name))
	for i, c := range view.Columns {
		rows.names[i] = c.Name
	}
	if view.Enables(catalog.SecurityBarrier) {
		shield(rows)
	}
	b.adopt(r, rows)
	for i, c := range r.columns {
		info := &b.columns[c.value.ID]
		info.table, info.number = view.OID, view.Columns[i].Number
	}
}

// maxViewsRead bounds views that read others twice over, whose size doubles with each.
const maxViewsRead = 5000

// pinnedQuery binds a view's query, which sees nothing of the statement around it.
func (b *binder) pinnedQuery(view *catalog.View, locking []*pg.LockingClause) *rowSet {
	if slices.Contains(b.views.open, view) {
		panic(b.errorAt(nowhere, sqlerr.InvalidObjectDefinition, "infinite recursion detected in rules for relation %q", view.Name))
	}
	if b.viewsRead++; b.viewsRead > maxViewsRead {
		panic(b.errorAt(nowhere, sqlerr.StatementTooComplex, "a statement can read views at most %d times, counting those inside views", maxViewsRead))
	}
	query := b.storedQuery(view.SQL).GetSelectStmt()
	defer b.moveTo(nil)()
	views, located := b.views, len(b.located)
	b.views = viewState{pinned: view, open: append(views.open, view), rights: b.rightsInside(view)}
	rows := b.subquery(query, locking)
	b.views, b.located = views, b.located[:located]
	return rows
}

// pinnedSource returns what a name of a relation or a type means in the view
// being read, or nil.
func (b *binder) pinnedSource(namespace catalog.Namespace, schema, name string) *catalog.ViewSource {
	for i, source := range b.views.pinned.Sources {
		if source.Schema == schema && source.Name == name && catalog.NamespaceOf(b.env.Catalog.Object(source.OID)) == namespace {
			return &b.views.pinned.Sources[i]
		}
	}
	return nil
}

// recordSource notes what a name means to the view being created, if there is one.
func (b *binder) recordSource(schema, name string, object catalog.Object) {
	view := b.views.recording
	oid := object.Head().OID
	if view == nil || slices.ContainsFunc(view.Sources, func(s catalog.ViewSource) bool {
		return s.Schema == schema && s.Name == name && s.OID == oid
	}) {
		return
	}
	view.Sources = append(view.Sources, catalog.ViewSource{Schema: schema, Name: name, OID: oid, Columns: columnNames(object)})
}

// parseLiteral reads a string as a type. In a view, one that names a relation or
// an enum's label goes on meaning it after a rename.
func (b *binder) parseLiteral(t *types.Type, text string) (types.Value, error) {
	if b.views.pinned != nil {
		for _, literal := range b.views.pinned.Literals {
			if literal.Type == t.OID && literal.Text == text {
				return literal.Value, nil
			}
		}
	}
	value, err := t.Parse(b.env.Types, text)
	if view := b.views.recording; view != nil && (t == types.RegClass || t.Base().Category == types.EnumCategory) {
		view.Literals = append(view.Literals, catalog.ViewLiteral{Type: t.OID, Text: text, Value: value})
	}
	return value, err
}

// columnNames returns the names of a table's or a view's columns by number, with
// none for those that were dropped.
func columnNames(object catalog.Object) []string {
	var names []string
	for _, c := range catalog.ColumnsOf(object) {
		names = append(names, c.Name)
	}
	return names
}

// pinColumns makes a relation in a view's query show the columns that it had
// when the view was created, under their names then.
func (b *binder) pinColumns(r *relation, name *pg.RangeVar) {
	if b.views.pinned == nil {
		return
	}
	source := b.pinnedSource(catalog.Relations, name.Schemaname, name.Relname)
	if source == nil || source.Columns == nil {
		return
	}
	current := r.columns
	r.columns = nil
	for i, name := range source.Columns {
		at := slices.IndexFunc(current, func(c column) bool { return int(b.columns[c.value.ID].number) == i+1 })
		if at >= 0 {
			r.columns = append(r.columns, column{name: name, value: current[at].value})
		} else if name != "" {
			// It was dropped since, so nothing reads it; but an alias may count it.
			r.columns = append(r.columns, column{name: name, value: boolean(false)})
		}
	}
}

// noteViewRead notes that the view being created, if any, reads a column.
func (b *binder) noteViewRead(info *columnInfo) {
	if b.views.recording == nil {
		return
	}
	for i := range b.views.recording.Sources {
		if source := &b.views.recording.Sources[i]; source.OID == info.table && !slices.Contains(source.Used, info.number) {
			source.Used = append(source.Used, info.number)
		}
	}
}
