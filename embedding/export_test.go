package embedding

import "time"

// SetRest changes how long the breaker stays open.
func (m *Model) SetRest(rest time.Duration) { m.breaker = newBreaker(m.name, rest) }
