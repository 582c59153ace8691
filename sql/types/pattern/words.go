package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isForeignWordCharacter reports a character of \w that Go's \b takes for none.
func isForeignWordCharacter(c rune) bool {
	return c >= utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c))
}

// needsWordMatcher reports whether Go's word boundaries would be wrong in s.
func (r *Regexp) needsWordMatcher(s string) bool {
	return r.program != nil && strings.ContainsFunc(s, isForeignWordCharacter)
}

// wordMatcher runs Go's compiled program with Unicode's word boundaries. It follows
// all alternatives at once (Pike's method), and so takes linear time.
type wordMatcher struct {
	*Regexp
	text string
	// visited has, for each instruction, the last step in which a thread reached it.
	visited []int
	step    int
}

// thread waits at an instruction, with the offsets of the groups that it has passed.
type thread struct {
	at      uint32
	offsets []int
}

// findWords is Find for a text that needs a wordMatcher.
func (r *Regexp) findWords(s string, limit int) (matches [][]int) {
	m := wordMatcher{Regexp: r, text: s, visited: make([]int, len(r.program.Inst))}
	for from := 0; from <= len(s) && len(matches) < limit; {
		match := m.find(from)
		if match == nil {
			break
		}
		if matches, from = append(matches, match), match[1]; match[0] == from {
			_, size := utf8.DecodeRuneInString(s[from:])
			from += max(size, 1)
		}
	}
	return matches
}

// find returns the first match that starts at or after an offset, or nil.
func (m *wordMatcher) find(offset int) (match []int) {
	var threads, next []thread
	unset := slices.Repeat([]int{-1}, 2+2*m.Groups())
	for m.step++; match == nil || len(threads) > 0; {
		if match == nil {
			threads = m.follow(threads, thread{uint32(m.program.Start), withOffset(unset, 0, offset)}, offset)
		}
		c, size := utf8.DecodeRuneInString(m.text[offset:])
		m.step++
		for _, t := range threads {
			inst := &m.program.Inst[t.at]
			if match != nil && t.offsets[0] > match[0] {
				continue
			}
			if inst.Op == syntax.InstMatch {
				if match = withOffset(t.offsets, 1, offset); m.lazy {
					break // the rest are worse alternatives
				}
			} else if size > 0 && inst.MatchRune(c) {
				next = m.follow(next, thread{inst.Out, t.offsets}, offset+size)
			}
		}
		if size == 0 {
			break
		}
		threads, next, offset = next, threads[:0], offset+size
	}
	return match
}

func withOffset(offsets []int, i, offset int) []int {
	offsets = slices.Clone(offsets)
	offsets[i] = offset
	return offsets
}

// follow appends the threads that t becomes without reading a character, best first.
func (m *wordMatcher) follow(threads []thread, t thread, offset int) []thread {
	for m.visited[t.at] != m.step {
		m.visited[t.at] = m.step
		here, inst := t.at, &m.program.Inst[t.at]
		switch t.at = inst.Out; inst.Op {
		case syntax.InstNop:
		case syntax.InstAlt, syntax.InstAltMatch:
			threads, t.at = m.follow(threads, t, offset), inst.Arg
		case syntax.InstCapture:
			t.offsets = withOffset(t.offsets, int(inst.Arg), offset)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^m.holdsAt(offset) != 0 {
				return threads
			}
		case syntax.InstFail:
			return threads
		default:
			return append(threads, thread{here, t.offsets})
		}
	}
	return threads
}

// holdsAt returns the anchors and boundaries that hold at an offset.
func (m *wordMatcher) holdsAt(offset int) syntax.EmptyOp {
	standIn := func(c rune, size int) rune {
		if size == 0 {
			return -1
		} else if isForeignWordCharacter(c) {
			return 'a'
		}
		return c
	}
	return syntax.EmptyOpContext(standIn(utf8.DecodeLastRuneInString(m.text[:offset])), standIn(utf8.DecodeRuneInString(m.text[offset:])))
}
