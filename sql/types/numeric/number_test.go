package numeric

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func exactValue(t *testing.T, n Number) *big.Rat {
	value, ok := new(big.Rat).SetString(n.String())
	require.True(t, ok)
	return value
}

// The operands lie on both sides of the limit of the int64 path.
func TestArithmeticAgreesWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	operand := func() Number {
		coefficient := int64(random.Uint64()) >> random.IntN(64)
		if random.IntN(8) == 0 {
			coefficient = []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64}[random.IntN(3)]
		}
		return New(coefficient, random.IntN(4)*random.IntN(8))
	}
	var sum Sum
	var added Number
	for i := range 20_000 {
		a, b := operand(), operand()
		x, y, scale := exactValue(t, a), exactValue(t, b), max(a.Scale(), b.Scale())
		check := func(want *big.Rat, scale int, got Number) {
			rounded, err := Parse(want.FloatString(scale))
			if err != nil || rounded.String() != Decode(got.Encode()).String() {
				t.Fatalf("%v and %v gave %v, not %v", a, b, got, rounded)
			}
		}
		if i%10 == 0 {
			sum, added = Sum{}, Number{}
		}
		for _, term := range []Number{a, Mul(a, b)}[:1+random.IntN(2)] {
			sum.Add(term)
			added = Add(added, term)
		}
		require.Equal(t, added.Encode(), sum.Total().Encode())
		require.Equal(t, x.Cmp(y), Compare(a, b))
		check(new(big.Rat).Add(x, y), scale, Add(a, b))
		check(new(big.Rat).Sub(x, y), scale, Sub(a, b))
		check(new(big.Rat).Mul(x, y), a.Scale()+b.Scale(), Mul(a, b))
		check(x, b.Scale(), a.Round(b.Scale()))
		if quotient, err := Div(a, b); b.Sign() != 0 {
			require.NoError(t, err)
			check(new(big.Rat).Quo(x, y), DivisionScale(a, b), quotient)
		}
	}
}
