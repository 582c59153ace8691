package function

import (
	"strings"
	"sync"
	"unicode/utf8"

	"dowse/sql/types"
	"dowse/sql/types/pattern"
)

func init() {
	for _, t := range []*types.Type{types.Text, types.Name, types.Bpchar} {
		for negation, flip := range map[string]int64{"": 0, "!": 1} {
			for star, flags := range map[string]string{"": "", "*": "i"} {
				Define(negation+"~~"+star+forType(t, "(T, text) bool"), like(flags != "", flip))
				Define(negation+"~"+star+forType(t, "(T, text) bool"), Binary(func(c *Call, s, source string) (int64, error) {
					matched, err := c.matches(s, source, flags)
					return truth(matched) ^ flip, err
				}))
			}
		}
	}
	Define("like_escape(text, text) text", try2(pattern.RewriteEscape))
	Define("similar_to_escape(text, text) text", try2(pattern.SimilarToRegexp))
	Define("similar_to_escape(text) text", try1(func(s string) (string, error) { return pattern.SimilarToRegexp(s, `\`) }))
	Define("substring(text, text) text", Binary((*Call).firstMatch))
	Define("substring(text, text, text) text", Ternary(func(c *Call, s, similar, escape string) (string, error) {
		source, err := pattern.SimilarToRegexp(similar, escape)
		if err != nil {
			return "", err
		}
		return c.firstMatch(s, source)
	}))

	Define("regexp_like(text, text, text = ) bool", Ternary(func(c *Call, s, source, flags string) (int64, error) {
		if err := refuseGlobal("regexp_like", flags); err != nil {
			return 0, err
		}
		matched, err := c.matches(s, source, flags)
		return truth(matched), err
	}))
	Define("regexp_match(text, text, text = ) text[]", Ternary(func(c *Call, s, source, flags string) (string, error) {
		matches, err := c.find("regexp_match", s, source, flags, 0, 1)
		if err != nil || len(matches) == 0 {
			return "", orNull(err)
		}
		return groupsOf(s, matches[0]).Str, nil
	}))
	defineList("regexp_matches(text, text, text = ) text[]", keepingPattern(regexpMatches))
	Define("regexp_split_to_array(text, text, text = ) text[]", listAsArray(regexpSplit))
	defineList("regexp_split_to_table(text, text, text = ) text", keepingPattern(regexpSplit))
	Define("regexp_count(text, text, int4 = 1, text = ) int4", General(regexpCount))
	Define("regexp_instr(text, text, int4 = 1, int4 = 1, int4 = 0, text = , int4 = 0) int4", General(regexpInstr))
	Define("regexp_substr(text, text, int4 = 1, int4 = 1, text = , int4 = 0) text", General(regexpSubstr))
	for _, more := range []string{"", ", text", ", int4", ", int4, int4", ", int4, int4, text"} {
		Define("regexp_replace(text, text, text"+more+") text", General(regexpReplace))
	}
}

func like(ignoreCase bool, flip int64) Kernel {
	return Binary(func(c *Call, s, source string) (int64, error) {
		compiled, err := remember(c, source, func() (*pattern.Like, error) { return pattern.CompileLike(source, ignoreCase) })
		if err != nil {
			return 0, err
		}
		matched, err := compiled.Matches(c.ctx(), s)
		return truth(matched) ^ flip, err
	})
}

// orNull is for a search that failed or found nothing.
func orNull(err error) error {
	if err == nil {
		return ErrNull
	}
	return err
}

func (c *Call) regexp(source, flags string) (*pattern.Regexp, error) {
	return remember(c, [2]string{source, flags}, func() (*pattern.Regexp, error) { return pattern.CompileRegexp(source, flags) })
}

// keepingPattern hands the compiled pattern from one call of a set to the next, since
// each input row gets a Call of its own.
func keepingPattern(compute list) list {
	var states sync.Pool
	return func(c *Call, args []types.Value) ([]types.Value, error) {
		c.State = states.Get()
		defer func() { states.Put(c.State) }()
		return compute(c, args)
	}
}

func (c *Call) matches(s, source, flags string) (bool, error) {
	re, err := c.regexp(source, flags)
	if err != nil {
		return false, err
	}
	return re.Matches(c.ctx(), s)
}

func refuseGlobal(name, flags string) error {
	if name != "" && strings.Contains(flags, "g") {
		return errParameter(`%s() does not support the "global" option`, name)
	}
	return nil
}

// find returns up to limit matches from a byte offset on. The flag g is refused if
// the function is named.
func (c *Call) find(name, s, source, flags string, from, limit int) ([][]int, error) {
	if err := refuseGlobal(name, flags); err != nil {
		return nil, err
	}
	re, err := c.regexp(source, flags)
	if err != nil {
		return nil, err
	}
	return re.Find(c.ctx(), s, from, limit)
}

// group returns a match's group, where 0 is all of it.
func group(s string, match []int, n int) types.Value {
	if 2*n >= len(match) || match[2*n] < 0 {
		return types.Null
	}
	return types.Value{Str: s[match[2*n]:match[2*n+1]]}
}

// groupsOf returns a match's groups, or the match itself if there are none.
func groupsOf(s string, match []int) types.Value {
	var groups []types.Value
	for n := min(1, len(match)/2-1); n < len(match)/2; n++ {
		groups = append(groups, group(s, match, n))
	}
	return types.NewArray(types.Text, groups)
}

func (c *Call) firstMatch(s, source string) (string, error) {
	matches, err := c.find("", s, source, "", 0, 1)
	if len(matches) > 0 {
		if found := group(s, matches[0], min(1, len(matches[0])/2-1)); !found.Null {
			return found.Str, err
		}
	}
	return "", orNull(err)
}

func matchLimit(flags string) int {
	if strings.Contains(flags, "g") {
		return -1
	}
	return 1
}

func regexpMatches(c *Call, args []types.Value) (arrays []types.Value, err error) {
	matches, err := c.find("", args[0].Str, args[1].Str, args[2].Str, 0, matchLimit(args[2].Str))
	for _, match := range matches {
		arrays = append(arrays, groupsOf(args[0].Str, match))
	}
	return arrays, err
}

func regexpSplit(c *Call, args []types.Value) (parts []types.Value, err error) {
	s, start := args[0].Str, 0
	matches, err := c.find("regexp_split", s, args[1].Str, args[2].Str, 0, -1)
	for _, match := range matches {
		if match[0] < len(s) && match[1] > start {
			parts, start = append(parts, types.Value{Str: s[start:match[0]]}), match[1]
		}
	}
	return append(parts, types.Value{Str: s[start:]}), err
}

func checkAtLeast(parameter string, value, least int64) error {
	if value < least {
		return errParameter(`invalid value for parameter "%s": %d`, parameter, value)
	}
	return nil
}

// findFrom is find from a character position, counted from 1.
func (c *Call) findFrom(name string, args []types.Value, start int64, flags string, limit int) ([][]int, error) {
	if err := checkAtLeast("start", start, 1); err != nil {
		return nil, err
	}
	skipped := types.CharOffset(args[0].Str, int(start-1))
	matches, err := c.find(name, args[0].Str, args[1].Str, flags, skipped, limit)
	if skipped == len(args[0].Str) && start-1 > countCharacters(args[0].Str) {
		return nil, err
	}
	return matches, err
}

func regexpCount(c *Call, args []types.Value) (types.Value, error) {
	matches, err := c.findFrom("regexp_count", args, args[2].Int, args[3].Str, -1)
	return types.Value{Int: int64(len(matches))}, err
}

// nthGroup returns the offsets of the group that regexp_instr and
// regexp_substr are asked for, or nil. Their last two arguments agree.
func (c *Call) nthGroup(name string, args []types.Value) ([]int, error) {
	n, flags, wanted := args[3].Int, args[len(args)-2].Str, args[len(args)-1].Int
	if err := checkAtLeast("n", n, 1); err != nil {
		return nil, err
	}
	if err := checkAtLeast("subexpr", wanted, 0); err != nil {
		return nil, err
	}
	matches, err := c.findFrom(name, args, args[2].Int, flags, int(n))
	if len(matches) < int(n) {
		return nil, err
	}
	match := matches[n-1]
	if wanted == 1 && len(match) == 2 {
		wanted = 0
	}
	if group(args[0].Str, match, int(wanted)).Null {
		return nil, err
	}
	return match[2*wanted:], err
}

func regexpInstr(c *Call, args []types.Value) (types.Value, error) {
	if args[4].Int&^1 != 0 {
		return types.Null, errParameter(`invalid value for parameter "endoption": %d`, args[4].Int)
	}
	offsets, err := c.nthGroup("regexp_instr", args)
	if offsets == nil {
		return types.Value{}, err
	}
	return types.Value{Int: 1 + int64(utf8.RuneCountInString(args[0].Str[:offsets[args[4].Int]]))}, err
}

func regexpSubstr(c *Call, args []types.Value) (types.Value, error) {
	offsets, err := c.nthGroup("regexp_substr", args)
	return group(args[0].Str, offsets, 0), err
}

func regexpReplace(c *Call, args []types.Value) (types.Value, error) {
	flags, start := "", int64(1)
	if last := len(args) - 1; last > 2 && c.Args[last].Type != types.Int4 {
		flags, args = args[last].Str, args[:last]
	}
	if len(args) > 3 {
		start = args[3].Int
	}
	only := matchLimit(flags) // the one match to replace, or -1
	if len(args) > 4 {
		if err := checkAtLeast("n", args[4].Int, 0); err != nil {
			return types.Null, err
		}
		if only = int(args[4].Int); only == 0 {
			only = -1
		}
	}
	matches, err := c.findFrom("", args, start, flags, only)
	matches = matches[min(max(only-1, 0), len(matches)):]
	if err := c.makeRoom(int64(len(matches)) * int64(len(args[2].Str)-2*strings.Count(args[2].Str, `\`))); err != nil {
		return types.Null, err
	}
	s, result, copied := args[0].Str, c.scratch(), 0
	for _, match := range matches {
		if result, err = expand(append(result, s[copied:match[0]]...), args[2].Str, s, match); err != nil {
			break
		}
		copied = match[1]
	}
	return types.Value{Str: c.keep(append(result, s[copied:]...))}, err
}

// expand appends a replacement, in which \1 to \9 are groups and \& the match.
func expand(dst []byte, replacement, s string, match []int) ([]byte, error) {
	for replacement != "" {
		piece, used := replacement[:1], 1
		if len(replacement) > 1 && piece == `\` {
			if n := strings.IndexByte("&123456789", replacement[1]); n >= 0 {
				piece, used = group(s, match, n).Str, 2
			} else if replacement[1] == '\\' {
				used = 2
			}
		}
		if err := checkSize(int64(len(dst) + len(piece))); err != nil {
			return nil, err
		}
		dst, replacement = append(dst, piece...), replacement[used:]
	}
	return dst, nil
}
