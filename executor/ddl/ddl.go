// Package ddl runs the statements that change the catalog.
//
// Every change is an ordinary write of its transaction: others see it at commit,
// and a rollback undoes it. Objects are locked in Postgres's modes. One that
// changed during the wait fails the statement with a schema change (see
// txn.IsSchemaChange), and the caller binds it again.
//
// Stored rows are checked and rewritten by queries that the planner and the
// executor run like any other.
//
// Start with Run, then table.go for a table's actions and depend.go for dependencies.
package ddl

import (
	"context"
	"slices"

	"dowse/executor"
	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// runner is the state of running one statement.
type runner struct {
	env *executor.Env
	tx  *txn.Tx
	ctx context.Context
	// bound is the catalog that the statement was bound against.
	bound *catalog.Catalog
	// held has the strongest lock on each object that it has locked or made.
	held map[types.OID]lock.Mode
	rows int64
	// atCommit is set while ON COMMIT clauses are carried out, whoever the user is.
	atCommit bool
}

func newRunner(env *executor.Env, bound *catalog.Catalog) *runner {
	return &runner{env: env, tx: env.Tx, ctx: env.Context.Ctx, bound: bound, held: map[types.OID]lock.Mode{}}
}

// Run runs a *bound.Definition, and returns how many rows a CREATE TABLE AS
// stored. After an error the caller must roll the statement back.
func Run(env *executor.Env, stmt bound.Statement) (rows int64, err error) {
	definition, ok := stmt.(*bound.Definition)
	if !ok {
		return 0, sqlerr.Unsupported("%s", stmt.Tag())
	}
	r := newRunner(env, definition.Catalog)
	err = each(definition.Steps, r.runKeepingWordTables)
	return r.rows, err
}

func (r *runner) run(step bound.Step) error {
	switch s := step.(type) {
	case *bound.Notice:
		if s.Warns {
			r.warn(s.Message.Code, "%s", s.Message.Message)
		} else {
			r.notify(s.Message)
		}
		return nil
	case *bound.CreateTable:
		return r.createTable(s)
	case *bound.AlterTable:
		return r.alterTable(s)
	case *bound.CreateSequence:
		return r.createSequence(s)
	case *bound.AlterSequence:
		return r.alterSequence(s)
	case *bound.Drop:
		return r.drop(s)
	case *bound.Reindex:
		return each(s.Indexes, r.reindex)
	case *bound.Vacuum:
		return each(s.Tables, r.vacuum)
	case *bound.Analyze:
		return each(s.Tables, r.analyze)
	case *bound.Truncate:
		return r.truncate(s)
	case *bound.CreateDatabase:
		return r.createDatabase(s)
	case *bound.CreateSchema:
		return r.createSchema(s)
	case *bound.CreateView:
		return r.createView(s)
	case *bound.CreateEnum:
		return r.createEnum(s)
	case *bound.AddLabel:
		return r.addLabel(s)
	case *bound.RenameLabel:
		return r.renameLabel(s)
	case *bound.SetOptions:
		return r.setOptions(s)
	case *bound.Rename:
		return r.rename(s)
	case *bound.Comment:
		return r.comment(s)
	case *bound.SetSchema:
		return r.setSchema(s)
	case *bound.SetOwner:
		return r.setOwner(s)
	case *bound.CreateRole:
		return r.createRole(s)
	case *bound.AlterRole:
		return r.editRole(s.Role, s.Change)
	case *bound.DropRoles:
		return r.dropRoles(s)
	case *bound.GrantRoles:
		return r.grantRoles(s)
	case *bound.GrantPrivileges:
		return r.grantPrivileges(s)
	case *bound.GrantDefaults:
		return r.grantDefaults(s)
	case *bound.ReassignOwned:
		return r.reassignOwned(s)
	case *bound.DropOwned:
		return r.dropOwned(s)
	case *bound.SetPolicy:
		return r.setPolicy(s)
	case *bound.SetRowSecurity:
		return r.setRowSecurity(s)
	}
	return sqlerr.New(sqlerr.InternalError, "unknown step %T", step)
}

// each calls do for the items in order, until one fails.
func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) catalog() *catalog.Catalog { return r.tx.Catalog() }

func (r *runner) table(oid types.OID) *catalog.Table {
	return catalog.Get[*catalog.Table](r.catalog(), oid)
}

// rights returns those of the role that runs the statement, as things now stand.
func (r *runner) rights() *catalog.Rights { return catalog.RightsIn(r.env.Context) }

func (r *runner) notify(notice *sqlerr.Error) { r.env.Context.Session.Notify(sqlerr.Notice, notice) }

func (r *runner) warn(code sqlerr.Code, format string, args ...any) {
	r.env.Context.Session.Notify(sqlerr.Warning, sqlerr.New(code, format, args...))
}

// inform sends a notice that has no SQLSTATE of its own.
func (r *runner) inform(format string, args ...any) {
	r.notify(sqlerr.New(sqlerr.SuccessfulCompletion, format, args...))
}

// skip reports an error as a notice instead if the statement says IF [NOT] EXISTS.
func (r *runner) skip(allowed bool, err *sqlerr.Error) error {
	if !allowed {
		return err
	}
	err.Message += ", skipping"
	if err.Code == sqlerr.UndefinedColumn || err.Code == sqlerr.UndefinedObject || err.Code == sqlerr.ObjectNotInPrerequisiteState {
		err.Code = sqlerr.SuccessfulCompletion
	}
	r.notify(err)
	return nil
}

// lock locks an object, and fails if another transaction changed it first.
func (r *runner) lock(object catalog.Object, mode lock.Mode) error {
	oid := object.Head().OID
	before, held := r.held[oid]
	if r.held[oid] = max(before, mode); held {
		return r.tx.LockObject(r.ctx, oid, mode)
	}
	return r.tx.LockUnchanged(r.ctx, object, mode)
}

// put stores an object, and keeps what it refers to from being dropped or altered.
func (r *runner) put(object catalog.Object) error {
	h := object.Head()
	// Nobody else sees a new object, and an index may be held through its table.
	if _, held := r.held[h.OID]; !held {
		r.held[h.OID] = lock.AccessExclusive
	} else if table, ok := object.(*catalog.Table); ok && r.held[h.OID] <= lock.ShareUpdateExclusive {
		table.Continues(r.table(h.OID))
	}
	if err := r.admit(object); err != nil {
		return err
	}
	for _, oid := range slices.Concat(catalog.References(object), catalog.RolesIn(object), []types.OID{h.Parent}) {
		_, held := r.held[oid]
		if referenced := r.bound.Object(oid); referenced != nil && !held {
			if err := r.lock(referenced, lock.AccessShare); err != nil {
				return err
			}
		}
	}
	r.tx.Put(object)
	return nil
}

// admit gives a new object its default privileges, and checks what an index reads.
func (r *runner) admit(object catalog.Object) error {
	switch o := object.(type) {
	case *catalog.Index:
		return r.checkWordTables(o)
	case *catalog.Role, *catalog.Database:
	default:
		if h := o.Head(); h.ACL == nil && r.catalog().Object(h.OID) == nil {
			h.ACL = r.catalog().NewACL(o)
		}
	}
	return nil
}

// edit stores a changed copy of a locked object's present state.
func edit[T catalog.Object](r *runner, object T, change func(T)) error {
	changed := catalog.Copy(r.catalog().Object(object.Head().OID).(T))
	change(changed)
	if enum, ok := any(changed).(*catalog.Enum); ok {
		return r.put(enum.Typed())
	}
	return r.put(changed)
}

// owner returns the OID of a role, or of the current user if it is nil.
func (r *runner) owner(role *catalog.Role) types.OID {
	if role != nil {
		return role.OID
	}
	return r.rights().OID
}

// header returns a new object's identity.
func (r *runner) header(name bound.NewName) catalog.Header {
	return catalog.Header{OID: r.tx.NewOID(), Parent: name.Parent, Name: name.Name, Owner: r.owner(nil)}
}
