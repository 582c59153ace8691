package binder

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// vectorFlow says where the values of a statement's columns come from, so that a
// vector can be followed back to the call of a model or the table that gave it.
type vectorFlow struct {
	definitions map[expr.ColumnID][]*expr.Expr
	stored      map[expr.ColumnID]*catalog.Column
}

func flowOf(root bound.Node) vectorFlow {
	f := vectorFlow{map[expr.ColumnID][]*expr.Expr{}, map[expr.ColumnID]*catalog.Column{}}
	define := func(id expr.ColumnID, e *expr.Expr) { f.definitions[id] = append(f.definitions[id], e) }
	byPlace := func(outputs []expr.Output, inputs ...bound.Node) {
		for _, input := range inputs {
			for i, column := range input.Columns()[:len(outputs)] {
				define(outputs[i].ID, column.Ref())
			}
		}
	}
	tables := map[bound.TableID]bound.Node{}
	bound.Walk(root, func(node bound.Node) {
		switch n := node.(type) {
		case *bound.Scan:
			for _, read := range n.Reads {
				if read.Number != bound.RowID {
					f.stored[read.ID] = n.Table.Column(read.Number)
				}
			}
		case *bound.Project:
			for _, column := range n.Exprs {
				define(column.ID, column.Expr)
			}
		case *bound.Aggregate:
			for _, key := range n.GroupBy {
				define(key.ID, key.Expr)
			}
			for _, call := range n.Calls {
				f.definitions[call.ID] = call.Args
			}
		case *bound.Values:
			for _, row := range n.Rows {
				for i, cell := range row {
					define(n.Outputs[i].ID, cell)
				}
			}
		case *bound.SetOp:
			byPlace(n.Outputs, n.Left, n.Right)
		case *bound.Recursive:
			byPlace(n.Outputs, n.Seed, n.Step)
		case *bound.With:
			for _, table := range n.Tables {
				tables[table.ID] = table.Query
			}
		case *bound.CommonScan:
			if query := tables[n.Table]; query != nil {
				byPlace(n.Outputs, query)
			}
		}
	}, nil)
	return f
}

// origins returns the calls of models, and the self-embedding columns, that a vector is made of.
func (f vectorFlow) origins(vector *expr.Expr) (calls []*expr.Expr, columns []*catalog.Column) {
	seen := map[expr.ColumnID]bool{}
	var follow func(e *expr.Expr)
	follow = func(e *expr.Expr) {
		from := e.Args
		switch {
		case !isVector(e.Type) || e.Kind == expr.Column && seen[e.ID]:
			return
		case e.Func != nil && e.Func.CallsModel:
			calls = append(calls, e)
			return
		case e.Kind == expr.ScalarQuery:
			from = []*expr.Expr{e.Query.Columns()[0].Ref()}
		case e.Kind == expr.Column:
			if seen[e.ID], from = true, f.definitions[e.ID]; f.stored[e.ID] != nil && f.stored[e.ID].Embedding != nil {
				columns = append(columns, f.stored[e.ID])
			}
		}
		for _, part := range from {
			follow(part)
		}
	}
	follow(vector)
	return calls, columns
}

// isVector counts bit strings in, for binary_quantize.
func isVector(t *types.Type) bool {
	return t == types.Vector || t == types.Halfvec || t == types.Sparsevec || t.Category == types.BitCategory
}

// markStored gives the document's purpose to the calls whose vector is stored. They
// are changed in place: nothing but this statement has seen them.
func (f vectorFlow) markStored(vector *expr.Expr) {
	calls, _ := f.origins(vector)
	for _, call := range calls {
		if purpose := &call.Args[function.EmbedPurpose]; (*purpose).Kind == expr.Const || (*purpose).Kind == expr.Param {
			*purpose = fold(expr.NewCall(storedPurposeFunc, types.Text, *purpose))
		}
	}
}

var storedPurposeFunc = &function.Func{
	Name: "stored_purpose", Args: []*types.Type{types.Text}, Returns: types.Text,
	Kernel: function.Unary(func(_ *function.Call, purpose string) (string, error) {
		if purpose == function.AutoPurpose {
			return function.DocumentPurpose, nil
		}
		return purpose, nil
	}),
}

// settleEmbeds gives each call of a model its purpose, and holds it to the model of
// any self-embedding column that its vector meets.
func (b *binder) settleEmbeds(root bound.Node) {
	f := flowOf(root)
	write := func(table *catalog.Table, set []bound.Assignment) {
		for _, a := range set {
			f.markStored(a.Expr)
			b.requireModel(f, a.Expr, table.Column(a.Column))
		}
	}
	bound.Walk(root, func(node bound.Node) {
		switch n := node.(type) {
		case *bound.Insert:
			if write(n.Table, n.Values); n.OnConflict != nil {
				write(n.Table, n.OnConflict.Set)
			}
		case *bound.Update:
			write(n.Table, n.Set)
		case *bound.Search:
			b.requireSearchModel(f, n)
		}
	}, func(e *expr.Expr) {
		// A number made of two vectors is a distance.
		if e.Kind == expr.Call && len(e.Args) == 2 && e.Type == types.Float8 {
			for side, arg := range e.Args {
				_, columns := f.origins(arg)
				b.requireModel(f, e.Args[1-side], columns...)
			}
		}
	})
}

func (b *binder) requireSearchModel(f vectorFlow, n *bound.Search) {
	var table *catalog.Table
	bound.Walk(n.Input, func(node bound.Node) {
		if scan, ok := node.(*bound.Scan); ok && expr.IndexOf(scan.Columns(), n.Row) >= 0 {
			table = scan.Table
		}
	}, nil)
	for _, leg := range append(slices.Clip(n.Call.Legs), n.Call) {
		if leg.Kind == bound.KNN {
			for _, number := range catalog.ColumnsRead(leg.Fields[0].Expr) {
				b.requireModel(f, leg.Arg("query"), table.Column(number))
			}
		}
	}
}

// requireModel fails if a vector comes from another model than the columns'. A
// model that is not a constant is checked when its name is known.
func (b *binder) requireModel(f vectorFlow, vector *expr.Expr, columns ...*catalog.Column) {
	for _, column := range columns {
		if column.Embedding == nil {
			continue
		}
		calls, _ := f.origins(vector)
		for _, c := range calls {
			model := &c.Args[function.EmbedModel]
			if (*model).Kind != expr.Const {
				*model = expr.NewCall(sameModelFunc, types.Text, *model, expr.NewText(column.Embedding.Model), expr.NewText(column.Name))
			} else if name := (*model).Value; !name.Null && name.Str != column.Embedding.Model {
				panic(failure{errOtherModel(name.Str, column.Embedding.Model, column.Name)})
			}
		}
	}
}

var sameModelFunc = &function.Func{
	Name: "same_model", Args: []*types.Type{types.Text, types.Text, types.Text}, Returns: types.Text,
	Kernel: function.Ternary(func(_ *function.Call, given, wanted, column string) (string, error) {
		if given != wanted {
			return "", errOtherModel(given, wanted, column)
		}
		return given, nil
	}),
}

func errOtherModel(given, wanted, column string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "column %q is embedded by model %q, not by %q", column, wanted, given).
		WithDetail("Vectors of different models cannot be compared.")
}
