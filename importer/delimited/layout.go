package delimited

import (
	"slices"
	"strconv"
	"strings"

	"dowse/importer/input"
	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/internal/lazy"
)

// sampleRows is how many rows decide the delimiter and the header.
const sampleRows = 200

// sample is a file's first rows under one delimiter.
type sample struct {
	rows [][]string
	// width is the commonest number of cells, which usual rows have.
	width, usual int
	// used is the most cells that a row fills.
	used      int
	badQuotes int
}

func takeSample(text *input.Text, s *splitter) (taken sample) {
	var broken []bool
	rest := text.Window
	for len(rest) > 0 && len(taken.rows) < sampleRows {
		length, result := s.split(rest, text.Ended)
		if result == needsMore {
			break
		}
		rest, taken.rows, broken = rest[length:], append(taken.rows, trimmed(s.cells)), append(broken, result == badQuote)
	}
	if len(rest) == 0 && text.Ended {
		taken.rows = withoutRemarks(taken.rows)
	}
	widths := map[int]int{}
	for i, row := range taken.rows {
		if broken[i] {
			taken.badQuotes++
		} else if filled(row) > 0 {
			widths[len(row)]++
			if n := widths[len(row)]; n > taken.usual || n == taken.usual && len(row) > taken.width {
				taken.width, taken.usual = len(row), n
			}
		}
	}
	for _, row := range taken.rows {
		if len(row) == taken.width {
			taken.used = max(taken.used, filled(row))
		}
	}
	return taken
}

func isSentence(cell string) bool { return strings.Count(cell, " ") > 2 }

func filled(row []string) (n int) {
	for _, cell := range row {
		if cell != "" {
			n++
		}
	}
	return n
}

type cellKind uint8

const (
	word cellKind = iota
	number
	date
)

func kindOf(cell string) cellKind {
	if _, ok := spelling.ParseDate(cell); ok {
		return date
	}
	if spelling.IsNumber(cell) {
		return number
	}
	return word
}

func hasFigures(row []string) bool {
	return slices.ContainsFunc(row, func(cell string) bool { return kindOf(cell) != word })
}

// header returns the number of the first row that is not a title or a remark above the table.
func (s *sample) header() int {
	const mostAbove = 30
	names := func(row []string) bool { return filled(row) >= max(2, s.used-1) && !hasFigures(row) }
	// Short rows may stand above the names. Where they could be a header with
	// gaps, an empty row must set them apart.
	doubtful, first := false, -1
	for i, row := range s.rows[:min(len(s.rows), mostAbove)] {
		n := filled(row)
		if n > 0 && first < 0 {
			first = i
		}
		switch {
		case n == 0:
			doubtful = false
		case strings.HasPrefix(row[0], "#") && len(row) != s.width:
		case i == first && row[0] == "" && n == s.used-1 && len(row) == s.width: // above a column of row labels
			return i
		case 2*n <= s.used && i+1 < len(s.rows) && names(s.rows[i+1]) && s.hasFiguresBelow(i+1): // names of groups of columns
			doubtful = false
		case n == 1 && s.used > 1, n == 2 && s.used > 2 && len(row) < s.width && i > first:
		case n == 2 && s.used > 2:
			doubtful = true
		case doubtful && len(s.rows[first]) < s.width && names(row) && s.hasFiguresBelow(i): // too short for a header
			return i
		case i > first && !doubtful && (names(row) || len(s.rows[first]) == 1 && !s.looksLikeData(i)):
			return i
		default:
			return first
		}
	}
	return max(first, 0)
}

// kindBelow returns the kind of a column's cells below a row: word, unless they are all numbers or all dates.
func (s *sample) kindBelow(at, column int) cellKind {
	kinds := map[cellKind]bool{}
	for _, row := range s.rows[at+1:] {
		if column < len(row) && row[column] != "" && !isTotal(row) {
			kinds[kindOf(row[column])] = true
		}
	}
	for kind := range kinds {
		if len(kinds) == 1 {
			return kind
		}
	}
	return word
}

func (s *sample) hasFiguresBelow(at int) bool {
	for column := range s.rows[at] {
		if s.kindBelow(at, column) != word {
			return true
		}
	}
	return false
}

// looksLikeData reports whether a row has numbers and dates wherever the rows below have, or text that is no name.
func (s *sample) looksLikeData(at int) bool {
	row, below, alike := s.rows[at], s.rows[at+1:], false
	if len(below) == 0 || countsColumns(row, below[0]) {
		return false
	}
	hasSentence := slices.ContainsFunc(row, isSentence)
	for column, cell := range row {
		someBelow := func(is func(string) bool) bool {
			return slices.ContainsFunc(below, func(other []string) bool {
				return column < len(other) && !slices.Equal(other, row) && is(other[column])
			})
		}
		switch kind := s.kindBelow(at, column); {
		case cell == "":
		case kind == word:
			// A class that comes again, beside a sentence, is how labelled text looks.
			alike = alike || address().MatchString(cell) && someBelow(address().MatchString) ||
				hasSentence && !(namer{}).isName(cell) && someBelow(func(other string) bool { return other == cell })
		case kindOf(cell) != kind:
			return false
		default:
			// A year may name a column, though not one of years.
			alike = alike || !isYear(cell) || !someBelow(func(other string) bool { return other != "" && !isYear(other) })
		}
	}
	return alike
}

func isYear(cell string) bool { return len(cell) == 4 && cell >= "1900" && cell <= "2100" }

// countsColumns reports whether a row numbers the columns from 0 as pandas does, beside an index or above fractions.
func countsColumns(row, next []string) bool {
	if row[0] == "" {
		row = row[1:]
	} else if len(row) < 2 || !strings.Contains(joined(next), ".") {
		return false
	}
	for column, cell := range row {
		if cell != strconv.Itoa(column) {
			return false
		}
	}
	return true
}

var (
	address = lazy.Regexp(`^(\S+@\S+\.\pL+|https?://\S+)$`)
	unit    = lazy.Regexp(`^[(\[]?[\pL\pS%°][\pL\pS\pN%°/ ]{0,7}[)\]]?$`)
	// sureUnit is one that is no word for a value, as XL or absent is.
	sureUnit = lazy.Regexp(`[(\[\p{Sc}%°/²³]|^([kcm]?[gml]|t|m?s|h|min|[kM]?Wh?|pcs|EUR|USD|GBP|CHF|KRW|JPY|(천|만|백만|억)? ?(원|명|개|건))$`)
	noValue  = lazy.Regexp(`(?i)^(n/?a|nan|null|none|nil|unknown|missing|tbd|x|없음|미정)$`)
)

// isUnits reports whether a row has nothing but units, such as kg, above columns of numbers.
func (s *sample) isUnits(at int) bool {
	if at+2 >= len(s.rows) || !slices.ContainsFunc(s.rows[at], sureUnit().MatchString) || s.rows[at][0] != "" {
		return false
	}
	for column, cell := range s.rows[at] {
		if cell != "" && (!unit().MatchString(cell) || noValue().MatchString(cell) || s.kindBelow(at, column) != number) {
			return false
		}
	}
	return true
}

// isRule reports whether a row underlines the names above it, as sqlcmd does.
func (s *sample) isRule(at int) bool {
	return at < len(s.rows) && len(s.rows[at]) > 1 && strings.Contains(joined(s.rows[at]), "--") && slices.EqualFunc(s.rows[at], s.rows[at-1], func(cell, name string) bool {
		return len(cell) >= len(name) && strings.Trim(cell, "-") == ""
	})
}

func trimmed(cells []record.Value) []string {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = strings.Clone(strings.TrimSpace(cell.Text))
	}
	return row
}

// isPadded reports whether a header has a space after each delimiter.
func isPadded(header []record.Value) bool {
	return len(header) > 1 && !slices.ContainsFunc(header[1:], func(cell record.Value) bool {
		return cell.Kind != record.Bare || !strings.HasPrefix(cell.Text, " ")
	})
}

// joined is a row's text, for a message.
func joined(row []string) string { return strings.Join(strings.Fields(strings.Join(row, " ")), " ") }
