package rejects

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzGuardIsUndone(f *testing.F) {
	for _, seed := range []string{"=1+1", "'=1", "a, '-b;@c", "-5", "[1,-2]", "\t+1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, text, Unguard(guard(text)))
		require.NotRegexp(t, `(^|[,;\t\n])[=@]`, guard(text))
	})
}
