package tsearch

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"dowse/sql/sqlerr"
)

// scanner reads the text forms.
type scanner struct {
	typeName   string
	text, rest string
}

func (s *scanner) errSyntax() error {
	return sqlerr.New(sqlerr.SyntaxError, `syntax error in %s: "%s"`, s.typeName, s.text)
}

// more skips spaces and reports whether anything is left.
func (s *scanner) more() bool {
	s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
	return s.rest != ""
}

func (s *scanner) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// number reads digits. Too many of them give the greatest int32.
func (s *scanner) number() (int, bool) {
	digits := s.rest[:len(s.rest)-len(strings.TrimLeft(s.rest, "0123456789"))]
	s.rest = s.rest[len(digits):]
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int(n), digits != ""
}

func (s *scanner) weight() (Weight, bool) {
	if s.rest != "" {
		if w, ok := WeightOf(s.rest[0]); ok {
			s.rest = s.rest[1:]
			return w, true
		}
	}
	return 0, false
}

// word reads a quoted word, or a bare one up to a space, a colon or one of stops.
func (s *scanner) word(stops string) (string, error) {
	var word []byte
	for quoted := s.take("'"); ; s.rest = s.rest[1:] {
		switch {
		case s.rest == "" && quoted:
			return "", s.errSyntax()
		case s.take(`\`):
			if s.rest == "" {
				return "", sqlerr.New(sqlerr.SyntaxError, `there is no escaped character: "%s"`, s.text)
			}
		case s.rest == "",
			quoted && s.take("'") && !strings.HasPrefix(s.rest, "'"),
			!quoted && (strings.IndexByte(" \t\n\r\v\f"+stops, s.rest[0]) >= 0 || s.rest[0] == ':' && word != nil):
			if word == nil {
				return "", s.errSyntax()
			}
			return string(word), nil
		}
		word = append(word, s.rest[0])
	}
}

// ParseVector reads a tsvector's text form.
func ParseVector(text string) (Vector, error) {
	var list []occurrence
	for s := (scanner{"tsvector", text, text}); s.more(); {
		lexeme, err := s.word("")
		if err != nil {
			return "", err
		}
		if !s.take(":") {
			list = append(list, occurrence{lexeme: lexeme})
			continue
		}
		for another := true; another; another = s.take(",") {
			place, ok := s.number()
			if !ok {
				return "", s.errSyntax()
			} else if place == 0 {
				return "", sqlerr.New(sqlerr.SyntaxError, `wrong position info in tsvector: "%s"`, text)
			}
			w, _ := s.weight()
			list = append(list, occurrence{lexeme, positionOf(place, w)})
		}
		if before := s.rest; s.more() && s.rest == before {
			return "", s.errSyntax()
		}
	}
	return buildVector(list, maxPositions)
}

func appendQuoted(dst []byte, lexeme string) []byte {
	dst = append(dst, '\'')
	for _, c := range []byte(lexeme) {
		if dst = append(dst, c); c == '\'' || c == '\\' {
			dst = append(dst, c)
		}
	}
	return append(dst, '\'')
}

// AppendText appends the text form.
func (v Vector) AppendText(dst []byte) []byte {
	for n := range v.Len() {
		if n > 0 {
			dst = append(dst, ' ')
		}
		e := v.at(n)
		dst = appendQuoted(dst, e.Lexeme)
		for i := range e.Len() {
			dst = strconv.AppendInt(append(dst, ":,"[min(i, 1)]), int64(e.At(i).Place()), 10)
			if w := e.At(i).Weight(); w != 0 {
				dst = append(dst, w.Letter())
			}
		}
	}
	return dst
}

// Send appends the binary form: a count, and for each lexeme its bytes, a 0, a
// count and its positions.
func (v Vector) Send(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(v.Len()))
	for e := range v.All() {
		dst = append(binary.BigEndian.AppendUint16(append(append(dst, e.Lexeme...), 0), uint16(e.Len())), e.positions...)
	}
	return dst
}

// ReceiveVector reads the binary form.
func ReceiveVector(data string) (Vector, error) {
	var list []occurrence
	r := binaryReader{rest: data}
	for n := r.number(4); n > 0 && !r.bad; n-- {
		lexeme := r.lexeme()
		list = append(list, occurrence{lexeme: lexeme})
		for positions := r.number(2); positions > 0 && !r.bad; positions-- {
			list = append(list, occurrence{lexeme, Position(r.number(2))})
		}
	}
	if r.bad || r.rest != "" {
		return "", errBinary("tsvector")
	}
	return buildVector(list, maxPositions)
}

// precedence is higher for the operators that bind tighter.
var precedence = [...]int{Or: 1, And: 2, Phrase: 3, Not: 4, Operand: 5}

// AppendText appends the text form.
func (q *Query) AppendText(dst []byte) []byte { return q.appendWithin(dst, 0) }

func (q *Query) appendWithin(dst []byte, outer int) []byte {
	if q == nil {
		return dst
	}
	own := precedence[q.Op]
	switch {
	case own < outer:
		return append(q.AppendText(append(dst, "( "...)), " )"...)
	case q.Op == Not:
		return q.Right.appendWithin(append(dst, '!'), own)
	case q.Op == Operand:
		return q.appendOperand(dst)
	}
	dst = q.Left.appendWithin(dst, own)
	switch {
	case q.Op == And:
		return q.Right.appendWithin(append(dst, " & "...), own)
	case q.Op == Or:
		return q.Right.appendWithin(append(dst, " | "...), own)
	case q.Distance == 1:
		dst = append(dst, " <-> "...)
	default:
		dst = fmt.Appendf(dst, " <%d> ", q.Distance)
	}
	return q.Right.appendWithin(dst, own+1) // a phrase does not associate
}

func (q *Query) appendOperand(dst []byte) []byte {
	if dst = appendQuoted(dst, q.Lexeme); q.Prefix || q.Weights != 0 {
		dst = append(dst, ':')
	}
	if q.Prefix {
		dst = append(dst, '*')
	}
	for _, w := range []Weight{3, 2, 1, 0} {
		if q.Weights>>w&1 != 0 {
			dst = append(dst, w.Letter())
		}
	}
	return dst
}
