package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// searchKind declares a search function.
type searchKind struct {
	kind bound.SearchKind
	// fieldTypes are the types that it searches. A fusion has none: it takes legs.
	fieldTypes []*types.Type
	// params follow the columns or the legs. The first positional of them may be
	// given without their names, and the first required must be given.
	params               []searchName
	positional, required int
	adds                 []searchName
}

// searchName is an argument or an added column. A nil type is the searched column's.
type searchName struct {
	name string
	typ  *types.Type
}

var (
	scoreColumn       = searchName{"score", types.Float8}
	rankColumn        = searchName{"rank", types.Int8}
	explanationColumn = searchName{"explanation", types.JSONB}
	fusionColumns     = []searchName{scoreColumn, rankColumn, {"ranks", types.Int8.Array}, {"scores", types.Float8.Array}, explanationColumn}
)

var searchKinds = map[string]*searchKind{
	"match": {
		kind:       bound.Match,
		fieldTypes: []*types.Type{types.Text, types.Varchar, types.Bpchar, types.Text.Array, types.Varchar.Array},
		params: []searchName{
			{"query", types.Text}, {"operator", types.Text}, {"minimum_should_match", types.Int8}, {"syntax", types.Text},
			{"fuzziness", types.Text}, {"combine", types.Text}, {"k1", types.Float8}, {"b", types.Float8}, {"analyzer", types.Text},
		},
		positional: 1, required: 1,
		adds: []searchName{scoreColumn, rankColumn, explanationColumn},
	},
	"knn": {
		kind:       bound.KNN,
		fieldTypes: []*types.Type{types.Vector, types.Halfvec, types.Sparsevec, types.Bit},
		params: []searchName{
			{"query", nil}, {"k", types.Int8}, {"num_candidates", types.Int8},
			{"metric", types.Text}, {"strategy", types.Text}, {"oversample", types.Float8},
		},
		positional: 3, required: 2,
		adds: []searchName{scoreColumn, rankColumn, {"distance", types.Float8}, explanationColumn},
	},
	"rrf": {
		kind:   bound.RRF,
		params: []searchName{{"rank_constant", types.Int8}, {"rank_window_size", types.Int8}, {"weights", types.Float8.Array}},
		adds:   fusionColumns,
	},
	"weighted": {
		kind:   bound.Weighted,
		params: []searchName{{"normalization", types.Text}, {"rank_window_size", types.Int8}, {"weights", types.Float8.Array}},
		adds:   fusionColumns,
	},
}

func (k *searchKind) isFusion() bool { return k.fieldTypes == nil }

// searchKindOf returns the search function that a call names, or nil.
func searchKindOf(n *pg.FuncCall) *searchKind {
	if len(n.GetFuncname()) != 1 {
		return nil
	}
	return searchKinds[calledName(n)]
}

// searchCall binds the arguments of a search function. It returns the relation
// whose columns they name.
func (b *binder) searchCall(n *pg.FuncCall, kind *searchKind) (*bound.SearchCall, *relation) {
	b.checkPlainCall(n)
	defer b.inClause(plainClause("a search function's arguments"))()
	c := &bound.SearchCall{Kind: kind.kind}
	var searched *relation
	sameRelation := func(r *relation) {
		if searched != nil && r != searched {
			panic(b.errorAt(n.Location, sqlerr.FeatureNotSupported, "all columns of %s must belong to one table", kind.kind))
		}
		searched = r
	}
	sources, args := b.splitSearchArgs(n, kind)
	for _, node := range sources {
		if kind.isFusion() {
			leg, r := b.searchCall(node.GetFuncCall(), searchKindOf(node.GetFuncCall()))
			sameRelation(r)
			c.Legs = append(c.Legs, leg)
			continue
		}
		node, boost := splitBoost(node, kind)
		field, r := b.searchField(node, kind)
		sameRelation(r)
		if boost != nil {
			field.Boost = b.searchValue(kind, searchName{"boost", types.Float8}, boost, r)
		}
		c.Fields = append(c.Fields, field)
	}
	for i, node := range args {
		param, value := b.searchParam(n, kind, i, node)
		if c.Arg(param.name) != nil {
			panic(b.errorAt(n.Location, sqlerr.SyntaxError, "argument name %q used more than once", param.name))
		}
		if param.typ == nil {
			param.typ = c.Fields[0].Expr.Type
		}
		c.Args = append(c.Args, bound.SearchArg{Name: param.name, Expr: b.searchValue(kind, param, value, searched)})
	}
	for _, param := range kind.params[:kind.required] {
		if c.Arg(param.name) == nil {
			panic(b.errorAt(n.Location, sqlerr.UndefinedFunction, "%s needs the argument %q", kind.kind, param.name))
		}
	}
	return c, searched
}

// splitSearchArgs returns a call's columns or legs, and its other arguments.
func (b *binder) splitSearchArgs(n *pg.FuncCall, kind *searchKind) (sources, args []*pg.Node) {
	if n.FuncVariadic {
		panic(b.unsupported(n.Location, "VARIADIC in a search function"))
	}
	unnamed := slices.IndexFunc(n.Args, func(arg *pg.Node) bool { return arg.GetNamedArgExpr() != nil })
	if unnamed < 0 {
		unnamed = len(n.Args)
	}
	if slices.ContainsFunc(n.Args[unnamed:], func(arg *pg.Node) bool { return arg.GetNamedArgExpr() == nil }) {
		panic(b.errorAt(n.Location, sqlerr.SyntaxError, "positional argument cannot follow named argument"))
	}
	if kind.isFusion() {
		if unnamed == 0 || slices.ContainsFunc(n.Args[:unnamed], func(arg *pg.Node) bool {
			leg := searchKindOf(arg.GetFuncCall())
			return leg == nil || leg.isFusion()
		}) {
			panic(b.errorAt(n.Location, sqlerr.UndefinedFunction, "each leg of %s must be a MATCH or a KNN", kind.kind).
				hint("Give the other arguments by name, as in rank_window_size => 200."))
		}
		return n.Args[:unnamed], n.Args[unnamed:]
	}
	if unnamed == 0 {
		panic(b.notAColumn(kind, n.Location))
	}
	if row := n.Args[0].GetRowExpr(); len(row.GetArgs()) > 0 && kind.kind == bound.Match {
		return row.Args, n.Args[1:]
	}
	return n.Args[:1], n.Args[1:]
}

func (b *binder) notAColumn(kind *searchKind, at int32) failure {
	return b.errorAt(at, sqlerr.InvalidColumnReference, "the first argument of %s must name a column of the table to search", kind.kind)
}

// splitBoost takes title^2 apart.
func splitBoost(node *pg.Node, kind *searchKind) (field, boost *pg.Node) {
	if n := node.GetAExpr(); kind.kind == bound.Match && n.GetLexpr() != nil && lastName(n.Name) == "^" {
		return n.Lexpr, n.Rexpr
	}
	return node, nil
}

// searchField binds a searched column or expression, and returns its relation.
func (b *binder) searchField(node *pg.Node, kind *searchKind) (bound.SearchField, *relation) {
	firstRead := len(b.reads)
	e := b.exprIn(clause{name: "a search function's columns"}, node)
	reads := b.reads[firstRead:]
	if len(reads) == 0 {
		panic(b.notAColumn(kind, b.locate(e)))
	}
	r := b.columns[reads[0].ID].relation
	if slices.ContainsFunc(reads, func(read *expr.Expr) bool { return b.columns[read.ID].relation != r }) {
		panic(b.errorAt(b.locate(e), sqlerr.FeatureNotSupported, "all columns of %s must belong to one table", kind.kind))
	}
	if !slices.Contains(kind.fieldTypes, e.Type) {
		panic(b.errorAt(b.locate(e), sqlerr.DatatypeMismatch, "%s cannot search a column of type %s", kind.kind, e.Type.Display))
	}
	var stored *expr.Expr
	if r != nil && r.source != nil {
		stored = b.byNumber(e, r.source.scan.Reads)
	}
	if stored == nil || stored.Volatility() != function.Immutable {
		panic(b.errorAt(b.locate(e), sqlerr.FeatureNotSupported, "%s cannot search %s", kind.kind, b.qualifiedName(reads[0].ID)).
			detail("A search reads the columns of a table, directly or through a view or subquery that only filters and projects it."))
	}
	return bound.SearchField{Expr: stored}, r
}

// searchParam returns the parameter that an argument gives, and its value.
func (b *binder) searchParam(n *pg.FuncCall, kind *searchKind, place int, node *pg.Node) (searchName, *pg.Node) {
	named := node.GetNamedArgExpr()
	if named == nil && place < kind.positional {
		return kind.params[place], node
	}
	names := make([]string, len(kind.params))
	for i, param := range kind.params {
		if names[i] = param.name; param.name == named.GetName() {
			return param, named.Arg
		}
	}
	problem := b.errorAt(n.Location, sqlerr.UndefinedFunction, "too many positional arguments for %s", kind.kind)
	if named != nil {
		problem = b.errorAt(named.Location, sqlerr.UndefinedFunction, "%s has no argument named %q", kind.kind, named.Name)
	}
	panic(problem.hint("Its named arguments are %s.", strings.Join(names, ", ")))
}

// searchValue binds an argument, which has one value for the whole search of r.
func (b *binder) searchValue(kind *searchKind, param searchName, node *pg.Node, r *relation) *expr.Expr {
	firstRead := len(b.reads)
	e := b.expr(node)
	depth := b.levelOf(r).depth
	for _, read := range b.reads[firstRead:] {
		if b.columns[read.ID].level.depth >= depth {
			panic(b.errorAt(b.locate(read), sqlerr.FeatureNotSupported, "argument %q of %s cannot read column %s of its own FROM",
				param.name, kind.kind, b.qualifiedName(read.ID)).
				hint("To search once for each row, put the search and its table in a LATERAL subquery."))
		}
	}
	// Only fuzziness takes a number for text.
	context := onAssignment
	if param.typ == types.Text && param.name != "fuzziness" {
		context = implicitly
	}
	converted := b.convert(e, param.typ, context)
	if converted == nil {
		panic(b.errorAt(b.locate(e), sqlerr.DatatypeMismatch, "argument %q of %s must be type %s, not type %s",
			param.name, kind.kind, param.typ.Display, e.Type.Display))
	}
	return converted
}

// searchCondition binds a search function in an expression, where only MATCH
// may stand, as a boolean.
func (b *binder) searchCondition(n *pg.FuncCall, kind *searchKind) *expr.Expr {
	if kind.kind != bound.Match || b.storing {
		panic(b.errorAt(n.Location, sqlerr.FeatureNotSupported, "%s is not allowed in %s", kind.kind, b.level.clause.name).
			hint("Put it in FROM, beside the table that it searches."))
	}
	firstRead := len(b.reads)
	c, r := b.searchCall(n, kind)
	// The searched columns are not read, so they need not be grouped.
	b.forgetReads(firstRead, b.levelOf(r))
	result := b.newColumn("match", types.Bool)
	b.columns[result.ID].level, b.columns[result.ID].relation = b.levelOf(r), r
	r.node = &bound.Matches{Input: r.node, Row: r.source.rowID(), Call: c, ID: result.ID}
	return b.read(result, n.Location)
}
