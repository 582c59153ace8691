package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"dowse/engine"
)

// widthStatement is a statement with its arguments drawn.
type widthStatement struct {
	// literal has the arguments written in.
	literal string
	// sql has $1, $2 and so on for args. It is empty if the statement takes no parameters.
	sql   string
	args  []any
	input []byte // for COPY FROM
}

var (
	argumentName = regexp.MustCompile(`\{[a-z]+\}`)
	preparable   = regexp.MustCompile(`^(SELECT|WITH|INSERT|UPDATE|DELETE) `)
)

// statements fills in a case's SQL. It takes arguments from drawn, and adds those that it lacks.
func (s *source) statements(sql string, drawn map[string]any) (all []widthStatement) {
	for text := range strings.SplitSeq(sql, "; ") {
		var st widthStatement
		st.literal = argumentName.ReplaceAllStringFunc(text, func(name string) string {
			if drawn[name] == nil {
				drawn[name] = widthArguments[strings.Trim(name, "{}")](s)
			}
			switch value := drawn[name].(type) {
			case int, spliced:
				return argumentText(value)
			default:
				return "'" + argumentText(value) + "'"
			}
		})
		if preparable.MatchString(text) && !splicesAnew(text) {
			var names []string
			st.sql = argumentName.ReplaceAllStringFunc(text, func(name string) string {
				if text, ok := drawn[name].(spliced); ok {
					return string(text)
				}
				if !slices.Contains(names, name) {
					names, st.args = append(names, name), append(st.args, drawn[name])
				}
				if _, ok := drawn[name].(int); ok {
					return fmt.Sprintf("$%d::int", slices.Index(names, name)+1)
				}
				return fmt.Sprintf("$%d", slices.Index(names, name)+1)
			})
		}
		all = append(all, st)
	}
	return all
}

// splicesAnew reports whether a statement's text differs from call to call, so that nobody would prepare it.
func splicesAnew(sql string) bool {
	return strings.Contains(sql, "{name}") || strings.Contains(sql, "{idlist}") || strings.Contains(sql, "{thousand}")
}

// widthClient runs statements through one interface, and returns their time.
type widthClient func([]widthStatement) (time.Duration, error)

// timeSteps times what each statement was made into.
func timeSteps(statements []widthStatement, prepare func(widthStatement) (func() error, error)) (_ time.Duration, err error) {
	steps := make([]func() error, len(statements))
	for i, st := range statements {
		if steps[i], err = prepare(st); err != nil {
			return 0, err
		}
	}
	start := time.Now()
	for _, step := range steps {
		if err := step(); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}

// runSimple sends a statement as a simple query. If answer is not nil, it gets a line for each row, and the tag.
func runSimple(conn *pgconn.PgConn, st widthStatement, answer io.Writer) (err error) {
	ctx := context.Background()
	var tag pgconn.CommandTag
	switch {
	case st.input != nil:
		tag, err = conn.CopyFrom(ctx, bytes.NewReader(st.input), st.literal)
	case strings.HasPrefix(st.literal, "COPY") && answer != nil:
		_, err = conn.CopyTo(ctx, answer, st.literal)
		return err
	case strings.HasPrefix(st.literal, "COPY"):
		_, err = conn.CopyTo(ctx, io.Discard, st.literal)
	default:
		results := conn.Exec(ctx, st.literal)
		for results.NextResult() {
			rows := results.ResultReader()
			for answer != nil && rows.NextRow() {
				_, _ = answer.Write(append(bytes.Join(rows.Values(), []byte("|")), '\n'))
			}
			tag, _ = rows.Close()
		}
		err = results.Close()
	}
	if answer != nil {
		_, _ = fmt.Fprintln(answer, tag)
	}
	return err
}

func simpleClient(conn *pgx.Conn) widthClient {
	return func(statements []widthStatement) (time.Duration, error) {
		return timeSteps(statements, func(st widthStatement) (func() error, error) {
			return func() error { return runSimple(conn.PgConn(), st, nil) }, nil
		})
	}
}

// preparedClient sends arguments and takes rows in one format, and decodes none.
func preparedClient(conn *pgx.Conn, format int16) widthClient {
	ctx, formats := context.Background(), []int16{format}
	return func(statements []widthStatement) (time.Duration, error) {
		return timeSteps(statements, func(st widthStatement) (func() error, error) {
			if st.sql == "" {
				return func() error { return runSimple(conn.PgConn(), st, nil) }, nil
			}
			prepared, err := conn.Prepare(ctx, st.sql, st.sql)
			params := make([][]byte, len(st.args))
			for i := 0; i < len(params) && err == nil; i++ {
				if format == pgx.TextFormatCode {
					params[i] = []byte(argumentText(st.args[i]))
				} else if v, ok := st.args[i].([]float32); ok {
					params[i] = appendVector(nil, v)
				} else {
					params[i], err = conn.TypeMap().Encode(prepared.ParamOIDs[i], format, st.args[i], nil)
				}
			}
			return func() error {
				_, err := conn.PgConn().ExecPrepared(ctx, prepared.Name, params, formats, formats).Close()
				return err
			}, err
		})
	}
}

// pgxClient is what a Go program would use in place of the embedded database. It decodes every value.
func pgxClient(conn *pgx.Conn) widthClient {
	return func(statements []widthStatement) (time.Duration, error) {
		return timeSteps(statements, func(st widthStatement) (func() error, error) {
			if st.sql == "" {
				return func() error { return runSimple(conn.PgConn(), st, nil) }, nil
			}
			args := slices.Clone(st.args)
			for i, arg := range args {
				if _, ok := arg.([]float32); ok {
					args[i] = argumentText(arg)
				}
			}
			return func() (err error) {
				rows, _ := conn.Query(context.Background(), st.sql, args...)
				defer rows.Close()
				for err == nil && rows.Next() {
					_, err = rows.Values()
				}
				return errors.Join(err, rows.Err())
			}, nil
		})
	}
}

// embeddedClient uses the Go API, and decodes every value.
func embeddedClient(conn *engine.Conn) widthClient {
	ctx := context.Background()
	run := func(st widthStatement) (err error) {
		switch {
		case st.input != nil:
			_, err = conn.CopyFrom(ctx, st.literal, bytes.NewReader(st.input))
		case strings.HasPrefix(st.literal, "COPY"):
			_, err = conn.CopyTo(ctx, st.literal, io.Discard)
		case st.sql == "":
			_, err = conn.Exec(ctx, st.literal)
		default:
			var targets []any
			for row, err := range conn.Query(ctx, st.sql, st.args...) {
				if err == nil && targets == nil {
					for range row.Columns() {
						targets = append(targets, new(any))
					}
				}
				if err == nil {
					err = row.Scan(targets...)
				}
				if err != nil {
					return err
				}
			}
		}
		return err
	}
	return func(statements []widthStatement) (time.Duration, error) {
		return timeSteps(statements, func(st widthStatement) (func() error, error) {
			return func() error { return run(st) }, nil
		})
	}
}

// shellClient types statements into psql or dowse sql, and reads what they print.
func shellClient(shell *peer) widthClient {
	const last = "end_of_script"
	return func(statements []widthStatement) (time.Duration, error) {
		var script bytes.Buffer
		for _, st := range statements {
			script.WriteString(st.literal + ";\n")
		}
		script.WriteString("SELECT 1 AS " + last + ";\n")
		start, written := time.Now(), make(chan error, 1)
		go func() { _, err := script.WriteTo(shell.in); written <- err }()
		for {
			line, err := shell.out.ReadBytes('\n')
			if err != nil {
				return 0, fmt.Errorf("reading from %s: %w", shell.cmd.Path, err)
			}
			if bytes.Contains(line, []byte(last)) {
				return time.Since(start), <-written
			}
		}
	}
}
