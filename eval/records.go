package eval

import (
	"fmt"
	"strings"
	"unicode"

	"dowse/importer/input"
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
	text, err := input.ReadFile(path)
	return lineEnds.Replace(string(text)), err
}
