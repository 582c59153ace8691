package eval

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// row is a line of a table, without the empty cells at its end.
type row struct {
	line  int
	cells []string
}

// layout says how a kind of table is laid out.
type layout struct {
	// required are the columns that a header names.
	required []column
	// unnamed has the columns of a table with no header, by their number.
	unnamed map[int][]string
}

// records reads a table, with or without a header and titles above it.
func (l layout) records(text string) (records []record, err error) {
	rows, err := splitTable(text, len(l.required))
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	var names []string
	if at := slices.IndexFunc(rows, l.isHeader); at >= 0 {
		for _, cell := range rows[at].cells {
			names = append(names, fieldName(cell))
		}
		rows = slices.DeleteFunc(rows[at:], l.isHeader) // joined files repeat it
	} else {
		rows = rows[max(0, slices.IndexFunc(rows, func(r row) bool { return len(r.cells) > 1 })):]
		if names = l.unnamed[len(rows[0].cells)]; names == nil {
			return nil, fmt.Errorf("line %d has %d columns: add a header that names %s", rows[0].line, len(rows[0].cells), l.names())
		}
	}
	for _, row := range rows {
		if len(row.cells) > len(names) {
			return nil, fmt.Errorf("line %d has %d columns, not %d: quote a value that holds the separator", row.line, len(row.cells), len(names))
		}
		r := record{row.line, make(map[string]string, len(row.cells))}
		for i, cell := range row.cells {
			if cell != "" {
				r.fields[names[i]] = cell
			}
		}
		records = append(records, r)
	}
	return records, nil
}

func (l layout) names() string {
	var names []string
	for _, c := range l.required {
		names = append(names, c[0])
	}
	return strings.Join(names, ", ")
}

func (l layout) isHeader(r row) bool {
	for _, c := range l.required {
		if !slices.ContainsFunc(r.cells, func(cell string) bool {
			return len(cell) <= maxNameBytes && c.in(map[string]string{fieldName(cell): ""}) != ""
		}) {
			return false
		}
	}
	return true
}

const maxNameBytes = 20

// splitTable takes the first separator that gives most lines enough cells.
func splitTable(text string, columns int) ([]row, error) {
	var failure error
	for _, separator := range "\t;,| " {
		rows, err := splitRows(text, separator)
		enough := 0
		for _, r := range rows {
			if len(r.cells) >= columns {
				enough++
			}
		}
		if 2*enough > len(rows) || separator == ' ' && failure == nil {
			return rows, err
		}
		if failure == nil {
			failure = err
		}
	}
	return nil, failure
}

// splitRows leaves out blank rows and comments.
func splitRows(text string, separator rune) (rows []row, err error) {
	add := func(line int, cells []string) {
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 && !strings.HasPrefix(cells[0]+" ", "# ") && !strings.HasPrefix(cells[0], "```") {
			rows = append(rows, row{line, cells})
		}
	}
	if separator != ' ' {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		var cells []string
		for cells, err = reader.Read(); err == nil; cells, err = reader.Read() {
			line, _ := reader.FieldPos(0)
			add(line, cells)
		}
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if separator != '\t' {
			return rows, err
		}
	}
	// TREC's files, and MS MARCO's with tabs, give quotes no meaning.
	rows = nil
	for i, line := range strings.Split(text, "\n") {
		if separator == ' ' {
			add(i+1, strings.Fields(line))
		} else {
			add(i+1, strings.Split(line, "\t"))
		}
	}
	return rows, nil
}
