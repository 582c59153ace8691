package ddl

import (
	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

// lockToLabel locks an object to change its name, place, owner or comment. An
// index's table stays free for writers.
func (r *runner) lockToLabel(object catalog.Object, mode lock.Mode) error {
	if index, ok := object.(*catalog.Index); ok {
		return r.lockIndex(index, lock.ShareUpdateExclusive)
	}
	return r.lock(object, mode)
}

func (r *runner) rename(s *bound.Rename) error {
	if err := r.lockToLabel(s.Object, lock.AccessExclusive); err != nil {
		return err
	}
	switch {
	case s.Column != "":
		return r.renameColumn(s.Object, s.Column, s.Name)
	case s.Constraint != "":
		return r.renameConstraint(s.Object.(*catalog.Table), s.Constraint, s.Name)
	}
	return r.renameObject(s.Object, s.Name)
}

func (r *runner) renameObject(object catalog.Object, name string) error {
	if _, err := r.claim(catalog.NamespaceOf(object), bound.NewName{Parent: object.Head().Parent, Name: name}); err != nil {
		return err
	}
	if index, ok := object.(*catalog.Index); ok && index.Constraint != catalog.NoConstraint {
		if err := r.checkConstraintName(r.table(index.Table), name); err != nil {
			return err
		}
	}
	return edit(r, object, func(o catalog.Object) { o.Head().Name = name })
}

func (r *runner) renameColumn(relation catalog.Object, from, to string) error {
	if catalog.ColumnNamed(relation, from) == nil {
		return sqlerr.New(sqlerr.UndefinedColumn, `column "%s" does not exist`, from)
	}
	if catalog.ColumnNamed(relation, to) != nil {
		return errColumn(sqlerr.DuplicateColumn, relation, to, "already exists")
	}
	return edit(r, relation, func(o catalog.Object) { catalog.ColumnNamed(o, from).Name = to })
}

// constraintIndex returns the index behind a constraint, locked, or nil if it is
// a check or a foreign key.
func (r *runner) constraintIndex(table *catalog.Table, name string) (*catalog.Index, error) {
	constraint, exists := r.constraintNamed(table, name)
	if !exists {
		return nil, sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, name, table.Name)
	}
	if index := catalog.Get[*catalog.Index](r.catalog(), constraint.object); index != nil {
		return index, r.lock(index, lock.AccessExclusive)
	}
	return nil, nil
}

// labelsOf returns the name and the comment of a check or a foreign key.
func labelsOf(table *catalog.Table, constraint string) (name, comment *string) {
	if check := table.CheckNamed(constraint); check != nil {
		return &check.Name, &check.Comment
	}
	key := table.ForeignKeyNamed(constraint)
	return &key.Name, &key.Comment
}

func (r *runner) renameConstraint(table *catalog.Table, from, to string) error {
	index, err := r.constraintIndex(table, from)
	if err != nil {
		return err
	}
	if index != nil {
		return r.renameObject(index, to)
	}
	if err := r.checkConstraintName(table, to); err != nil {
		return err
	}
	return edit(r, table, func(t *catalog.Table) {
		name, _ := labelsOf(t, from)
		*name = to
	})
}

func (r *runner) comment(s *bound.Comment) error {
	if err := r.lockToLabel(s.Object, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	switch {
	case s.Constraint != "":
		return r.commentOnConstraint(s.Object.(*catalog.Table), s.Constraint, s.Text)
	case s.Column == "":
		return edit(r, s.Object, func(o catalog.Object) { o.Head().Comment = s.Text })
	case catalog.ColumnNamed(s.Object, s.Column) == nil:
		return catalog.ErrNoColumn(s.Object, s.Column)
	}
	return edit(r, s.Object, func(o catalog.Object) { catalog.ColumnNamed(o, s.Column).Comment = s.Text })
}

func (r *runner) commentOnConstraint(table *catalog.Table, name, text string) error {
	index, err := r.constraintIndex(table, name)
	if err != nil {
		return err
	}
	if index != nil {
		return edit(r, index, func(i *catalog.Index) { i.ConstraintComment = text })
	}
	return edit(r, table, func(t *catalog.Table) {
		_, comment := labelsOf(t, name)
		*comment = text
	})
}

// family locks an object, and returns it with what shares its schema and its
// owner: a table's indexes and sequences.
func (r *runner) family(object catalog.Object) ([]catalog.Object, error) {
	if err := r.lock(object, lock.AccessExclusive); err != nil {
		return nil, err
	}
	members := []catalog.Object{object}
	for _, user := range users(r.catalog(), object) {
		if user.automatic {
			members = append(members, r.catalog().Object(user.object))
		}
	}
	return members, each(members, func(member catalog.Object) error { return r.lock(member, lock.AccessExclusive) })
}

func (r *runner) setSchema(s *bound.SetSchema) error {
	if sequence, ok := s.Object.(*catalog.Sequence); ok && sequence.OwnerTable != 0 {
		return r.errLinked(sequence, "cannot move an owned sequence into another schema")
	}
	if s.Schema.Temporary || r.catalog().IsTemporary(s.Object) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	members, err := r.family(s.Object)
	if err != nil || s.Object.Head().Parent == s.Schema.OID {
		return err
	}
	return each(members, func(member catalog.Object) error {
		_, err := r.claim(catalog.NamespaceOf(member), bound.NewName{Parent: s.Schema.OID, Name: member.Head().Name})
		if taken := sqlerr.Is(err, sqlerr.DuplicateTable) || sqlerr.Is(err, sqlerr.DuplicateObject); taken {
			return sqlerr.New(sqlerr.From(err).Code, `%s in schema "%s"`, sqlerr.From(err).Message, s.Schema.Name)
		} else if err != nil {
			return err
		}
		return edit(r, member, func(o catalog.Object) { o.Head().Parent = s.Schema.OID })
	})
}

func (r *runner) setOwner(s *bound.SetOwner) error {
	object, owner := s.Object, r.owner(s.Owner)
	if sequence, ok := object.(*catalog.Sequence); ok && sequence.OwnerTable != 0 && sequence.Owner != owner {
		return r.errLinked(sequence, `cannot change owner of sequence "`+sequence.Name+`"`)
	}
	members, err := r.family(object)
	if err != nil {
		return err
	}
	return each(members, func(member catalog.Object) error {
		return edit(r, member, func(o catalog.Object) { giveTo(o, owner) })
	})
}
