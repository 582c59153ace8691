package numeric

import (
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"github.com/stretchr/testify/require"
)

func TestLnAgreesWithAPD(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		n := New(1+random.Int64N(1<<random.IntN(62)), random.IntN(30))
		if random.IntN(3) == 0 {
			n = Sub(one, New(random.Int64N(2000)-1000, 4+random.IntN(30)))
		}
		precision := uint32(15 + random.IntN(1<<random.IntN(9)))
		asked, finer := apd.MakeErrDecimal(apd.BaseContext.WithPrecision(precision)), apd.MakeErrDecimal(apd.BaseContext.WithPrecision(precision+50))
		var got, want, off, allowed apd.Decimal
		n.ln(&asked, &got)
		finer.Ln(&want, n.decimal())
		finer.Abs(&off, finer.Sub(&off, &got, &want))
		finer.Abs(&allowed, finer.Mul(&allowed, &want, apd.New(1, -int32(precision))))
		require.NoError(t, finer.Err())
		require.LessOrEqual(t, off.Cmp(&allowed), 0, "ln %s to %d digits", n.decimal(), precision)
	}
}
