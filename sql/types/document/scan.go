package document

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"dowse/sql/sqlerr"
	"dowse/sql/types/numeric"
)

// MaxDepth limits how deeply arrays and objects nest.
const MaxDepth = 2000

// ErrTooDeep refuses input nested past a limit.
func ErrTooDeep() error { return sqlerr.New(sqlerr.StatementTooComplex, "stack depth limit exceeded") }

// maxSize limits a Binary and its text; a Member being read counts as memberSize.
const maxSize, memberSize = 1<<30 - 1, 32

func errTooLarge() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "total size of jsonb elements exceeds the maximum of %d bytes", maxSize)
}

const blanks = " \t\n\r"

// scanner reads JSON text. It checks the grammar and nothing else.
type scanner struct {
	rest  string
	depth int
}

func errInvalid(detail string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail(detail, args...)
}

func (s *scanner) skipBlanks() {
	for s.rest != "" && s.rest[0] <= ' ' && strings.IndexByte(blanks, s.rest[0]) >= 0 {
		s.rest = s.rest[1:]
	}
}

func (s *scanner) peek() byte {
	if s.skipBlanks(); s.rest == "" {
		return 0
	}
	return s.rest[0]
}

func (s *scanner) take(c byte) bool {
	found := s.peek() == c
	if found {
		s.rest = s.rest[1:]
	}
	return found
}

func (s *scanner) expected(what string) error {
	if s.peek() == 0 {
		return errInvalid("The input string ended unexpectedly.")
	}
	found, _ := utf8.DecodeRuneInString(s.rest)
	return errInvalid(`Expected %s, but found "%c".`, what, found)
}

func (s *scanner) finish(err error) error {
	if s.skipBlanks(); err == nil && s.rest != "" {
		return s.expected("end of input")
	}
	return err
}

// members reads an array or object, calling visit to read each value. A key
// keeps its quotes and escapes.
func (s *scanner) members(visit func(key string) error) (err error) {
	closer := s.rest[0] + 2
	if s.rest, s.depth = s.rest[1:], s.depth+1; s.depth > MaxDepth {
		return ErrTooDeep()
	}
	for first := true; !s.take(closer); first = false {
		if !first && !s.take(',') {
			return s.expected(fmt.Sprintf(`"," or "%c"`, closer))
		}
		var key string
		if closer == '}' {
			if s.peek() != '"' {
				return s.expected("string")
			} else if key, err = s.scalar(); err != nil {
				return err
			} else if !s.take(':') {
				return s.expected(`":"`)
			}
		}
		if err := visit(key); err != nil {
			return err
		}
	}
	s.depth--
	return nil
}

// value reads any value and returns its text.
func (s *scanner) value() (string, error) {
	if c := s.peek(); c != '[' && c != '{' {
		return s.scalar()
	}
	start := s.rest
	err := s.members(func(string) error {
		_, err := s.value()
		return err
	})
	return start[:len(start)-len(s.rest)], err
}

func isTokenByte(c byte) bool {
	return c-'0' < 10 || c|0x20-'a' < 26 || c == '-' || c == '+' || c == '.' || c == '_' || c >= utf8.RuneSelf
}

func (s *scanner) scalar() (token string, err error) {
	end := 0
	if s.peek() == '"' {
		end, err = stringLength(s.rest)
	} else {
		for end < len(s.rest) && isTokenByte(s.rest[end]) {
			end++
		}
		if token = s.rest[:end]; token == "" {
			err = s.expected("JSON value")
		} else if token != "true" && token != "false" && token != "null" && !IsNumber(token) {
			err = errInvalid(`Token "%s" is invalid.`, token)
		}
	}
	token, s.rest = s.rest[:end], s.rest[end:]
	return token, err
}

func stringLength(s string) (int, error) {
	for i := 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			return i + 1, nil
		case c < ' ':
			return 0, errInvalid("Character with value 0x%02x must be escaped.", c)
		case c == '\\' && i+1 < len(s):
			if i++; s[i] == 'u' && hexUnit(s[i+1:]) < 0 {
				return 0, errInvalid(`"\u" must be followed by four hexadecimal digits.`)
			} else if s[i] != 'u' && strings.IndexByte(escapeLetters, s[i]) < 0 {
				bad, _ := utf8.DecodeRuneInString(s[i:])
				return 0, errInvalid(`Escape sequence "\%c" is invalid.`, bad)
			}
		}
	}
	return 0, errInvalid(`Token "%s" is invalid.`, s)
}

// IsNumber reports whether s is a number by JSON's grammar.
func IsNumber(s string) bool {
	digits := func() int {
		before := len(s)
		for s != "" && s[0]-'0' < 10 {
			s = s[1:]
		}
		return before - len(s)
	}
	s = strings.TrimPrefix(s, "-")
	if zero, n := strings.HasPrefix(s, "0"), digits(); n == 0 || zero && n > 1 {
		return false
	}
	if strings.HasPrefix(s, ".") {
		if s = s[1:]; digits() == 0 {
			return false
		}
	}
	if s == "" || s[0]|0x20 != 'e' {
		return s == ""
	}
	if s = s[1:]; s != "" && (s[0] == '+' || s[0] == '-') {
		s = s[1:]
	}
	return digits() > 0 && s == ""
}

// The escapes other than \u, and what they stand for.
const escapeLetters, escapedBytes = `"\bfnrt/`, "\"\\\b\f\n\r\t/"

// hexUnit reads four hexadecimal digits, or gives -1.
func hexUnit(s string) rune {
	unit, err := strconv.ParseUint(s[:min(4, len(s))], 16, 16)
	if err != nil || len(s) < 4 {
		return -1
	}
	return rune(unit)
}

// unquote returns the characters of a string that the scanner has passed.
func unquote(quoted string) (string, error) {
	plain, rest, escaped := strings.Cut(quoted[1:len(quoted)-1], `\`)
	if !escaped {
		return plain, nil
	}
	result := append(make([]byte, 0, len(quoted)), plain...)
	for escaped {
		r, length := rune(0), 1
		if rest[0] != 'u' {
			r = rune(escapedBytes[strings.IndexByte(escapeLetters, rest[0])])
		} else if r, length = hexUnit(rest[1:]), len("u0000"); r == 0 {
			return "", sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
				WithDetail(`\u0000 cannot be converted to text.`)
		} else if utf16.IsSurrogate(r) {
			low, paired := strings.CutPrefix(rest[length:], `\u`)
			if r, length = utf16.DecodeRune(r, hexUnit(low)), len(`u0000\u0000`); !paired || r == utf8.RuneError {
				return "", errInvalid("Unicode low surrogate must follow a high surrogate.")
			}
		}
		plain, rest, escaped = strings.Cut(rest[length:], `\`)
		result = append(utf8.AppendRune(result, r), plain...)
	}
	return string(result), nil
}

// AppendQuoted appends s as a JSON string.
func AppendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	copied := 0
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' {
			dst, copied = append(dst, s[copied:i]...), i+1
			if known := strings.IndexByte(escapedBytes, c); known >= 0 {
				dst = append(dst, '\\', escapeLetters[known])
			} else {
				dst = fmt.Appendf(dst, `\u%04x`, c)
			}
		}
	}
	return append(append(dst, s[copied:]...), '"')
}

// Parse reads JSON text as a Binary.
func Parse(text string) (Binary, error) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.scanner, p.parts, p.open = scanner{rest: text}, p.parts[:0], p.open[:0]
	value, err := p.parse()
	return Binary(strings.Clone(string(value))), p.finish(err)
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

type parser struct {
	scanner
	parts []byte   // the values of the containers being read
	open  []Member // views of them, with their keys
}

func (p *parser) parse() (Binary, error) {
	kind := kindStartedBy(p.peek())
	if !kind.IsScalar() {
		return p.parseContainer(kind)
	}
	token, err := p.scalar()
	start := len(p.parts)
	switch {
	case err != nil:
	case kind == NullKind:
		return Null, nil
	case kind == BoolKind:
		return Bool(token == "true"), nil
	case kind == StringKind:
		token, err = unquote(token)
		p.parts = append(append(p.parts, byte(kind)), token...)
	default:
		var n numeric.Number
		n, err = numeric.Parse(token)
		p.parts = n.Append(append(p.parts, byte(kind)))
	}
	return freeze(p.parts[start:]), err
}

func (p *parser) parseContainer(kind Kind) (Binary, error) {
	first, mark := len(p.open), len(p.parts)
	err := p.members(func(key string) error {
		value, err := p.parse()
		if kind == ObjectKind && err == nil {
			key, err = unquote(key)
		}
		if p.open = append(p.open, Member{key, value}); len(p.parts)+memberSize*len(p.open) > maxSize {
			return errTooLarge()
		}
		return err
	})
	if err != nil {
		return "", err
	}
	// The container takes its members' place, so deep nesting needs no more room.
	start := len(p.parts)
	p.parts, p.open = appendContainer(p.parts, kind, p.open[first:]), p.open[:first]
	p.parts = append(p.parts[:mark], p.parts[start:]...)
	return freeze(p.parts[mark:]), nil
}

func freeze(b []byte) Binary { return Binary(unsafe.String(unsafe.SliceData(b), len(b))) }

func kindStartedBy(c byte) Kind {
	switch c {
	case '{':
		return ObjectKind
	case '[':
		return ArrayKind
	case '"':
		return StringKind
	case 't', 'f':
		return BoolKind
	case 'n':
		return NullKind
	}
	return NumberKind
}
