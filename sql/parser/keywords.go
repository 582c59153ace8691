package parser

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Keyword is a word that the grammar knows.
type Keyword struct {
	Word string
	// Code and Category say where it may serve as a name, as pg_get_keywords does.
	Code     byte
	Category string
	// BareLabel is set if it can name a result column without AS.
	BareLabel bool
}

var keywordKinds = map[pg.KeywordKind]Keyword{
	pg.KeywordKind_UNRESERVED_KEYWORD:     {Code: 'U', Category: "unreserved"},
	pg.KeywordKind_COL_NAME_KEYWORD:       {Code: 'C', Category: "unreserved (cannot be function or type name)"},
	pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD: {Code: 'T', Category: "reserved (can be function or type name)"},
	pg.KeywordKind_RESERVED_KEYWORD:       {Code: 'R', Category: "reserved"},
}

// tokenSuffix follows a keyword in its token's name, where C has a use for the plain name.
const tokenSuffix = "_P"

// keywordKind runs the scanner only on a word that names a token, since its first run takes a millisecond.
func keywordKind(word string) pg.KeywordKind {
	if token := strings.ToUpper(word); pg.Token_value[token] != 0 || pg.Token_value[token+tokenSuffix] != 0 {
		if scan, err := pg.Scan(word); err == nil {
			return scan.Tokens[0].KeywordKind
		}
	}
	return pg.KeywordKind_NO_KEYWORD
}

// Keywords lists the grammar's keywords in order.
func Keywords() (keywords []Keyword) {
	for token := range pg.Token_value {
		word := strings.ToLower(strings.TrimSuffix(token, tokenSuffix))
		keyword, isKeyword := keywordKinds[keywordKind(word)]
		if !isKeyword {
			continue
		}
		tree, err := pg.Parse("SELECT 1 " + word)
		keyword.Word = word
		keyword.BareLabel = err == nil && tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Name == word
		keywords = append(keywords, keyword)
	}
	slices.SortFunc(keywords, func(a, b Keyword) int { return strings.Compare(a.Word, b.Word) })
	return slices.Compact(keywords)
}
