// Package cores says how much work can run at once, and runs it.
package cores

import (
	"cmp"
	"runtime"

	"golang.org/x/sync/errgroup"

	"dowse/sql/sqlerr"
)

var count = runtime.GOMAXPROCS(0)

// Count returns how many cores the process may keep busy. It is GOMAXPROCS as at
// the start, since the server raises that for threads that only wait.
func Count() int { return count }

// InParallel runs work for each worker, the first on the calling goroutine, and
// waits for them all. A panic in any of them becomes an error.
func InParallel(workers int, work func(worker int) error) error {
	var others errgroup.Group
	for worker := 1; worker < workers; worker++ {
		others.Go(func() error { return sqlerr.Guard(func() error { return work(worker) }) })
	}
	return cmp.Or(sqlerr.Guard(func() error { return work(0) }), others.Wait())
}
