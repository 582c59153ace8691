// Package pace lets a tight loop notice that its context has ended, without paying
// to ask at every step.
package pace

import "context"

// interval is about how many small steps pass between two looks at the context.
const interval = 1 << 14

// Counter counts the work of one goroutine.
type Counter struct {
	Ctx context.Context
	// Err is why the context ended, once Stop has noticed.
	Err  error
	work int
}

// Stop counts some steps, and reports whether the loop should end.
func (c *Counter) Stop(steps int) bool {
	if c.work += steps; c.work >= interval {
		c.work, c.Err = 0, context.Cause(c.Ctx)
	}
	return c.Err != nil
}
