package ddl

import (
	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (r *runner) createView(s *bound.CreateView) error {
	if err := r.tx.LockName(r.ctx, catalog.Relations, s.Parent, s.Name); err != nil {
		return err
	}
	view := catalog.Copy(s.View)
	if existing := r.catalog().Named(catalog.Relations, s.Parent, s.Name); existing != nil && s.Replace {
		return r.replaceView(existing, view)
	}
	if _, err := r.claim(catalog.Relations, s.NewName); err != nil {
		return err
	}
	view.Header = r.header(s.NewName)
	return r.put(view)
}

// replaceView allows new columns only at the end, so what reads the view still can.
func (r *runner) replaceView(existing catalog.Object, view *catalog.View) error {
	old, ok := existing.(*catalog.View)
	if !ok {
		return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a view`, existing.Head().Name)
	}
	if err := r.lock(old, lock.AccessExclusive); err != nil {
		return err
	}
	if len(view.Columns) < len(old.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.Columns {
		now := &view.Columns[i]
		if now.Name != was.Name {
			return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change name of view column "%s" to "%s"`, was.Name, now.Name).
				WithHint("Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead.")
		}
		if now.Type.OID != was.Type.OID || now.Modifier != was.Modifier {
			return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change data type of view column "%s" from %s to %s`,
				was.Name, types.FormatName(was.Type, was.Modifier), types.FormatName(now.Type, now.Modifier))
		}
		now.Comment, now.ACL = was.Comment, was.ACL
	}
	view.Header = old.Header
	return r.put(view)
}
