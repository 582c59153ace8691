package pattern

import (
	"math/rand/v2"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestLikeAgreesWithItsRegularExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	word := func(alphabet ...string) (s string) {
		for range random.IntN(7) {
			s += alphabet[random.IntN(len(alphabet))]
		}
		return s
	}
	for range 2000 {
		pattern := word("a", "환", "%", "%", "_", `\%`)
		like, err := CompileLike(pattern, false)
		require.NoError(t, err)
		source, err := SimilarToRegexp(pattern, `\`)
		require.NoError(t, err)
		re, err := CompileRegexp(source, "")
		require.NoError(t, err)
		for range 20 {
			s := word("a", "a", "환", "%")
			want, _ := re.Matches(t.Context(), s)
			if got, _ := like.Matches(t.Context(), s); got != want {
				t.Fatalf("%q LIKE %q should be %v", s, pattern, want)
			}
		}
	}
}

func bounds(matches [][]int) (offsets []int) {
	for _, match := range matches {
		offsets = append(offsets, match[:2]...)
	}
	return offsets
}

func FuzzRegexp(f *testing.F) {
	f.Add(`(?ix) ^([[:alpha:]\d-]+?) \m\w+\M # note`, "ab-1 cd")
	f.Add(`b*|\u00e9{2,3}$`, "abc")
	f.Fuzz(func(t *testing.T, pattern, s string) {
		re, err := CompileRegexp(pattern, "g")
		if err != nil {
			return
		}
		matches, _ := re.Find(t.Context(), s, 0, -1)
		if utf8.ValidString(s) && len(s) < 1000 && !re.needsWordMatcher(s) {
			// The ways that can be interrupted find the same.
			for _, own := range []bool{true, re.looksBack()} {
				others, _ := re.findEach(t.Context(), s, 0, len(s)+2, own)
				require.Equal(t, bounds(matches), bounds(others))
			}
		}
		end := 0
		for _, match := range matches {
			require.True(t, end <= match[0] && match[0] <= match[1] && match[1] <= len(s))
			end = match[1]
		}
	})
}
