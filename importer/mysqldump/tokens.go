package mysqldump

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // gives the parser its literals

	"dowse/importer/record"
)

// tokens is a statement or a part of one. The TiDB parser refuses some of what
// MySQL and MariaDB write, so statements are cut up and cleaned as tokens first.
type tokens []token

func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// find returns the position of the first of some words, or -1.
func (ts tokens) find(words ...string) int {
	return slices.IndexFunc(ts, func(t token) bool { return t.is(words...) })
}

// cut splits at the commas outside parentheses, up to a parenthesis that closes nothing.
func (ts tokens) cut() (items []tokens, rest tokens) {
	depth, start := 0, 0
	for i, t := range ts {
		switch {
		case t.is("("):
			depth++
		case t.is(")") && depth == 0:
			return append(items, ts[start:i]), ts[i+1:]
		case t.is(")"):
			depth--
		case t.is(",") && depth == 0:
			items, start = append(items, ts[start:i]), i+1
		}
	}
	return append(items, ts[start:]), nil
}

// name reads a name, perhaps after a database's and after IF [NOT] EXISTS.
func (ts tokens) name() (database, name string, rest tokens) {
	if ts.at(0).is("if") {
		ts = ts[ts.find("exists")+1:]
	}
	if ts.at(1).is(".") {
		database, ts = strings.ToLower(ts[0].text), ts[2:]
	}
	return database, record.Suffixed(strings.ToLower(ts.at(0).text), ""), ts[min(1, len(ts)):]
}

// option returns the value in NAME [=] value.
func (ts tokens) option(name string) token {
	at := slices.IndexFunc(ts, func(t token) bool { return t.kind != quotedString && strings.EqualFold(t.text, name) })
	if at < 0 {
		return token{}
	}
	if ts.at(at + 1).is("=") {
		at++
	}
	return ts.at(at + 1)
}

// withoutCharsets drops character sets and collations, which say nothing once text is UTF-8.
func (ts tokens) withoutCharsets() (kept tokens) {
	for i := 0; i < len(ts); i++ {
		switch t := ts[i]; {
		case i > 0 && t.is("character") && ts.at(i+1).is("set") && !ts.at(i+2).is("binary"):
			i += 2
		case i > 0 && t.is("collate", "charset") && ts.at(i+1).kind != symbol && !ts.at(i+1).is("binary"):
			i++
		case t.kind == word && t.text[0] == '_' && ts.at(i+1).kind == quotedString:
		default:
			kept = append(kept, t)
		}
	}
	return kept
}

var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x00", `\0`)

func backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// String writes the tokens as MySQL.
func (ts tokens) String() string {
	var out strings.Builder
	for _, t := range ts {
		if t.spaced && out.Len() > 0 {
			out.WriteByte(' ')
		}
		switch t.kind {
		case quotedName:
			out.WriteString(backquote(t.text))
		case quotedString:
			out.WriteString("'" + stringEscapes.Replace(t.text) + "'")
		case byteString:
			out.WriteString(" x'" + hex.EncodeToString([]byte(t.text)) + "'")
		default:
			out.WriteString(t.text)
		}
	}
	return out.String()
}

// summary is the start of the tokens, for a message.
func (ts tokens) summary() string { return record.Show(ts.String()) }

var errSyntax = errors.New("its syntax is not known")

// parse runs the TiDB parser, which panics on some numbers.
func parse[T ast.StmtNode](d *Dump, sql string) (statement T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errSyntax, cause)
		}
	}()
	node, err := d.parser.ParseOneStmt(sql, "", "")
	statement, ok := node.(T)
	if err != nil || !ok {
		return statement, errSyntax
	}
	return statement, nil
}

// parseItem parses one column or key of a table.
func (d *Dump) parseItem(item tokens) (*ast.CreateTableStmt, error) {
	return parse[*ast.CreateTableStmt](d, "CREATE TABLE t ("+item.withoutCharsets().String()+")")
}
