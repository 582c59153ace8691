// Package sqlerr is the error that a statement reports to its client: a
// SQLSTATE and the fields of Postgres's error and notice messages.
//
// A message is a lower-case phrase; a detail and a hint are sentences.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
)

// Error is a failure or a notice, in the user's terms.
type Error struct {
	Code     Code
	Message  string
	Detail   string
	Hint     string
	Position int    // in characters from 1 into the statement's text; 0 if unknown
	Where    string // what was going on, such as the line of a COPY

	Schema, Table, Column, Constraint string

	// Routine is set only where drivers act on it.
	Routine string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s (SQLSTATE %s)", e.Message, e.Code)
}

// New formats an error's message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported refuses the feature that the format names.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, format+" is not supported", args...)
}

// WithDetail sets the detail and returns e.
func (e *Error) WithDetail(format string, args ...any) *Error {
	e.Detail = fmt.Sprintf(format, args...)
	return e
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// From returns err as a client sees it. An error with no SQLSTATE of its own
// is an internal one.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.Canceled) {
		return New(QueryCanceled, "canceling statement due to user request")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return New(QueryCanceled, "canceling statement due to statement timeout")
	}
	return New(InternalError, "%v", err)
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// Severity grades a message that does not fail its statement.
type Severity string

// The severities of notices.
const (
	Notice  Severity = "NOTICE"
	Warning Severity = "WARNING"
)
