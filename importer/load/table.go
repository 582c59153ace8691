package load

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Table is a table as the server describes it.
type Table struct {
	// Name is quoted for SQL.
	Name    string
	Columns []Column
	// selfReferring says that a foreign key lets a row refer to one further down the file.
	selfReferring bool
}

// Column is one of a table's columns.
type Column struct {
	Name, Type                     string
	NotNull, HasDefault, Generated bool
	// Serial says that its default comes from its own sequence.
	Serial bool
}

// Describe looks a table up by its quoted name. It returns nil if there is none.
func Describe(ctx context.Context, conn *pgx.Conn, name string) (t *Table, err error) {
	t = &Table{Name: name}
	var oid *uint32
	if err := conn.QueryRow(ctx, "SELECT to_regclass($1)::oid", name).Scan(&oid); err != nil || oid == nil {
		return nil, err
	}
	rows, _ := conn.Query(ctx, `
		SELECT attname::text, format_type(atttypid, atttypmod), attnotnull, atthasdef OR attidentity <> '', attgenerated <> '',
			pg_get_serial_sequence($2, attname) IS NOT NULL
		FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, oid, name) // rows carry the error
	if t.Columns, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Column]); err != nil {
		return nil, err
	}
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1 AND confrelid = $1)", oid).Scan(&t.selfReferring)
	return t, err
}

// Target is a list of a table's columns that rows fill.
type Target struct {
	table     *Table
	statement string
}

// Target returns the target for rows with these columns.
func (t *Table) Target(columns []string) *Target {
	if len(columns) == 0 {
		return &Target{t, ""}
	}
	return &Target{t, fmt.Sprintf("COPY %s (%s) FROM STDIN", t.Name, Names(columns...))}
}

// Try runs statements, and undoes them if the server refuses one. The transaction goes on.
func Try(ctx context.Context, conn *pgx.Conn, statements string) (refusal *pgconn.PgError, err error) {
	// A syntax error stops a whole text, so the savepoint goes by itself.
	if err := Exec(ctx, conn, "SAVEPOINT attempt"); err != nil {
		return nil, err
	}
	return recoverFrom(ctx, conn, Exec(ctx, conn, statements+"; RELEASE attempt"))
}

// Exec runs statements with no parameters.
func Exec(ctx context.Context, conn *pgx.Conn, statements string) error {
	return conn.PgConn().Exec(ctx, statements).Close()
}

// recoverFrom goes back to the savepoint if err is the server's refusal.
func recoverFrom(ctx context.Context, conn *pgx.Conn, err error) (*pgconn.PgError, error) {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if !refused || Exec(ctx, conn, "ROLLBACK TO attempt; RELEASE attempt") != nil {
		return nil, err
	}
	return refusal, nil
}

// AdvanceSequences moves each serial column's sequence past the values in the table,
// and to at least floor, so that the next INSERT gets a free one. It returns a
// note for each that the role may not move.
func (t *Table) AdvanceSequences(ctx context.Context, conn *pgx.Conn, floor uint64) (notes []string, err error) {
	for _, c := range t.Columns {
		if !c.Serial {
			continue
		}
		var sequence string
		if err := conn.QueryRow(ctx, "SELECT pg_get_serial_sequence($1, $2)", t.Name, c.Name).Scan(&sequence); err != nil {
			return nil, err
		}
		refusal, err := Try(ctx, conn, fmt.Sprintf(
			"SELECT setval(%s, used) FROM (SELECT greatest(max(%s), %d) AS used FROM %s) m WHERE used >= (SELECT last_value FROM %s)",
			Literal(sequence), Names(c.Name), floor, t.Name, sequence))
		if err != nil {
			return nil, err
		}
		if refusal != nil {
			notes = append(notes, fmt.Sprintf("The sequence %s may give out values that are now taken: %s.", sequence, refusal.Message))
		}
	}
	return notes, nil
}
