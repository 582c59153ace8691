// Package differ makes up schemas, data and statements from a seed, runs them on
// two servers and reports where the rows or the SQLSTATEs differ.
//
// What SQL leaves open is kept out of the statements: LIMIT and ROWS frames come
// with a total order, floats are sums of quarters, and an expression that can
// fail appears only where every plan must evaluate it.
//
// Start with Run.
package differ

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"dowse/sqllogictest"
)

// Server is one side of a comparison.
type Server struct {
	Target sqllogictest.Target
	// NoIndexes leaves out the indexes that only make statements faster.
	NoIndexes bool
}

// Difference is a statement that the two servers answered differently.
type Difference struct {
	SQL       string
	Got, Want string
}

func (d Difference) String() string {
	return fmt.Sprintf("%s;\n  got:  %.600s\n  want: %.600s", d.SQL, d.Got, d.Want)
}

// Report is the outcome of one seed.
type Report struct {
	// Statements counts those compared, Errors those that failed on the reference
	// and Empty those for which it returned no row.
	Statements, Errors, Empty int
	Differences               []Difference
}

// Run compares a server with a reference on one schema. It stops at a write that
// differs, since all that follows would.
func Run(ctx context.Context, subject, reference Server, seed uint64, statements int) (report Report, err error) {
	servers := [2]Server{subject, reference}
	var conns [2]*pgconn.PgConn
	for i, server := range servers {
		config, drop, failure := server.Target(ctx)
		if failure != nil {
			return report, failure
		}
		defer func() { err = errors.Join(err, drop()) }()
		if conns[i], err = pgconn.ConnectConfig(ctx, config); err != nil {
			return report, err
		}
		defer func() { err = errors.Join(err, conns[i].Close(ctx)) }()
	}
	for _, s := range generate(seed, statements) {
		var answers [2]answer
		for i, conn := range conns {
			if s.optionalIndex && servers[i].NoIndexes {
				answers[i].tag = "CREATE INDEX"
			} else if answers[i], err = ask(ctx, conn, s); err != nil {
				return report, fmt.Errorf("%s: %w", s.sql, err)
			}
		}
		if report.count(s, answers[0], answers[1]) && s.writes {
			break
		}
	}
	return report, nil
}

// count records a statement, and reports whether the answers differ.
func (r *Report) count(s statement, got, want answer) bool {
	if r.Statements++; want.code != "" {
		r.Errors++
	} else if !s.writes && len(want.rows) == 0 {
		r.Empty++
	}
	if got.code == want.code && got.tag == want.tag && slices.Equal(got.rows, want.rows) && slices.Equal(got.types, want.types) {
		return false
	}
	for len(got.rows) > 0 && len(want.rows) > 0 && got.rows[0] == want.rows[0] {
		got.rows, want.rows = got.rows[1:], want.rows[1:]
	}
	r.Differences = append(r.Differences, Difference{s.sql, got.String(), want.String()})
	return true
}

// answer is a statement's rows with their types and command tag, or its error.
type answer struct {
	rows          []string
	types         []uint32
	tag           string
	code, message string
}

func (a answer) String() string {
	if a.code != "" {
		return a.code + " " + a.message
	}
	return fmt.Sprintf("%s %v %s", a.tag, a.types, strings.Join(a.rows, " / "))
}

func ask(ctx context.Context, conn *pgconn.PgConn, s statement) (answer, error) {
	result := conn.ExecParams(ctx, s.sql, nil, nil, nil, nil).Read()
	if failure, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
		return answer{code: failure.Code, message: failure.Message}, nil
	}
	a := answer{tag: result.CommandTag.String()}
	for _, field := range result.FieldDescriptions {
		a.types = append(a.types, field.DataTypeOID)
	}
	for _, row := range result.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = "'" + string(cell) + "'"; cell == nil {
				cells[i] = "NULL"
			}
		}
		a.rows = append(a.rows, strings.Join(cells, " "))
	}
	if !s.ordered {
		slices.Sort(a.rows)
	}
	return a, result.Err
}
