package numeric

import "math/big"

// Sum adds up many numbers, in place where Add would allocate. The zero Sum is 0.
type Sum struct {
	near Number    // what fits an int64, or is special
	far  *largeSum // the rest, if any
}

type largeSum struct {
	total, term, small big.Int
	scale              int32
}

// Add adds a number.
func (s *Sum) Add(n Number) {
	if n.kind != finite || s.near.kind != finite {
		s.near = Add(s.near, n)
	} else if sum, ok := addSmall(s.near, n); ok {
		s.near = sum
	} else if n.big != nil {
		s.addFar(n)
	} else {
		s.addFar(s.near)
		s.near = n
	}
}

func (s *Sum) addFar(n Number) {
	if s.far == nil {
		s.far = new(largeSum)
	}
	f := s.far
	if n.scale > f.scale {
		f.total.Mul(&f.total, bigPowerOf10(int(n.scale-f.scale)))
		f.scale = n.scale
	}
	coefficient := n.big
	if coefficient == nil {
		coefficient = f.small.SetInt64(n.small)
	}
	f.total.Add(&f.total, f.term.Mul(coefficient, bigPowerOf10(int(f.scale-n.scale))))
}

// Total returns the sum so far.
func (s *Sum) Total() Number {
	if s.far == nil {
		return s.near
	}
	return Add(s.near, fromBig(new(big.Int).Set(&s.far.total), int(s.far.scale)))
}
