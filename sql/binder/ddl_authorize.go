package binder

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// authorize fails unless the statement's role may take every step. A kind of step
// that is not listed is for superusers alone.
func (d *definer) authorize() {
	// A view that it reads may deny even a superuser.
	for _, step := range d.Steps {
		if create, ok := step.(*bound.CreateTable); ok && create.Query != nil && create.Query.Denied != nil {
			panic(failure{create.Query.Denied})
		}
	}
	actor := d.invoker()
	if actor.Superuser {
		return
	}
	if d.Catalog.Object(actor.OID) == nil {
		panic(d.errorAt(nowhere, sqlerr.UndefinedObject, "role %d was concurrently dropped", actor.OID))
	}
	for _, step := range d.Steps {
		if !d.authorizeCreation(step) && !d.authorizeChange(step) {
			panic(d.errorAt(nowhere, sqlerr.InsufficientPrivilege, "must be superuser to run %s", d.Command))
		}
	}
}

func (d *definer) authorizeCreation(step bound.Step) bool {
	actor := d.invoker()
	switch s := step.(type) {
	case *bound.CreateDatabase:
		d.checkCreatesDatabases()
		d.checkGivesTo(s.Owner)
	case *bound.CreateSchema:
		d.checkCreateIn(actor, s.Parent)
		d.checkGivesTo(s.Owner)
	case *bound.CreateTable:
		d.checkCreateIn(actor, s.Parent)
		d.authorizeActions(s.Actions)
	case *bound.CreateView:
		d.checkCreateIn(actor, s.Parent)
		if old := d.Catalog.Named(catalog.Relations, s.Parent, s.Name); old != nil && s.Replace {
			d.checkOwns(old)
		}
	case *bound.CreateSequence:
		d.checkCreateIn(actor, s.Parent)
		d.checkOwnedBy(s.Options)
	case *bound.CreateEnum:
		d.checkCreateIn(actor, s.Parent)
	default:
		return false
	}
	return true
}

func (d *definer) authorizeChange(step bound.Step) bool {
	actor := d.invoker()
	switch s := step.(type) {
	case *bound.AlterTable:
		d.checkOwns(s.Table)
		d.authorizeActions(s.Actions)
		if slices.ContainsFunc(s.Actions, func(a bound.Action) bool { _, ok := a.(*bound.AddIndex); return ok }) {
			d.checkCreateIn(actor, s.Table.Parent)
		}
	case *bound.AlterSequence:
		d.checkOwns(s.Sequence)
		d.checkOwnedBy(s.Options)
	case *bound.AddLabel:
		d.checkOwns(s.Enum)
	case *bound.RenameLabel:
		d.checkOwns(s.Enum)
	case *bound.SetOptions:
		d.checkOwns(s.Object)
	case *bound.SetRowSecurity:
		d.checkOwns(s.Table)
	case *bound.Comment:
		d.checkOwns(s.Object)
	case *bound.Rename:
		if d.checkOwns(s.Object); s.Column == "" && s.Constraint == "" && s.Object.Head().Parent != 0 {
			d.checkCreateIn(actor, s.Object.Head().Parent)
		}
	case *bound.SetSchema:
		d.checkOwns(s.Object)
		d.checkCreateIn(actor, s.Schema.OID)
	case *bound.SetOwner:
		d.checkNewOwner(s.Object, s.Owner)
	case *bound.Drop:
		for _, object := range s.Objects {
			if schema := catalog.Get[*catalog.Schema](d.Catalog, object.Head().Parent); schema == nil || !actor.Owns(schema) {
				d.checkOwns(object)
			}
		}
	case *bound.Reindex:
		for _, index := range s.Indexes {
			d.checkMaintains(catalog.Get[*catalog.Table](d.Catalog, index.Table))
		}
	case *bound.Notice, *bound.Vacuum, *bound.Analyze, *bound.SetPolicy, *bound.CreateRole, *bound.AlterRole, *bound.DropRoles,
		*bound.GrantDefaults, *bound.ReassignOwned, *bound.DropOwned:
		// These were judged as they were bound.
	case *bound.Truncate, *bound.GrantRoles, *bound.GrantPrivileges:
		// These are judged as they run.
	default:
		return false
	}
	return true
}

func (d *definer) authorizeActions(actions []bound.Action) {
	for _, action := range actions {
		switch a := action.(type) {
		case *bound.AddColumn:
			d.checkTypeUsage(a.Column.Type)
		case *bound.SetEmbedding:
			if !a.Reset {
				d.must(d.invoker().NeedToCall(function.Embed))
			}
		case *bound.SetTypes:
			for _, change := range a.Changes {
				d.checkTypeUsage(change.Type)
			}
		}
	}
}

func (b *binder) checkTypeUsage(t *types.Type) {
	if enum := catalog.Get[*catalog.Enum](b.env.Catalog, t.Base().OID); enum != nil {
		b.must(b.invoker().Need(enum, catalog.Usage))
	}
}

func (b *binder) checkOwns(object catalog.Object) {
	if role, ok := object.(*catalog.Role); ok {
		b.checkManages("alter", role)
		return
	}
	b.must(b.invoker().NeedOwner(object))
}

func (b *binder) checkOwnedBy(options bound.SequenceOptions) {
	if owner := options.OwnedBy; owner != nil && owner.Table != nil {
		b.checkOwns(owner.Table)
	}
}

// checkCreateIn fails unless a role may create objects in a schema or a database.
func (b *binder) checkCreateIn(rights *catalog.Rights, parent types.OID) {
	if parent != b.env.TempSchema {
		b.must(rights.Need(b.env.Catalog.Object(parent), catalog.Create))
	} else if database := b.env.Catalog.Object(b.env.Database); !rights.Has(database, catalog.Temporary) {
		panic(b.errorAt(nowhere, sqlerr.InsufficientPrivilege, `permission denied to create temporary tables in database "%s"`, database.Head().Name))
	}
}

func (b *binder) checkCreatesDatabases() {
	if !b.invoker().CreateDB {
		panic(b.errorAt(nowhere, sqlerr.InsufficientPrivilege, "permission denied to create database"))
	}
}

// checkGivesTo fails unless a role, if one is named, may be made the owner of something.
func (b *binder) checkGivesTo(owner *catalog.Role) {
	if owner != nil {
		b.must(b.invoker().NeedToBecome(owner))
	}
}

// checkNewOwner allows what the new owner could have got by creating the object itself.
func (b *binder) checkNewOwner(object catalog.Object, owner *catalog.Role) {
	h := object.Head()
	if b.checkOwns(object); h.Owner == owner.OID {
		return
	}
	b.checkGivesTo(owner)
	switch object.(type) {
	case *catalog.Database:
		b.checkCreatesDatabases()
	case *catalog.Schema:
		b.checkCreateIn(b.invoker(), h.Parent)
	default:
		b.checkCreateIn(b.invoker().Of(owner.OID), h.Parent)
	}
}

func (b *binder) checkMaintains(table *catalog.Table) {
	if !b.invoker().Owns(table) {
		b.must(b.invoker().Need(table, catalog.Maintain))
	}
}

// checkReferences fails unless a new foreign key may refer to its columns.
func (b *binder) checkReferences(target *catalog.Table, columns []catalog.ColumnNumber) {
	if key := b.env.Catalog.PrimaryKey(target); columns == nil && key != nil {
		columns = key.KeyColumns()
	}
	if !b.invoker().HasColumns(target, catalog.Reference, columns...) {
		panic(failure{catalog.Denied(target)})
	}
}
