package search

import (
	"cmp"
	"context"
	"slices"

	"dowse/vector"
)

// An hnsw index holds vectors of one dimension. If its key declares none, it
// takes that of the first vector that it meets, committed or not, and keeps it
// until REINDEX. Other vectors are left out, and a search for one scans the table.
//
// The manifest records the dimension. One written before it was known has no
// segments, so every vector is then in the log and is met again.

// vectorDims returns the dimension of the index's vectors, or 0 if it is not yet known.
func (ix *Index) vectorDims() int { return cmp.Or(ix.recipe.Vector.Dims, int(ix.adoptedDims.Load())) }

// Covers reports whether an hnsw index holds the table's vectors of a dimension.
func (s *State) Covers(dims int) bool {
	_, sparse := s.index.kind.(*sparseKind)
	return sparse || dims > 0 && dims == s.index.vectorDims()
}

func (k *vectorKind) optionsFor(dims int) vector.Options {
	options := k.recipe.Vector
	options.Dims = dims
	return options
}

// admits reports whether a vector of the dimension belongs in the index.
func (k *vectorKind) admits(dims int) bool {
	if k.vectorDims() == 0 {
		if options := k.optionsFor(dims); options.Validate() != nil {
			return false
		}
		k.adoptedDims.CompareAndSwap(0, int32(dims))
	}
	return dims == k.vectorDims()
}

// adoptDims reads rows in order until the dimension is known, or they run out.
func (k *vectorKind) adoptDims(ctx context.Context, table Table, ids []int64) error {
	for some := range slices.Chunk(ids, rowsPerAnalyzer) {
		if k.vectorDims() > 0 {
			break
		}
		if _, err := k.entries(ctx, table, some); err != nil {
			return err
		}
	}
	return nil
}
