package executor

import (
	"dowse/executor/rowset"
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// subquery evaluates a subquery in an expression. It runs again only for a row
// that changes what it reads, so an uncorrelated one runs once.
type subquery struct {
	root     operator
	reads    *dependencies
	outerRow correlation
	// run computes result, or what answer needs.
	run    func() error
	result types.Value
	// answer gives the value for the published row. It is nil if that is result.
	answer func() (types.Value, error)
	out    types.Column
}

func (b *builder) subquery(e *expr.Expr, input []expr.Output) (expr.Evaluator, error) {
	query := e.Query.(bound.Node)
	reads := planner.FindDependencies(query)
	s := &subquery{reads: b.dependencies(reads), outerRow: b.correlation(reads.Columns, input), out: types.Column{Type: e.Type}}
	s.root = b.buildSubquery(query)
	switch e.Kind {
	case expr.ScalarQuery:
		s.run = s.runScalar
	case expr.Exists:
		s.run = s.runExists
	case expr.ArrayQuery:
		s.run = b.arrayQuery(s, query.Columns()[0].Type)
	case expr.AnyQuery:
		probes, keys := membershipTest(e)
		uncorrelated := len(s.outerRow.ids) == 0
		if len(keys) == 1 && uncorrelated {
			return b.membership(s, b.evaluator(probes[0], input), b.evaluator(keys[0], query.Columns())), b.err
		}
		if kept := b.anyQuery(s, e, input); len(keys) > 1 && uncorrelated {
			b.hashRows(s, kept, b.exprList(probes, nil), b.exprList(keys, query.Columns()))
		}
	}
	return s, b.err
}

func (s *subquery) Eval(input []*types.Column, rows []int32) (*types.Column, error) {
	if len(s.outerRow.ids) == 0 {
		v, err := s.value()
		s.out.SetConstant(v)
		return &s.out, err
	}
	s.out.Resize(span(rows))
	for _, row := range rows {
		s.outerRow.publish(input, row)
		v, err := s.value()
		if err != nil {
			return nil, err
		}
		s.out.Set(row, v)
	}
	return &s.out, nil
}

func (s *subquery) refresh() error {
	if s.reads.changed() {
		return s.run()
	}
	return nil
}

func (s *subquery) value() (types.Value, error) {
	if err := s.refresh(); err != nil || s.answer == nil {
		return s.result, err
	}
	return s.answer()
}

func (s *subquery) runScalar() error {
	s.result = types.Null
	found := 0
	return drain(s.root, func(batch *types.Batch) error {
		if found += len(batch.Rows); found > 1 {
			return sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
		}
		s.result = batch.Columns[0].Get(batch.Rows[0])
		return nil
	})
}

func (s *subquery) runExists() error {
	if err := s.root.open(); err != nil {
		return err
	}
	batch, err := s.root.next()
	s.result = types.BoolValue(batch != nil)
	return err
}

// arrayQuery collects the rows with the kernel of ARRAY[...], which knows how to
// stack arrays.
func (b *builder) arrayQuery(s *subquery, elem *types.Type) func() error {
	account := b.newAccount()
	return func() error {
		defer account.Clear()
		call := function.Call{Context: b.env.Context, Out: types.NewColumn(s.out.Type)}
		elements := types.NewArrayBuilder(s.out.Type.Elem)
		err := drain(s.root, func(batch *types.Batch) error {
			for _, row := range batch.Rows {
				if v := batch.Columns[0].Get(row); elem.OID == s.out.Type.OID {
					call.Args = append(call.Args, types.NewColumn(elem))
					call.Args[len(call.Args)-1].SetConstant(v)
				} else {
					elements.Append(v)
				}
			}
			return account.Grow(batch.Columns[0].Bytes(batch.Rows))
		})
		if err != nil {
			return err
		}
		if len(call.Args) == 0 {
			s.result.Str, err = elements.Build()
			return err
		}
		call.Out.Resize(1)
		err = function.MakeArray.Kernel(&call, types.FirstRows(1))
		s.result = call.Out.Get(0)
		return err
	}
}

// anyQuery keeps the subquery's rows, and tests them all for each outer row.
func (b *builder) anyQuery(s *subquery, e *expr.Expr, input []expr.Output) *store {
	columns := e.Query.Columns()
	test := b.evaluator(e.Args[0], columns)
	all := planner.FindDependencies(&bound.Filter{Input: e.Query.(bound.Node), Condition: e.Args[0]})
	s.outerRow = b.correlation(all.Columns, input)
	kept := b.newStore(columns)
	s.run = func() error { return kept.fill(s.root) }
	var reader rowset.Reader
	s.answer = func() (types.Value, error) {
		result := types.BoolValue(false)
		reader.Rewind()
		for batch := reader.Next(kept.Store); batch != nil; batch = reader.Next(kept.Store) {
			tested, err := test.Eval(batch.Columns, batch.Rows)
			if err != nil {
				return result, err
			}
			for _, row := range batch.Rows {
				if v := tested.Get(row); v.Null {
					result = v
				} else if v.Int != 0 {
					return v, nil
				}
			}
		}
		return result, b.interrupted()
	}
	return kept
}

// hashRows lets anyQuery answer (x, y) IN (subquery) from a hash table. Only a row
// that meets NULLs, which may make the answer unknown, is tested against them all.
func (b *builder) hashRows(s *subquery, kept *store, probes, keys exprList) {
	members, fill, testAll := b.newKeySet(), s.run, s.answer
	var hasNull bool
	var complete []int32
	s.run = func() error {
		members.clear()
		hasNull = false
		if err := fill(); err != nil {
			return err
		}
		var reader rowset.Reader
		for batch := reader.Next(kept.Store); batch != nil; batch = reader.Next(kept.Store) {
			columns, err := keys.eval(batch.Columns, batch.Rows)
			if err != nil {
				return err
			}
			rows := withoutNulls(&complete, columns, batch.Rows)
			hasNull = hasNull || len(rows) < len(batch.Rows)
			if _, err := members.Add(columns, rows); err != nil {
				return err
			}
		}
		return nil
	}
	s.answer = func() (types.Value, error) {
		if members.Len() == 0 {
			return testAll()
		}
		row := types.FirstRows(1)
		columns, err := probes.eval(nil, row)
		if err != nil {
			return types.Null, err
		}
		found := members.Find(columns, row)[0] != rowset.Absent
		if !found && (hasNull || len(withoutNulls(&complete, columns, row)) == 0) {
			return testAll()
		}
		return types.BoolValue(found), nil
	}
}

// membershipTest recognises (x, ...) IN (subquery), and returns the two sides' fields.
func membershipTest(e *expr.Expr) (probes, keys []*expr.Expr) {
	for _, test := range e.Args[0].Conjuncts() {
		if test.Kind == expr.Not && test.Args[0].Kind == expr.Call && test.Args[0].Func != nil &&
			test.Args[0].Func.Comparison == function.NotEqual {
			test = test.Args[0] // x <> ALL (subquery)
		} else if test.Kind != expr.Call || test.Func == nil || test.Func.Comparison != function.Equal {
			return nil, nil
		}
		probe, key := test.Args[0], test.Args[1]
		inner := planner.FindDependencies(&bound.Filter{Input: &bound.Values{Outputs: e.Query.Columns()}, Condition: key})
		if planner.Reads(probe, e.Query.Columns()) || len(inner.Columns) > 0 {
			return nil, nil
		}
		probes, keys = append(probes, probe), append(keys, key)
	}
	return probes, keys
}

// membership answers x IN (an uncorrelated subquery) from a hash table.
type membership struct {
	query          *subquery
	probe          expr.Evaluator
	members        rowset.KeyTable
	empty, hasNull bool
	keys           [1]*types.Column
}

func (b *builder) membership(s *subquery, probe, key expr.Evaluator) expr.Evaluator {
	m := &membership{query: s, probe: probe, members: rowset.KeyTable{Account: b.newAccount()}}
	b.onClose(m.members.Reset)
	s.run = func() error {
		m.members.Reset()
		m.members.Account.Clear()
		m.empty, m.hasNull = true, false
		return drain(s.root, func(batch *types.Batch) (err error) {
			if m.keys[0], err = key.Eval(batch.Columns, batch.Rows); err != nil {
				return err
			}
			for _, row := range batch.Rows {
				m.empty, m.hasNull = false, m.hasNull || m.keys[0].IsNull(row)
			}
			_, err = m.members.Add(m.keys[:], batch.Rows)
			return err
		})
	}
	return m
}

func (m *membership) Eval(input []*types.Column, rows []int32) (*types.Column, error) {
	out := &m.query.out
	if err := m.query.refresh(); err != nil || m.empty {
		out.SetConstant(types.BoolValue(false))
		return out, err
	}
	probe, err := m.probe.Eval(input, rows)
	if err != nil {
		return nil, err
	}
	m.keys[0] = probe
	numbers := m.members.Find(m.keys[:], rows)
	out.Resize(span(rows))
	for _, row := range rows {
		found := numbers[row] != rowset.Absent
		if out.Ints[row] = types.BoolValue(found).Int; probe.IsNull(row) || !found && m.hasNull {
			out.SetNull(row)
		}
	}
	return out, nil
}
