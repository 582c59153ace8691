package ddl

import (
	"context"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

// searchStore is a transaction that keeps search indexes.
type searchStore interface {
	BuildSearchIndex(context.Context, *catalog.Index) error
	CheckSearchIndex(context.Context, *catalog.Index) error
	VacuumSearch(context.Context, *catalog.Table) error
}

func (r *runner) searches() searchStore {
	if store, ok := any(r.tx).(searchStore); ok {
		return store
	}
	return noSearches{}
}

type noSearches struct{ searchStore }

func (noSearches) BuildSearchIndex(_ context.Context, index *catalog.Index) error {
	return sqlerr.Unsupported(`access method "%s"`, index.Method)
}

func (noSearches) VacuumSearch(context.Context, *catalog.Table) error { return nil }
