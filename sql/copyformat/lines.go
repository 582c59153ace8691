package copyformat

import (
	"dowse/sql/bound"
	"dowse/sql/types"
)

// lineScanner is what finding the end of a line needs to know.
type lineScanner struct {
	// special marks the bytes that may end a line or hide its end.
	special [256]bool
	// ending is how the first line ended, and so how all must.
	ending string
}

func newLineScanner(options *bound.CopyOptions) lineScanner {
	var s lineScanner
	s.special['\n'], s.special['\r'] = true, true
	if options.Format == bound.CSVFormat {
		s.special[options.Quote], s.special[options.Escape] = true, true
	} else {
		s.special['\\'] = true
	}
	return s
}

// readLine returns the next line without its ending. It sets r.ended if no more follow.
func (r *Reader) readLine() ([]byte, error) {
	r.line++
	length, skip, err := r.findLineEnd()
	if failure := r.input.failure(); failure != nil {
		err = failure
	}
	if err != nil {
		return nil, err
	}
	line := r.input.take(length + skip)[:length]
	if r.ended {
		line = append([]byte(nil), line...)
		if err := r.input.discardRest(); err != nil {
			return nil, err
		}
	}
	return line, types.CheckText(types.Freeze(line))
}

// findLineEnd returns the lengths of the next line and of its ending.
func (r *Reader) findLineEnd() (length, skip int, err error) {
	in, csv := &r.input, r.options.Format == bound.CSVFormat
	quote, escape := r.options.Quote, r.options.Escape
	if csv && in.peek(0) == '\\' && in.peek(1) == '.' && r.isLineEnd(2) {
		r.ended = true
		return 0, 0, nil
	}
	quoting := false
	for i := 0; ; i++ {
		for window := in.window; i < len(window) && !r.lines.special[window[i]]; {
			i++
		}
		if !in.has(i + 1) {
			r.ended = true
			return len(in.window), 0, nil
		}
		switch c := in.window[i]; {
		case !csv && c == '\\':
			if i++; in.peek(i) != '.' {
				continue
			}
			if !r.isLineEnd(i + 1) {
				return 0, 0, r.badMarker(in.peek(i + 1))
			}
			r.ended = true
			return i - 1, 0, nil
		case quoting && c == escape && (in.peek(i+1) == quote || in.peek(i+1) == escape):
			i++
		case csv && c == quote:
			quoting = !quoting
		case c != '\n' && c != '\r':
		case !quoting:
			err := r.checkLineEnd(i)
			return i, len(r.lines.ending), err
		case (c == '\r') == (r.lines.ending == "\r"):
			r.line++
		}
	}
}

// endingAt returns the line ending at an offset, if there is one.
func (r *Reader) endingAt(offset int) string {
	switch c := r.input.peek(offset); {
	case c == '\n':
		return "\n"
	case c != '\r':
		return ""
	case r.lines.ending != "\r" && r.input.peek(offset+1) == '\n':
		return "\r\n"
	}
	return "\r"
}

func (r *Reader) isLineEnd(offset int) bool {
	ending := r.endingAt(offset)
	return ending != "" && (r.lines.ending == "" || ending == r.lines.ending)
}

func (r *Reader) badMarker(next byte) error {
	if next == '\n' || next == '\r' {
		return badFormat("end-of-copy marker does not match previous newline style")
	}
	return badFormat("end-of-copy marker corrupt")
}

func (r *Reader) checkLineEnd(offset int) error {
	ending := r.endingAt(offset)
	if r.lines.ending == "" {
		r.lines.ending = ending
	}
	if ending == r.lines.ending {
		return nil
	}
	name, escaped := "carriage return", `\r`
	if ending == "\n" {
		name, escaped = "newline", `\n`
	}
	if r.options.Format == bound.CSVFormat {
		return badFormat("unquoted %s found in data", name).WithHint("Use quoted CSV field to represent %s.", name)
	}
	return badFormat("literal %s found in data", name).WithHint(`Use "%s" to represent %s.`, escaped, name)
}
