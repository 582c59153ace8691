package function

import (
	"math/bits"

	"dowse/sql/types"
	"dowse/sql/types/numeric"
)

// Reversible is an aggregate of one group that can take rows out again, so that a
// sliding window does not add up each frame anew.
type Reversible interface {
	// CanRemove reports whether Remove is exact for all rows of the arguments.
	CanRemove(args []*types.Column) bool
	// Remove undoes the Add of some rows.
	Remove(args []*types.Column, rows []int32)
}

func (*counter) CanRemove([]*types.Column) bool { return true }

func (a *counter) Remove(_ []*types.Column, rows []int32) { a.states[0] -= int64(len(rows)) }

func (*intSum) CanRemove([]*types.Column) bool { return true }

func (a *intSum) Remove(args []*types.Column, rows []int32) {
	s := &a.states[0]
	for _, row := range rows {
		v := args[0].Get(row).Int
		low, borrow := bits.Sub64(s.low, uint64(v), 0)
		s.low, s.high, s.count = low, s.high-v>>63-int64(borrow), s.count-1
	}
}

// CanRemove wants finite numbers of one scale: a sum keeps the largest that it met.
func (*numericSum) CanRemove(args []*types.Column) bool {
	scale := -1
	for row := range int32(args[0].Len()) {
		if v := args[0].Get(row); !v.Null {
			n := numeric.Decode(v.Str)
			if !n.IsFinite() || scale >= 0 && n.Scale() != scale {
				return false
			}
			scale = n.Scale()
		}
	}
	return true
}

func (a *numericSum) Remove(args []*types.Column, rows []int32) {
	s := &a.states[0]
	for _, row := range rows {
		s.sum.Add(numeric.Decode(args[0].Get(row).Str).Neg())
		s.count--
	}
}
