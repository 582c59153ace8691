package jsonrows

import (
	"bytes"
	"io"

	"dowse/importer/input"
)

// AtObject moves to a text's first row, and reports whether that is an object outside any array.
func AtObject(text *input.Text) bool {
	r := Reader{text: text}
	return r.skipBetween() == nil && !r.inArray && text.Window[0] == '{'
}

// skipBetween moves to the next row, past spaces, commas, comment lines and the brackets of arrays of rows.
func (r *Reader) skipBetween() error {
	for text := r.text; ; {
		rest := bytes.TrimLeft(text.Window, " \t\r\n,\x1e")
		text.Take(len(text.Window) - len(rest))
		comment, lineEnd := bytes.HasPrefix(rest, []byte("//")), -1
		if comment {
			lineEnd = bytes.IndexByte(rest, '\n')
		}
		switch {
		case !text.Ended && (len(rest) < 2 || comment && lineEnd < 0):
			if err := text.More(); err != nil {
				return err
			}
		case len(rest) == 0 && r.inArray:
			return text.Place.Errorf("", "the file ends before the ] of its array; is it cut short?")
		case len(rest) == 0:
			return io.EOF
		case comment && lineEnd < 0:
			text.Take(len(rest))
		case comment:
			text.Take(lineEnd)
		case rest[0] == '[' && !r.inArray && !r.byLines, rest[0] == ']' && r.inArray:
			r.inArray = !r.inArray
			text.Take(1)
		default:
			return nil
		}
	}
}

// frame returns the length of the value that text starts with, by its brackets
// alone. A broken value ends with its line where that can be told, so that it
// does not take the next rows with it. The length is 0 if text is too short to tell.
func frame(text []byte, byLines bool) int {
	depth := 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\n' {
					return at
				}
				if text[at] == '\\' && at+1 < len(text) && text[at+1] != '\n' {
					at++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return max(at, 1)
			}
			if depth == 0 && (text[0] == '{' || text[0] == '[') {
				return at + 1
			}
		case ',':
			if depth == 0 && !byLines {
				return at
			}
		case '\n':
			if depth == 0 || byLines && bytes.HasPrefix(text[at+1:], []byte("{")) {
				return at
			}
		}
	}
	return 0
}
