package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"dowse/internal/slab"

	"github.com/stretchr/testify/require"
)

// eachLevel runs a test on every level that this processor has.
func eachLevel(t *testing.T, test func(t *testing.T, random *rand.Rand)) {
	defer func() { active = bestLevel() }()
	for active = range bestLevel() + 1 {
		t.Run(fmt.Sprint("level ", active), func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

// gaussian returns floats that start on an odd address.
func gaussian(random *rand.Rand, n int, scale float64) []float32 {
	v := unsafe.Slice((*float32)(unsafe.Pointer(&make([]byte, 4*n+8)[1])), n)
	for i := range v {
		v[i] = float32(random.NormFloat64() * scale)
	}
	return v
}

func randomBytes(random *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(random.Uint32())
	}
	return b
}

func TestDistancesMatchFloat64AtAnyMagnitude(t *testing.T) {
	eachLevel(t, func(t *testing.T, random *rand.Rand) {
		for _, scale := range []float64{1, 1e-25, 1e-40, 1e25, 5e37} {
			for n := 1; n < 2000; n += 1 + n/70*61 {
				a, b := gaussian(random, n, scale), gaussian(random, n, scale)
				ab, aa, bb := sumCosineTermsGo[float64](a, b)
				require.InEpsilon(t, math.Sqrt(sumSquaredDiffsGo[float64](a, b)), L2(a, b), 1e-5)
				require.InEpsilon(t, sumAbsDiffsGo[float64](a, b), L1(a, b), 1e-5)
				require.InDelta(t, ab, Dot(a, b), 1e-5*math.Sqrt(aa*bb))
				require.InDelta(t, 1-ab/math.Sqrt(aa*bb), Cosine(a, b), 1e-5)
				require.Zero(t, Cosine(a, a))
				require.Equal(t, Cosine(a, b), Cosine(b, a))
			}
		}
	})
}

func TestDistancesOfRowsMatchThoseOfEach(t *testing.T) {
	eachLevel(t, func(t *testing.T, random *rand.Rand) {
		for _, scale := range []float64{1, 1e-18} {
			for dims := 1; dims < 150; dims++ {
				floats, point := slices.Clone(gaussian(random, 5*(dims+2), scale)), gaussian(random, dims, scale)
				codes, rows, sums := Codes{Data: slab.Recast[byte](floats), Stride: 4 * (dims + 2)}, []uint32{4, 0, 2, 2}, make([]float32, 4)
				codes.L2Squared(point, rows, sums)
				for i, row := range rows {
					require.Equal(t, float32(L2Squared(point, floats[int(row)*(dims+2):])), sums[i])
				}
			}
		}
	})
}

func TestDistancesByHand(t *testing.T) {
	eachLevel(t, func(t *testing.T, _ *rand.Rand) {
		a, b := []float32{3, 0, 4}, []float32{0, 12, 0}
		require.Equal(t, []float64{13, 19, 0, 1}, []float64{L2(a, b), L1(a, b), Dot(a, b), Cosine(a, b)})
		require.Equal(t, 2.0, Cosine(a, []float32{-6, 0, -8}))
		require.True(t, math.IsNaN(Cosine(a, make([]float32, 3))))
		require.Zero(t, L2(nil, nil))
	})
	a, b := []byte{0: 0b1110, 8: 0b01}, []byte{0: 0b0111, 8: 0b11}
	require.Equal(t, 3.0, Hamming(a, b))
	require.Equal(t, 0.5, Jaccard(a, b))
	require.Equal(t, 1.0, Jaccard([]byte{0}, []byte{0}))
}

func TestScoreMatchesTwin(t *testing.T) {
	eachLevel(t, func(t *testing.T, random *rand.Rand) {
		for trial := range 300 {
			c := Codes{PlaneSize: 8 * (1 + random.IntN(70)), Bits: []int{1, 4, 8}[trial%3]}
			c.Stride = (c.PlaneSize + TailSize + 63) &^ 63
			c.Data = randomBytes(random, 20*c.Stride)
			q := Query{Levels: make([]int8, c.Stride*8/c.Bits), Norm: 2, Scale: 1e-5, Offset: random.Int32N(9999) - 5000}
			for i := range q.Levels {
				if i%c.Stride < c.PlaneSize {
					q.Levels[i] = int8(random.Uint32())
				}
			}
			for code := range slices.Chunk(c.Data, c.Stride) {
				SetTail(code, random.Float32(), random.Float32())
			}
			rows := make([]uint32, random.IntN(300))
			for i := range rows {
				rows[i] = random.Uint32N(20)
			}
			limit := []float32{2.5, float32(math.Inf(1))}[trial%2]
			want, got := make([]Key, len(rows)+BatchRows), make([]Key, len(rows)+BatchRows)
			n := max(0, len(rows)-trial%16)
			require.Equal(t, want[:scoreGo(&c, &q, rows[:n], limit, want)], got[:c.Score(&q, rows, n, limit, got)])
		}
	})
}

func TestScoreDoesNotSaturate(t *testing.T) {
	eachLevel(t, func(t *testing.T, _ *rand.Rand) {
		const size = 16000
		for _, bits := range []int{1, 4, 8} {
			for _, weight := range []int8{-128, 127} {
				for _, fill := range []byte{0, 255} {
					c := Codes{Data: slices.Repeat([]byte{fill}, size+64), Stride: size + 64, PlaneSize: size, Bits: bits}
					SetTail(c.Data, 0, 1)
					dot := 8 / bits * size * int(fill>>(8-bits)) * int(weight)
					plane := append(slices.Repeat([]int8{weight}, size), make([]int8, 64)...)
					q := Query{Levels: slices.Repeat(plane, 8/bits), Scale: 1, Offset: int32(2*dot + 7)}
					keys := make([]Key, 1+BatchRows)
					require.Equal(t, 1, c.Score(&q, []uint32{0}, 1, math.MaxFloat32, keys))
					require.Equal(t, float32(7), ScoreOf(keys[0]), "%d bits of %d, by %d", bits, fill, weight)
				}
			}
		}
	})
}

func TestUnvisitedKeepsEachNewRowOnce(t *testing.T) {
	eachLevel(t, func(t *testing.T, random *rand.Rand) {
		c := Codes{Data: make([]byte, 500*64), Stride: 64, Bits: 4}
		marks, seen := make([]byte, 500), map[uint32]bool{}
		for n := 1; n < 40; n++ {
			links, waiting := make([]uint32, n), make([]uint32, n%13, n%13+n)
			want := slices.Clone(waiting)
			for i := range links {
				if links[i] = random.Uint32N(500); !seen[links[i]] {
					seen[links[i]], want = true, append(want, links[i])
				}
			}
			require.Equal(t, want, c.Unvisited(waiting, links, marks, 200))
			c.Prefetch(links, n%13)
		}
	})
}

func TestQueueStaysSorted(t *testing.T) {
	eachLevel(t, func(t *testing.T, random *rand.Rand) {
		var q Queue
		for range 10 {
			q.Reset()
			var model []Key
			for range 400 {
				keys := make([]Key, random.IntN(6))
				for i := range keys {
					keys[i] = MakeKey(float32(random.IntN(50)), random.Uint32N(99))
				}
				q.Insert(keys, nil, 0)
				model = append(model, keys...)
				slices.Sort(model)
				switch op := random.IntN(40); {
				case len(model) < 3:
				case op == 0:
					model = model[:len(model)-2]
					q.Truncate(len(model))
				case op == 1:
					limit := MakeKey(45, 0)
					model = slices.DeleteFunc(model, func(k Key) bool { return k > limit })
					q.DropAbove(limit)
				case op < 20:
					require.Equal(t, model[0], q.Pop())
					model = model[1:]
				}
				require.True(t, slices.Equal(model, q.Keys()))
			}
		}
	})
}

func TestRotationKeepsLengthsAndSpreadsSpikes(t *testing.T) {
	eachLevel(t, func(t *testing.T, random *rand.Rand) {
		for _, dims := range []int{64, 80, 304, 784, 1024, 16000} {
			r := NewRotation(dims)
			v := gaussian(random, dims, 1)
			want, length := slices.Clone(v), Dot(v, v)
			rotateGo(want, r.steps)
			r.Apply(v)
			require.Equal(t, want, v)
			require.InEpsilon(t, length, Dot(v, v), 1e-4)

			for range 20 {
				clear(v)
				v[random.IntN(dims)] = 1
				r.Apply(v)
				require.Less(t, float64(MaxAbs(v))*math.Sqrt(float64(dims)), 7.0, "%d dimensions", dims)
			}
		}
	})
}

func TestEncodingStepsMatchTwins(t *testing.T) {
	eachLevel(t, func(t *testing.T, random *rand.Rand) {
		for n := Group; n < 300; n += Group {
			v, shift := gaussian(random, n+3, 1), gaussian(random, n+3, 1)
			want, got := make([]float32, n+3), make([]float32, n+3)
			affineGo(want, v, 0.25, shift)
			Affine(got, v, 0.25, shift)
			require.Equal(t, want, got)

			v = v[:n]
			require.Equal(t, max(slices.Max(v), -slices.Min(v)), MaxAbs(v))

			for _, grid := range [][3]float32{{60, 128, 255}, {3, 7.5, 15}, {1, 0.5, 1}} {
				wantLevels, levels := make([]byte, n), make([]byte, n)
				wantVC, wantCC := quantizeGo(wantLevels, v, grid[0], grid[1], grid[2])
				vc, cc := Quantize(levels, v, grid[0], grid[1], grid[2])
				require.Equal(t, wantLevels, levels)
				require.InEpsilonSlice(t, []float32{wantVC, wantCC}, []float32{vc, cc}, 1e-5)
			}

			levels := randomBytes(random, n-8)
			wantCentred, centred := make([]int8, n), make([]int8, n)
			require.Equal(t, centreGo(wantCentred, levels), Centre(centred, levels))
			require.Equal(t, wantCentred, centred)
		}
	})
}
