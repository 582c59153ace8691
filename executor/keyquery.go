package executor

import (
	"math/bits"

	"dowse/memory"
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
	"dowse/txn"
)

// keyTask is one of the queries that enforce a foreign key. Each joins the keys
// that it is fed with one of the two tables, and locks the rows that it finds.
type keyTask uint8

const (
	lockParents    keyTask = iota // returns the keys that have a parent
	findChildren                  // returns the keys that have a child
	changeChildren                // carries out CASCADE, SET NULL or SET DEFAULT
)

func (task keyTask) build(query *bound.Query, notes *keyNotes, keys int) bound.Node {
	feed := &bound.Feed{Expected: keys}
	for _, column := range notes.rows.Columns {
		feed.Outputs = append(feed.Outputs, expr.Output{ID: query.NewColumn("key"), Type: column.Type})
	}
	table, columns := notes.child, notes.Columns
	if task == lockParents {
		table, columns = notes.parent, notes.ReferencedColumns
	}
	scan := &bound.Scan{Table: table, Reads: []bound.ScanColumn{{ID: query.NewColumn("row id"), Type: types.Int8}}}
	for _, column := range table.Columns {
		scan.Reads = append(scan.Reads, bound.ScanColumn{ID: query.NewColumn(column.Name), Type: column.Type, Number: column.Number})
	}
	var conditions []*expr.Expr
	var result []bound.Computed
	for i, number := range columns {
		key, stored := feed.Outputs[i], scan.Reads[number].Output().Ref()
		if task != lockParents {
			stored = notes.childKey(i, stored)
		}
		equal := function.Compare(function.Equal, key.Type)
		conditions = append(conditions, &expr.Expr{Kind: expr.Call, Type: types.Bool, Func: equal, Args: []*expr.Expr{stored, key.Ref()}})
		result = append(result, bound.Computed{ID: key.ID, Expr: key.Ref()})
	}
	on, row := expr.Conjoin(conditions), scan.Reads[0].ID
	lock := func(strength bound.LockStrength) bound.Node {
		return &bound.Lock{
			Input: &bound.Join{Left: feed, Right: scan, On: on}, Recheck: on,
			Targets: []bound.LockTarget{{Table: table, Row: row, Reads: scan.Reads, Strength: strength}},
		}
	}
	switch {
	case task != changeChildren:
		return &bound.Project{Input: lock(bound.ForKeyShare), Exprs: result}
	case notes.event == parentDeleted && notes.OnDelete == catalog.Cascade:
		return &bound.Project{Input: &bound.Delete{Table: table, Input: lock(bound.ForUpdate), Row: row}}
	}
	update := &bound.Update{Table: table, Input: lock(bound.ForNoKeyUpdate), Row: row}
	for i, number := range columns {
		column := table.Column(number)
		value := expr.NewConst(column.Type, types.Null)
		if notes.action() == catalog.Cascade {
			value = assignable(feed.Outputs[len(columns)+i].Ref(), column)
		} else if notes.action() == catalog.SetDefault && column.Default != nil {
			value = column.Default
		}
		update.Set = append(update.Set, bound.Assignment{Column: number, Expr: value})
	}
	return &bound.Project{Input: update}
}

// assignable casts a parent's key to a referencing column's type and modifier.
func assignable(value *expr.Expr, column *catalog.Column) *expr.Expr {
	value = expr.Cast(value, column.Type)
	if column.Modifier == types.NoModifier {
		return value
	}
	return &expr.Expr{Kind: expr.Fit, Type: column.Type, Index: column.Modifier, Args: []*expr.Expr{value}}
}

// KeyPrograms keeps the queries that enforce foreign keys for all the statements of
// one connection. The zero value is ready.
type KeyPrograms struct{ held memory.Soft[keyPrograms] }

type keyPrograms struct {
	objects  *catalog.Catalog
	compiled map[keyQuery]compiledKeyQuery
}

// under returns the queries that were compiled for a catalog.
func (k *KeyPrograms) under(objects *catalog.Catalog) map[keyQuery]compiledKeyQuery {
	programs := k.held.Get()
	if programs == nil || programs.objects != objects {
		programs = &keyPrograms{objects, map[keyQuery]compiledKeyQuery{}}
		k.held.Set(programs)
	}
	return programs.compiled
}

// keyQuery identifies a query, planned for about 8 to the power scale keys.
type keyQuery struct {
	key types.OID
	// The tables are as the statement saw them, which the view's catalog may not.
	child, parent *catalog.Table
	event         keyEvent
	task          keyTask
	scale         int
}

type compiledKeyQuery struct {
	plan    *planner.QueryPlan
	program *Program
}

func (c *keyChecker) compile(task keyTask, notes *keyNotes, keys int, view *txn.View) (*Program, error) {
	if c.owner.env.KeyPrograms == nil {
		c.owner.env.KeyPrograms = new(KeyPrograms)
	}
	programs := c.owner.env.KeyPrograms.under(view.Catalog())
	id := keyQuery{notes.OID, notes.child, notes.parent, notes.event, task, bits.Len(uint(keys)) / 3}
	if compiled, ok := programs[id]; ok && !compiled.plan.Stale(view) {
		return compiled.program, nil
	}
	query := new(bound.Query)
	query.Root = task.build(query, notes, keys)
	plan, err := planner.Plan(query, view)
	if err != nil {
		return nil, err
	}
	program, err := Compile(plan)
	if err == nil {
		programs[id] = compiledKeyQuery{plan, program}
	}
	return program, err
}
