package engine

import (
	"cmp"
	"maps"
	"slices"

	"dowse/search"
	"dowse/sql/binder"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/syscat"
)

// The methods here make sessionState a syscat.Session.
var _ syscat.Session = sessionState{}

func (s sessionState) Scope() syscat.Scope {
	env := s.binderEnv(s.catalog())
	return syscat.Scope{Catalog: env.Catalog, Database: s.database, SearchPath: env.FullPath(), TempSchema: env.TempSchema}
}

func (s sessionState) ViewDefinition(view *catalog.View) (string, error) {
	return binder.FormatView(view, s.binderEnv(s.catalog()))
}

func (s sessionState) PolicyCondition(table *catalog.Table, c *catalog.Condition) (*expr.Expr, string, error) {
	return binder.FormatCondition(table, c, s.binderEnv(s.catalog()))
}

func (s sessionState) FindFunction(signature string) (*function.Func, error) {
	return binder.FindFunction(signature, s.binderEnv(s.catalog()))
}

func (s sessionState) InitialSetting(name string) (string, bool) { return s.settings.Initial(name) }

func (s sessionState) PreparedStatements() (list []syscat.PreparedStatement) {
	for _, name := range slices.Sorted(maps.Keys(s.prepared)) {
		if p := s.prepared[name]; name != "" {
			list = append(list, syscat.PreparedStatement{Name: name, Text: p.parsed.Text, Params: p.declared, FromSQL: p.fromSQL})
		}
	}
	return list
}

func (s sessionState) Cursors() (list []syscat.Cursor) {
	for name, p := range s.portals {
		if name != "" {
			list = append(list, syscat.Cursor{Name: name, Text: p.statement.parsed.Text, Hold: p.hold})
		}
	}
	slices.SortFunc(list, func(a, b syscat.Cursor) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

func (s sessionState) RowCount(table *catalog.Table) int64 {
	view := s.view()
	defer view.Release()
	return view.RowCount(table)
}

func (s sessionState) Size(storage catalog.StorageID) (int64, error) { return s.db.store.Size(storage) }

func (s sessionState) SequenceState(sequence *catalog.Sequence) (int64, bool, error) {
	return s.db.store.SequenceValue(sequence)
}

func (s sessionState) Segments(index *catalog.Index) (list []syscat.Segment, _ error) {
	view := s.view()
	defer view.Release()
	if !search.IsIndex(index) || view.Catalog().Object(index.OID) != index {
		return nil, nil
	}
	state, err := view.SearchIndex(s.context.Ctx, index)
	if state == nil || err != nil {
		return nil, err
	}
	for _, part := range state.Parts() {
		list = append(list, syscat.Segment(part))
	}
	return list, nil
}
