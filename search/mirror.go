package search

// Mirror makes s a read-only twin of a set that no longer changes. Searching a set
// writes to it, so each goroutine needs its own.
func (s *RowSet) Mirror(of *RowSet) {
	s.blocks, s.count, s.allowed = of.blocks, of.count, s.allowed[:0]
}
