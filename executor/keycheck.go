package executor

import (
	"slices"

	"dowse/executor/rowset"
	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// keyEvent is what happened to keys of a foreign key.
type keyEvent uint8

const (
	childWritten keyEvent = iota
	parentDeleted
	parentUpdated
)

// keyNotes are the distinct keys, none with a NULL, that met one event. They have
// the parent's types. A parentUpdated row holds the old key and then the new.
type keyNotes struct {
	link
	event   keyEvent
	account memory.Account
	keys    keySet
	rows    *rowset.Store
}

// written returns the table in which the event happened.
func (n *keyNotes) written() *catalog.Table {
	if n.event == childWritten {
		return n.child
	}
	return n.parent
}

func (n *keyNotes) action() catalog.Action {
	switch n.event {
	case parentDeleted:
		return n.OnDelete
	case parentUpdated:
		return n.OnUpdate
	}
	return catalog.NoAction
}

// noteQueue gathers notes, in one entry for each foreign key and event.
type noteQueue []*keyNotes

func (q *noteQueue) add(l link, event keyEvent, columns []*types.Column, rows []int32, budget *memory.Budget) error {
	keys := columns[:len(l.Columns)]
	if rows = withoutNulls(new([]int32), keys, rows); len(rows) == 0 {
		return nil
	}
	i := slices.IndexFunc(*q, func(n *keyNotes) bool { return n.OID == l.OID && n.event == event })
	if i < 0 {
		n := &keyNotes{link: l, event: event, account: memory.Account{Budget: budget}}
		n.keys.Account = &n.account
		n.rows = rowset.NewStore(columnTypes(columns), &n.account)
		i, *q = len(*q), append(*q, n)
	}
	fresh, err := (*q)[i].keys.addNew(keys, rows)
	if err != nil {
		return err
	}
	return (*q)[i].rows.Append(columns, fresh)
}

func (q *noteQueue) clear() {
	for _, n := range *q {
		n.account.Clear()
	}
	*q = nil
}

// keyChecker enforces foreign keys at the end of a statement, by running queries
// that join the noted keys with the tables. What those write is noted in turn, so
// a long chain of cascades is a loop and not a recursion.
type keyChecker struct {
	owner *Program
	// Actions come before checks, since they may mend what a check would refuse.
	actions, checks noteQueue
}

func (p *Program) keyChecker() *keyChecker {
	if p.keys == nil {
		p.keys = &keyChecker{owner: p}
	}
	return p.keys
}

func (c *keyChecker) note(l link, event keyEvent, columns []*types.Column, rows []int32) error {
	env, queue := &c.owner.env, &c.actions
	if (&keyNotes{link: l, event: event}).action() == catalog.NoAction {
		if queue = &c.checks; env.Deferred.defers(l.ForeignKey) {
			queue = &env.Deferred.notes
		}
	}
	return queue.add(l, event, columns, rows, env.Budget)
}

func (c *keyChecker) clear() {
	c.actions.clear()
	c.checks.clear()
}

// finish acts on all the notes.
func (c *keyChecker) finish() error {
	for len(c.actions)+len(c.checks) > 0 {
		queue := &c.actions
		if len(c.actions) == 0 {
			queue = &c.checks
		}
		notes := (*queue)[0]
		*queue = (*queue)[1:]
		err := c.enforce(notes)
		if notes.account.Clear(); err != nil {
			return err
		}
	}
	return nil
}

func (c *keyChecker) enforce(notes *keyNotes) error {
	violation := func(batch *types.Batch) error {
		return c.owner.keyViolation(notes.link, notes.event, batch.Columns, batch.Rows[0])
	}
	tx := c.owner.env.Tx
	switch notes.action() {
	case catalog.Restrict:
		return c.run(findChildren, notes, notes.rows, tx.Latest(), violation)
	case catalog.NoAction:
		return c.verify(notes, violation)
	}
	if err := c.run(changeChildren, notes, notes.rows, tx.View(), func(*types.Batch) error { return nil }); err != nil {
		return err
	}
	if notes.action() == catalog.SetDefault { // the default may be the very key that went
		return c.verify(notes, violation)
	}
	if tx.Isolation() == txn.ReadCommitted {
		return nil
	}
	return c.verify(notes, func(*types.Batch) error { // children that the snapshot does not show
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update")
	})
}

// verify locks the parent of each key, and gives orphans the keys that have none
// and yet have a child. It judges the tables as they are now, so a note whose
// write was undone does no harm.
func (c *keyChecker) verify(notes *keyNotes, orphans func(*types.Batch) error) error {
	tx, found := c.owner.env.Tx, make([]bool, notes.rows.Len())
	err := c.run(lockParents, notes, notes.rows, tx.View(), func(batch *types.Batch) error {
		numbers := notes.keys.Find(batch.Columns, batch.Rows)
		for _, row := range batch.Rows {
			found[numbers[row]] = true
		}
		return nil
	})
	var missing []int32
	for number, ok := range found {
		if !ok {
			missing = append(missing, int32(number))
		}
	}
	if len(missing) == 0 || err != nil {
		return err
	}
	rest := rowset.NewStore(columnTypes(notes.rows.Columns), &notes.account)
	if err := rest.Append(notes.rows.Columns, missing); err != nil {
		return err
	}
	return c.run(findChildren, notes, rest, tx.Latest(), orphans)
}

// run feeds keys to a task's query in a view, which it releases.
func (c *keyChecker) run(task keyTask, notes *keyNotes, keys *rowset.Store, view *txn.View, consume func(*types.Batch) error) error {
	defer view.Release()
	program, err := c.compile(task, notes, keys.Len(), view)
	if err != nil {
		return err
	}
	var reader rowset.Reader
	env := c.owner.env
	env.View, env.Params, env.Feed = view, nil, func() (*types.Batch, error) { return reader.Next(keys), nil }
	program.attach(&env)
	program.keys = c
	defer func() {
		program.release()
		program.keys = nil
	}()
	return drain(program.root, consume)
}
