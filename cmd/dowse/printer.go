package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"dowse/engine"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// printer is an engine.Client that shows results as psql does. A failure to
// write is reported by Flush.
type printer struct {
	*bufio.Writer
	errors   io.Writer
	copyData func() io.Reader

	// table is the current result, headings first, or nil if it has no columns to show.
	table      [][]string
	numeric    []bool
	copyingOut bool
	line       []byte
}

func newPrinter(t terminal, copyData func() io.Reader) *printer {
	return &printer{Writer: bufio.NewWriter(t.out), errors: t.errors, copyData: copyData}
}

func (p *printer) Describe(result *engine.Result) {
	p.table, p.numeric = [][]string{nil}, nil
	for _, column := range result.Columns {
		p.table[0] = append(p.table[0], column.Name)
		p.numeric = append(p.numeric, column.Type.Category == types.NumericCategory)
	}
}

func (p *printer) Rows(result *engine.Result, batch *types.Batch) error {
	width := len(batch.Columns)
	cells := make([]string, width*len(batch.Rows))
	for _, row := range batch.Rows {
		for i, column := range batch.Columns {
			if value := column.Get(row); !value.Null {
				p.line = column.Type.Format(result.Env, p.line[:0], value)
				cells[i] = string(p.line)
			}
		}
		p.table, cells = append(p.table, cells[:width]), cells[width:]
	}
	return nil
}

func (p *printer) Complete(tag engine.Tag) {
	switch {
	case p.table != nil:
		p.printTable()
	case tag.Command != "" && !p.copyingOut:
		p.printLine(tag.String())
	}
	p.table, p.copyingOut = nil, false
}

func (p *printer) Notify(severity sqlerr.Severity, notice *sqlerr.Error) {
	_, _ = fmt.Fprintf(p.errors, "%s:  %s\n%s", severity, notice.Message, explanation(notice))
}

func (p *printer) CopyIn(engine.Format, int) io.Reader { return p.copyData() }

func (p *printer) CopyOut(engine.Format, int) io.WriteCloser {
	p.copyingOut = true
	return p
}

// Close ends a COPY TO.
func (p *printer) Close() error { return p.Flush() }

func (p *printer) printLine(line string) {
	_, _ = p.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (p *printer) printTable() {
	widths := make([]int, len(p.numeric))
	for _, cells := range p.table {
		for i, cell := range cells {
			for line := range strings.SplitSeq(cell, "\n") {
				widths[i] = max(widths[i], displayWidth(line))
			}
		}
	}
	p.printRow(p.table[0], widths, true)
	rules := make([]string, len(widths))
	for i, width := range widths {
		rules[i] = strings.Repeat("-", width+2)
	}
	p.printLine(strings.Join(rules, "+"))
	rows := p.table[1:]
	for _, cells := range rows {
		p.printRow(cells, widths, false)
	}
	if len(rows) == 1 {
		p.printLine("(1 row)\n")
	} else {
		p.printLine(fmt.Sprintf("(%d rows)\n", len(rows)))
	}
}

// printRow consumes the cells a line at a time, marking with + those that go on.
func (p *printer) printRow(cells []string, widths []int, heading bool) {
	for more := true; more; {
		more, p.line = false, p.line[:0]
		for i := range cells {
			line, rest, continues := strings.Cut(cells[i], "\n")
			spare, left, mark := widths[i]-displayWidth(line), 0, " "
			if heading {
				left = spare / 2
			} else if p.numeric[i] {
				left = spare
			}
			if continues {
				more, mark = true, "+"
			}
			cells[i] = rest
			for _, part := range [...]string{"|"[:min(i, 1)], strings.Repeat(" ", 1+left), line, strings.Repeat(" ", spare-left), mark} {
				p.line = append(p.line, part...)
			}
		}
		_, _ = p.Write(append(bytes.TrimRight(p.line, " "), '\n'))
	}
}

// displayWidth spares plain ASCII the search for graphemes.
func displayWidth(line string) int {
	for i := range len(line) {
		if line[i] < ' ' || line[i] > '~' {
			return runewidth.StringWidth(line)
		}
	}
	return len(line)
}

// printFailure reports the error of a statement that starts on a line of a script.
func printFailure(w io.Writer, script string, line int, statement string, failure *sqlerr.Error) {
	pointer := ""
	if runes := []rune(statement); failure.Position > 0 && failure.Position <= len(runes)+1 {
		const shown = 60
		before := string(runes[:failure.Position-1])
		line += strings.Count(before, "\n")
		before = strings.ReplaceAll(before[strings.LastIndexByte(before, '\n')+1:], "\t", " ")
		before = runewidth.TruncateLeft(before, max(runewidth.StringWidth(before)-shown, 0), "")
		after, _, _ := strings.Cut(string(runes[failure.Position-1:]), "\n")
		pointer = fmt.Sprintf("  %s%s\n  %*s^\n", before, runewidth.Truncate(after, shown, "..."), runewidth.StringWidth(before), "")
	}
	_, _ = fmt.Fprintf(w, "%s:%d: ERROR:  %v\n%s%s", script, line, failure, pointer, explanation(failure))
}

func explanation(e *sqlerr.Error) (text string) {
	for _, field := range [][2]string{{"DETAIL", e.Detail}, {"HINT", e.Hint}, {"CONTEXT", e.Where}} {
		if field[1] != "" {
			text += field[0] + ":  " + field[1] + "\n"
		}
	}
	return text
}
