package vector

// graph is a hierarchical navigable small world (Malkov and Yashunin, 2018) in
// flat arrays. A list of links has a fixed length and is padded at its end with
// its own node, which a walk has already visited, so lists need no count.
//
// Of rows with equal vectors only the first, their leader, is a node. A crowd of
// copies would fill each other's lists and cut the rest of the graph off.
type graph struct {
	m     int
	entry uint32 // a node of the top level

	bottom []uint32 // 2m links per row
	// A node has one list in upper for each level above the bottom: lists number
	// firstUpper[node] up to firstUpper[node+1].
	firstUpper []uint32
	upper      []uint32 // m links per list
	// nextCopy chains rows with equal vectors in ascending order, and 0 ends a
	// chain. It is empty if all rows differ.
	nextCopy []uint32
}

func (g *graph) level(node uint32) int { return int(g.firstUpper[node+1] - g.firstUpper[node]) }

// list returns a node's links at a level, padding included.
func (g *graph) list(node uint32, level int) []uint32 {
	if level == 0 {
		return g.bottom[int(node)*2*g.m:][:2*g.m]
	}
	return g.upper[(int(g.firstUpper[node])+level-1)*g.m:][:g.m]
}

// setList stores links one word at a time, for walks may be reading the list.
func (g *graph) setList(node uint32, level int, links []uint32) {
	list := g.list(node, level)
	for i := range list {
		if i < len(links) {
			list[i] = links[i]
		} else {
			list[i] = node
		}
	}
}

// copyAfter returns the next row with the same vector, or 0.
func (g *graph) copyAfter(row uint32) uint32 {
	if len(g.nextCopy) == 0 {
		return 0
	}
	return g.nextCopy[row]
}

// anyCopyIn reports whether a set holds a node's row or one of its copies.
func (g *graph) anyCopyIn(set bitset, row uint32) bool {
	for !set.has(row) {
		if row = g.copyAfter(row); row == 0 {
			return false
		}
	}
	return true
}
