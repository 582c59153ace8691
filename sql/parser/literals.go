package parser

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

const spaces = " \t\n\r"

// literalScanner reads constants as the grammar does. Its methods return nil for anything else.
type literalScanner struct {
	sql string
	at  int
	// typeNames holds what the grammar made of each type's text, or nil if that is no type.
	typeNames map[string]*pg.TypeName
}

// peek skips spaces and returns the next byte, or 0 at the end.
func (s *literalScanner) peek() byte {
	for ; s.at < len(s.sql); s.at++ {
		if c := s.sql[s.at]; c > ' ' || strings.IndexByte(spaces, c) < 0 {
			return c
		}
	}
	return 0
}

func (s *literalScanner) take(c byte) bool {
	found := s.peek() == c
	if found {
		s.at++
	}
	return found
}

func (s *literalScanner) row() *pg.Node {
	if !s.take('(') {
		return nil
	}
	items := make([]*pg.Node, 0, 4)
	for more := true; more; more = s.take(',') {
		item := s.item()
		if item == nil {
			return nil
		}
		items = append(items, item)
	}
	if !s.take(')') {
		return nil
	}
	return pg.MakeListNode(items)
}

// item reads a constant, perhaps with casts, that is all of a list's item.
func (s *literalScanner) item() *pg.Node {
	var node *pg.Node
	c := s.peek()
	switch start := int32(s.at); {
	case c == '\'':
		node = s.quoted(start)
	case c == '$':
		s.at++
		if number, err := strconv.ParseInt(s.digits(), 10, 32); err == nil {
			node = pg.MakeParamRefNode(int32(number), start)
		}
	case c == '-' || '0' <= c && c <= '9':
		node = s.number(start)
	default:
		node = s.word(start)
	}
	// A cast binds more tightly than a minus sign.
	for node != nil && c != '-' && s.peek() == ':' {
		node = s.cast(node)
	}
	if c := s.peek(); c != ',' && c != ')' && c != ']' {
		return nil
	}
	return node
}

func (s *literalScanner) skipQuoted() (closed bool) {
	for s.at < len(s.sql) && s.sql[s.at] == '\'' {
		length := strings.IndexByte(s.sql[s.at+1:], '\'')
		if length < 0 {
			return false
		}
		s.at += length + 2
	}
	return true
}

func unquote(quoted string) string { return strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'") }

func (s *literalScanner) quoted(start int32) *pg.Node {
	if !s.skipQuoted() {
		return nil
	}
	// A stored value must not keep the whole statement in memory.
	return pg.MakeAConstStrNode(strings.Clone(unquote(s.sql[start:s.at])), start)
}

func (s *literalScanner) digits() string {
	start := s.at
	for s.at < len(s.sql) && '0' <= s.sql[s.at] && s.sql[s.at] <= '9' {
		s.at++
	}
	return s.sql[start:s.at]
}

// adjoins takes one of some bytes, if it comes with no space before it.
func (s *literalScanner) adjoins(choices string) bool {
	found := s.at < len(s.sql) && strings.IndexByte(choices, s.sql[s.at]) >= 0
	if found {
		s.at++
	}
	return found
}

// skipNumber passes digits, perhaps with a fraction and an exponent.
func (s *literalScanner) skipNumber() (integer, ok bool) {
	ok = s.digits() != ""
	end := s.at
	if s.adjoins(".") {
		s.digits()
	}
	if s.adjoins("eE") {
		s.adjoins("+-")
		ok = s.digits() != "" && ok
	}
	return s.at == end, ok
}

func (s *literalScanner) number(start int32) *pg.Node {
	negative := s.adjoins("-")
	first := s.at
	integer, ok := s.skipNumber()
	if !ok {
		return nil
	}
	if integer {
		if n, err := strconv.ParseInt(s.sql[first:s.at], 10, 32); err == nil && negative {
			return pg.MakeAConstIntNode(-n, start)
		} else if err == nil {
			return pg.MakeAConstIntNode(n, start)
		}
	}
	return constant(&pg.A_Const{Val: &pg.A_Const_Fval{Fval: &pg.Float{Fval: s.sql[start:s.at]}}, Location: start})
}

func (s *literalScanner) word(start int32) *pg.Node {
	takes := func(word string) bool {
		found := strings.EqualFold(s.sql[s.at:min(s.at+len(word), len(s.sql))], word)
		if found {
			s.at += len(word)
		}
		return found
	}
	truth := func(value bool) *pg.Node {
		return constant(&pg.A_Const{Val: &pg.A_Const_Boolval{Boolval: &pg.Boolean{Boolval: value}}, Location: start})
	}
	switch {
	case takes("null"):
		return constant(&pg.A_Const{Isnull: true, Location: start})
	case takes("true"):
		return truth(true)
	case takes("false"):
		return truth(false)
	case takes("default"):
		return &pg.Node{Node: &pg.Node_SetToDefault{SetToDefault: &pg.SetToDefault{Location: start}}}
	}
	return nil
}

func constant(c *pg.A_Const) *pg.Node { return &pg.Node{Node: &pg.Node_AConst{AConst: c}} }
