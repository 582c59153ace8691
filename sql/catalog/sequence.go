package catalog

import (
	"slices"

	"dowse/sql/types"
)

// OwnedSequences returns the sequences that are dropped with a table's column,
// or with any of its columns if number is 0.
func (c *Catalog) OwnedSequences(table types.OID, number ColumnNumber) []*Sequence {
	return slices.DeleteFunc(DependentsOf[*Sequence](c, table), func(s *Sequence) bool {
		return number != 0 && s.OwnerColumn != number
	})
}

// IdentitySequence returns an identity column's sequence, and nil for another column.
func (c *Catalog) IdentitySequence(table *Table, number ColumnNumber) *Sequence {
	if column := table.Column(number); column.Identity != NoIdentity {
		for _, sequence := range c.OwnedSequences(table.OID, number) {
			if Mentions(column.Default, sequence) {
				return sequence
			}
		}
	}
	return nil
}

// IsIdentity reports whether an identity column draws from a sequence.
func (c *Catalog) IsIdentity(sequence *Sequence) bool {
	table := Get[*Table](c, sequence.OwnerTable)
	return table != nil && c.IdentitySequence(table, sequence.OwnerColumn) == sequence
}
