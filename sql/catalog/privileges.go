package catalog

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"dowse/sql/types"
)

// Privileges is a set of the things that GRANT allows. It is stored as its letters.
type Privileges uint16

// The privileges, in the order in which Postgres spells a set of them.
const (
	Insert Privileges = 1 << iota
	Select
	Update
	Delete
	Truncate
	Reference
	Trigger
	Execute
	Usage
	Create
	Temporary
	Connect
	Maintain

	// ColumnPrivileges are those that can be granted on a column.
	ColumnPrivileges = Insert | Select | Update | Reference
)

const privilegeLetters = "arwdDxtXUCTcm"

var privilegeNames = strings.Fields("INSERT SELECT UPDATE DELETE TRUNCATE REFERENCES TRIGGER EXECUTE USAGE CREATE TEMPORARY CONNECT MAINTAIN")

// PrivilegeNamed returns the privilege with a name in any case, or 0.
func PrivilegeNamed(name string) Privileges {
	if name = strings.ToUpper(name); name == "TEMP" {
		return Temporary
	}
	if i := slices.Index(privilegeNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Each yields the set's privileges with their names.
func (p Privileges) Each() iter.Seq2[Privileges, string] {
	return func(yield func(Privileges, string) bool) {
		for i, name := range privilegeNames {
			if p&(1<<i) != 0 && !yield(1<<i, name) {
				return
			}
		}
	}
}

// Letters spells the set, with a star after those that are also grantable.
func (p Privileges) Letters(grantable Privileges) string {
	var letters []byte
	for i := range len(privilegeLetters) {
		if p&(1<<i) != 0 {
			letters = append(letters, privilegeLetters[i])
		}
		if p&grantable&(1<<i) != 0 {
			letters = append(letters, '*')
		}
	}
	return string(letters)
}

// ParseLetters undoes Letters.
func ParseLetters(letters string) (p, grantable Privileges, err error) {
	var last Privileges
	for _, letter := range letters {
		switch i := strings.IndexRune(privilegeLetters, letter); {
		case letter == '*':
			grantable |= last
		case i < 0:
			return 0, 0, fmt.Errorf("unknown privilege %q", letter)
		default:
			last = 1 << i
			p |= last
		}
	}
	return p, grantable, nil
}

// MarshalText returns the stored form.
func (p Privileges) MarshalText() ([]byte, error) { return []byte(p.Letters(0)), nil }

// UnmarshalText reads the stored form.
func (p *Privileges) UnmarshalText(text []byte) (err error) {
	*p, _, err = ParseLetters(string(text))
	return err
}

// Class is a kind of thing that has privileges.
type Class string

// The classes. A view is of the class of tables.
const (
	TableClass    Class = "table"
	SequenceClass Class = "sequence"
	DatabaseClass Class = "database"
	SchemaClass   Class = "schema"
	FunctionClass Class = "function"
	TypeClass     Class = "type"
)

// classes has all of each class's privileges, and those that everyone starts with.
var classes = map[Class]struct{ all, public Privileges }{
	TableClass:    {all: ColumnPrivileges | Delete | Truncate | Trigger | Maintain},
	SequenceClass: {all: Select | Update | Usage},
	DatabaseClass: {Create | Temporary | Connect, Temporary | Connect},
	SchemaClass:   {all: Usage | Create},
	FunctionClass: {Execute, Execute},
	TypeClass:     {Usage, Usage},
}

// ClassOf returns an object's class.
func ClassOf(object Object) Class {
	switch object.(type) {
	case *Sequence:
		return SequenceClass
	case *Database:
		return DatabaseClass
	case *Schema:
		return SchemaClass
	case *Routine:
		return FunctionClass
	case *Enum:
		return TypeClass
	}
	return TableClass
}

// All returns every privilege of the class.
func (c Class) All() Privileges { return classes[c].all }

// InitialACL returns what an object of the class allows until that is changed.
func (c Class) InitialACL(owner types.OID) ACL {
	return ACL{}.With(Grant{Grantee: Public, Grantor: owner, Privileges: classes[c].public}).
		With(Grant{Grantee: owner, Grantor: owner, Privileges: c.All()})
}

// Public stands for every role, as a grantee or among a policy's roles.
const Public types.OID = 0

// Grant is what one role has allowed another. Grantable is a part of Privileges.
type Grant struct {
	Grantee, Grantor types.OID
	Privileges       Privileges
	Grantable        Privileges `json:",omitempty"`
}

// ACL lists an object's grants, with one entry for each grantee and grantor. It
// is immutable.
type ACL []Grant

// ACLOf returns the grants in force on an object.
func ACLOf(object Object) ACL {
	h := object.Head()
	// What belongs to the system has no owner, and grants nothing.
	if h.ACL != nil || h.Owner == 0 {
		return h.ACL
	}
	return ClassOf(object).InitialACL(h.Owner)
}

func (a ACL) find(g Grant) int {
	return slices.IndexFunc(a, func(e Grant) bool { return e.Grantee == g.Grantee && e.Grantor == g.Grantor })
}

// With returns the list with a grant added.
func (a ACL) With(g Grant) ACL {
	a = append(ACL{}, a...)
	if i := a.find(g); i >= 0 {
		a[i].Privileges |= g.Privileges
		a[i].Grantable |= g.Grantable
	} else if g.Privileges != 0 {
		a = append(a, g)
	}
	return a
}

// Without returns the list with a grant's privileges and its grant options taken away.
func (a ACL) Without(g Grant) ACL {
	a = append(ACL{}, a...)
	if i := a.find(g); i >= 0 {
		a[i].Privileges &^= g.Privileges
		a[i].Grantable &^= g.Privileges | g.Grantable
	}
	return slices.DeleteFunc(a, func(e Grant) bool { return e.Privileges == 0 })
}

// Reassigned returns the list with one role in the place of another.
func (a ACL) Reassigned(from, to types.OID) ACL {
	if a == nil {
		return nil
	}
	result := ACL{}
	for _, g := range a {
		if g.Grantee == from {
			g.Grantee = to
		}
		if g.Grantor == from {
			g.Grantor = to
		}
		result = result.With(g)
	}
	return result
}

// Equal reports whether two lists have the same grants, in any order.
func (a ACL) Equal(b ACL) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(g Grant) bool { return !slices.Contains(b, g) })
}

// Mentions reports whether a role gave or got one of the grants.
func (a ACL) Mentions(role types.OID) bool {
	return slices.ContainsFunc(a, func(g Grant) bool { return g.Grantee == role || g.Grantor == role })
}

// DefaultACL is what ALTER DEFAULT PRIVILEGES has set for a role's new objects of
// a class. A database's replaces the initial list, and a schema's adds to that.
type DefaultACL struct {
	Role  types.OID
	Class Class
	ACL   ACL
}

// DefaultsOf returns the default privileges kept in a database or a schema.
func DefaultsOf(object Object) *[]DefaultACL {
	switch o := object.(type) {
	case *Database:
		return &o.DefaultACLs
	case *Schema:
		return &o.DefaultACLs
	}
	return new([]DefaultACL)
}

// NewACL returns the ACL field of an object that is being created.
func (c *Catalog) NewACL(object Object) ACL {
	h, class := object.Head(), ClassOf(object)
	find := func(holder Object) ACL {
		for _, d := range *DefaultsOf(holder) {
			if d.Role == h.Owner && d.Class == class {
				return d.ACL
			}
		}
		return nil
	}
	acl, database := class.InitialACL(h.Owner), h.Parent
	var added ACL
	if schema := Get[*Schema](c, h.Parent); schema != nil {
		database, added = schema.Parent, find(schema)
	}
	if replaced := find(c.Object(database)); replaced != nil {
		acl = replaced
	}
	for _, g := range added {
		acl = acl.With(g)
	}
	acl = slices.SortedStableFunc(slices.Values(acl), func(a, b Grant) int { return cmp.Compare(a.Grantee, b.Grantee) })
	if acl.Equal(class.InitialACL(h.Owner)) {
		return nil
	}
	return append(ACL{}, acl...)
}

// NewPublicSchema returns the schema that a database starts with: everyone may
// use it, and the database's owner create in it.
func NewPublicSchema(oid, database types.OID) *Schema {
	acl := SchemaClass.InitialACL(DatabaseOwner).With(Grant{Grantee: Public, Grantor: DatabaseOwner, Privileges: Usage})
	return &Schema{Header: Header{OID: oid, Parent: database, Name: "public", Owner: DatabaseOwner, ACL: acl}}
}
