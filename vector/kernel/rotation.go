package kernel

// Rotation is a fixed pseudo-random orthogonal transform. It spreads a vector's
// length evenly over its dimensions, so that one grid of levels suits them all
// and the error of a code does not depend on the data.
//
// Each step flips random signs in four groups, then mixes their 64 floats by a
// Hadamard transform. Stored codes depend on the exact steps: changing them, or
// the generator, changes the segment format.
type Rotation struct {
	dims  int
	steps []rotationStep
}

// rotationStep is read by the assembly. Its fields count floats.
type rotationStep struct {
	groups [4]uint32 // where each group starts in the vector
	signs  uint32    // where the step's 64 factors start in signTable
}

// signTable holds random signs, scaled so that a step keeps lengths. All steps
// share it, so it stays in cache.
var signTable = func() (table [1024]float32) {
	random := splitMix(1)
	for i := range table {
		table[i] = float32(2*random.below(2)-1) / 8
	}
	return table
}()

// NewRotation returns the rotation of dims floats: a multiple of Group, and at
// least MinRotated.
func NewRotation(dims int) Rotation {
	r := Rotation{dims: dims}
	random := splitMix(dims)
	order := make([]uint32, dims/Group)
	for i := range order {
		order[i] = uint32(i * Group)
	}
	// A round spreads each group over four. Go on until all are reached many times over.
	for reach := 1; reach < 8*len(order); reach *= 4 {
		for i := range order {
			j := random.below(i + 1)
			order[i], order[j] = order[j], order[i]
		}
		for i := 0; i < len(order); i += 4 {
			r.steps = append(r.steps, rotationStep{
				groups: [4]uint32(order[min(i, len(order)-4):]),
				signs:  uint32(Group * random.below((len(signTable)-MinRotated)/Group+1)),
			})
		}
	}
	return r
}

// Apply rotates v in place.
func (r *Rotation) Apply(v []float32) {
	_ = v[r.dims-1]
	rotate(v, r.steps)
}

func rotateGo(v []float32, steps []rotationStep) {
	var block [MinRotated]float32
	for _, step := range steps {
		for g, start := range step.groups {
			copy(block[g*Group:], v[start:start+Group])
		}
		for i := range block {
			block[i] *= signTable[int(step.signs)+i]
		}
		for span := 1; span < len(block); span *= 2 {
			for base := 0; base < len(block); base += 2 * span {
				for i := base; i < base+span; i++ {
					block[i], block[i+span] = block[i]+block[i+span], block[i]-block[i+span]
				}
			}
		}
		for g, start := range step.groups {
			copy(v[start:start+Group], block[g*Group:])
		}
	}
}

// splitMix is the SplitMix64 generator (Steele, Lea and Flood, 2014).
type splitMix uint64

func (s *splitMix) below(n int) int {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return int((z ^ z>>31) % uint64(n))
}
