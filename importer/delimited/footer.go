package delimited

import (
	"fmt"
	"slices"
	"strings"

	"dowse/importer/record"
	"dowse/internal/lazy"
)

// The rows below a table are looked for among a file's last bytes and rows.
const tailBytes, mostRemarks = 64 << 10, 40

const (
	countWords = `\(?(total:? )?\d[\d,.]* (rows?|records?|row\(s\)|zeilen|lignes?|filas?)( (affected|selected|returned|exported|found|in set.*))?[.)]*$|` +
		`(total (rows|records)|(row|record) count):|\(?총 ?\d[\d,]* ?(건|개|행)\)?$`
	labelWords = `((data )?sources?|(foot)?notes?|n\.?b\.?|remarks?|disclaimer|legend|quellen?|stand|hinweise?|anmerkung(en)?|fuente|fonte|notas?|bron|` +
		`출처|자료|주|참고|비고|단위|기준일|出典|資料|注|来源|备注) ?\d?(:|：|\))|` +
		`(report |data )?(exported|generated|printed|downloaded|extracted|retrieved|last (updated|modified|refreshed)|exportiert|erstellt|généré|exporté)( (on|at|by|from|am|le)\b|:| \d)`
)

var (
	rowCount = lazy.Regexp(`(?i)^(` + countWords + `)`)
	// remarkLabel is a cell that only announces the remark in the next one.
	remarkLabel = lazy.Regexp(`(?i)^(` + labelWords + `):?$`)
	remarkStart = lazy.Regexp(`(?i)^(` + countWords + `|` + labelWords + `|[*†‡]+ ?[\pL\d=(]|[※©¹²³]|(#+|--|//|\(\w\)|\[\w\]) |[-_=]{3,}|` +
		`copyright (©|\(c\)|\d)|end of (report|file|data|list)|(created|prepared|updated) (on|by|at) \S|(data )?as of \S|` +
		`page \d+( of \d+)?$|(data|figures) (are|is|from) \S|all (figures|amounts|prices|values|times) (are|in) \S)`)
	// detailName is a cell that may announce a remark, or be a value like any other.
	detailName = lazy.Regexp(`(?i)^(sources?|notes?|quelle|stand|출처|exported|generated|printed|(export|report|run) date|(created|prepared) (on|by|at))$`)
	// freeText names a column in which people write anything, also what starts like a remark.
	freeText  = lazy.Regexp(`(?i)(text|review|message|comment|title|subject|sentence|body|content|tweet|question|description|document|feedback|후기|제목|내용|본문|리뷰|문장|댓글)s?$`)
	totalWord = lazy.Regexp(`(?i)^((grand )?totals?|sum|summe|gesamt|합 ?계|총 ?계|총합계?|合計|合计):?$`)
)

func firstText(row []string) string {
	if at := slices.IndexFunc(row, func(cell string) bool { return cell != "" }); at >= 0 {
		return row[at]
	}
	return ""
}

func isWorded(row []string) bool { return remarkStart().MatchString(firstText(row)) }

func isDetail(row []string) bool { return filled(row) == 2 && detailName().MatchString(row[0]) }

// isTotal reports whether a row has the word for a total, then nothing but numbers and gaps.
func isTotal(row []string) bool {
	rest := slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return cell == "" })
	return len(rest) > 1 && totalWord().MatchString(rest[0]) && !slices.ContainsFunc(rest[1:], func(cell string) bool { return kindOf(cell) != number })
}

// withoutRemarks cuts what may be remarks off a whole file's rows, so that they do not pass for its usual ones.
func withoutRemarks(rows [][]string) [][]string {
	end, widest := len(rows), 0
	for _, row := range rows {
		widest = max(widest, filled(row))
	}
	for at := len(rows) - 1; at >= 2; at-- {
		row := rows[at]
		if isWorded(row) && filled(row) <= 2 || isDetail(row) || filled(row) == 1 && widest > 1 && filled(rows[at-1]) == 0 && kindOf(firstText(row)) == word {
			end = at
		} else if filled(row) > 1 {
			break
		}
	}
	// A list below one name, or rows that all start like remarks, would leave no table.
	if table := slices.DeleteFunc(slices.Clone(rows[:end]), func(row []string) bool { return filled(row) == 0 }); len(table) < 2 {
		return rows
	}
	return rows[:end]
}

// body is what a table's first rows of data have in common. A remark departs from it.
type body struct {
	// width is the number of cells up to the header's last name.
	width int
	// kinds and gaps are by column, and left is the first column that has values.
	kinds []cellKind
	gaps  []bool
	left  int
	// prose says that the first column holds free text.
	prose bool
	// Some rows fill one cell, start like a remark, or follow an empty row.
	sparse, worded, spaced bool
}

func (s *sample) body(header, width int) body {
	names := s.rows[header]
	b := body{width: width, kinds: make([]cellKind, len(names)), gaps: make([]bool, len(names)), left: len(names), prose: freeText().MatchString(firstText(names))}
	// The last rows may be remarks that are worded as no pattern foresees.
	data := sample{rows: s.rows}
	for len(data.rows) > header+2 && filled(data.rows[len(data.rows)-1]) < min(2, width) {
		data.rows = data.rows[:len(data.rows)-1]
	}
	for column := range b.kinds {
		b.kinds[column] = data.kindBelow(header, column)
	}
	for at := header + 1; at < len(data.rows); at++ {
		if row := data.rows[at]; filled(row) > 0 {
			if at == header+1 || at < len(data.rows)-1 || !isWorded(row) {
				b.learn(row)
			}
			b.spaced = b.spaced || filled(data.rows[at-1]) == 0 && at < len(data.rows)-1
		}
	}
	return b
}

// learn takes in a row of data.
func (b *body) learn(row []string) {
	if isTotal(row) {
		return
	}
	b.sparse, b.worded = b.sparse || filled(row) == 1, b.worded || isWorded(row)
	b.left = min(b.left, slices.Index(row, firstText(row)))
	for column := range min(len(row), len(b.gaps)) {
		b.gaps[column] = b.gaps[column] || row[column] == ""
	}
}

// hasOddGap reports whether a row leaves out a value that the others all have.
func (b *body) hasOddGap(row []string) bool {
	for column := range min(b.width, len(b.gaps)) {
		if !b.gaps[column] && (column >= len(row) || row[column] == "") {
			return true
		}
	}
	return false
}

// lastRow is one of a file's last rows that has text.
type lastRow struct {
	record.Place
	cells []string
	// start is its offset in the window, and apart says that an empty row stands above it.
	start int
	apart bool
	// lone says that it holds one text, though commas may have cut that up.
	lone bool
}

func (r lastRow) text() string { return joined(r.cells) }

type verdict uint8

const (
	isData verdict = iota
	// likelyData is loaded with a note.
	likelyData
	inDoubt
	isRemark
)

// mayBeRemark reports whether a row has too few values for an ordinary one.
func (r lastRow) mayBeRemark(width int) bool {
	return r.lone && width > 1 || (r.lone || filled(r.cells) == 2) && isWorded(r.cells) || isDetail(r.cells)
}

// judge weighs a row that may be a remark. Followed says that a worded remark stands below it.
func (b *body) judge(row lastRow, followed bool) verdict {
	misfit := false
	for column, cell := range row.cells[:min(len(row.cells), len(b.kinds))] {
		misfit = misfit || b.kinds[column] != word && cell != "" && kindOf(cell) != b.kinds[column] && !noValue().MatchString(cell)
	}
	short, apart := len(row.cells) < b.width, row.apart && !b.spaced
	first, words := firstText(row.cells), len(strings.Fields(row.text()))
	worded := isWorded(row.cells) && !b.worded || rowCount().MatchString(first) && row.lone && (short || !b.worded)
	switch signed := worded || isDetail(row.cells); {
	case signed && (short || apart || misfit && (row.lone || b.width > 2)):
		return isRemark
	case worded && row.lone:
		return b.judgeByWording(row)
	case signed && misfit, worded && remarkLabel().MatchString(first):
		return inDoubt
	// The last row of a file that was cut short must stay an error.
	case !row.lone || kindOf(first) != word:
		return isData
	case misfit && (apart || words >= 3 && (short || b.width > 2)), short && (apart || followed):
		return isRemark
	case misfit && words >= 3, !short && !b.sparse && (apart && (words >= 3 || followed) || words >= 4 && strings.HasSuffix(row.text(), ".") && b.width > 2):
		return inDoubt
	}
	return isData
}

// judgeByWording weighs a row that fits the table, and has one value that starts like a remark.
// The narrower the table, the less its empty cells say.
func (b *body) judgeByWording(row lastRow) verdict {
	first := firstText(row.cells)
	labelled, indented := strings.ContainsAny(first, ":："), slices.Index(row.cells, first) > b.left
	switch {
	case rowCount().MatchString(first) && strings.ContainsAny(first, "(:."):
		return isRemark
	case b.width == 1, b.width == 2 && (indented || b.prose && !labelled):
		return likelyData
	case b.sparse, indented, b.width == 2 && (b.prose || !labelled):
		return inDoubt
	}
	return isRemark
}

// lastRows splits what is left of the file.
func (r *Reader) lastRows() (rows []lastRow) {
	s, text, apart := r.splitter.fork(), *r.text, false
	for len(text.Window) > 0 {
		row := lastRow{Place: text.Place, start: len(r.text.Window) - len(text.Window), apart: apart}
		length, _ := s.split(text.Window, true)
		text.Take(length)
		row.cells = trimmed(s.cells)
		if apart = filled(row.cells) == 0; !apart {
			row.lone = filled(row.cells) == 1 || !s.padded && s.delimiter == ',' && isProse(s.cells) && isWorded(row.cells)
			rows = append(rows, row)
		}
	}
	return rows
}

// isProse reports whether a space follows each comma that has text after it.
func isProse(cells []record.Value) bool {
	return !slices.ContainsFunc(cells[1:], func(cell record.Value) bool { return hasText(cell) && cell.Text[0] != ' ' })
}

// nearEnd refills a window that is running out or, if it holds the rest of the file, cuts the rows below the table off it.
func (r *Reader) nearEnd() error {
	if !r.text.Ended {
		if err := r.text.More(); err != nil || len(r.text.Window) > tailBytes {
			return err
		}
	}
	r.seeksFooter = false
	rows := r.lastRows()
	end, err := r.tableEnd(rows)
	if err == nil && end < len(rows) {
		r.text.Window = r.text.Window[:rows[end].start]
	}
	return err
}

// tableEnd returns how many of the last rows are data.
func (r *Reader) tableEnd(rows []lastRow) (int, error) {
	if r.footer != nil {
		if *r.footer < 0 || *r.footer > len(rows) {
			return 0, fmt.Errorf("--footer takes 0 to %d for %s, and not %d", len(rows), r.text.Place.File, *r.footer)
		}
		return len(rows) - *r.footer, nil
	}
	end := len(rows)
	for end > max(0, len(rows)-mostRemarks) && rows[end-1].mayBeRemark(r.needed) {
		end--
	}
	// Most files end in a plain row, and learning the body would cost more than reading a small one.
	if end == len(rows) && (end == 0 || !isTotal(rows[end-1].cells)) {
		return end, nil
	}
	body := r.sample.body(r.headerAt, r.needed)
	// The rows just above the end may be unlike the first ones.
	for _, row := range rows[:max(0, end-1)] {
		body.learn(row.cells)
	}
	keep := func(at int, unless string) {
		r.note(fmt.Sprintf("Loaded %s, %s, as data; if it %s, pass --footer %d.", rows[at].Place, record.Show(rows[at].text()), unless, len(rows)-at))
	}
	for ; end < len(rows); end++ {
		followed := slices.ContainsFunc(rows[end+1:], func(row lastRow) bool { return isWorded(row.cells) })
		if verdict := body.judge(rows[end], followed); verdict == isRemark {
			break
		} else if verdict == likelyData {
			keep(end, "is a remark")
		} else if verdict == inDoubt {
			return 0, rows[end].Errorf("", "%s is ambiguous: it may be a row, or a remark below the table; pass --footer %d to skip the last %s, or --footer 0 to load all",
				record.Show(rows[end].text()), len(rows)-end, record.Count(len(rows)-end, "row"))
		}
	}
	skip := func(row lastRow, as string) {
		r.note(fmt.Sprintf("Skipped %s, %s, as %s; with --footer 0, the last rows are data.", row.Place, record.Show(row.text()), as))
	}
	remarks := rows[end:]
	// Where totals fill a row as data would, they may be data.
	if end > 0 && isTotal(rows[end-1].cells) {
		if row := rows[end-1]; body.kinds[0] != word || body.hasOddGap(row.cells) {
			skip(row, "totals")
			end--
		} else {
			keep(end-1, "holds totals")
		}
	}
	for _, row := range remarks {
		skip(row, "a remark below the table")
	}
	return end, nil
}
