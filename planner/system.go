package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/syscat"
	"dowse/sql/types"
)

// What is assumed of a system relation, whole and narrowed.
const (
	systemRows, narrowedRows = 1000, 4
	systemRowCost            = 500
)

// narrowSystemScans tells a system relation the OID or the name that a filter on it
// asks for. It is to them what an index is to a table: without it, a query about
// one object would derive the rows of all objects.
func (p *planner) narrowSystemScans(root bound.Node) bound.Node {
	if !p.query.ReadsSystem {
		return root
	}
	return bound.Rewrite(root, func(node bound.Node) bound.Node {
		source, conditions := unfiltered(node)
		if scan := narrowedScan(source, conditions); scan != nil {
			return filtered(scan, conditions)
		}
		return node
	})
}

// systemScan returns a node if it reads a system relation, or else nil.
func systemScan(node bound.Node) *bound.Expand {
	if scan, ok := node.(*bound.Expand); ok && len(scan.Calls) == 1 && syscat.IsRelation(scan.Calls[0].Func) {
		return scan
	}
	return nil
}

// narrowedScan returns a system relation's scan of the objects that one of the
// conditions asks about, or nil.
func narrowedScan(node bound.Node, conditions []*expr.Expr) *bound.Expand {
	scan := systemScan(node)
	if scan == nil {
		return nil
	}
	call, own := scan.Calls[0], columnsOf(scan)
	for _, condition := range conditions {
		if condition.Kind != expr.Call && condition.Kind != expr.Any || condition.Func == nil || condition.Func.Comparison != function.Equal {
			continue
		}
		key, value := condition.Args[0], condition.Args[1]
		if condition.Kind == expr.Call && own.readBy(value) {
			key, value = value, key
		}
		place := expr.IndexOf(call.Outputs, key.Uncast().ID)
		if key.Uncast().Kind != expr.Column || key.Type == types.Bpchar || place < 0 ||
			own.readBy(value) || value.HasQuery() || isVolatile(value) {
			continue
		}
		if narrowed := syscat.Narrowed(call.Func, place, value.Type); narrowed != nil {
			return &bound.Expand{Input: scan.Input, Calls: []bound.SetCall{{Func: narrowed, Args: []*expr.Expr{value}, Outputs: call.Outputs}}}
		}
	}
	return nil
}

// systemCost returns the cost of reading a filtered system relation, with more conditions.
func systemCost(node bound.Node, more []*expr.Expr) (cost float64, isSystem bool) {
	source, conditions := unfiltered(node)
	if narrowedScan(source, slices.Concat(conditions, more)) != nil {
		return narrowedRows * systemRowCost, true
	}
	return systemRows * systemRowCost, systemScan(source) != nil
}
