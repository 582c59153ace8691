package parser

import (
	"slices"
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
	if walk(result.ProtoReflect(), func(message protoreflect.Message) bool { return restoreList(message, lists) }) {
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

// restoreList puts a node's list back and deletes it from the map. It reports whether any are left.
func restoreList(message protoreflect.Message, lists map[int32][]*pg.Node) bool {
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
	if items == nil || len(*items) == 0 {
		return true
	}
	first := locationOf((*items)[0])
	if rest := lists[first]; rest != nil && rows == (rest[0].GetList() != nil) {
		*items = slices.Insert(*items, 1, rest...)
		delete(lists, first)
	}
	return len(lists) > 0
}
