package planner

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/types"
)

// deferredShare is the most of a table that is better fetched by row than scanned.
const deferredShare = 0.1

// deferWideColumns fetches texts, vectors and other wide values after the filter,
// sort and limit that do not read them, when few rows get that far.
func (p *planner) deferWideColumns(node bound.Node) bound.Node {
	used := columnSet{}
	var chain []bound.Node
	source := node
	for narrows(source) {
		inputs, exprs := bound.Parts(source)
		for _, e := range exprs {
			used.addReads(e)
		}
		chain, source = append(chain, source), inputs[0]
	}
	scan := scanOf(source)
	index, indexed := source.(*IndexScan)
	byRow := indexed && index.GivesUpAt == 0
	if _, fetched := source.(*Fetch); scan == nil || fetched || len(chain) == 0 || byRow && !slices.ContainsFunc(chain, skips) {
		return bound.MapBelow(node, p.deferWideColumns)
	}
	early, late := *scan, *scan
	// An index scan fetches by row already, so no column is cheaper early.
	wide := func(c bound.ScanColumn) bool { return (c.Type.Size < 0 || byRow) && !used[c.ID] }
	early.Reads = slices.DeleteFunc(slices.Clone(scan.Reads), wide)
	late.Reads = slices.DeleteFunc(slices.Clone(scan.Reads), func(c bound.ScanColumn) bool { return !wide(c) })
	if len(late.Reads) == 0 || p.Rows(scan) < types.BatchSize/16 || p.Rows(node) > deferredShare*p.Rows(scan) {
		return bound.MapBelow(node, p.deferWideColumns)
	}
	row := p.newRowID()
	if early.Reads, source = append(early.Reads, row), &early; indexed {
		narrower := *index
		narrower.Scan, source = &early, &narrower
	}
	for _, link := range slices.Backward(chain) {
		source = link.Map(bound.Mapper{MapInput: func(bound.Node) bound.Node { return source }})
	}
	return withColumns(&Fetch{Input: source, Row: row.ID, Scan: &late}, node.Columns())
}

func narrows(n bound.Node) bool {
	switch n.(type) {
	case *bound.Filter, *bound.Barrier, *bound.Limit, *TopN:
		return true
	}
	return false
}

// skips reports whether a node has an OFFSET that may be large.
func skips(n bound.Node) bool {
	limit, ok := n.(*bound.Limit)
	return ok && limit.Offset != nil && (!isConst(limit.Offset) || limit.Offset.Value.Int > unknownRows)
}
