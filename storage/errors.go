package storage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"syscall"

	"github.com/cockroachdb/pebble/v2"

	"dowse/sql/sqlerr"
)

// ioError gives a failure of Pebble or of the file system its SQLSTATE.
func ioError(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case pebble.IsCorruptionError(err):
		return sqlerr.New(sqlerr.DataCorrupted, "stored data is damaged: %v", err)
	case errors.Is(err, syscall.ENOSPC):
		return sqlerr.New(sqlerr.DiskFull, "could not write to the data folder: %v", err)
	default:
		return sqlerr.New(sqlerr.IOError, "could not access the data folder: %v", err)
	}
}

type logger struct{}

func (logger) Infof(format string, args ...any) {
	slog.Debug("storage: " + fmt.Sprintf(format, args...))
}

func (logger) Errorf(format string, args ...any) {
	slog.Error("storage: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return, nor panic where a statement could recover: Pebble
// would go on as if a failed write had succeeded.
func (l logger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	os.Exit(1)
}

// exitOnPanic is deferred around writes, since Pebble panics when its log fails.
func exitOnPanic() {
	if failure := recover(); failure != nil {
		logger{}.Fatalf("cannot write the log: %v", failure)
	}
}
