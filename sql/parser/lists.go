package parser

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Bringing a tree from C to Go costs 2 µs for each constant, which is most of the
// time of a long INSERT or IN. So the plain items of a long list, after its first,
// are read here, and the grammar gets spaces in their place.
//
// This code knows nothing of comments or quoting around a list. It need not: a list
// counts only if the tree has its first item, at the right place in the right kind of
// node. Otherwise the text is parsed as it was.

// leastItems is the length from which a list is worth it.
const leastItems = 16

// parseWithoutLists returns nil if the text has no long list, or any error.
func parseWithoutLists(sql string) *pg.ParseResult {
	text, lists := takeLists(sql)
	if lists == nil {
		return nil
	}
	result, err := parseTree(text)
	if err != nil {
		return nil
	}
	if restoreLists(result.ProtoReflect(), lists); len(lists) > 0 {
		return nil
	}
	return result
}

// takeLists blanks the long lists of a text, and returns them by the place of their first items.
func takeLists(sql string) (string, map[int32][]*pg.Node) {
	if strings.Count(sql, ",") < leastItems {
		return sql, nil
	}
	var text []byte
	var lists map[int32][]*pg.Node
	for s := (literalScanner{sql: sql}); s.at < len(sql); {
		bracket := strings.IndexAny(sql[s.at:], "([")
		if bracket < 0 {
			break
		}
		bracket += s.at
		s.at = bracket + 1
		before := strings.TrimRight(sql[:bracket], spaces)
		follows := func(word string) bool { return strings.EqualFold(before[max(len(before)-len(word), 0):], word) }
		item := s.item
		if follows("values") {
			s.at, item = bracket, s.row
		} else if !follows("in") && !follows("array") {
			continue
		}
		first := item()
		start, end := s.at, s.at
		var rest []*pg.Node
		for first != nil && s.take(',') {
			next := item()
			if next == nil {
				break
			}
			rest, end = append(rest, next), s.at
		}
		if s.at = max(end, bracket+1); len(rest) < leastItems {
			continue
		}
		if lists == nil {
			text, lists = []byte(sql), map[int32][]*pg.Node{}
		}
		lists[locationOf(first)] = rest
		for i := start; i < end; i++ {
			text[i] = ' '
		}
	}
	return string(text), lists
}

// locationOf returns where a plain item, or a row of them, has its first constant. For other nodes it is -1.
func locationOf(item *pg.Node) int32 {
	if row := item.GetList().GetItems(); len(row) > 0 {
		item = row[0]
	}
	switch n := item.GetNode().(type) {
	case *pg.Node_AConst:
		return n.AConst.Location
	case *pg.Node_TypeCast:
		if at := locationOf(n.TypeCast.Arg); at < n.TypeCast.Location { // and so not CAST(...)
			return at
		}
	case *pg.Node_ParamRef:
		return n.ParamRef.Location
	case *pg.Node_SetToDefault:
		return n.SetToDefault.Location
	}
	return -1
}

// restoreLists puts lists back into a tree, and deletes them from the map.
func restoreLists(message protoreflect.Message, lists map[int32][]*pg.Node) {
	var items *[]*pg.Node
	rows := false
	switch n := message.Interface().(type) {
	case *pg.SelectStmt:
		items, rows = &n.ValuesLists, true
	case *pg.A_ArrayExpr:
		items = &n.Elements
	case *pg.A_Expr:
		if list := n.Rexpr.GetList(); list != nil && n.Kind == pg.A_Expr_Kind_AEXPR_IN {
			items = &list.Items
		}
	}
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if field.Message() != nil && field.IsList() {
			for i := 0; i < value.List().Len() && len(lists) > 0; i++ {
				restoreLists(value.List().Get(i).Message(), lists)
			}
		} else if field.Message() != nil {
			restoreLists(value.Message(), lists)
		}
		return len(lists) > 0
	})
	if items == nil || len(*items) == 0 {
		return
	}
	first := locationOf((*items)[0])
	if rest := lists[first]; rest != nil && rows == (rest[0].GetList() != nil) {
		*items = slices.Insert(*items, 1, rest...)
		delete(lists, first)
	}
}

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

func (s *literalScanner) quoted(start int32) *pg.Node {
	for s.at < len(s.sql) && s.sql[s.at] == '\'' {
		length := strings.IndexByte(s.sql[s.at+1:], '\'')
		if length < 0 {
			return nil
		}
		s.at += length + 2
	}
	// A stored value must not keep the whole statement in memory.
	return pg.MakeAConstStrNode(strings.Clone(strings.ReplaceAll(s.sql[start+1:s.at-1], "''", "'")), start)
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

func (s *literalScanner) number(start int32) *pg.Node {
	negative := s.adjoins("-")
	whole := s.digits()
	end := s.at
	if s.adjoins(".") {
		s.digits()
	}
	if s.adjoins("eE") {
		if s.adjoins("+-"); s.digits() == "" {
			return nil
		}
	}
	if whole == "" {
		return nil
	}
	if s.at == end {
		if n, err := strconv.ParseInt(whole, 10, 32); err == nil && negative {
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
