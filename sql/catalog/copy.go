package catalog

import (
	"reflect"
	"slices"
)

// Copy returns a copy of an object to change and Put. Its own lists are copies
// too; the expressions and lists inside them are shared.
func Copy[T Object](object T) T {
	copied := reflect.New(reflect.TypeOf(object).Elem())
	copied.Elem().Set(reflect.ValueOf(object).Elem())
	switch o := copied.Interface().(type) {
	case *Table:
		o.Columns, o.Checks, o.ForeignKeys = slices.Clone(o.Columns), slices.Clone(o.Checks), slices.Clone(o.ForeignKeys)
		o.Options, o.origin = slices.Clone(o.Options), nil
	case *Index:
		o.Keys, o.Options = slices.Clone(o.Keys), slices.Clone(o.Options)
	case *View:
		o.Columns = slices.Clone(o.Columns)
	case *Enum:
		o.Labels = slices.Clone(o.Labels)
	}
	return copied.Interface().(T)
}
