package sqllogictest

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

// cell is a value in its text form.
type cell struct {
	text            string
	null, isBoolean bool
}

// answer is all that a server said to one record. If the record held several
// statements, the rows are those of the last that had any columns.
type answer struct {
	width   int
	rows    [][]cell
	count   int64
	notices []string
	refusal *pgconn.PgError
	// broken is set if the connection is lost, which ends the script.
	broken error
}

// ask sends a simple query. input holds the lines for a COPY FROM STDIN, and the
// lines of a COPY TO STDOUT come back as rows of one column.
func ask(ctx context.Context, conn *pgconn.PgConn, sql string, input []string) *answer {
	a := &answer{}
	frontend := conn.Frontend()
	frontend.Send(&pgproto3.Query{String: sql})
	a.broken = frontend.Flush()
	var booleans []bool
	for a.broken == nil {
		var message pgproto3.BackendMessage
		message, a.broken = conn.ReceiveMessage(ctx)
		switch m := message.(type) {
		case *pgproto3.RowDescription:
			a.width, a.rows, booleans = len(m.Fields), nil, nil
			for _, field := range m.Fields {
				booleans = append(booleans, field.DataTypeOID == pgtype.BoolOID)
			}
		case *pgproto3.DataRow:
			row := make([]cell, len(m.Values))
			for i, value := range m.Values {
				row[i] = cell{text: string(value), null: value == nil, isBoolean: booleans[i]}
			}
			a.rows = append(a.rows, row)
		case *pgproto3.CopyInResponse:
			for _, line := range input {
				frontend.Send(&pgproto3.CopyData{Data: []byte(line + "\n")})
			}
			frontend.Send(&pgproto3.CopyDone{})
			a.broken = frontend.Flush()
		case *pgproto3.CopyOutResponse:
			a.width, a.rows = 1, nil
		case *pgproto3.CopyData:
			a.rows = append(a.rows, []cell{{text: strings.TrimSuffix(string(m.Data), "\n")}})
		case *pgproto3.CommandComplete:
			a.count = pgconn.NewCommandTag(string(m.CommandTag)).RowsAffected()
		case *pgproto3.NoticeResponse:
			a.notices = append(a.notices, m.Message)
		case *pgproto3.ErrorResponse:
			a.refusal = pgconn.ErrorResponseToPgError(m)
		case *pgproto3.ReadyForQuery:
			return a
		}
	}
	return a
}
