package engine

import "dowse/memory"

// NewAccount returns a share of the memory budget, for what the session's client
// holds on its behalf. The caller must Clear it.
func (s *Session) NewAccount() memory.Account { return memory.Account{Budget: s.db.store.Budget()} }
