package pattern

import (
	"context"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"dowse/internal/pace"
)

// isForeignWordCharacter reports a character of \w that Go's \b takes for none.
func isForeignWordCharacter(c rune) bool {
	return c >= utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c))
}

// needsWordMatcher reports whether Go's matcher would get the word boundaries in s
// wrong, or might take too long to go without interruption.
func (r *Regexp) needsWordMatcher(s string) bool {
	return r.wordBoundaries && strings.ContainsFunc(s, isForeignWordCharacter) ||
		len(s)*r.size > maxSteps && len(s)*len(r.program().Inst) > maxSteps
}

// looksBack reports whether a match depends on the text before it.
func (r *Regexp) looksBack() bool {
	return slices.ContainsFunc(r.program().Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyEndLine|syntax.EmptyEndText) != 0
	})
}

// wordMatcher runs Go's compiled program with Unicode's word boundaries. It follows
// all alternatives at once (Pike's method), and so takes linear time.
type wordMatcher struct {
	*Regexp
	program *syntax.Prog
	work    pace.Counter
	text    string
	// visited has, for each instruction, the last step in which a thread reached it.
	visited []int
	step    int
}

// thread waits at an instruction, with the offsets of the groups that it has passed.
type thread struct {
	at      uint32
	offsets []int
}

// findEach is Find by one match at a time, with a wordMatcher if own is set.
func (r *Regexp) findEach(ctx context.Context, s string, from, limit int, own bool) (matches [][]int, _ error) {
	m := wordMatcher{Regexp: r, program: r.program(), work: pace.Counter{Ctx: ctx}, text: s}
	find := m.findByGo
	if own {
		find, m.visited = m.find, make([]int, len(m.program.Inst))
	}
	for from <= len(s) && len(matches) < limit && !m.work.Stop(len(s)-from) {
		match := find(from)
		if match == nil {
			break
		}
		if matches, from = append(matches, match), match[1]; match[0] == from {
			_, size := utf8.DecodeRuneInString(s[from:])
			from += max(size, 1)
		}
	}
	return matches, m.work.Err
}

func (m *wordMatcher) findByGo(offset int) []int {
	match := m.re.FindStringSubmatchIndex(m.text[offset:])
	for i, at := range match {
		if at >= 0 {
			match[i] += offset
		}
	}
	return match
}

// find returns the first match that starts at or after an offset, or nil.
func (m *wordMatcher) find(offset int) (match []int) {
	var threads, next []thread
	unset := slices.Repeat([]int{-1}, 2+2*m.groups())
	prefix, _ := m.program.Prefix()
	for m.step++; (match == nil || len(threads) > 0) && !m.work.Stop(1+len(threads)); {
		if len(threads) == 0 {
			skipped := strings.Index(m.text[offset:], prefix)
			if skipped < 0 {
				break
			}
			offset += skipped
			m.step++
		}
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
