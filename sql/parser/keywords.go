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

// Keywords lists the grammar's keywords in order.
func Keywords() (keywords []Keyword) {
	// A keyword's token has its name, with _P after it where C has a use for that name.
	for token := range pg.Token_value {
		word := strings.ToLower(strings.TrimSuffix(token, "_P"))
		scan, err := pg.Scan(word)
		if err != nil || scan.Tokens[0].KeywordKind == pg.KeywordKind_NO_KEYWORD {
			continue
		}
		keyword := keywordKinds[scan.Tokens[0].KeywordKind]
		tree, err := pg.Parse("SELECT 1 " + word)
		keyword.Word = word
		keyword.BareLabel = err == nil && tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Name == word
		keywords = append(keywords, keyword)
	}
	slices.SortFunc(keywords, func(a, b Keyword) int { return strings.Compare(a.Word, b.Word) })
	return slices.Compact(keywords)
}
