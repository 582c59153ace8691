package engine

import (
	"log/slog"
	"time"

	"dowse/sql/parser"
	"dowse/sql/sqlerr"
)

// maxLoggedText is how much of a statement the log shows.
const maxLoggedText = 4096

// logIfSlow is deferred by a command. Strings, parameters and errors' messages may
// hold secrets, so none of them is logged.
func (s *Session) logIfSlow(threshold time.Duration, started time.Time, sql string, err *error) {
	duration := time.Since(started)
	if duration < threshold {
		return
	}
	code := sqlerr.SuccessfulCompletion
	if *err != nil {
		code = sqlerr.From(*err).Code
	}
	slog.Info("slow statement", "duration", duration.Round(time.Microsecond), "pid", s.id, "user", s.user.Name, "database", s.database.Name,
		"sqlstate", code, "statement", parser.Redact(sql, maxLoggedText))
}
