package planner

import (
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/syscat"
)

// narrowSystemScans tells a system relation the OID that a filter on it asks
// for. It is to them what an index is to a table: without it, a subquery about
// each object would derive the rows of all objects each time.
func (p *planner) narrowSystemScans(root bound.Node) bound.Node {
	if !p.query.ReadsSystem {
		return root
	}
	return bound.Rewrite(root, func(node bound.Node) bound.Node {
		filter, ok := node.(*bound.Filter)
		if !ok {
			return node
		}
		scan, ok := filter.Input.(*bound.Expand)
		if !ok || len(scan.Calls) != 1 || scan.Ordinality != 0 {
			return node
		}
		for _, condition := range filter.Condition.Conjuncts() {
			if call, ok := narrowedCall(scan.Calls[0], condition); ok {
				return &bound.Filter{Input: &bound.Expand{Input: scan.Input, Calls: []bound.SetCall{call}}, Condition: filter.Condition}
			}
		}
		return node
	})
}

func narrowedCall(call bound.SetCall, condition *expr.Expr) (bound.SetCall, bool) {
	a, b, ok := equality(condition)
	if !ok {
		return call, false
	}
	for _, sides := range [][2]*expr.Expr{{a, b}, {b, a}} {
		key, value := sides[0], sides[1].Uncast()
		place := expr.IndexOf(call.Outputs, key.ID)
		fixed := value.Kind == expr.Const || value.Kind == expr.Param || value.Kind == expr.Column && expr.IndexOf(call.Outputs, value.ID) < 0
		if key.Kind != expr.Column || place < 0 || !fixed {
			continue
		}
		if narrowed := syscat.Narrowed(call.Func, place); narrowed != nil {
			return bound.SetCall{Func: narrowed, Args: []*expr.Expr{sides[1]}, Outputs: call.Outputs}, true
		}
	}
	return call, false
}
