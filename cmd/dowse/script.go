package main

import (
	"bufio"
	"io"
	"regexp"
	"strings"

	"dowse/sql/sqlerr"
)

// script cuts a stream into statements, between which COPY's data may stand.
// The parser cannot do it, because it needs all its input to be SQL.
type script struct {
	source *bufio.Reader
	// rest is what is left of the current line, whose number is line.
	rest string
	line int

	// closer ends the string or quoted name that the script is in, if any.
	closer           string
	escapes          bool // in an E'' string
	comments, parens int
}

func newScript(source io.Reader) *script {
	return &script{source: bufio.NewReaderSize(source, 64<<10)}
}

func (s *script) readLine() (string, error) {
	line, err := s.source.ReadString('\n')
	if s.line++; s.line == 1 {
		line = strings.TrimPrefix(line, "\uFEFF")
	}
	if err == io.EOF && line != "" {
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
		length, ended := s.scan(s.rest)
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

var dollarQuote = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)

// scan returns how much of a line belongs to the current statement, and whether
// that ends it.
func (s *script) scan(line string) (length int, ended bool) {
	for i := 0; i < len(line); i++ {
		switch rest, c := line[i:], line[i]; {
		case s.closer != "":
			if s.escapes && (c == '\\' || strings.HasPrefix(rest, "''")) {
				i++
			} else if strings.HasPrefix(rest, s.closer) {
				i += len(s.closer) - 1
				s.closer, s.escapes = "", false
			}
		case strings.HasPrefix(rest, "/*"):
			s.comments++
			i++
		case s.comments > 0:
			if strings.HasPrefix(rest, "*/") {
				s.comments--
				i++
			}
		case strings.HasPrefix(rest, "--"):
			return len(line), false
		case c == '\'' || c == '"':
			s.closer = rest[:1]
			s.escapes = c == '\'' && i > 0 && line[i-1]|0x20 == 'e' && !endsInWord(line[:i-1])
		case c == '$' && !endsInWord(line[:i]):
			s.closer = dollarQuote.FindString(rest)
			i += max(len(s.closer)-1, 0)
		case c == '(':
			s.parens++
		case c == ')':
			s.parens = max(s.parens-1, 0)
		case c == ';' && s.parens == 0:
			return i + 1, true
		}
	}
	return len(line), false
}

func endsInWord(text string) bool {
	if text == "" {
		return false
	}
	c := text[len(text)-1]
	return c >= 0x80 || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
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
