package eval

import (
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// record is a query or a judgement. Its fields are named as fieldName has it.
type record struct {
	line   int
	fields map[string]string
}

// column is a field that every record needs, with the names that files give it.
type column []string

// in returns the name that the column has among the fields, or "".
func (c column) in(fields map[string]string) string {
	for _, name := range c {
		if _, ok := fields[fieldName(name)]; ok {
			return fieldName(name)
		}
	}
	return ""
}

func (r record) get(c column) (string, error) {
	name := c.in(r.fields)
	if value := strings.TrimSpace(r.fields[name]); name != "" && value != "" {
		return value, nil
	}
	return "", fmt.Errorf("line %d has no value for %s (or %s)", r.line, c[0], strings.Join(c[1:], ", "))
}

// fieldName makes "Query ID", query-id and @query_id one name.
func fieldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	var r io.Reader = file
	if strings.HasSuffix(strings.ToLower(path), ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	text, err := io.ReadAll(transform.NewReader(r, utf.BOMOverride(encoding.UTF8Validator)))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return "", fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return lineEnds.Replace(string(text)), nil
}

// remark is a line of comment, or a Markdown fence.
var remark = regexp.MustCompile("(?m)^(//|#|```).*$")

func isJSON(text string) bool {
	return strings.IndexAny(strings.TrimSpace(remark.ReplaceAllString(text, "")), "{[") == 0
}

// jsonRecords reads objects that follow one another, or an array of them.
func jsonRecords(text string) (records []record, err error) {
	text = remark.ReplaceAllString(text, "")
	decoder, closer := json.NewDecoder(strings.NewReader(text)), ""
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		_, _ = decoder.Token() // the bracket
		closer = "]"
	}
	for line, counted := 1, 0; decoder.More(); {
		start := len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], ", \t\n"))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		var object map[string]json.RawMessage
		if err := decoder.Decode(&object); err != nil {
			return nil, fmt.Errorf("line %d is not a JSON object: %w", line, err)
		}
		r := record{line, map[string]string{}}
		r.addJSON("", object)
		records = append(records, r)
	}
	if read := decoder.InputOffset(); strings.TrimSpace(text[read:]) != closer {
		return nil, fmt.Errorf("line %d: the JSON's brackets do not match", 1+strings.Count(text[:read], "\n"))
	}
	return records, nil
}

// addJSON keeps arrays and numbers as they are written. An inner object's
// members are fields too, such as metadata_year.
func (r record) addJSON(prefix string, object map[string]json.RawMessage) {
	for name, raw := range object {
		value, inner := string(raw), map[string]json.RawMessage(nil)
		switch raw[0] {
		case 'n':
			continue
		case '"':
			_ = json.Unmarshal(raw, &value) // the decoder has checked it
		case '{':
			if _ = json.Unmarshal(raw, &inner); prefix == "" {
				r.addJSON(name, inner)
			}
		}
		// Of _id and id, the first is BEIR's.
		if _, taken := r.fields[fieldName(prefix+name)]; !taken || name == "_id" {
			r.fields[fieldName(prefix+name)] = value
		}
	}
}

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
