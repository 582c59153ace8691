package planner

import (
	"reflect"
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
)

// step is how a node reads or combines rows, whatever its expressions are.
type step struct {
	kind    reflect.Type
	table   *catalog.Table
	index   *catalog.Index
	join    bound.JoinKind
	keys    int // that are tested for equality
	choices [5]bool
}

// Alike reports whether two plans take the same steps, and have nothing to tell the user.
func Alike(a, b *QueryPlan) bool {
	return len(a.Notices)+len(b.Notices) == 0 && slices.Equal(stepsOf(a.Root), stepsOf(b.Root))
}

func stepsOf(root bound.Node) (steps []step) {
	bound.Walk(root, func(node bound.Node) {
		s := step{kind: reflect.TypeOf(node)}
		if scan := scanOf(node); scan != nil {
			s.table = scan.Table
		}
		switch n := node.(type) {
		case *bound.Project:
			return
		case *Constants:
			s.kind = reflect.TypeFor[*bound.Values]()
		case *IndexScan:
			s.index, s.keys = n.Index, len(n.Equal)
			s.choices = [...]bool{n.In != nil, n.Low.Value != nil, n.High.Value != nil, n.Reverse, n.GivesUpAt > 0}
		case *bound.Join:
			s.join = n.Kind
		case *HashJoin:
			s.join, s.keys = n.Kind, len(n.LeftKeys)
		case *Ranked:
			s.table, s.keys = n.Table, len(n.Indexes)
		case *MatchTest:
			s.table, s.keys = n.Table, len(n.Indexes)
		}
		steps = append(steps, s)
	}, nil)
	return steps
}
