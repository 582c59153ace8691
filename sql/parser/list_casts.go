package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// castFrame comes before a type's text, for the grammar to read that alone.
const castFrame = "SELECT (NULL::"

// cast reads :: and a type. The grammar is asked once for each spelling of a type.
func (s *literalScanner) cast(arg *pg.Node) *pg.Node {
	if !strings.HasPrefix(s.sql[s.at:], "::") || arg.GetSetToDefault() != nil {
		return nil
	}
	colons := s.at
	s.at += len("::")
	start := s.at
	text := s.typeText()
	name, known := s.typeNames[text]
	if !known {
		if s.typeNames == nil {
			s.typeNames = map[string]*pg.TypeName{}
		}
		name = parseTypeName(text)
		s.typeNames[text] = name
	}
	if name == nil {
		return nil
	}
	name = movedTypeName(name, int32(start-len(castFrame)))
	return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: arg, TypeName: name, Location: int32(colons)}}}
}

// typeText reads unquoted words, then numbers in parentheses and a pair of brackets, if any.
func (s *literalScanner) typeText() string {
	const digits = "0123456789"
	start := s.at
	skip := func(choices string) {
		for s.adjoins(choices) {
			continue
		}
	}
	if skip("abcdefghijklmnopqrstuvwxyz_ ABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits); s.adjoins("(") {
		if skip(digits + ", "); !s.adjoins(")") {
			return ""
		}
	}
	if s.adjoins("[") && !s.adjoins("]") {
		return ""
	}
	return s.sql[start:s.at]
}

// parseTypeName returns nil unless the text is a type and nothing more.
func parseTypeName(text string) *pg.TypeName {
	result, err := parseTree(castFrame + text + ")")
	if err != nil {
		return nil
	}
	cast := result.Stmts[0].Stmt.GetSelectStmt().GetTargetList()[0].GetResTarget().GetVal().GetTypeCast()
	if !cast.GetArg().GetAConst().GetIsnull() {
		return nil
	}
	return cast.TypeName
}

// movedTypeName returns a copy whose locations are so many bytes further on.
func movedTypeName(name *pg.TypeName, by int32) *pg.TypeName {
	moved := &pg.TypeName{Names: name.Names, Setof: name.Setof, Typemod: name.Typemod, ArrayBounds: name.ArrayBounds, Location: name.Location + by}
	for _, modifier := range name.Typmods {
		if c := modifier.GetAConst(); c != nil && c.Location >= 0 {
			modifier = constant(&pg.A_Const{Val: c.Val, Location: c.Location + by})
		}
		moved.Typmods = append(moved.Typmods, modifier)
	}
	return moved
}
