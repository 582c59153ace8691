// Package catalog describes the databases, tables, indexes and other objects.
//
// A Catalog is immutable. A change makes a new one that shares nearly all of
// the old, so each version of the store and each transaction has its own at no
// cost, and readers take no lock.
//
// Start with objects.go.
package catalog

import (
	"cmp"
	"iter"
	"sync"

	"github.com/google/btree"

	"dowse/sql/types"
)

// Namespace is a set of objects whose names must differ under one parent.
type Namespace uint8

// The namespaces. Tables, views, indexes and sequences are all relations.
const (
	Roles Namespace = iota
	Databases
	Schemas
	Relations
	Types
)

// entry files an object under a key. The indexes of a catalog are ranges of one tree.
type entry struct {
	index  index
	major  types.OID
	minor  types.OID
	name   string
	object Object
}

type index uint8

const (
	byOID        index = iota // major is the OID
	byName                    // major is the parent, minor the namespace
	byReference               // major is an object that it refers to, minor its OID
	byConstraint              // major is a table's check or foreign key, minor the table's OID
)

func lessEntry(a, b entry) bool {
	return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.major, b.major),
		cmp.Compare(a.minor, b.minor), cmp.Compare(a.name, b.name)) < 0
}

func entriesOf(object Object) []entry {
	h := object.Head()
	entries := []entry{
		{index: byOID, major: h.OID, object: object},
		{index: byName, major: h.Parent, minor: types.OID(NamespaceOf(object)), name: h.Name, object: object},
	}
	for _, referenced := range References(object) {
		entries = append(entries, entry{index: byReference, major: referenced, minor: h.OID, object: object})
	}
	if table, ok := object.(*Table); ok {
		for _, check := range table.Checks {
			entries = append(entries, entry{index: byConstraint, major: check.OID, minor: h.OID, object: object})
		}
		for _, key := range table.ForeignKeys {
			entries = append(entries, entry{index: byConstraint, major: key.OID, minor: h.OID, object: object})
		}
	}
	return entries
}

// Catalog is one state of all objects. It is safe for concurrent use.
type Catalog struct {
	cloning sync.Mutex // cloning a tree writes to it
	tree    *btree.BTreeG[entry]
}

// New returns a catalog with only the predefined roles.
func New() *Catalog {
	c := &Catalog{tree: btree.NewG(16, lessEntry)}
	for _, role := range predefinedRoles {
		c.set(role.OID, role)
	}
	return c
}

// Change sets the object with an OID, or drops it if Object is nil.
type Change struct {
	OID    types.OID
	Object Object
}

// Put returns the catalog with the object added or replaced.
func (c *Catalog) Put(object Object) *Catalog { return c.Apply(Change{object.Head().OID, object}) }

// Drop returns the catalog without the object.
func (c *Catalog) Drop(oid types.OID) *Catalog { return c.Apply(Change{OID: oid}) }

// Apply returns the catalog after the changes, in order. The caller has made
// sure that names are free and that nothing refers to what is dropped.
func (c *Catalog) Apply(changes ...Change) *Catalog {
	if len(changes) == 0 {
		return c
	}
	c.cloning.Lock()
	next := &Catalog{tree: c.tree.Clone()}
	c.cloning.Unlock()
	for _, change := range changes {
		next.set(change.OID, change.Object)
		if _, ok := change.Object.(*Enum); ok {
			for _, user := range next.Dependents(change.OID) {
				next.set(user.Head().OID, next.withCurrentTypes(user))
			}
		}
	}
	return next
}

func (c *Catalog) set(oid types.OID, object Object) {
	if old := c.Object(oid); old != nil {
		for _, e := range entriesOf(old) {
			// A name that another object has since taken stays that object's.
			if found, _ := c.tree.Get(e); found.object == old {
				c.tree.Delete(e)
			}
		}
	}
	if object != nil {
		for _, e := range entriesOf(object) {
			c.tree.ReplaceOrInsert(e)
		}
	}
}

// Object returns the object with the OID, or nil.
func (c *Catalog) Object(oid types.OID) Object {
	found, _ := c.tree.Get(entry{index: byOID, major: oid})
	return found.object
}

// Get returns the object with the OID if it is a T, and else nil.
func Get[T Object](c *Catalog, oid types.OID) T {
	object, _ := c.Object(oid).(T)
	return object
}

// Named returns the object with the name under a parent, or nil.
func (c *Catalog) Named(namespace Namespace, parent types.OID, name string) Object {
	found, _ := c.tree.Get(entry{index: byName, major: parent, minor: types.OID(namespace), name: name})
	return found.object
}

func (c *Catalog) between(from, to entry) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		c.tree.AscendRange(from, to, func(e entry) bool { return yield(e.object) })
	}
}

// Objects yields every object, in OID order.
func (c *Catalog) Objects() iter.Seq[Object] {
	return c.between(entry{index: byOID}, entry{index: byOID + 1})
}

// Children yields a parent's objects in one namespace, in name order.
func (c *Catalog) Children(namespace Namespace, parent types.OID) iter.Seq[Object] {
	return c.between(entry{index: byName, major: parent, minor: types.OID(namespace)},
		entry{index: byName, major: parent, minor: types.OID(namespace) + 1})
}

// Dependents returns the objects that refer to an object, in OID order: see
// References.
func (c *Catalog) Dependents(oid types.OID) []Object { return DependentsOf[Object](c, oid) }

// DependentsOf returns those of an object's dependents that are a T.
func DependentsOf[T Object](c *Catalog, oid types.OID) []T {
	var dependents []T
	for object := range c.between(entry{index: byReference, major: oid}, entry{index: byReference, major: oid + 1}) {
		if dependent, ok := object.(T); ok {
			dependents = append(dependents, dependent)
		}
	}
	return dependents
}

// Constrained yields the tables that have a check or a foreign key with the OID.
func (c *Catalog) Constrained(oid types.OID) iter.Seq[Object] {
	return c.between(entry{index: byConstraint, major: oid}, entry{index: byConstraint, major: oid + 1})
}

// Type returns the built-in or user's type with the OID, or nil.
func (c *Catalog) Type(oid types.OID) *types.Type {
	if oid < types.FirstUserOID {
		return types.ByOID(oid)
	}
	if enum := Get[*Enum](c, oid); enum != nil {
		return enum.Type
	}
	// An enum refers to its array type so that this finds it.
	for _, enum := range DependentsOf[*Enum](c, oid) {
		return enum.Type.Array
	}
	return nil
}
