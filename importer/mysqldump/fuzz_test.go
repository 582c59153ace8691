package mysqldump

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/importer/input"
)

func lex(t *testing.T, content string) (ts tokens) {
	text, err := input.NewText("f", strings.NewReader(content), input.Encoding{})
	require.NoError(t, err)
	for l := (&lexer{text: text, delimiter: ";"}); l.next() != endOfFile; {
		ts = append(ts, token{kind: l.kind, text: string(l.data)})
		require.LessOrEqual(t, len(ts), len(content))
	}
	return ts
}

// FuzzLexer requires that any text ends, and comes back whole from a string, a name and a blob.
func FuzzLexer(f *testing.F) {
	for _, seed := range []string{`'a\'b''c\%' /*!50100 x'0F' */ 1.5e-3 0b11 -- c`, "`a``b`;\x00\\", "/* open", "b'2'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		lex(t, content)
		for _, kind := range []tokenKind{quotedString, quotedName, byteString} {
			want := tokens{{kind: kind, text: content}}
			require.Equal(t, want, lex(t, want.String()))
		}
	})
}
