package ddl

import (
	"fmt"
	"slices"
	"strings"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

func (r *runner) drop(s *bound.Drop) error {
	var parts []part
	for _, object := range s.Objects {
		if err := r.lockToChange(object); err != nil {
			return err
		}
		p := part{object: object.Head().OID}
		if owner, ok := r.requiredBy(object); ok {
			name := catalog.KindOf(object) + " " + r.visibleName(object)
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because %s requires it", name, r.describe(owner)).
				WithHint("You can drop %s instead.", r.describe(owner))
		}
		if _, ok := object.(*catalog.Database); ok {
			return r.dropSilently([]part{p})
		}
		parts = append(parts, p)
	}
	return r.dropParts(parts, s.Cascade)
}

// lockToChange locks an object against every other use but reading.
func (r *runner) lockToChange(object catalog.Object) error {
	if index, ok := object.(*catalog.Index); ok {
		return r.lockIndex(index, lock.AccessExclusive)
	}
	return r.lock(object, lock.AccessExclusive)
}

// requiredBy returns the constraint or identity column that an object implements.
func (r *runner) requiredBy(object catalog.Object) (part, bool) {
	switch o := object.(type) {
	case *catalog.Index:
		return part{object: o.Table, constraint: o.Name}, o.Constraint != catalog.NoConstraint
	case *catalog.Sequence:
		return part{object: o.OwnerTable, column: o.OwnerColumn}, r.catalog().IsIdentity(o)
	}
	return part{}, false
}

// removal is all that goes when some parts are dropped.
type removal struct {
	parts []part
	// cause is a part that each depends on directly.
	cause map[part]part
	// silent are those that were asked for or go automatically.
	silent map[part]bool
}

// gather locks the parts and all that depends on them, so nothing new can.
func (r *runner) gather(roots []part) (*removal, error) {
	all := &removal{cause: map[part]part{}, silent: map[part]bool{}}
	var visit func(listed *catalog.Catalog, dependents []dependent, cause part) error
	visit = func(listed *catalog.Catalog, dependents []dependent, cause part) error {
		var fresh []part
		for _, d := range dependents {
			all.silent[d.part] = all.silent[d.part] || d.automatic
			if _, seen := all.cause[d.part]; !seen {
				fresh, all.cause[d.part] = append(fresh, d.part), cause
			}
		}
		return each(fresh, func(p part) error {
			if err := r.lockToChange(listed.Object(p.object)); err != nil {
				return err
			}
			all.parts = append(all.parts, p)
			c := r.catalog()
			return visit(c, dependentsOf(c, p), p)
		})
	}
	asked := make([]dependent, len(roots))
	for i, root := range roots {
		asked[i] = dependent{root, true}
	}
	err := visit(r.catalog(), asked, part{})
	// What is inside a dropped table or column needs no mention and no work of its own.
	all.parts = slices.DeleteFunc(all.parts, func(p part) bool {
		_, tableGoes := all.cause[part{object: p.object}]
		_, columnGoes := all.cause[part{object: p.object, column: p.column}]
		return tableGoes && p != part{object: p.object} || columnGoes && p.isDefault
	})
	return all, err
}

// dropParts drops parts. Without cascade, it fails if anything else would go too.
func (r *runner) dropParts(roots []part, cascade bool) error {
	all, err := r.gather(roots)
	if err != nil {
		return err
	}
	var lines []string
	for _, p := range all.parts {
		switch {
		case all.silent[p]:
		case cascade:
			lines = append(lines, "drop cascades to "+r.describe(p))
		default:
			lines = append(lines, r.describe(p)+" depends on "+r.describe(all.cause[p]))
		}
	}
	switch {
	case len(lines) == 0:
	case !cascade:
		message := "cannot drop desired object(s) because other objects depend on them"
		if len(roots) == 1 {
			message = fmt.Sprintf("cannot drop %s because other objects depend on it", r.describe(roots[0]))
		}
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "%s", message).
			WithDetail("%s", listing(lines)).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	case len(lines) == 1:
		r.inform("%s", lines[0])
	default:
		r.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "drop cascades to %d other objects", len(lines)).WithDetail("%s", listing(lines)))
	}
	return each(all.parts, r.remove)
}

// dropSilently drops parts and all that depends on them, with no notice.
func (r *runner) dropSilently(roots []part) error {
	all, err := r.gather(roots)
	if err != nil {
		return err
	}
	return each(all.parts, r.remove)
}

// maxListed bounds the dependents that a message names.
const maxListed = 100

func listing(lines []string) string {
	if len(lines) > maxListed {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d other objects", len(lines)-maxListed))
	}
	return strings.Join(lines, "\n")
}

func (r *runner) remove(p part) error {
	if p == (part{object: p.object}) {
		r.tx.Drop(p.object)
		return nil
	}
	table := r.table(p.object)
	if key := table.ForeignKeyNamed(p.constraint); key != nil && r.table(key.Table) != nil {
		if err := r.touch(r.table(key.Table), lock.AccessExclusive); err != nil {
			return err
		}
	}
	return edit(r, table, func(t *catalog.Table) {
		switch {
		case p.constraint != "":
			t.Checks = slices.DeleteFunc(t.Checks, func(c catalog.Check) bool { return c.Name == p.constraint })
			t.ForeignKeys = slices.DeleteFunc(t.ForeignKeys, func(k catalog.ForeignKey) bool { return k.Name == p.constraint })
		case p.policy != "":
			dropPolicy(t, p.policy)
		case p.isDefault:
			t.Column(p.column).Default, t.Column(p.column).Embedding = nil, nil
		default:
			*t.Column(p.column) = droppedColumn(t.Column(p.column))
		}
	})
}
