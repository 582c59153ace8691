package parser

import (
	"math"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// LiteralKind is the type that the binder gives a constant.
type LiteralKind byte

// The kinds of literal. A minus sign is no part of one.
const (
	QuotedLiteral LiteralKind = iota
	Int4Literal
	Int8Literal
	NumericLiteral
)

// Literal is a number or a string, and where a text has it.
type Literal struct {
	Kind       LiteralKind
	start, end int
}

// In returns the literal's value, given the text that it was found in.
func (l Literal) In(sql string) string {
	if l.Kind == QuotedLiteral {
		return unquote(sql[l.start:l.end])
	}
	return sql[l.start:l.end]
}

// Shape is a text without its literals. Texts of one Key have trees that differ
// only in the values of constants.
type Shape struct {
	Key      []byte
	Literals []Literal
}

const mostLiterals = 256

// Read takes the shape of a text. It declines one with no literal or very many, with
// parameters, or with a rare spelling such as E'…' or 0x1F.
func (s *Shape) Read(sql string) bool {
	s.Key, s.Literals = s.Key[:0], s.Literals[:0]
	if strings.IndexByte(sql, 0) >= 0 {
		return false
	}
	copied := 0
	for scanner := (literalScanner{sql: sql}); scanner.at < len(sql); {
		start, kind := scanner.at, QuotedLiteral
		switch c := sql[start]; {
		case c == '\'':
			if endsInWord(sql[:start]) || strings.HasSuffix(sql[:start], "&") || !scanner.skipQuoted() {
				return false
			}
		case '0' <= c && c <= '9' && !endsInWord(sql[:start]) && !strings.HasSuffix(sql[:start], "."):
			var ok bool
			if kind, ok = scanner.skipTypedNumber(); !ok {
				return false
			}
		case c == '$' || !scanner.skipOther():
			return false
		default:
			continue
		}
		s.Key, copied = append(append(s.Key, sql[copied:start]...), 0, byte(kind)), scanner.at
		if s.Literals = append(s.Literals, Literal{kind, start, scanner.at}); len(s.Literals) > mostLiterals {
			return false
		}
	}
	s.Key = append(s.Key, sql[copied:]...)
	return len(s.Literals) > 0
}

// skipTypedNumber declines a number whose type a minus sign would change.
func (s *literalScanner) skipTypedNumber() (LiteralKind, bool) {
	start := s.at
	integer, ok := s.skipNumber()
	if !ok || s.at < len(s.sql) && (s.sql[s.at] == '.' || endsInWord(s.sql[s.at:s.at+1])) {
		return 0, false
	}
	if !integer {
		return NumericLiteral, true
	}
	n, err := strconv.ParseInt(s.sql[start:s.at], 10, 64)
	if n <= math.MaxInt32 {
		return Int4Literal, true
	}
	return Int8Literal, err == nil && n != -math.MinInt32
}

// skipOther passes a quoted name, a comment that holds no other, or else one byte.
func (s *literalScanner) skipOther() bool {
	rest, opener, closer := s.sql[s.at:], 2, ""
	switch {
	case rest[0] == '"':
		opener, closer = 1, `"`
	case strings.HasPrefix(rest, "/*"):
		closer = "*/"
	case strings.HasPrefix(rest, "--"):
		length := strings.IndexAny(rest, "\n\r")
		if length < 0 {
			length = len(rest)
		}
		s.at += length
		return true
	default:
		s.at++
		return true
	}
	length := strings.Index(rest[opener:], closer)
	if length < 0 {
		return false
	}
	s.at += opener + length + len(closer)
	return opener == 1 || !strings.Contains(rest[opener:opener+length+1], "/*")
}

// ParseLifted parses one statement with parameters in place of some of its literals.
// It fails where a parameter would mean something else than a constant, as in ORDER BY 1.
func ParseLifted(sql string, lifted []Literal) (_ Statement, ok bool) {
	var text []byte
	places, copied := map[int32]bool{}, 0
	for i, literal := range lifted {
		text = append(append(text, sql[copied:literal.start]...), ' ')
		places[int32(len(text))], copied = true, literal.end
		text = append(strconv.AppendInt(append(text, '$'), int64(i+1), 10), ' ')
	}
	statements, err := Parse(string(append(text, sql[copied:]...)))
	if err != nil || len(statements) != 1 {
		return Statement{}, false
	}
	ok = walk(statements[0].Tree.ProtoReflect(), func(message protoreflect.Message) bool {
		switch n := message.Interface().(type) {
		case *pg.ParamRef:
			delete(places, n.Location)
		case *pg.SortBy:
			return withoutSigns(n.Node).GetParamRef() == nil
		case *pg.GroupingSet:
			// An expression is NULL outside a set only if it equals a key, constants and all.
			return false
		case *pg.SelectStmt:
			return !slices.ContainsFunc(slices.Concat(n.GroupClause, n.DistinctClause), holdsParam)
		}
		return true
	})
	return statements[0], ok && len(places) == 0
}

// withoutSigns strips the minus signs that the grammar would make part of a constant.
func withoutSigns(node *pg.Node) *pg.Node {
	for n := node.GetAExpr(); n != nil && n.Lexpr == nil; n = node.GetAExpr() {
		node = n.Rexpr
	}
	return node
}

func holdsParam(node *pg.Node) bool {
	return !walk(node.ProtoReflect(), func(message protoreflect.Message) bool {
		_, isParam := message.Interface().(*pg.ParamRef)
		return !isParam
	})
}
