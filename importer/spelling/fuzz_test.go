package spelling

import (
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzNumber requires that what is accepted comes out as a number, and a plain one as itself.
func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"1,234.50", "-0.5e-3", "(12,5)", "₩1 200", "12,34,567", "１２", "."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, mark := range []Marks{Point, Comma} {
			out, n, ok := AppendNumber(nil, text, mark)
			if !ok {
				continue
			}
			value, valid := new(big.Rat).SetString(string(out))
			require.True(t, valid, "%q", out)
			if plain, isPlain := new(big.Rat).SetString(text); isPlain && mark == Point && !n.Odd {
				require.Zero(t, plain.Cmp(value))
			}
		}
	})
}

// FuzzDate requires that what is accepted comes out as a date that exists and reads back the same.
func FuzzDate(f *testing.F) {
	for _, seed := range []string{"2024-02-29T09:30:00.50+0900", "1/2/24 12:05 AM", "Fri, 1 Mar 2024 10:00:00 GMT", "2024년 3월 1일 오후 3:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		date, ok := ParseDate(text)
		if !ok {
			return
		}
		out := string(date.Append(nil, AnyOrder))
		_, err := time.Parse(time.DateOnly, out[:len(time.DateOnly)])
		require.NoError(t, err)
		if again, ok := ParseDate(out); len(date.Fraction) < 10 {
			require.True(t, ok, out)
			require.Equal(t, out, string(again.Append(nil, AnyOrder)))
		}
	})
}
