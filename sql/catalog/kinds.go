package catalog

// NamespaceOf returns the namespace that holds the object's name.
func NamespaceOf(object Object) Namespace {
	switch object.(type) {
	case *Role:
		return Roles
	case *Database:
		return Databases
	case *Schema:
		return Schemas
	case *Enum:
		return Types
	}
	return Relations
}

// KindOf returns the word for an object's kind, as in messages.
func KindOf(object Object) string {
	switch object.(type) {
	case *Role:
		return "role"
	case *Database:
		return "database"
	case *Schema:
		return "schema"
	case *Table:
		return "table"
	case *Index:
		return "index"
	case *View:
		return "view"
	case *Sequence:
		return "sequence"
	case *Routine:
		return "function"
	case *Enum:
		return "type"
	}
	return "relation"
}

// ColumnsOf returns the columns of a table or a view, and nil for other objects.
func ColumnsOf(object Object) []Column {
	switch o := object.(type) {
	case *Table:
		return o.Columns
	case *View:
		return o.Columns
	}
	return nil
}
