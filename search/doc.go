// Package search is the life of the bm25, hnsw and gin indexes, and the searches
// that run on them.
//
// Rows are the truth and an index is derived from them. Each version of the
// store has an immutable State for each index: a few segments, a write buffer,
// and for each a bitmap of the entries that are still live. A transaction
// gathers its changes in a Draft, which it can search on top of a State and
// which its commit applies to the newest one. A Merge turns buffers and small
// segments into one segment, beside the commits that go on meanwhile. None of
// this changes what a search returns: an exact search gives the same rows and
// scores in any State of the same rows, and with no index at all.
//
// The package starts no goroutine that outlives a call; txn decides when things happen.
//
// Start with State in state.go, then match.go and nearest.go.
package search
