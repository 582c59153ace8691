package sqlerr

import (
	"log/slog"
	"runtime/debug"
)

// Guard runs a job and turns its panic into an internal error, with the stack in
// the log. On a goroutine that no statement recovers, a panic would end the process.
func Guard(job func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a job panicked", "cause", cause, "stack", string(debug.Stack()))
			err = New(InternalError, "internal error: %v", cause)
		}
	}()
	return job()
}
