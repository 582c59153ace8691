package analysis

import (
	"math/rand/v2"
	"testing"

	"github.com/clipperhouse/uax29/v2/words"
	"github.com/stretchr/testify/require"
)

func TestWordScannerAgreesWithTheRules(t *testing.T) {
	rng, chars := rand.New(rand.NewPCG(1, 1)), []rune("ab1가나  .'-_é中\n")
	for range 3000 {
		var text []byte
		for range rng.IntN(12) {
			text = append(text, string(chars[rng.IntN(len(chars))])...)
		}
		var want, got []span
		for it := words.FromBytes(text); it.Next(); {
			if hasLetterOrDigit(it.Value()) {
				want = append(want, span{it.Start(), it.End()})
			}
		}
		scanner := scanWords(text, span{0, len(text)})
		for word, ok := scanner.next(); ok; word, ok = scanner.next() {
			got = append(got, word)
		}
		require.Equal(t, want, got, "%q", text)
	}
}
