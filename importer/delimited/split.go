package delimited

import (
	"bytes"

	"dowse/importer/record"
	"dowse/sql/types"
)

// splitter cuts text into rows of cells. Unlike encoding/csv, it tells an empty
// cell from "", keeps a quoted CRLF, and resumes at the line after a broken one.
type splitter struct {
	delimiter byte
	// noQuotes makes the quote an ordinary character.
	noQuotes bool
	// backslashes escape the next character.
	backslashes bool
	// sawStray says that some quote between tabs has been text.
	sawStray bool
	// padded says that a space follows each delimiter.
	padded bool
	// width is the header's number of cells, once it is known.
	width int

	cells     []record.Value
	unescaped []byte
	stops     [256]bool
}

type outcome uint8

const (
	whole outcome = iota
	// needsMore means that the row may go on past the text.
	needsMore
	// badQuote means that the last cell's quote is never closed, or not at the cell's end.
	badQuote
)

func newSplitter(delimiter byte, o Options) *splitter {
	s := &splitter{delimiter: delimiter, noQuotes: o.NoQuotes || o.Backslashes && delimiter == '\t', backslashes: o.Backslashes}
	s.stops[delimiter], s.stops['\n'], s.stops['\r'] = true, true, true
	return s
}

// fork returns a splitter that can look ahead without changing this one.
func (s *splitter) fork() *splitter {
	other := *s
	other.cells, other.unescaped = nil, nil
	return &other
}

// split reads the first row of text into s.cells, and returns its length with its line end.
func (s *splitter) split(text []byte, ended bool) (length int, result outcome) {
	length, result = s.splitWith(text, ended, !s.noQuotes)
	if result == badQuote && s.delimiter == '\t' {
		// Most programs that write tabs quote nothing.
		s.sawStray = true
		return s.splitWith(text, ended, false)
	}
	return length, result
}

func (s *splitter) splitWith(text []byte, ended, quotes bool) (length int, result outcome) {
	s.cells, s.unescaped = s.cells[:0], s.unescaped[:0]
	for at := 0; ; at++ {
		if s.padded && at > 0 && at < len(text) && text[at] == ' ' {
			at++
		}
		if opens := quotes && at < len(text) && text[at] == '"'; opens || s.backslashes {
			var end int
			if s.backslashes {
				end, result = s.escaped(text, at, opens, ended)
			} else {
				end, result = s.quoted(text, at+1, ended)
			}
			if result == badQuote {
				if end = bytes.IndexAny(text[at:], "\r\n"); end < 0 {
					end = len(text) - at
				}
				s.cells = append(s.cells, record.Value{Kind: record.Bare, Text: types.Freeze(text[at : at+end])})
				return endOfLine(text, at+end, ended, badQuote)
			}
			if at = end; result == needsMore {
				return 0, needsMore
			}
		} else {
			start := at
			for at < len(text) && !s.stops[text[at]] {
				at++
			}
			s.cells = append(s.cells, record.Value{Kind: record.Bare, Text: types.Freeze(text[start:at])})
		}
		if at == len(text) || text[at] != s.delimiter {
			return endOfLine(text, at, ended, whole)
		}
	}
}

func endOfLine(text []byte, at int, ended bool, result outcome) (int, outcome) {
	switch {
	case at+1 >= len(text) && !ended:
		return 0, needsMore
	case bytes.HasPrefix(text[at:], []byte("\r\n")):
		return at + 2, result
	}
	return min(at+1, len(text)), result
}

// quoted reads a cell from after its opening quote, and returns where it ends.
func (s *splitter) quoted(text []byte, start int, ended bool) (end int, result outcome) {
	end, doubled := start, false
	for {
		next := bytes.IndexByte(text[end:], '"')
		if next < 0 {
			const longestDoubt = 1 << 20
			if ended || len(text)-start > longestDoubt && s.swallowsRows(text[start:]) {
				return 0, badQuote
			}
			return 0, needsMore
		}
		if end += next + 1; end == len(text) || text[end] != '"' {
			break
		}
		end, doubled = end+1, true
	}
	cell := text[start : end-1]
	for end < len(text) && text[end] == ' ' && !s.stops[' '] {
		end++
	}
	if end < len(text) && !s.stops[text[end]] || s.sawStray && s.swallowsRows(cell) {
		return 0, badQuote
	}
	if doubled {
		from := len(s.unescaped)
		for piece := range bytes.SplitSeq(cell, []byte(`""`)) {
			s.unescaped = append(append(s.unescaped, piece...), '"')
		}
		cell = s.unescaped[from : len(s.unescaped)-1]
	}
	s.cells = append(s.cells, record.Value{Kind: record.Quoted, Text: types.Freeze(cell)})
	return end, whole
}

var escapes = map[byte]byte{'0': 0, 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', 'Z': 0x1a}

// escaped reads a cell that may have backslashes, and returns where it ends.
func (s *splitter) escaped(text []byte, start int, inQuotes, ended bool) (end int, result outcome) {
	from, kind := len(s.unescaped), record.Bare
	if end = start; inQuotes {
		end, kind = end+1, record.Quoted
	}
	for ; end < len(text) && (inQuotes || !s.stops[text[end]]); end++ {
		c := text[end]
		switch {
		case c == '"' && inQuotes:
			inQuotes = false
			continue
		case c == '\\' && end+1 < len(text) && text[end+1] != 'N': // \N stays, for NULL
			end, kind = end+1, record.Quoted
			var special bool
			if c, special = escapes[text[end]]; !special {
				c = text[end]
			}
		}
		s.unescaped = append(s.unescaped, c)
	}
	if inQuotes && ended {
		return 0, badQuote
	}
	s.cells = append(s.cells, record.Value{Kind: kind, Text: types.Freeze(s.unescaped[from:])})
	return end, whole
}

// swallowsRows reports whether what looks like a quoted cell between tabs could as well be
// the end of one row and the start of another. A tab that starts a line indents text.
func (s *splitter) swallowsRows(cell []byte) bool {
	return s.delimiter == '\t' && s.width > 1 && bytes.IndexByte(cell, '\n') >= 0 &&
		bytes.Count(cell, []byte("\t")) >= s.width-1 && !bytes.Contains(cell, []byte("\n\t"))
}
