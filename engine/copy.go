package engine

import (
	"cmp"
	"fmt"
	"io"

	"dowse/memory"
	"dowse/sql/bound"
	"dowse/sql/copyformat"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func copyFormat(options *bound.CopyOptions) Format {
	if options.Format == bound.BinaryFormat {
		return BinaryFormat
	}
	return TextFormat
}

func (s *Session) copyFrom(p *portal) (err error) {
	if err := s.takeView(p); err != nil {
		return err
	}
	from := p.binding.statement.(*bound.CopyFrom)
	source := &meteredReader{s.client.CopyIn(copyFormat(&from.Options), len(from.Columns)), s.NewAccount()}
	defer source.account.Clear()
	reader := copyformat.NewReader(source, from.Table.Name, from.Columns, &from.Options, s.env())
	skipped := 0
	reader.OnSkip = func(line int64, column, value string) {
		if skipped++; from.Options.Verbose {
			s.notify(sqlerr.Notice, sqlerr.New(sqlerr.SuccessfulCompletion,
				`skipping row due to data type incompatibility at line %d for column "%s": %s`, line, column, value))
		}
	}
	// Rows are checked a batch at a time, so a constraint's error can name only
	// the lines of its batch.
	var first, last int64
	p.env.Feed = func() (*types.Batch, error) {
		if err := s.context.Ctx.Err(); err != nil {
			return nil, err
		}
		first, last = 0, 0
		source.account.Clear()
		batch, err := reader.Next()
		if batch != nil {
			first, last = reader.Lines()
		}
		return batch, err
	}
	if err = p.openProgram(); err == nil {
		p.tag.Rows, err = p.drain(noLimit, nil)
	}
	if err != nil && first > 0 && s.context.Ctx.Err() == nil {
		failure := *sqlerr.From(err)
		if failure.Where = fmt.Sprintf("COPY %s, line %d", from.Table.Name, first); last > first {
			failure.Where = fmt.Sprintf("COPY %s, lines %d to %d", from.Table.Name, first, last)
		}
		return &failure
	}
	if err == nil && skipped > 0 {
		rows := "rows were"
		if skipped == 1 {
			rows = "row was"
		}
		s.notify(sqlerr.Notice, sqlerr.New(sqlerr.SuccessfulCompletion, "%d %s skipped due to data type incompatibility", skipped, rows))
	}
	return err
}

func (s *Session) copyTo(p *portal) error {
	if err := s.open(p); err != nil {
		return err
	}
	to := p.binding.statement.(*bound.CopyTo)
	names := make([]string, len(to.Query.Results))
	for i, column := range to.Query.Results {
		names[i] = column.Name
	}
	sink := s.client.CopyOut(copyFormat(&to.Options), len(names))
	writer, err := copyformat.NewWriter(sink, names, &to.Options, s.env())
	if err != nil {
		return err
	}
	if p.tag.Rows, err = p.drain(noLimit, writer.Write); err != nil {
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	return sink.Close()
}

// meteredReader charges for what is read: a buffer that doubles, and the values made from it.
type meteredReader struct {
	source  io.Reader
	account memory.Account
}

func (m *meteredReader) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	return n, cmp.Or(m.account.Grow(3*int64(n)), err)
}
