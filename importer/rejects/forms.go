package rejects

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"dowse/importer/record"
	"dowse/internal/lazy"
	"dowse/sql/types"
)

// CSV is the form for delimited text: the cause is a first column.
type CSV struct {
	Delimiter byte
	Fields    []*record.Field
}

// A formula starts a cell, and a spreadsheet that expects another delimiter
// sees cells start after that one.
var (
	formula = lazy.Regexp(`(^|[,;\t\r\n])([ '"]*[=+@-])`)
	guarded = lazy.Regexp(`(^|[,;\t\r\n])'([ '"]*[=+@-])`)
	figures = lazy.Regexp(`^\[?(-?\d[\d.]*([eE][-+]?\d+)?(, ?|\]$|$))+$`)
)

func guard(text string) string {
	if !strings.ContainsAny(text, "=+@-") || figures().MatchString(text) {
		return text
	}
	return formula().ReplaceAllString(text, "$1'$2")
}

// Unguard removes the apostrophes that keep a CSV cell from being a formula.
func Unguard(text string) string { return guarded().ReplaceAllString(text, "$1$2") }

func (c CSV) appendCell(dst []byte, v record.Value) []byte {
	dst = append(dst, c.Delimiter)
	text := guard(v.Text)
	if v.Kind != record.Quoted && !strings.ContainsAny(text, "\",;\t\r\n") {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// Head implements Form. Without the byte order mark, Excel misreads UTF-8.
func (c CSV) Head() []byte {
	head := []byte("\ufeff" + record.RejectKey)
	for _, field := range c.Fields {
		head = c.appendCell(head, record.Value{Kind: record.Bare, Text: field.Label})
	}
	return append(head, '\n')
}

// AppendRow appends a row's text. One with too few or too many cells keeps that fault.
func (c CSV) AppendRow(dst []byte, row *record.Row) []byte {
	width := len(c.Fields)
	if row.Fault != nil {
		width = len(row.Values)
	}
	for field := range width {
		dst = c.appendCell(dst, row.Get(field))
	}
	for _, v := range row.Unread {
		dst = c.appendCell(dst, v)
	}
	return dst
}

// Entry implements Form.
func (c CSV) Entry(cause string, row []byte) []byte {
	return append(append(c.appendCell(nil, record.Value{Kind: record.Quoted, Text: cause})[1:], row...), '\n')
}

// JSONLines is the form for JSON and Parquet: the cause is a first key.
type JSONLines struct{ Fields *record.Fields }

// Head implements Form.
func (JSONLines) Head() []byte { return nil }

// AppendRow appends a row's members. What is not JSON is kept as a string.
func (j JSONLines) AppendRow(dst []byte, row *record.Row) []byte {
	for field, v := range row.Values {
		if v.Kind != record.Absent {
			dst = appendMember(dst, j.Fields.List[field].Label, v)
		}
	}
	for _, v := range row.Unread {
		dst = appendMember(dst, "dowse_unread", v)
	}
	return dst
}

func appendMember(dst []byte, key string, v record.Value) []byte {
	dst, _ = jsontext.AppendQuote(append(dst, ','), key) // it fails only for invalid UTF-8, which it replaces
	switch dst = append(dst, ':'); v.Kind {
	case record.Null:
		return append(dst, "null"...)
	case record.Binary:
		return append(hex.AppendEncode(append(dst, `"\\x`...), types.View(v.Text)), '"')
	case record.Number, record.Bool, record.Array, record.Object:
		return append(dst, strings.NewReplacer("\n", "", "\r", "", "\t", "").Replace(v.Text)...)
	}
	dst, _ = jsontext.AppendQuote(dst, v.Text)
	return dst
}

// Entry implements Form.
func (JSONLines) Entry(cause string, row []byte) []byte {
	line := appendMember(nil, record.RejectKey, record.Value{Kind: record.String, Text: cause})
	line[0] = '{'
	return escapeFormulas(append(append(line, row...), "}\n"...), '"', `\u%04x`)
}

// MySQL is the form for dumps: a comment with the cause, then an INSERT.
type MySQL struct{}

// Head implements Form.
func (MySQL) Head() []byte { return nil }

// Entry implements Form.
func (MySQL) Entry(cause string, insert []byte) []byte {
	comment := fmt.Appendf(nil, "-- %s: %s\n", record.RejectKey, guard(strings.Join(strings.Fields(cause), " ")))
	return append(append(comment, escapeFormulas(insert, '\'', `\%c`)...), ";\n"...)
}

// escapeFormulas escapes, within a line's strings, each character that would start a formula.
func escapeFormulas(line []byte, quote byte, escape string) (out []byte) {
	inString, escaped, cellStart := false, false, false
	for _, c := range line {
		if inString && cellStart && strings.IndexByte("=+@-", c) >= 0 {
			out = fmt.Appendf(out, escape, c)
		} else {
			out = append(out, c)
		}
		if c == quote && !escaped {
			inString = !inString
		}
		escaped = c == '\\' && !escaped
		cellStart = c == ',' || c == ';' || c == '\t' || cellStart && (c == ' ' || c == '"')
	}
	return out
}
