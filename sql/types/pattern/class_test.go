package pattern

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestClassMatcherAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	alphabet := []rune("akK\u212a ,\n\u3000환é1")
	for _, pattern := range []string{`\s+`, `\s`, `,`, `k+`, `[,k환]`, `[^a]+`, `\W+`, `\d{1,}`, `a|,`, `É`} {
		for _, flags := range []string{"", "i", "n"} {
			re, err := CompileRegexp(pattern, flags)
			require.NoError(t, err)
			require.NotNil(t, re.class(), pattern)
			for range 100 {
				text := make([]rune, random.IntN(12))
				for i := range text {
					text[i] = alphabet[random.IntN(len(alphabet))]
				}
				limit := 2 + random.IntN(5)
				got, err := re.Find(t.Context(), string(text), 0, limit)
				require.NoError(t, err)
				require.Equal(t, fmt.Sprint(re.re.FindAllStringSubmatchIndex(string(text), limit)), fmt.Sprint(got), "%s in %q", pattern, string(text))
			}
		}
	}
}

func TestNeedleRulesOutNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	alphabet := []rune("askKS\u212aſİi환éÉ")
	for _, pattern := range []string{`ks`, `a(sk)+`, `(as)?k`, `as|ak`, `^.환k`, `é+a`, `ſ`, `is{2}`, `k*s`, `K\u212a`} {
		for _, flags := range []string{"", "i"} {
			re, err := CompileRegexp(pattern, flags)
			require.NoError(t, err)
			for range 1000 {
				text := make([]rune, random.IntN(8))
				for i := range text {
					text[i] = alphabet[random.IntN(len(alphabet))]
				}
				got, err := re.Matches(t.Context(), string(text))
				require.NoError(t, err)
				require.Equal(t, re.re.MatchString(string(text)), got, "%s in %q", pattern, string(text))
			}
		}
	}
}
