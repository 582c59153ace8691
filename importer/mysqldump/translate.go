package mysqldump

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/opcode"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"
)

// translator rewrites the parts of a tree that PostgreSQL spells or means
// otherwise, from the leaves up. The parser's own printer writes the rest. A
// function that is not listed stops it, since the same name may mean something else.
type translator struct {
	dump *Dump
	err  error
}

// written is a part that is already in dowse's SQL.
type written struct {
	*driver.ValueExpr
	sql       string
	condition bool
}

func (w written) Restore(ctx *format.RestoreCtx) error {
	ctx.WritePlain(w.sql)
	return nil
}

func raw(sql string, args ...any) written {
	return written{ValueExpr: &driver.ValueExpr{}, sql: fmt.Sprintf(sql, args...)}
}

func rawCondition(sql string, args ...any) written {
	w := raw(sql, args...)
	w.condition = true
	return w
}

// translate returns a query or an expression in dowse's SQL, or why it cannot.
func (d *Dump) translate(node ast.Node) (string, error) {
	t := &translator{dump: d}
	node, _ = node.Accept(t)
	return t.print(node), t.err
}

// condition is translate for an expression that must be a boolean.
func (d *Dump) condition(expression ast.ExprNode) (string, error) {
	t := &translator{dump: d}
	node, _ := expression.Accept(t)
	return t.test(node), t.err
}

func (d *Dump) expression(ts tokens) (string, error) {
	query, err := parse[*ast.SelectStmt](d, "SELECT "+ts.withoutCharsets().String())
	if err != nil || query.Fields.Fields[0].Expr == nil {
		return "", errSyntax
	}
	return d.translate(query.Fields.Fields[0].Expr)
}

func (t *translator) print(node ast.Node) string {
	const flags = format.RestoreStringSingleQuotes | format.RestoreKeyWordUppercase | format.RestoreNameLowercase |
		format.RestoreNameDoubleQuotes | format.RestoreSpacesAroundBinaryOperation | format.RestoreStringWithoutCharset
	var out strings.Builder
	t.err = cmp.Or(t.err, node.Restore(format.NewRestoreCtx(flags, &out)))
	return out.String()
}

// test writes an expression as a boolean. In MySQL any number is one.
func (t *translator) test(node ast.Node) string {
	inner := node
	for parentheses, ok := inner.(*ast.ParenthesesExpr); ok; parentheses, ok = inner.(*ast.ParenthesesExpr) {
		inner = parentheses.Expr
	}
	switch n := inner.(type) {
	case *ast.BetweenExpr, *ast.PatternInExpr, *ast.IsNullExpr, *ast.ExistsSubqueryExpr, *ast.CompareSubqueryExpr:
		return t.print(node)
	case written:
		if n.condition {
			return t.print(node)
		}
	}
	return "(" + t.print(node) + ") <> 0"
}

func (t *translator) Enter(node ast.Node) (ast.Node, bool) {
	if query, ok := node.(*ast.SelectStmt); ok && query.GroupBy != nil {
		aggregateLooseColumns(query)
	}
	return node, false
}

func (t *translator) Leave(node ast.Node) (ast.Node, bool) {
	switch n := node.(type) {
	case *driver.ValueExpr:
		if n.Kind() == driver.KindBinaryLiteral {
			return raw(`'\x%s'::bytea`, hex.EncodeToString(n.GetBytes())), true
		}
		if n.Kind() == driver.KindInt64 { // TRUE is 1
			return raw("%d", n.GetInt64()), true
		}
	case *ast.ColumnName:
		n.Schema = ast.CIStr{}
	case *ast.TableName:
		if n.IndexHints = nil; n.Schema.L != "" || t.dump.schemaOf("") != "" {
			n.Schema = ast.NewCIStr(t.dump.schemaOf(n.Schema.L))
		}
	case *ast.Join:
		return t.join(n), true
	case *ast.SelectStmt:
		if n.Where != nil {
			n.Where = raw("%s", t.test(n.Where))
		}
	case *ast.OrderByClause: // MySQL sorts NULL first
		for _, item := range n.Items {
			item.Expr, item.Desc = raw("%s %s", t.print(item.Expr), map[bool]string{false: "NULLS FIRST", true: "DESC NULLS LAST"}[item.Desc]), false
		}
	case *ast.Limit:
		if n.Offset != nil {
			n.Count, n.Offset = raw("%s OFFSET %s", t.print(n.Count), t.print(n.Offset)), nil
		}
	case *ast.UnaryOperationExpr:
		if n.Op == opcode.Not || n.Op == opcode.Not2 {
			return rawCondition("NOT (%s)", t.test(n.V)), true
		}
	case *ast.BinaryOperationExpr:
		return t.operator(n), true
	case *ast.PatternLikeOrIlikeExpr:
		n.IsLike = false
		return rawCondition("%s", t.print(n)), true
	case *ast.PatternRegexpExpr:
		return rawCondition("%s %s %s", t.print(n.Expr), map[bool]string{false: "~*", true: "!~*"}[n.Not], t.print(n.Pattern)), true
	case *ast.FuncCastExpr:
		return t.cast(n), true
	case *ast.FuncCallExpr:
		return t.call(n), true
	case *ast.AggregateFuncExpr:
		return t.aggregate(n), true
	}
	return node, true
}

func (t *translator) join(n *ast.Join) ast.Node {
	// The printer would put one table in parentheses.
	if left, ok := n.Left.(*ast.Join); ok && left.Right == nil {
		n.Left = left.Left
	}
	if n.StraightJoin = false; n.Right != nil && n.On == nil && n.Using == nil && !n.NaturalJoin {
		n.On = &ast.OnCondition{Expr: raw("true")}
	}
	return n
}

func (t *translator) operator(n *ast.BinaryOperationExpr) ast.Node {
	left, right := t.print(n.L), t.print(n.R)
	switch n.Op {
	case opcode.LogicAnd:
		return rawCondition("%s AND %s", t.test(n.L), t.test(n.R))
	case opcode.LogicOr:
		return rawCondition("%s OR %s", t.test(n.L), t.test(n.R))
	case opcode.LogicXor:
		return rawCondition("(%s) <> (%s)", t.test(n.L), t.test(n.R))
	case opcode.NullEQ:
		return rawCondition("%s IS NOT DISTINCT FROM %s", left, right)
	case opcode.EQ, opcode.NE, opcode.LT, opcode.LE, opcode.GT, opcode.GE:
		return rawCondition("%s", t.print(n))
	case opcode.Div:
		return raw("(%s)::numeric / nullif(%s, 0)", left, right)
	case opcode.IntDiv:
		return raw("trunc((%s)::numeric / nullif(%s, 0))", left, right)
	case opcode.Xor:
		return raw("(%s # %s)", left, right)
	}
	return n
}

func (t *translator) cast(n *ast.FuncCastExpr) ast.Node {
	kind := n.Tp.GetType()
	sqlType := cmp.Or(plainTypes[kind], integerTypes[kind][0])
	switch {
	case kind == mysql.TypeLonglong:
		return raw("round((%s)::numeric)::bigint", t.print(n.Expr))
	case kind == mysql.TypeNewDecimal && n.Tp.GetFlen() > 0:
		sqlType = fmt.Sprintf("numeric(%d,%d)", n.Tp.GetFlen(), max(0, n.Tp.GetDecimal()))
	case kind == mysql.TypeVarString && n.Tp.GetFlen() > 0:
		sqlType = fmt.Sprintf("varchar(%d)", n.Tp.GetFlen())
	case kind == mysql.TypeVarString:
		sqlType = "text"
	case sqlType == "":
		t.err = fmt.Errorf("there is no cast to %s", n.Tp)
	}
	return raw("(%s)::%s", t.print(n.Expr), sqlType)
}

// sameFunctions mean in both systems what they say.
var sameFunctions = strings.Fields(`abs ceil ceiling floor round sqrt power exp ln mod sign pi coalesce nullif lower upper
	char_length character_length octet_length concat_ws left right lpad rpad ltrim rtrim replace reverse repeat md5 any_value`)

// functions is by name and number of arguments. $1 stands for the first.
var functions = map[string]string{
	"ifnull/2": "coalesce($1, $2)", "ucase/1": "upper($1)", "lcase/1": "lower($1)", "length/1": "octet_length($1)", "pow/2": "power($1, $2)",
	"trim/1": "trim($1)", "convert/2": "$1", "unhex/1": "decode($1, 'hex')", "from_base64/1": "decode($1, 'base64')",
	"substr/2": "substr($1, $2)", "substr/3": "substr($1, $2, $3)", "substring/2": "substr($1, $2)", "substring/3": "substr($1, $2, $3)",
	"now/0": "now()", "now/1": "now()", "current_timestamp/0": "now()", "current_timestamp/1": "now()", "localtimestamp/0": "now()",
	"curdate/0": "current_date", "current_date/0": "current_date", "utc_timestamp/0": "(now() AT TIME ZONE 'UTC')",
	"date/1": "($1)::date", "year/1": "extract(year FROM $1)::int", "month/1": "extract(month FROM $1)::int",
	"day/1": "extract(day FROM $1)::int", "dayofmonth/1": "extract(day FROM $1)::int", "datediff/2": "(($1)::date - ($2)::date)",
	"uuid/0": "gen_random_uuid()", "rand/0": "random()", "json_array/0": "'[]'::jsonb", "json_object/0": "'{}'::jsonb",
	"json_extract/2": "jsonb_path_query_first(($1)::jsonb, $2)", "json_unquote/1": "(($1)::jsonb #>> '{}')",
	"vec_from_text/1": "($1)::vector", "vec_fromtext/1": "($1)::vector", "string_to_vector/1": "($1)::vector",
}

func (t *translator) call(n *ast.FuncCallExpr) ast.Node {
	name, args := n.FnName.L, t.printAll(n.Args)
	template := functions[name+"/"+strconv.Itoa(len(args))]
	switch {
	case name == "concat":
		return raw("(%s)", concatenate(args))
	case name == "if" && len(args) == 3:
		return raw("CASE WHEN %s THEN %s ELSE %s END", t.test(n.Args[0]), args[1], args[2])
	case name == "json_valid" && len(args) == 1:
		return rawCondition("(%[1]s IS NULL) = ((%[1]s)::jsonb IS NULL)", args[0]) // the cast refuses what is not JSON
	case name == "regexp_like" && len(args) == 2:
		return rawCondition("%s ~* %s", args[0], args[1])
	case slices.Contains(sameFunctions, name):
		return raw("%s(%s)", name, strings.Join(args, ", "))
	// A position below 1 counts from the end in MySQL.
	case template == "", strings.HasPrefix(name, "substr") && (!isDigit(args[1][0]) || args[1] == "0"):
		t.err = cmp.Or(t.err, fmt.Errorf("%s() has no counterpart", name))
	}
	var pairs []string
	for i, arg := range args {
		pairs = append(pairs, "$"+strconv.Itoa(i+1), arg)
	}
	return raw("%s", strings.NewReplacer(pairs...).Replace(template))
}

func (t *translator) printAll(nodes []ast.ExprNode) []string {
	printed := make([]string, len(nodes))
	for i, node := range nodes {
		printed[i] = t.print(node)
	}
	return printed
}

// concatenate gives NULL if any part is NULL, as MySQL's CONCAT does.
func concatenate(parts []string) string { return "(" + strings.Join(parts, ")::text || (") + ")::text" }

func (t *translator) aggregate(n *ast.AggregateFuncExpr) ast.Node {
	name := strings.ToLower(n.F)
	if name != "group_concat" {
		if !slices.Contains([]string{"count", "sum", "avg", "min", "max"}, name) {
			t.err = cmp.Or(t.err, fmt.Errorf("%s() has no counterpart", name))
		}
		return n
	}
	args, last := t.printAll(n.Args), len(n.Args)-1
	value, order := concatenate(args[:last]), ""
	if n.Order != nil {
		order = " " + t.print(n.Order)
	}
	if n.Distinct {
		// PostgreSQL orders distinct values only by themselves.
		if value, order = "DISTINCT "+value, ""; n.Order != nil {
			t.dump.note("GROUP_CONCAT(DISTINCT ... ORDER BY ...) in a view is ordered by its values.")
		}
	}
	return raw("string_agg(%s, %s%s)", value, args[last], order)
}
