package ddl

import (
	"slices"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (r *runner) createEnum(s *bound.CreateEnum) error {
	if _, err := r.claim(catalog.Types, s.NewName); err != nil {
		return err
	}
	enum := catalog.Enum{Header: r.header(s.NewName), ArrayOID: r.tx.NewOID()}
	for i, label := range s.Labels {
		if err := checkLabel(enum.Labels, label); err != nil {
			return err
		}
		enum.Labels = append(enum.Labels, types.EnumLabel{Name: label, Order: float64(i + 1)})
	}
	return r.put(enum.Typed())
}

func checkLabel(labels []types.EnumLabel, name string) error {
	if len(name) > types.MaxNameBytes {
		return sqlerr.New(sqlerr.InvalidName, `invalid enum label "%s"`, name).WithDetail("Labels must be %d bytes or less.", types.MaxNameBytes)
	}
	if labelIndex(labels, name) >= 0 {
		return errLabelExists(name)
	}
	return nil
}

func labelIndex(labels []types.EnumLabel, name string) int {
	return slices.IndexFunc(labels, func(label types.EnumLabel) bool { return label.Name == name })
}

func errLabelExists(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DuplicateObject, `enum label "%s" already exists`, name)
}

func errNoLabel(name string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, `"%s" is not an existing enum label`, name)
}

// addLabel gives the label an order between its neighbours', so no row changes.
func (r *runner) addLabel(s *bound.AddLabel) error {
	if err := r.lock(s.Enum, lock.AccessExclusive); err != nil {
		return err
	}
	labels := s.Enum.Labels
	if labelIndex(labels, s.Label) >= 0 {
		return r.skip(s.IfNotExists, errLabelExists(s.Label))
	}
	if err := checkLabel(labels, s.Label); err != nil {
		return err
	}
	at := len(labels)
	if s.Neighbor != nil {
		if at = labelIndex(labels, *s.Neighbor); at < 0 {
			return errNoLabel(*s.Neighbor)
		} else if s.After {
			at++
		}
	}
	label := types.EnumLabel{Name: s.Label, Order: 1}
	switch {
	case len(labels) == 0:
	case at == 0:
		label.Order = labels[0].Order - 1
	case at == len(labels):
		label.Order = labels[at-1].Order + 1
	default:
		before, after := labels[at-1], labels[at]
		if label.Order = (before.Order + after.Order) / 2; label.Order == before.Order || label.Order == after.Order {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, `there is no room for another label between "%s" and "%s"`, before.Name, after.Name)
		}
	}
	return edit(r, s.Enum, func(e *catalog.Enum) { e.Labels = slices.Insert(e.Labels, at, label) })
}

func (r *runner) renameLabel(s *bound.RenameLabel) error {
	if err := r.lock(s.Enum, lock.AccessExclusive); err != nil {
		return err
	}
	at := labelIndex(s.Enum.Labels, s.From)
	if at < 0 {
		return errNoLabel(s.From)
	}
	if err := checkLabel(s.Enum.Labels, s.To); err != nil {
		return err
	}
	return edit(r, s.Enum, func(e *catalog.Enum) { e.Labels[at].Name = s.To })
}
