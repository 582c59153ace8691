package pattern

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"dowse/internal/lazy"
	"dowse/sql/sqlerr"
)

// translator rewrites one of Postgres's advanced regular expressions in Go's syntax.
type translator struct {
	rest string
	out  []byte

	ignoreCase, expanded, literal bool
	dotStopsAtLine, lineAnchors   bool

	lazy, wordBoundaries bool // what the pattern was found to use
}

func (t *translator) setFlag(flag rune) bool {
	switch flag {
	case 'i', 'c':
		t.ignoreCase = flag == 'i'
	case 'x', 't':
		t.expanded = flag == 'x'
	case 'q':
		t.literal = true
	case 'm', 'n', 'p', 'w', 's':
		t.dotStopsAtLine, t.lineAnchors = flag != 's' && flag != 'w', flag != 's' && flag != 'p'
	default:
		return false
	}
	return true
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) write(s string) { t.out = append(t.out, s...) }

var embeddedFlags = lazy.Regexp(`^\(\?([a-z]+)\)`)

func (t *translator) translate() (string, error) {
	t.literal = t.literal || t.take("***=")
	if !t.literal {
		t.take("***:")
		if flags := embeddedFlags().FindStringSubmatch(t.rest); flags != nil && t.take(flags[0]) {
			if strings.ContainsFunc(flags[1], func(flag rune) bool { return !t.setFlag(flag) }) {
				return "", errInvalid("invalid embedded option")
			}
		}
	}
	if t.literal {
		t.out, t.rest = []byte(regexp.QuoteMeta(t.rest)), ""
	}
	for t.rest != "" {
		if err := t.token(); err != nil {
			return "", err
		}
	}
	flags := ""
	for i, on := range []bool{t.ignoreCase, !t.dotStopsAtLine, t.lineAnchors} {
		if on {
			flags += "(?" + "ism"[i:i+1] + ")"
		}
	}
	return flags + string(t.out), nil
}

func (t *translator) token() error {
	switch {
	case t.take("(?=") || t.take("(?!") || t.take("(?<=") || t.take("(?<!"):
		return sqlerr.Unsupported("lookahead or lookbehind in a regular expression")
	case t.take("(?:"):
		t.write("(?:")
	case t.take("(?#"):
		_, t.rest, _ = strings.Cut(t.rest, ")")
	case t.take("(?"):
		return errInvalid("quantifier operand invalid")
	case t.take("[[:<:]]"):
		return t.constraint('m')
	case t.take("[[:>:]]"):
		return t.constraint('M')
	case t.take("["):
		return t.bracket()
	case t.take(`\`):
		return t.escape(false)
	case t.expanded && t.take("#"):
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	case t.take(".*){1,1}?"): // what SimilarToRegexp puts before its group
		t.write(".*?)")
		t.lazy = true
	default:
		r := t.next()
		if !t.expanded || !unicode.IsSpace(r) {
			t.out = utf8.AppendRune(t.out, r)
		}
		t.lazy = t.lazy || strings.ContainsRune("*+?}", r) && strings.HasPrefix(t.rest, "?")
	}
	return nil
}

// classes are the insides of brackets, by POSIX name and by escape letter.
var classes = map[string]string{
	"alpha": `\pL`, "alnum": `\pL\p{Nd}`, "digit": `0-9`, "upper": `\p{Lu}`, "lower": `\p{Ll}`, "word": `\pL\p{Nd}_`,
	"space": `\s\v\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200A}\x{2028}\x{2029}\x{205F}\x{3000}`, "blank": ` \t`,
	"punct": `\pP\pS`, "xdigit": `0-9a-fA-F`, "cntrl": `\p{Cc}`, "ascii": `\x00-\x7F`,
	"graph": `\pL\pM\pN\pP\pS`, "print": `\pL\pM\pN\pP\pS\p{Zs}`,
}

var classEscapes = map[rune]string{'d': "digit", 's': "space", 'w': "word"}

var characterEscapes = map[rune]rune{'a': 7, 'b': 8, 'B': '\\', 'e': 27, 'f': 12, 'n': 10, 'r': 13, 't': 9, 'v': 11}

// A \m or \M is a plain word boundary when a word is sure to be on its far side.
var (
	startsWithWord = lazy.Regexp(`^(?:[\pL\w]|\\[wd]|\((?:\?:)?[\pL\w]+(?:\|[\pL\w]+)*\))(?:[^*?{]|$)`)
	endsWithWord   = lazy.Regexp(`(?:(?:^|[^\\])[\pL\w]|\\p\{Nd\}_\]|\[0-9\]|\((?:\?:)?[\pL\w]+(?:\|[\pL\w]+)*\))\+?$`)
)

func (t *translator) escape(inBracket bool) error {
	if t.rest == "" {
		return errInvalid(`invalid escape \ sequence`)
	}
	r := t.next()
	class, isClass := classes[classEscapes[unicode.ToLower(r)]]
	switch {
	case r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r):
		t.character(r)
	case characterEscapes[r] != 0:
		t.character(characterEscapes[r])
	case r == 'x' || r == 'u' || r == 'U' || r == '0':
		return t.codePoint(r)
	case isClass && !inBracket && unicode.IsLower(r):
		t.write("[" + class + "]")
	case isClass && !inBracket:
		t.write("[^" + class + "]")
	case isClass && unicode.IsLower(r):
		t.write(class)
	case isClass && r != 'W':
		t.write(`\` + string(r))
	case isClass:
		return sqlerr.Unsupported(`\W inside brackets`)
	case inBracket:
		return errInvalid(`invalid escape \ sequence`)
	default:
		return t.constraint(r)
	}
	return nil
}

func (t *translator) constraint(r rune) error {
	switch {
	case r == 'A':
		t.write(`\A`)
	case r == 'Z':
		t.write(`\z`)
	case r == 'Y':
		t.out, t.wordBoundaries = append(t.out, `\B`...), true
	case r == 'y' || r == 'm' && startsWithWord().MatchString(t.rest) || r == 'M' && endsWithWord().Match(t.out):
		t.out, t.wordBoundaries = append(t.out, `\b`...), true
	case r == 'm' || r == 'M':
		return sqlerr.Unsupported(`\%c away from a word character`, r)
	case unicode.IsDigit(r):
		return sqlerr.Unsupported("a back reference in a regular expression")
	default:
		return errInvalid(`invalid escape \ sequence`)
	}
	return nil
}

func (t *translator) character(r rune) { t.out = fmt.Appendf(t.out, `\x{%X}`, r) }

// codePoint reads the digits after \x, \u, \U or \0.
func (t *translator) codePoint(kind rune) error {
	base, digits, prefix := 16, "0123456789abcdefABCDEF", ""
	if kind == '0' {
		base, digits, prefix = 8, digits[:8], "0"
	}
	length := min(len(t.rest)-len(strings.TrimLeft(t.rest, digits)), map[rune]int{'x': 255, 'u': 4, 'U': 8, '0': 2}[kind])
	code, err := strconv.ParseInt(prefix+t.rest[:length], base, 32)
	if err != nil || code > unicode.MaxRune {
		return errInvalid(`invalid escape \ sequence`)
	}
	t.rest = t.rest[length:]
	t.character(rune(code))
	return nil
}

// bracket reads what follows an opening bracket.
func (t *translator) bracket() error {
	t.write("[")
	if t.take("^") {
		if t.write("^"); t.dotStopsAtLine {
			t.write(`\n`)
		}
	}
	for first := true; first || !t.take("]"); first = false {
		switch {
		case t.rest == "":
			return errInvalid("brackets [] not balanced")
		case t.take("[:"):
			var name string
			if name, t.rest, _ = strings.Cut(t.rest, ":]"); classes[name] == "" {
				return errInvalid("invalid character class")
			}
			t.write(classes[name])
		case t.take("[.") || t.take("[="):
			return sqlerr.Unsupported("a collating element in a regular expression")
		case t.take(`\`):
			if err := t.escape(true); err != nil {
				return err
			}
		case !first && t.take("-"):
			t.write("-")
		default:
			t.character(t.next())
		}
	}
	t.write("]")
	return nil
}
