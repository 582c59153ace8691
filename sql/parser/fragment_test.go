package parser

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParenthesize(t *testing.T) {
	for fragment, want := range map[string]string{
		`a = ');' AND "b)" = $$($1$$`: `(a = ');' AND "b)" = $$($1$$)`,
		"(a) /* ) */":                 "((a) /* ) */)",
		"a -- )":                      "(a -- )\n)",
	} {
		got, err := Parenthesize(fragment)
		require.NoError(t, err, fragment)
		require.Equal(t, want, got)
	}
	for _, fragment := range []string{"a) OR (b", "(a", "a; COMMIT", "a = $1", "a = '", `a = E'\'`, "a /*", "a = $x$", `"a`, "a\x00)"} {
		_, err := Parenthesize(fragment)
		require.Error(t, err, fragment)
	}
}
