// Package cores says how much work can run at once.
package cores

import "runtime"

var count = runtime.GOMAXPROCS(0)

// Count returns how many cores the process may keep busy. It is GOMAXPROCS as at
// the start, since the server raises that for threads that only wait.
func Count() int { return count }
