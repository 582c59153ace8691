package pattern

import (
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"dowse/sql/sqlerr"
)

const (
	// maxOffsets bounds the memory that the matches in one text take.
	maxOffsets      = 1 << 24
	maxPatternBytes = 1 << 20
	// Go's matcher cannot be interrupted, so one call of it gets at most maxSteps,
	// of characters by instructions, or all matches in at most maxScanned bytes.
	maxSteps, maxScanned = 1 << 25, 4 << 10
	// maxRepeats is how many copies of an instruction Go lets counts such as {3} make.
	maxRepeats = 1000
)

// Regexp is a compiled regular expression.
type Regexp struct {
	// Global is the flag g.
	Global bool

	re *regexp.Regexp
	// afterCharacter matches any one character and then re. It is only set if re
	// can match nothing.
	afterCharacter *regexp.Regexp
	// program is re for a wordMatcher, and size about the most instructions that it can have.
	program              func() *syntax.Prog
	size                 int
	lazy, wordBoundaries bool
	// class is re, if that is one character of a class or a run of them, and else nil.
	class  func() *classMatcher
	needle func() needle
}

// CompileRegexp compiles a pattern with flags such as i and g.
func CompileRegexp(pattern, flags string) (*Regexp, error) {
	if len(pattern) > maxPatternBytes {
		return nil, errInvalid("regular expression is too complex")
	}
	t := translator{rest: pattern}
	for _, flag := range flags {
		if flag != 'g' && !t.setFlag(flag) {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	source, err := t.translate()
	if err != nil {
		return nil, err
	}
	r := &Regexp{Global: strings.Contains(flags, "g"), lazy: t.lazy, wordBoundaries: t.wordBoundaries, size: len(source)}
	if r.re, err = regexp.Compile(source); err == nil && r.re.MatchString("") {
		r.afterCharacter, err = regexp.Compile(`\A(?s:.)(?:` + source + `)`)
	}
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		reason, known := reasons[failure.Code]
		if !known {
			reason = string(failure.Code)
		}
		return nil, errInvalid(reason)
	}
	if !t.lazy {
		r.re.Longest()
	}
	if strings.Contains(pattern, "{") {
		r.size *= maxRepeats
	}
	tree := func() *syntax.Regexp {
		parsed, _ := syntax.Parse(source, syntax.Perl) // it has just compiled
		return parsed.Simplify()
	}
	r.program = sync.OnceValue(func() *syntax.Prog {
		program, _ := syntax.Compile(tree())
		return program
	})
	r.class = sync.OnceValue(func() *classMatcher { return newClassMatcher(tree()) })
	r.needle = sync.OnceValue(func() needle { return longestNeedle(tree()) })
	return r, err
}

var reasons = map[syntax.ErrorCode]string{
	syntax.ErrMissingParen:          "parentheses () not balanced",
	syntax.ErrUnexpectedParen:       "parentheses () not balanced",
	syntax.ErrMissingRepeatArgument: "quantifier operand invalid",
	syntax.ErrInvalidRepeatOp:       "quantifier operand invalid",
	syntax.ErrInvalidRepeatSize:     "invalid repetition count(s)",
	syntax.ErrInvalidCharRange:      "invalid character range",
}

func errInvalid(reason string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

// groups returns the number of capturing groups.
func (r *Regexp) groups() int { return r.re.NumSubexp() }

// Matches reports whether s contains a match.
func (r *Regexp) Matches(ctx context.Context, s string) (bool, error) {
	if !r.needle().mayBeIn(s) {
		return false, nil
	}
	if r.needsWordMatcher(s) {
		matches, err := r.findEach(ctx, s, 0, 1, true)
		return matches != nil, err
	}
	return r.re.MatchString(s), nil
}

// Find returns up to limit matches, all if it is negative, that start at or after
// an offset. Anchors and word boundaries still see the text before it. Each match is
// the byte offsets of its start and end and then of its groups', -1 for an unused one.
func (r *Regexp) Find(ctx context.Context, s string, from, limit int) (found [][]int, err error) {
	allowed := maxOffsets / (2 + 2*r.groups())
	if limit < 0 || limit > allowed {
		limit = allowed + 1
	}
	own := r.needsWordMatcher(s)
	singly := own || from > 0 || limit > 1 && len(s) > maxScanned
	if limit > 1 && from == 0 && !r.lazy && r.class() != nil {
		found = r.class().findAll(s, limit)
	} else if !singly {
		found = r.re.FindAllStringSubmatchIndex(s, limit)
	} else if found, err = r.findEach(ctx, s, from, limit, own || r.looksBack()); err != nil {
		return nil, err
	}
	if len(found) > allowed {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "too many regular expression matches")
	}
	if r.afterCharacter == nil || limit == 1 || singly {
		return found, nil
	}
	// Go skips an empty match that touches the one before it; Postgres does not.
	var matches [][]int
	for i, match := range found {
		matches = append(matches, match)
		end := match[1]
		if match[0] == end || i+1 < len(found) && found[i+1][0] == end {
			continue
		}
		_, size := utf8.DecodeLastRuneInString(s[:end])
		if empty := r.afterCharacter.FindStringSubmatchIndex(s[end-size:]); empty != nil && empty[1] == size {
			for j, offset := range empty {
				if offset >= 0 {
					empty[j] = end
				}
			}
			matches = append(matches, empty)
		}
	}
	if len(matches) > limit && limit <= allowed {
		matches = slices.Clip(matches[:limit])
	}
	return matches, nil
}
