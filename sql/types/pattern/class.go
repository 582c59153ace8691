package pattern

import (
	"regexp/syntax"
	"unicode/utf8"
)

// classMatcher finds the matches of a pattern such as \s+ or [,;] in one pass. Most
// splits and replacements use one, and Go's matcher starts anew for each match.
type classMatcher struct {
	class syntax.Inst
	ascii [utf8.RuneSelf]bool
	// runs is set if a match takes all the class's characters that follow.
	runs bool
}

// newClassMatcher returns nil for a pattern of any other form.
func newClassMatcher(tree *syntax.Regexp) *classMatcher {
	m := &classMatcher{runs: tree.Op == syntax.OpPlus && tree.Flags&syntax.NonGreedy == 0}
	if m.runs {
		tree = tree.Sub[0]
	}
	isCharacter := tree.Op == syntax.OpLiteral && len(tree.Rune) == 1
	if !isCharacter && tree.Op != syntax.OpCharClass {
		return nil
	}
	m.class = syntax.Inst{Op: syntax.InstRune, Rune: tree.Rune, Arg: uint32(tree.Flags & syntax.FoldCase)}
	for c := range m.ascii {
		m.ascii[c] = m.class.MatchRune(rune(c))
	}
	return m
}

// findAll returns the start and end of up to limit matches.
func (m *classMatcher) findAll(s string, limit int) [][]int {
	offsets := make([]int, 0, 16)
	for at, c := range s {
		if c < utf8.RuneSelf && !m.ascii[c] || c >= utf8.RuneSelf && !m.class.MatchRune(c) {
			continue
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		if last := len(offsets) - 1; m.runs && last > 0 && offsets[last] == at {
			offsets[last] += size
		} else if len(offsets) < 2*limit {
			offsets = append(offsets, at, at+size)
		} else {
			break
		}
	}
	matches := make([][]int, len(offsets)/2)
	for i := range matches {
		matches[i] = offsets[2*i : 2*i+2 : 2*i+2]
	}
	return matches
}
