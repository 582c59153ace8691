package vector

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/vector/kernel"
)

func load(data []byte) (*Segment, error) {
	return Load(len(data), func(dst []byte) error {
		copy(dst, data)
		return nil
	})
}

func TestStoredSegmentAnswersAlike(t *testing.T) {
	rows := embeddings(seeded(1), 600, 40)
	for _, opts := range []Options{{Metric: InnerProduct, ReducedDims: 20}, {Metric: L1}} {
		f := newFixture(t, append(rows, rows[0]), opts)
		req := Request{Query: rows[0], K: 10, Strategy: Graph}
		want, wantStats := f.search(req)
		loaded, err := load(f.Bytes())
		require.NoError(t, err)
		f.Close()
		f.Segment = loaded
		got, stats := f.search(req)
		require.Equal(t, want, got)
		require.Equal(t, wantStats, stats)
		loaded.Close()
	}
}

// Stored codes mean nothing under another rotation. If this has to change, so does formatVersion.
func TestRotationIsPinned(t *testing.T) {
	v, rotation := make([]float32, 80), kernel.NewRotation(80)
	v[0] = 512
	rotation.Apply(v)
	require.Equal(t, []float32{-126.625, 66.625, 0.875, -33.375}, []float32{v[0], v[21], v[42], v[79]})
}

func TestDamagedSegmentIsRefusedOrHarmless(t *testing.T) {
	random := seeded(1)
	rows := embeddings(random, 300, 20)
	rows = append(rows, rows[:9]...)
	for _, quantization := range []Quantization{None, Int4} {
		f := newFixture(t, rows, Options{Metric: L2, M: 3, Quantization: quantization})
		for _, size := range []int{0, 100, len(f.Bytes()) - 4} {
			_, err := load(f.Bytes()[:size])
			require.ErrorIs(t, err, ErrCorrupt)
		}
		headerSize, refused := binary.Size(header{}), 0
		for trial := range 900 {
			data := slices.Clone(f.Bytes())
			data[random.IntN([]int{64, headerSize, len(data)}[trial%3])] = []byte{0, 1, 0x7f, 0xff}[random.IntN(4)]
			s, err := load(data)
			if err != nil {
				require.ErrorIs(t, err, ErrCorrupt)
				refused++
				continue
			}
			for _, strategy := range []Strategy{Graph, Scan} {
				req := Request{Query: rows[trial%300], K: 20, Rows: f.flat, Strategy: strategy}
				_, _, _ = f.searcher.Search(s, &req) // may fail, but must return
			}
			s.Close()
		}
		require.Greater(t, refused, 90)
	}
}
