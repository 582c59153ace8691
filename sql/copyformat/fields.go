package copyformat

import (
	"bytes"
	"slices"
	"strings"

	"dowse/sql/bound"
	"dowse/sql/types"
)

// The control characters that the text format escapes, and their letters.
const (
	controls       = "\b\f\n\r\t\v"
	controlLetters = "bfnrtv"
)

// split cuts a line into r.fields. It stops one field past the last column.
func (r *Reader) split(line []byte) error {
	// Unescaping never lengthens a field, so the buffer does not move under them.
	r.fields, r.unescaped = r.fields[:0], slices.Grow(r.unescaped[:0], len(line))
	marker, unescape := byte('\\'), r.unescapeText
	if r.options.Format == bound.CSVFormat {
		marker, unescape = r.options.Quote, r.unescapeCSV
	}
	for len(r.fields) <= len(r.columns) {
		end := bytes.IndexByte(line, r.options.Delimiter)
		if end < 0 {
			end = len(line)
		}
		f := field{data: line[:end], null: string(line[:end]) == r.options.Null}
		if bytes.IndexByte(f.data, marker) >= 0 {
			var err error
			if f, end, err = unescape(line); err != nil {
				return err
			}
		}
		r.fields = append(r.fields, f)
		if end == len(line) {
			break
		}
		line = line[end+1:]
	}
	return nil
}

// unescapeText reads the first field of line, and returns where it ends.
func (r *Reader) unescapeText(line []byte) (f field, end int, err error) {
	out := r.unescaped
	for end < len(line) && line[end] != r.options.Delimiter {
		c := line[end]
		end++
		if c == '\\' {
			if end == len(line) {
				break
			}
			var length int
			c, length = readEscape(line[end:])
			end += length
		}
		out = append(out, c)
	}
	if string(line[:end]) == r.options.Null {
		return field{null: true}, end, nil
	}
	f.data, r.unescaped = out[len(r.unescaped):], out
	return f, end, types.CheckText(types.Freeze(f.data))
}

// readEscape reads what follows a backslash.
func readEscape(text []byte) (c byte, length int) {
	if value, digits := readDigits(text, 8, 3); digits > 0 {
		return value, digits
	}
	if value, digits := readDigits(text[1:], 16, 2); text[0] == 'x' && digits > 0 {
		return value, digits + 1
	}
	if i := strings.IndexByte(controlLetters, text[0]); i >= 0 {
		return controls[i], 1
	}
	return text[0], 1
}

func readDigits(text []byte, base, most int) (value byte, digits int) {
	for _, c := range text[:min(most, len(text))] {
		if 'A' <= c && c <= 'F' {
			c += 'a' - 'A'
		}
		digit := strings.IndexByte("0123456789abcdef"[:base], c)
		if digit < 0 {
			break
		}
		value, digits = value*byte(base)+byte(digit), digits+1
	}
	return value, digits
}

// unescapeCSV reads the first field of line, which has a quote and so is not
// NULL, and returns where it ends.
func (r *Reader) unescapeCSV(line []byte) (f field, end int, err error) {
	out, quoting := r.unescaped, false
	quote, escape := r.options.Quote, r.options.Escape
	for ; end < len(line) && (quoting || line[end] != r.options.Delimiter); end++ {
		switch c := line[end]; {
		case quoting && c == escape && end+1 < len(line) && (line[end+1] == quote || line[end+1] == escape):
			end++
			out = append(out, line[end])
		case c == quote:
			quoting = !quoting
		default:
			out = append(out, c)
		}
	}
	if quoting {
		return f, end, badFormat("unterminated CSV quoted field")
	}
	f.data, r.unescaped = out[len(r.unescaped):], out
	return f, end, nil
}
