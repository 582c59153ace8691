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

func TestEightBytesAreJudgedAsEachWouldBe(t *testing.T) {
	for c := range uint64(256) {
		for place := range 8 {
			for _, others := range []uint64{0, 'Z' * eachByte, ^uint64(0)} {
				found := bytesBetween(others&^(0xff<<(8*place))|c<<(8*place), 'A', 'Z')
				require.Equal(t, 'A' <= c && c <= 'Z', found>>(8*place)&0xff == 0x80)
			}
		}
	}
}
