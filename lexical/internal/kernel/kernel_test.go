package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// atEveryLevel runs test under each instruction set that the processor has.
func atEveryLevel(test func(rng *rand.Rand)) {
	defer func() { active = bestLevel() }()
	for active = plainGo; active <= bestLevel(); active++ {
		test(rand.New(rand.NewPCG(1, 1)))
	}
}

func TestUnpackGivesBackWhatWasPacked(t *testing.T) {
	atEveryLevel(func(rng *rand.Rand) {
		for width := range uint32(33) {
			for _, n := range []int{1, 7, 8, 9, 100, BlockLen} {
				values, plusOne, sums, sum := make([]uint32, n), make([]uint32, n), make([]uint32, n), uint32(5)
				for i := range values {
					values[i] = uint32(rng.Uint64N(1 << width))
					sum += values[i] + 1
					plusOne[i], sums[i] = values[i]+1, sum
				}
				packed := Append(nil, values, width)
				require.Len(t, packed, Size(n, width))
				packed = append(packed, slices.Repeat([]byte{0xff}, Slack)...)
				var got Block
				Unpack(&got, packed, n, width)
				require.Equal(t, plusOne, got[:n])
				UnpackSums(&got, packed, n, width, 5)
				require.Equal(t, sums, got[:n])
			}
		}
	})
}

func risingDocs(rng *rand.Rand, n int) (docs []uint32) {
	for doc := uint32(0); len(docs) < n; doc += 1 + rng.Uint32N(4) {
		docs = append(docs, doc)
	}
	return docs
}

func TestKernelsEqualTheirTwins(t *testing.T) {
	atEveryLevel(func(rng *rand.Rand) {
		var inverse [256]float32
		norms := make([]uint8, 1000)
		for i := range norms {
			norms[i], inverse[i%256] = uint8(rng.Uint32()), 3*rng.Float32()
		}
		for n := 1; n <= BlockLen; n++ {
			docs, tfs, weight := risingDocs(rng, n), risingDocs(rng, n), 9*rng.Float32()
			want, got := make([]float32, n), make([]float32, n)
			scoresGo(want, docs, tfs, norms, &inverse, weight)
			Scores(got, docs, tfs, norms, &inverse, weight)
			require.Equal(t, want, got)

			block, sought := Block(slices.Repeat([]uint32{Padding}, BlockLen)), risingDocs(rng, 150)
			copy(block[:], docs)
			var a, b [2][150]uint32
			wantNext, wantFound := findGo(&block, docs[n-1], 256, sought, n%3, a[0][:], a[1][:])
			next, found := Find(&block, docs[n-1], 256, sought, n%3, b[0][:], b[1][:])
			require.Equal(t, wantNext, next)
			require.Equal(t, a[0][:wantFound], b[0][:found])
			require.Equal(t, a[1][:wantFound], b[1][:found])

			words := []uint64{rng.Uint64(), 0, 1<<(n%64) - 1, ^uint64(0), 1 << 63, rng.Uint64() & rng.Uint64()}
			words = append(words, rng.Uint64(), rng.Uint64(), rng.Uint64())
			before := risingDocs(rng, len(words))
			wantFound = findDenseGo(words, before, docs, a[0][:], a[1][:])
			found = FindDense(words, before, docs, b[0][:], b[1][:])
			require.Equal(t, a[0][:wantFound], b[0][:found])
			require.Equal(t, a[1][:wantFound], b[1][:found])

			wantSums, sums, least := make([]float64, n), make([]float64, n), got[n/2]
			wantFound = keepGo(a[0][:], wantSums, docs, got, least)
			found = KeepScores(b[0][:], sums, docs, got, least)
			require.Equal(t, a[0][:wantFound], b[0][:found])
			require.Equal(t, wantSums[:wantFound], sums[:found])
			kept, keptSums := KeepSums(b[0][:found], sums, sums[found/2])
			wantFound = keepGo(a[0][:], wantSums, a[0][:], wantSums[:found], wantSums[found/2])
			require.Equal(t, a[0][:wantFound], kept)
			require.Equal(t, wantSums[:wantFound], keptSums)

			wantBits, bits := make([]uint32, 2*n), make([]uint32, 2*n)
			wantWritten, wantRead := expandGo(wantBits, words, 640)
			written, read := Expand(bits, words, 640)
			require.Equal(t, wantRead, read)
			require.Equal(t, wantBits[:wantWritten], bits[:written])
		}
	})
}
