package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// setCall is a call of a set-returning function in a select list.
type setCall struct {
	bound.SetCall
	// depth counts the set-returning calls nested in it, which expand first.
	depth int
}

func returnsSet(e *expr.Expr) bool {
	return e.Kind == expr.Call && e.Func != nil && e.Func.OpenRows != nil
}

// newSetCall gives the call e of a set-returning function its columns.
func (b *binder) newSetCall(e *expr.Expr) bound.SetCall {
	c := bound.SetCall{Func: e.Func, Args: e.Args}
	if len(e.Func.Columns) == 0 {
		c.Outputs = []expr.Output{b.newColumn(e.Func.Name, e.Type)}
		b.columns[c.Outputs[0].ID].origin = e
	}
	for _, column := range e.Func.Columns {
		var d deduction
		if column.Type.IsPolymorphic() {
			d, _ = deduce(e.Func.Args, typesOf(e.Args))
		}
		c.Outputs = append(c.Outputs, b.newColumn(column.Name, b.concrete(column.Type, d)))
	}
	return c
}

// setInSelectList adds a call to the current level, and returns its value in
// each of the rows that it gives.
func (b *binder) setInSelectList(e *expr.Expr, firstRead int, at int32) *expr.Expr {
	l := b.level
	if l.clause == functionClause {
		panic(b.errorAt(at, sqlerr.FeatureNotSupported, "set-returning functions must appear at top level of FROM"))
	} else if l.clause.allows&allowSets == 0 {
		panic(b.errorAt(at, sqlerr.FeatureNotSupported, "set-returning functions are not allowed in %s", l.clause.name))
	}
	i := slices.IndexFunc(l.sets, func(c setCall) bool {
		return c.Func == e.Func && slices.EqualFunc(c.Args, e.Args, expr.Equal) && !isVolatile(e)
	})
	if i < 0 {
		c := setCall{SetCall: b.newSetCall(e)}
		for _, inner := range l.sets {
			if slices.ContainsFunc(b.reads[firstRead:], inner.gives) {
				c.depth = max(c.depth, inner.depth+1)
			}
		}
		i, l.sets = len(l.sets), append(l.sets, c)
	}
	var fields []*target
	for _, output := range l.sets[i].Outputs {
		b.columns[output.ID].role = setColumn
		fields = append(fields, &target{name: b.columns[output.ID].name, expr: b.read(output, at)})
	}
	if len(fields) == 1 {
		return fields[0].expr
	}
	return b.record(fields)
}

func (c setCall) gives(column *expr.Expr) bool { return expr.IndexOf(c.Outputs, column.ID) >= 0 }

// refuseSets fails if a set-returning call was bound since a point of the log.
func (b *binder) refuseSets(since int, message string) {
	if len(b.level.sets) == 0 {
		return
	}
	for _, read := range b.reads[since:] {
		if b.columns[read.ID].role == setColumn {
			panic(b.errorAt(b.locate(read), sqlerr.FeatureNotSupported, "%s", message).
				hint("You might be able to move the set-returning function into a LATERAL FROM item."))
		}
	}
}

// takeSetsOf removes from the current level the calls that some expressions need,
// and returns them. Their columns then count as the query's input.
func (b *binder) takeSetsOf(exprs []*expr.Expr) []setCall {
	var taken []setCall
	l := b.level
	for i, c := range slices.Backward(l.sets) {
		if slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return b.readsAny(e, c.gives) }) {
			taken, exprs = append(taken, c), slices.Concat(exprs, c.Args)
			l.sets = slices.Delete(l.sets, i, i+1)
			for _, output := range c.Outputs {
				b.columns[output.ID].role = inputColumn
			}
		}
	}
	return taken
}

// expandSets runs calls over the input, those of one depth together.
func (b *binder) expandSets(input bound.Node, calls []setCall) bound.Node {
	for depth, done := 0, 0; done < len(calls); depth++ {
		expand := &bound.Expand{Input: input}
		for _, c := range calls {
			if c.depth == depth {
				expand.Calls = append(expand.Calls, c.SetCall)
			}
		}
		if done += len(expand.Calls); len(expand.Calls) > 0 {
			input = expand
		}
	}
	return input
}

var functionClause = plainClause("functions in FROM")

// fromFunction binds a function in FROM, or several that advance together.
func (b *binder) fromFunction(n *pg.RangeFunction) *relation {
	defer b.inClause(functionClause)()
	var calls []*expr.Expr
	for _, node := range n.Functions {
		parts := node.GetList().Items
		if written := parts[0].GetFuncCall(); written != nil {
			if reader, ok := recordReaders[calledName(written)]; ok {
				return b.jsonRecords(n, written, reader)
			}
		}
		if n.Coldeflist != nil || parts[1].Node != nil {
			panic(b.errorAt(nowhere, sqlerr.SyntaxError, `a column definition list is only allowed for functions returning "record"`))
		}
		calls = append(calls, b.tableFunctions(parts[0])...)
	}
	for _, e := range calls {
		if e.Type == types.Record && (!returnsSet(e) || len(e.Func.Columns) == 0) {
			panic(b.unsupported(b.locate(e), "a function in FROM whose result is an anonymous record").hint("Call it in a select list."))
		}
	}
	r := b.newRelation(columnName(n.Functions[0].GetList().Items[0]), n.Alias)
	if len(calls) == 1 && !returnsSet(calls[0]) {
		b.scalarRelation(r, b.known(calls[0]), n.Ordinality)
	} else {
		b.setRelation(r, calls, n.Ordinality)
	}
	r.scalar = len(r.columns) == 1
	b.renameColumns(r, n.Alias)
	return r
}

// tableFunctions binds one function in FROM. Only unnest stands for several calls.
func (b *binder) tableFunctions(node *pg.Node) []*expr.Expr {
	n := node.GetFuncCall()
	switch {
	case n == nil || !slices.ContainsFunc(overloadsOf(n), func(fn *function.Func) bool { return fn.OpenRows != nil }):
		return []*expr.Expr{b.expr(node)}
	case calledName(n) == "unnest" && len(n.Args) > 1:
		b.checkPlainCall(n)
		calls := b.exprs(n.Args)
		rewriteAll(calls, func(array *expr.Expr) *expr.Expr {
			return b.resolve(systemSchema, "unnest", arguments{values: []*expr.Expr{array}}, n.Location)
		})
		return calls
	}
	b.checkPlainCall(n)
	return []*expr.Expr{b.resolveCall(n)}
}

func overloadsOf(n *pg.FuncCall) []*function.Func { return function.Lookup(calledName(n)) }

func (b *binder) scalarRelation(r *relation, value *expr.Expr, ordinality bool) {
	project := &bound.Project{Input: oneRow(), Exprs: []bound.Computed{b.compute(r.name, value)}}
	if ordinality {
		project.Exprs = append(project.Exprs, b.compute("ordinality", expr.NewConst(types.Int8, types.Value{Int: 1})))
	}
	b.adopt(r, &rowSet{node: project, names: []string{r.name, "ordinality"}})
}

func (b *binder) setRelation(r *relation, calls []*expr.Expr, ordinality bool) {
	expand := &bound.Expand{Input: oneRow()}
	for _, e := range calls {
		if !returnsSet(e) {
			panic(b.unsupported(b.locate(e), "a function that returns no set in ROWS FROM"))
		}
		c := b.newSetCall(e)
		expand.Calls = append(expand.Calls, c)
		for _, output := range c.Outputs {
			if len(calls) == 1 && len(e.Func.Columns) == 0 {
				b.addColumn(r, r.name, output)
			} else {
				b.addColumn(r, b.columns[output.ID].name, output)
			}
		}
	}
	if ordinality {
		output := b.newColumn("ordinality", types.Int8)
		b.addColumn(r, "ordinality", output)
		expand.Ordinality = output.ID
	}
	r.node = expand
}
