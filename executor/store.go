package executor

import (
	"dowse/executor/rowset"
	"dowse/memory"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// store is a rowset.Store with an account of its own, emptied at Close.
type store struct {
	*rowset.Store
	account *memory.Account
}

func (b *builder) newStore(columns []expr.Output) *store {
	s := &store{account: b.newAccount()}
	s.Store = rowset.NewStore(typesOf(columns), s.account)
	b.onClose(s.Reset)
	return s
}

func (s *store) clear() {
	s.Reset()
	s.account.Clear()
}

func (s *store) add(batch *types.Batch) error { return s.Append(batch.Columns, batch.Rows) }

// fill replaces the store's rows by all of an operator's.
func (s *store) fill(op operator) error {
	s.clear()
	return drain(op, s.add)
}

// keySet is a rowset.KeyTable with an account of its own, emptied at Close.
type keySet struct {
	rowset.KeyTable
	fresh []int32
}

func (b *builder) newKeySet() *keySet {
	s := &keySet{KeyTable: rowset.KeyTable{Account: b.newAccount()}}
	b.onClose(s.Reset)
	return s
}

func (s *keySet) clear() {
	s.Reset()
	s.Account.Clear()
}

// addNew adds the rows' keys, and returns the rows at which each first appeared.
func (s *keySet) addNew(keys []*types.Column, rows []int32) ([]int32, error) {
	known := s.Len()
	numbers, err := s.Add(keys, rows)
	if err != nil {
		return nil, err
	}
	s.fresh = rowset.FirstSeen(s.fresh[:0], rows, numbers, known)
	return s.fresh, nil
}
