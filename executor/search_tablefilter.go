package executor

import (
	"slices"
	"strings"

	"dowse/planner"
	"dowse/search"
	"dowse/search/valueindex"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
	"dowse/sql/types/document"
	"dowse/txn"
	"dowse/txn/chunk"
)

// tableFilter answers a condition on one table chunk by chunk, from the value
// indexes of its terms where they exist and by testing rows where they do not.
type tableFilter struct {
	*Program
	*planner.FilterModel
	compiler *expr.Compiler

	numbers         []catalog.ColumnNumber
	reader          *txn.Reader // of Scan's columns, then the row id
	whole, residual *expr.Predicate
	values          [][]expr.Evaluator // for each term
	keys            []*expr.Expr       // for each term, by column number; nil if it reads a parameter

	lookups    []lookup // of this execution
	key        []byte
	slots      []int32
	ids        []int64
	lastSample *types.Column
	unsampled  bool // the sample's values are too large to read at each execution
}

// lookup finds the rows whose value passes all its tests or, with either, one of them.
type lookup struct {
	index  *valueindex.Index
	tests  []valueindex.Test
	either bool
}

func newTableFilter(p *Program, compiler *expr.Compiler, model *planner.FilterModel) (*tableFilter, error) {
	f := &tableFilter{Program: p, FilterModel: model, compiler: compiler}
	f.numbers = append(bound.NumbersOf(model.Scan.Reads), bound.RowID)
	f.reader = txn.NewReader(model.Scan.Table, f.numbers)
	var err error
	if f.whole, err = compiler.CompilePredicate(model.Condition, model.Scan.Columns()); err != nil {
		return nil, err
	}
	if f.residual, err = compiler.CompilePredicate(model.Residual, model.Scan.Columns()); err != nil {
		return nil, err
	}
	for _, term := range model.Terms {
		values, err := compiler.CompileAll(term.Values, nil)
		if err != nil {
			return nil, err
		}
		var key *expr.Expr
		if !term.Key.Contains(f.isVariable) {
			key = f.byNumber(term.Key)
		}
		f.values, f.keys = append(f.values, values), append(f.keys, key)
	}
	return f, nil
}

func (f *tableFilter) isVariable(e *expr.Expr) bool {
	return e.Kind == expr.Param || e.Kind == expr.Column && expr.IndexOf(f.Scan.Columns(), e.ID) < 0
}

// byNumber returns a key as the table would store it, with this execution's values in it.
func (f *tableFilter) byNumber(key *expr.Expr) *expr.Expr {
	return key.Rewrite(func(e *expr.Expr) *expr.Expr {
		var value types.Value
		switch {
		case e.Kind == expr.Param:
			value = f.frame.Params[e.Index]
		case f.isVariable(e):
			value = f.frame.Outer[e.ID]
		case e.Kind == expr.Column:
			return expr.Output{ID: expr.ColumnID(f.numbers[expr.IndexOf(f.Scan.Columns(), e.ID)]), Type: e.Type}.Ref()
		default:
			return e
		}
		value.Str = strings.Clone(value.Str)
		return expr.NewConst(e.Type, value)
	})
}

// start turns the terms into lookups. If a value fails there are none, and the
// rows are tested, which fails only if some row needs that value.
func (f *tableFilter) start() {
	f.lookups = f.lookups[:0]
	for i, term := range f.Terms {
		key := f.keys[i]
		if key == nil {
			key = f.byNumber(term.Key)
		}
		if f.addLookups(term, key, f.values[i]) != nil {
			f.lookups = f.lookups[:0]
			return
		}
	}
}

var memberOperator = function.BySignature("->(jsonb,text)")

func (f *tableFilter) addLookups(term planner.FilterTerm, key *expr.Expr, evaluators []expr.Evaluator) error {
	var l *lookup
	if term.Kind == planner.Compared || term.Kind == planner.OneOf {
		l = f.newLookup(key, term.Elements, term.Kind == planner.OneOf)
	}
	for i, evaluator := range evaluators {
		value, err := expr.Scalar(evaluator)
		if err != nil {
			return err
		}
		switch t := term.Values[i].Type; {
		case value.Null:
			f.newLookup(key, term.Elements, true) // one of nothing
			return nil
		case term.Kind == planner.Compared:
			f.addTest(l, term.Comparisons[i], t, value)
		case term.Kind == planner.HasMembers:
			f.addMembers(key, document.Binary(value.Str))
		default:
			for element := range types.Array(value.Str).All() {
				if term.Kind == planner.AllOf {
					l = f.newLookup(key, true, true)
				}
				if !element.Null {
					f.addTest(l, function.Equal, t.Elem, element)
				}
			}
		}
	}
	return nil
}

// maxMembers is how many of an object's members are looked up. The rest are tested.
const maxMembers = 4

func (f *tableFilter) addMembers(key *expr.Expr, object document.Binary) {
	if object.Kind() != document.ObjectKind {
		return
	}
	members := 0
	for name, value := range object.Members() {
		if value.Kind().IsScalar() && members < maxMembers {
			members++
			member := &expr.Expr{Kind: expr.Call, Type: types.JSONB, Func: memberOperator, Args: []*expr.Expr{
				key, expr.NewConst(types.Text, types.Value{Str: strings.Clone(name)}),
			}}
			f.addTest(f.newLookup(member, false, false), function.Equal, types.JSONB, types.Value{Str: string(value)})
		}
	}
}

func (f *tableFilter) newLookup(key *expr.Expr, elements, either bool) *lookup {
	// Growing within the capacity brings back an earlier lookup's buffer.
	f.lookups = slices.Grow(f.lookups, 1)[:len(f.lookups)+1]
	l := &f.lookups[len(f.lookups)-1]
	*l = lookup{f.env.View.ValueIndexes().Index(f.Scan.Table, key, elements), l.tests[:0], either}
	return l
}

func (f *tableFilter) addTest(l *lookup, comparison function.Comparison, t *types.Type, value types.Value) {
	f.key = t.AppendKey(f.key[:0], value)
	l.tests = append(l.tests, valueindex.Test{Comparison: comparison, Key: string(f.key)})
}

// find sets slots to those that pass the lookups, given each one's chunk. It
// reports whether any does, and whether all the chunks that it needed exist.
func (f *tableFilter) find(slots *valueindex.Slots, chunkOf func(*valueindex.Index) *valueindex.Chunk) (some, ok bool) {
	ok = len(f.lookups) > 0
	for i, l := range f.lookups {
		c := chunkOf(l.index)
		if ok = ok && c != nil; !ok {
			continue // the others must still learn that they are wanted
		}
		var passed valueindex.Slots
		if some = !l.either && c.Select(l.tests, &passed); l.either {
			for j := range l.tests {
				some = c.Select(l.tests[j:j+1], &passed) || some
			}
		}
		if i == 0 {
			*slots = passed
		} else {
			some = slots.And(&passed)
		}
		if !some {
			return false, true
		}
	}
	return some, ok
}

// sorted computes an index's key for a batch of the reader's columns. It returns
// nil if that fails for some row, which the condition may never reach.
func (f *tableFilter) sorted(index *valueindex.Index, batch *types.Batch) *valueindex.Chunk {
	columns := mapSlice(f.Scan.Reads, func(c bound.ScanColumn) expr.Output { return expr.Output{ID: expr.ColumnID(c.Number), Type: c.Type} })
	evaluator, err := f.compiler.Compile(index.Key, columns)
	if err != nil {
		return nil
	}
	values, err := evaluator.Eval(batch.Columns, batch.Rows)
	if err != nil {
		return nil
	}
	return valueindex.NewChunk(values, batch.Rows, index.Elements)
}

const (
	// sampledTests bounds the rows of the sample that a costly condition is tested on.
	sampledTests = 256
	// largeSample is the size from which the store does not keep a sample's column.
	largeSample = 4 << 20
)

// shares measures on the table's sample what share of the rows passes the
// lookups, and the whole condition. If none does, it is half a sampled row's.
func (f *tableFilter) shares() (ofTerms, ofAll float64, ok bool) {
	if f.unsampled {
		return 0, 0, false
	}
	sample, err := f.env.View.Sample(f.Scan.Table, f.numbers)
	if err != nil || len(sample.Rows) == 0 {
		return 0, 0, false
	}
	rows, condition, size := sample.Rows, f.whole, float64(len(sample.Rows))
	ids := sample.Columns[len(sample.Columns)-1]
	if ids != f.lastSample {
		f.lastSample = ids
		f.unsampled = slices.ContainsFunc(sample.Columns, func(c *types.Column) bool { return c.Bytes(rows) > largeSample })
	}
	var slots valueindex.Slots
	if some, found := f.find(&slots, func(index *valueindex.Index) *valueindex.Chunk {
		return index.Sample(ids, func() *valueindex.Chunk { return f.sorted(index, sample) })
	}); found {
		if f.slots = f.slots[:0]; some {
			f.slots = slots.AppendTo(f.slots)
		}
		rows, condition = f.slots, f.residual
	}
	ofTerms = max(float64(len(rows)), 0.5) / size
	if len(rows) == 0 || condition == f.residual && f.Residual == nil {
		return ofTerms, ofTerms, true
	}
	if stride := len(rows) / sampledTests; stride > 1 && f.Costly() {
		thinned := f.slots[:0]
		for i := 0; i < len(rows); i += stride {
			thinned = append(thinned, rows[i])
		}
		rows, f.slots = thinned, thinned
	}
	// The sample may hold a row that is gone, and that the condition fails on.
	passed, err := condition.Select(sample.Columns, rows)
	return ofTerms, ofTerms * max(float64(len(passed)), 0.5) / float64(len(rows)), err == nil
}

// worthBuilding reports whether to use the lookups in place of a B-tree, which
// is about to be asked for some rows. It waits until the B-tree has done as much
// work as building their indexes will.
func (f *tableFilter) worthBuilding(rows int64) bool {
	return len(f.lookups) > 0 && !f.lookups[0].index.Full() && f.lookups[0].index.Demand.Add(rows) > f.env.View.RowCount(f.Scan.Table)
}

// list adds the table's rows that pass.
func (f *tableFilter) list(into *search.RowSet) error {
	view, table := f.env.View, f.Scan.Table
	for number, end := int64(0), view.EndID(table); number*chunk.Size < end; number++ {
		var slots valueindex.Slots
		var some, found bool
		first := number * chunk.Size
		if stamp, ok := view.ChunkStamp(table, number); ok {
			some, found = f.find(&slots, func(index *valueindex.Index) *valueindex.Chunk {
				return index.Chunk(number, stamp, func() *valueindex.Chunk { return f.sortChunk(index, first) })
			})
		}
		var err error
		switch {
		case !found:
			err = f.testChunk(first, nil, f.whole, into)
		case some && f.Residual == nil:
			into.AddWords(first, slots[:])
		case some:
			err = f.testChunk(first, &slots, f.residual, into)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sortChunk gives up on a chunk whose values are too large for one batch.
func (f *tableFilter) sortChunk(index *valueindex.Index, first int64) *valueindex.Chunk {
	f.reader.ScanRange(f.env.View, first, first+chunk.Size)
	batch, err := f.reader.Next()
	if err != nil {
		return nil
	}
	if batch == nil {
		return valueindex.NewChunk(nil, nil, false)
	}
	sorted := f.sorted(index, batch)
	if more, err := f.reader.Next(); more != nil || err != nil {
		return nil
	}
	return sorted
}

// fetchedSlots is the most rows of a chunk that are better fetched than scanned.
const fetchedSlots = 64

// testChunk adds those of a chunk's slots, or of all if nil, that pass a condition.
func (f *tableFilter) testChunk(first int64, slots *valueindex.Slots, condition *expr.Predicate, into *search.RowSet) error {
	if err := f.interrupted(); err != nil {
		return err
	}
	test := func(batch *types.Batch, rows []int32) error {
		if len(rows) == 0 {
			return nil
		}
		passed, err := condition.Select(batch.Columns, rows)
		into.AddSelected(batch.Columns[len(batch.Columns)-1].Ints, passed)
		return err
	}
	if slots != nil {
		if f.slots = slots.AppendTo(f.slots[:0]); len(f.slots) <= fetchedSlots {
			f.ids = f.ids[:0]
			for _, slot := range f.slots {
				f.ids = append(f.ids, first+int64(slot))
			}
			batch, err := f.reader.Fetch(f.env.View, f.ids)
			if err != nil {
				return err
			}
			return test(batch, batch.Rows)
		}
	}
	for f.reader.ScanRange(f.env.View, first, first+chunk.Size); ; {
		batch, err := f.reader.Next()
		if batch == nil || err != nil {
			return err
		}
		rows := batch.Rows
		if slots != nil {
			from, _ := slices.BinarySearch(f.slots, rows[0])
			to, _ := slices.BinarySearch(f.slots, rows[len(rows)-1]+1)
			rows = f.slots[from:to]
		}
		if err := test(batch, rows); err != nil {
			return err
		}
	}
}
