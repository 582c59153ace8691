package load

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"dowse/importer/record"
	"dowse/internal/lazy"
	"dowse/sql/sqlerr"
)

// postpone may take over some rows of a chunk, which refer to a row that is not there yet.
type postpone func(c *chunk, from, to int) (taken bool)

// sift loads a chunk's good rows and rejects the others, in order. It tries as
// many rows at once as the last attempts suggest are good.
func (l *Loader) sift(c *chunk, later postpone) error {
	for from, window := 0, len(c.rows); from < len(c.rows); {
		first := &c.rows[from]
		fault, to := first.fault, from+1
		if fault == nil {
			for first.target.statement != "" && to < min(from+window, len(c.rows)) && c.rows[to].target == first.target {
				to++
			}
			refusal, err := l.send(c, from, to)
			switch {
			case err != nil:
				return err
			case refusal == nil:
				l.Rows += int64(to - from)
				from, window = to, min(2*window, len(c.rows))
				continue
			case first.target.table.selfReferring && refusal.Code == string(sqlerr.ForeignKeyViolation) && later(c, from, to):
				from = to
				continue
			}
			if good, suspects := locate(refusal, to-from); good > 0 || suspects > 1 {
				window = cmp.Or(good, suspects/2)
				continue
			}
			fault = l.explain(refusal, first)
		}
		_, original := c.span(from, from+1)
		if err := l.reject(fault, original); err != nil {
			return err
		}
		from++
	}
	return nil
}

// send returns the server's refusal of some rows. Errors that no row causes are fatal.
func (l *Loader) send(c *chunk, from, to int) (refusal *pgconn.PgError, err error) {
	if target := c.rows[from].target; target.statement == "" {
		refusal, err = Try(l.ctx, l.conn, "INSERT INTO "+target.table.Name+" DEFAULT VALUES")
	} else {
		data, _ := c.span(from, to)
		_, err = l.conn.PgConn().CopyFrom(l.ctx, bytes.NewReader(data), "SAVEPOINT attempt; "+target.statement+"; RELEASE attempt")
		refusal, err = recoverFrom(l.ctx, l.conn, err)
	}
	// The classes of bad data, of broken constraints and of values past a limit, and a policy's refusal.
	if refusal != nil && !strings.Contains("22 23 54", refusal.Code[:2]) && !strings.HasPrefix(refusal.Message, "new row violates") {
		return nil, refusal
	}
	return refusal, err
}

var (
	copyLines  = lazy.Regexp(`(?s)^COPY .*?, lines? (\d+)(?: to (\d+))?(?:, column (.*?): ")?`)
	keyColumns = lazy.Regexp(`^Key \((.*?)\)=\(`)
)

// locate returns how many rows the server read before those among which it found a fault.
func locate(refusal *pgconn.PgError, rows int) (good, suspects int) {
	match := copyLines().FindStringSubmatch(refusal.Where)
	if match == nil {
		return 0, rows
	}
	first, _ := strconv.Atoi(match[1])
	last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
	good = min(max(first, 1), rows) - 1
	return good, min(last, rows) - good
}

func (l *Loader) explain(refusal *pgconn.PgError, r *row) *record.Error {
	column, cause := refusal.ColumnName, refusal.Message
	if match := copyLines().FindStringSubmatch(refusal.Where); match != nil {
		column = cmp.Or(column, match[3])
	}
	if match := keyColumns().FindStringSubmatch(refusal.Detail); match != nil {
		column = cmp.Or(column, strings.Trim(match[1], `"`))
	}
	if column == "" && refusal.ConstraintName != "" {
		// If this fails, so will the next statement.
		_ = l.conn.QueryRow(l.ctx, `
			SELECT coalesce(string_agg(attname, ', ' ORDER BY attnum), '') FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
			WHERE conrelid = to_regclass($1) AND conname = $2`, r.target.table.Name, refusal.ConstraintName).Scan(&column)
	}
	if refusal.Detail != "" && !strings.HasPrefix(refusal.Detail, "Failing row") {
		cause += ": " + strings.TrimSuffix(refusal.Detail, ".")
	}
	const longest = 300 // a message may quote a whole value
	return r.Errorf(column, "%.*s (SQLSTATE %s)", longest, cause, refusal.Code)
}

// wait keeps rows until all the others are in.
func (l *Loader) wait(c *chunk, from, to int) bool {
	for i := from; i < to; i++ {
		data, original := c.span(i, i+1)
		l.waiting.data = append(l.waiting.data, data...)
		l.waiting.end(c.rows[i], original)
	}
	return true
}

// settleWaiting loads the waiting rows together or, failing that, in rounds, until a round loads none.
func (l *Loader) settleWaiting() error {
	for stuck := false; len(l.waiting.rows) > 0; {
		round := l.waiting
		l.waiting = &chunk{}
		err := l.sift(round, func(c *chunk, from, to int) bool { return !stuck && to-from == 1 && l.wait(c, from, to) })
		if err != nil {
			return err
		}
		stuck = len(l.waiting.rows) == len(round.rows)
	}
	return nil
}
