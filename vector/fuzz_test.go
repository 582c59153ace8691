package vector

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/internal/damage"
)

// A segment that is damaged behind its checksum is refused, or else harmless.
func FuzzSegment(f *testing.F) {
	vectors := embeddings(seeded(1), 120, 20)
	vectors = append(vectors, vectors[:9]...)
	rows := Rows{Flat: slices.Concat(vectors...)}
	var stored [][]byte
	for i, opts := range []Options{
		{Metric: L2, Quantization: None}, {Metric: Cosine, Quantization: Int8}, {Metric: L2, Quantization: Int4},
		{Metric: InnerProduct, Quantization: BBQ}, {Metric: Cosine, ReducedDims: 8}, {Metric: L1},
	} {
		opts.Dims, opts.M = 20, 3
		s, err := Merge(f.Context(), len(vectors), rows, opts, nil, nil)
		require.NoError(f, err)
		stored = append(stored, slices.Clone(s.Bytes()))
		s.Close()
		for _, edits := range append(damage.Spread(binary.Size(header{}), 20), damage.Spread(len(stored[i]), 20)...) {
			f.Add(uint8(i), edits)
		}
	}
	var searcher Searcher
	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		s, err := load(damage.Apply(stored[int(which)%len(stored)], edits))
		if err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
			return
		}
		defer s.Close()
		for _, strategy := range []Strategy{Graph, Scan, Cheapest} {
			hits, _, _ := searcher.Search(s, &Request{Query: vectors[which/2], K: 20, Rows: rows, Strategy: strategy}) // it may fail
			for _, hit := range hits {
				require.Less(t, int(hit.Ordinal), s.Len())
			}
		}
	})
}
