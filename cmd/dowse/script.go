package main

import (
	"bufio"
	"io"
	"strings"

	"dowse/importer/input"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
)

// script cuts a stream into statements, between which COPY's data may stand.
type script struct {
	source *bufio.Reader
	// rest is what is left of the current line, whose number is line.
	rest     string
	line     int
	splitter parser.Splitter
}

func newScript(source io.Reader) *script {
	return &script{source: bufio.NewReaderSize(input.Encoding{}.Reader(source), 64<<10)}
}

func (s *script) readLine() (string, error) {
	line, err := s.source.ReadString('\n')
	if s.line++; err == io.EOF && line != "" {
		err = nil
	}
	return line, err
}

// next returns a statement and the line that it starts on, or io.EOF.
func (s *script) next() (statement string, line int, err error) {
	var text strings.Builder
	for {
		if s.rest == "" {
			if s.rest, err = s.readLine(); err == io.EOF && text.Len() > 0 {
				return text.String(), line, nil
			} else if err != nil {
				return "", s.line, err
			}
		}
		if text.Len() == 0 {
			s.rest, line = strings.TrimLeft(s.rest, " \t\r\n"), s.line
			if strings.HasPrefix(s.rest, `\`) {
				return "", line, s.command()
			}
			if strings.HasPrefix(s.rest, "--") {
				s.rest = ""
			}
		}
		length, ended := s.splitter.Scan(s.rest)
		text.WriteString(s.rest[:length])
		if s.rest = s.rest[length:]; ended {
			return text.String(), line, nil
		}
	}
}

// command takes a line that holds one of psql's own commands.
func (s *script) command() error {
	name := strings.Fields(s.rest)[0]
	s.rest = ""
	// pg_dump writes these to forbid the others, which are never allowed here.
	if name == `\restrict` || name == `\unrestrict` {
		return nil
	}
	return sqlerr.Unsupported("the psql command %s", name).WithHint("Run the script with psql, against dowse serve.")
}

// copyData returns the lines after the current one, up to one that holds only \.
func (s *script) copyData() io.Reader { return &inlineData{script: s} }

type inlineData struct {
	script *script
	line   string
	err    error
}

func (d *inlineData) Read(p []byte) (int, error) {
	if d.line == "" && d.err == nil {
		if d.line, d.err = d.script.readLine(); strings.TrimRight(d.line, "\r\n") == `\.` {
			d.err = io.EOF
		}
	}
	if d.err != nil {
		return 0, d.err
	}
	n := copy(p, d.line)
	d.line = d.line[n:]
	return n, nil
}
