package catalog

import (
	"maps"
	"reflect"
	"slices"
)

// Copy returns a copy of an object to change and Put. Its own lists are copies
// too; the expressions and lists inside them are shared, as are Settings.
func Copy[T Object](object T) T {
	copied := reflect.New(reflect.TypeOf(object).Elem())
	copied.Elem().Set(reflect.ValueOf(object).Elem())
	switch o := copied.Interface().(type) {
	case *Table:
		o.Columns, o.Checks, o.ForeignKeys = slices.Clone(o.Columns), slices.Clone(o.Checks), slices.Clone(o.ForeignKeys)
		o.Options, o.origin = slices.Clone(o.Options), nil
		o.Policies = slices.Clone(o.Policies)
	case *Role:
		o.Memberships = slices.Clone(o.Memberships)
	case *Database:
		o.DefaultACLs, o.RoutineACLs, o.RoleSettings = slices.Clone(o.DefaultACLs), maps.Clone(o.RoutineACLs), maps.Clone(o.RoleSettings)
	case *Schema:
		o.DefaultACLs = slices.Clone(o.DefaultACLs)
	case *Index:
		o.Keys, o.Options = slices.Clone(o.Keys), slices.Clone(o.Options)
	case *View:
		o.Columns, o.Options = slices.Clone(o.Columns), slices.Clone(o.Options)
	case *Enum:
		o.Labels = slices.Clone(o.Labels)
	}
	return copied.Interface().(T)
}
