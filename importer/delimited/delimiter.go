package delimited

import (
	"fmt"
	"slices"
	"strings"

	"dowse/importer/input"
	"dowse/importer/spelling"
	"dowse/internal/lazy"
)

// chooseDelimiter takes the one that gives most rows the same width. The comma
// loses a tie, since it also stands in numbers and titles.
func chooseDelimiter(text *input.Text, o Options) byte {
	best, bestScore := byte(','), 0
	for _, delimiter := range []byte("\t;|,") {
		s := takeSample(text, newSplitter(delimiter, o))
		if len(s.rows) == 0 {
			continue
		}
		header := s.rows[s.header()]
		score := s.usual
		switch {
		case len(header) == 1:
			continue
		case s.width == 1:
			score = 1
		case len(header) == s.width:
			score *= 2
		}
		if score > bestScore {
			best, bestScore = delimiter, score
		}
	}
	if best != '\t' && isOneColumn(takeSample(text, newSplitter('\t', o)), takeSample(text, newSplitter(best, o)), rune(best)) {
		o.Note(fmt.Sprintf("Read %s as one column with %q in its values; if that separates columns, pass --delimiter %[2]q.", text.Place.File, best))
		return '\t'
	}
	return best
}

var proseMark = lazy.Regexp(`[,;|] |\d,\d{3} `)

// isOneColumn reports whether one name stands right above lines in which a delimiter belongs to
// text or to numbers. Nothing quotes it in a plain list, or where the writer had another delimiter.
func isOneColumn(lines, cut sample, delimiter rune) bool {
	if len(cut.rows) < 2 || len(cut.rows[0]) > 1 || filled(cut.rows[0]) == 0 || filled(cut.rows[1]) == 0 ||
		len(cut.rows[1]) > 1 && (!hasFigures(cut.rows[1]) && cut.hasFiguresBelow(1) || (namer{}).allNames(cut.rows[1])) { // a title above a header
		return false
	}
	isCut := func(row []string) bool { return len(row) > 1 }
	if !slices.ContainsFunc(cut.rows, isCut) || slices.ContainsFunc(lines.rows, isCut) {
		return false
	}
	sentences, all, spaced := 0, 0, true
	for _, row := range lines.rows[1:] {
		if all += filled(row); strings.Count(row[0], " ") >= 2 {
			sentences++
		}
		spaced = spaced && !strings.Contains(row[0], `"`+string(delimiter)+` "`) &&
			(spelling.IsNumber(row[0]) || !strings.ContainsRune(proseMark().ReplaceAllString(row[0], ""), delimiter))
	}
	return spaced || 2*sentences > all && !cut.hasTableBelowTitle()
}

// hasTableBelowTitle reports whether some row after the first heads rows of its own width.
func (s *sample) hasTableBelowTitle() bool {
	at, rows := s.header(), 0
	for _, row := range s.rows[at:] {
		rows += min(1, filled(row))
	}
	if at == 0 || rows < 2 {
		return slices.ContainsFunc(s.rows, func(row []string) bool { return filled(row) > 1 && (namer{}).allNames(row) })
	}
	header := s.rows[at]
	hasWord := slices.ContainsFunc(header, func(cell string) bool { return cell != "" && !strings.Contains(cell, " ") })
	even := len(header) == s.width && 4*s.usual > 3*rows
	return !slices.ContainsFunc(header, isSentence) || even && (hasWord || !freeText().MatchString(s.rows[0][0]))
}
