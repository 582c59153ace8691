package engine

import (
	"cmp"
	"io"

	"dowse/memory"
)

// NewAccount returns a share of the memory budget, for what the session's client
// holds on its behalf. The caller must Clear it.
func (s *Session) NewAccount() memory.Account { return memory.Account{Budget: s.db.store.Budget()} }

// meteredReader charges for what is read: a buffer that doubles, and the values made from it.
type meteredReader struct {
	source  io.Reader
	account memory.Account
}

func (m *meteredReader) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	return n, cmp.Or(m.account.Grow(3*int64(n)), err)
}
