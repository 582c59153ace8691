package load

import (
	"fmt"
	"strings"

	"dowse/sql/parser"
)

// Names quotes names and puts commas between them.
func Names(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = parser.QuoteName(name)
	}
	return strings.Join(quoted, ", ")
}

// Literal quotes a string for SQL.
func Literal(text string) string { return parser.QuoteString(text) }

// CreateTable writes a statement with one column or constraint a line.
func CreateTable(name string, lines []string) string {
	return fmt.Sprintf("CREATE TABLE %s (\n  %s\n)", name, strings.Join(lines, ",\n  "))
}

// CreateSearchIndex writes a statement for a bm25 or an hnsw index.
func CreateSearchIndex(table, method, keys string, options ...string) string {
	statement := fmt.Sprintf("CREATE INDEX ON %s USING %s (%s)", table, method, keys)
	if len(options) > 0 {
		statement += " WITH (" + strings.Join(options, ", ") + ")"
	}
	return statement
}

// AnalyzerOption returns the options that set an analyzer, which are none for "".
func AnalyzerOption(analyzer string) []string {
	if analyzer == "" {
		return nil
	}
	return []string{"analyzer = " + Literal(analyzer)}
}
