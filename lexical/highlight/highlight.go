// Package highlight shows where a query matched a text, as HTML.
//
// The text is escaped and otherwise kept byte for byte, however the analyzer
// normalized it: with the tags and escapes taken out, each fragment is a piece
// of the original.
//
// Start with Highlight.
package highlight

import (
	"cmp"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"dowse/lexical/analysis"
)

// Options say how much to show.
type Options struct {
	// FragmentSize is about how many characters a fragment has.
	FragmentSize int
	// MaxFragments is the most to show, or 0 for the whole text.
	MaxFragments int
	StartTag     string
	EndTag       string
}

// Ellipsis stands between fragments.
const Ellipsis = " … "

// span is a range of the text's bytes.
type span struct{ start, end int }

// mark is a run of matching tokens.
type mark struct {
	span
	terms []string
}

type fragment struct {
	span
	marks []mark
}

// Highlight returns the fragments of a text that have the most distinct terms,
// in the text's order, with those terms marked. With no match it returns the
// text's beginning. The tokens are the text's, with offsets.
func Highlight(text string, tokens *analysis.Tokens, matches func(term []byte) bool, o Options) string {
	marks := findMarks(tokens, matches)
	fragments := []fragment{{span{0, len(text)}, marks}}
	if o.MaxFragments > 0 && utf8.RuneCountInString(text) > o.FragmentSize {
		fragments = bestFragments(text, marks, o)
	}
	var out strings.Builder
	for i, f := range fragments {
		at := f.start
		if i > 0 {
			if gap := text[fragments[i-1].end:at]; strings.TrimSpace(gap) == "" {
				out.WriteString(gap)
			} else {
				out.WriteString(Ellipsis)
			}
		}
		for _, m := range f.marks {
			out.WriteString(html.EscapeString(text[at:m.start]) + o.StartTag + html.EscapeString(text[m.start:m.end]) + o.EndTag)
			at = m.end
		}
		out.WriteString(html.EscapeString(text[at:f.end]))
	}
	return out.String()
}

// findMarks joins matching tokens that touch, such as the parts of a compound.
func findMarks(tokens *analysis.Tokens, matches func(term []byte) bool) (marks []mark) {
	var found []mark
	for _, token := range tokens.Terms {
		if term := tokens.Term(&token); matches(term) && token.Start < token.End {
			found = append(found, mark{span{int(token.Start), int(token.End)}, []string{string(term)}})
		}
	}
	slices.SortFunc(found, func(a, b mark) int { return cmp.Compare(a.start, b.start) })
	for _, m := range found {
		if n := len(marks) - 1; n >= 0 && m.start <= marks[n].end {
			marks[n].end, marks[n].terms = max(marks[n].end, m.end), append(marks[n].terms, m.terms...)
		} else {
			marks = append(marks, m)
		}
	}
	return marks
}

// bestFragments groups the marks into runs that fit a fragment, and surrounds
// the best runs with as much text as there is room for.
func bestFragments(text string, marks []mark, o Options) (fragments []fragment) {
	if len(marks) == 0 {
		return []fragment{{span: span{0, wordEnd(text, 0, advance(text, 0, o.FragmentSize))}}}
	}
	for len(marks) > 0 {
		limit, n := advance(text, marks[0].start, o.FragmentSize), 1
		for n < len(marks) && marks[n].end <= limit {
			n++
		}
		fragments, marks = append(fragments, fragment{span{marks[0].start, marks[n-1].end}, marks[:n]}), marks[n:]
	}
	slices.SortStableFunc(fragments, func(a, b fragment) int {
		return cmp.Or(cmp.Compare(b.distinctTerms(), a.distinctTerms()), cmp.Compare(len(b.marks), len(a.marks)))
	})
	fragments = fragments[:min(len(fragments), o.MaxFragments)]
	slices.SortFunc(fragments, func(a, b fragment) int { return cmp.Compare(a.start, b.start) })

	floor := 0
	for i := range fragments {
		f, ceiling := &fragments[i], len(text)
		if i+1 < len(fragments) {
			ceiling = fragments[i+1].start
		}
		room := max(0, o.FragmentSize-utf8.RuneCountInString(text[f.start:f.end]))
		start := wordStart(text, max(floor, retreat(text, f.start, room/2)), f.start)
		room -= utf8.RuneCountInString(text[start:f.start])
		f.start, f.end = start, wordEnd(text, f.end, min(ceiling, advance(text, f.end, room)))
		floor = f.end
	}
	return fragments
}

func (f fragment) distinctTerms() int {
	var terms []string
	for _, m := range f.marks {
		terms = append(terms, m.terms...)
	}
	slices.Sort(terms)
	return len(slices.Compact(terms))
}

func advance(text string, at, characters int) int {
	for ; characters > 0 && at < len(text); characters-- {
		_, size := utf8.DecodeRuneInString(text[at:])
		at += size
	}
	return at
}

func retreat(text string, at, characters int) int {
	for ; characters > 0 && at > 0; characters-- {
		_, size := utf8.DecodeLastRuneInString(text[:at])
		at -= size
	}
	return at
}

// wordStart moves a cut forward to the start of a word, if one starts by limit.
func wordStart(text string, cut, limit int) int {
	if cut == 0 {
		return 0
	}
	if i := strings.IndexFunc(text[retreat(text, cut, 1):limit], unicode.IsSpace); i >= 0 {
		return advance(text, retreat(text, cut, 1)+i, 1)
	}
	return cut
}

// wordEnd moves a cut back to the end of a word, if one ends at limit or later.
func wordEnd(text string, limit, cut int) int {
	if cut == len(text) {
		return cut
	}
	if i := strings.LastIndexFunc(text[limit:advance(text, cut, 1)], unicode.IsSpace); i >= 0 {
		return limit + i
	}
	return cut
}
