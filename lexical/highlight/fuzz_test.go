package highlight

import (
	"html"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"dowse/lexical/analysis"
)

func FuzzFragmentsArePiecesOfTheText(f *testing.F) {
	f.Add("환불 <b>요청</b>이 늦게 처리됨. ㈜é\u00ad갔다 Running & CORN-2024-A", uint8(0), uint8(10), uint8(2))
	f.Add("a\u0301 ﬁne 韓國 ｶﾞ", uint8(7), uint8(0), uint8(0))
	var tokens analysis.Tokens
	f.Fuzz(func(t *testing.T, text string, choice, size, fragments uint8) {
		if !utf8.ValidString(text) || strings.Contains(text, strings.TrimSpace(Ellipsis)) {
			return
		}
		names := analysis.Names()
		analyzer, err := analysis.New(names[int(choice)%len(names)], analysis.Options{})
		require.NoError(t, err)
		analyzer.Analyze(&tokens, text, analysis.Document|analysis.Offsets)
		o := Options{FragmentSize: 1 + int(size), MaxFragments: int(fragments % 4), StartTag: "<m>", EndTag: "</m>"}
		shown := Highlight(text, &tokens, func(term []byte) bool { return (term[len(term)-1]+choice)%3 > 0 }, o)
		require.True(t, utf8.ValidString(shown))
		require.Equal(t, strings.Count(shown, o.StartTag), strings.Count(shown, o.EndTag))
		shown = strings.NewReplacer(o.StartTag, "", o.EndTag, "").Replace(shown)
		require.NotContains(t, shown, "<")
		if o.MaxFragments == 0 {
			require.Equal(t, text, html.UnescapeString(shown))
		}
		for fragment := range strings.SplitSeq(shown, Ellipsis) {
			var found bool
			_, text, found = strings.Cut(text, html.UnescapeString(fragment))
			require.True(t, found, "%q is not next in the text", fragment)
		}
	})
}
