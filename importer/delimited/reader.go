// Package delimited reads CSV and TSV as people and spreadsheets save them.
//
// The delimiter and the header's line are worked out from the first rows, in layout.go.
package delimited

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"dowse/importer/input"
	"dowse/importer/record"
	"dowse/importer/rejects"
	"dowse/sql/types"
)

// Options settle what a Reader would otherwise work out.
type Options struct {
	Delimiter byte
	// Quotes and NoQuotes say whether a quote that starts a cell quotes it.
	Quotes, NoQuotes bool
	// Backslashes escape the next character, as in MySQL's text files.
	Backslashes bool
	// HeaderLine is the header's line, from 1.
	HeaderLine int64
	// NoHeader says that all rows are data. Columns then names the first few.
	NoHeader bool
	Columns  []string
	// Nulls are the unquoted cells that mean NULL, besides the empty one and \N.
	Nulls []string
	// Note hears of each row that is not data, such as a title, and of other guesses that the user should check.
	Note func(note string)
}

// Reader reads one file.
type Reader struct {
	// skipped is nil if the user has said which lines are data.
	skipped func(note string)
	// labelIsFigure says that the first column has numbers or dates, so a word there is no value.
	labelIsFigure bool

	text     *input.Text
	splitter *splitter
	nulls    []string
	fields   *record.Fields
	numbers  []int // the field of each cell
	// needed is the number of cells up to the header's last name.
	needed int
	// header holds the names as the file spells them.
	header []string
	// trustsQuotes says that a quoted cell may hold what looks like rows.
	trustsQuotes bool
	// mended says that the file holds rejected rows, whose first cell is the cause.
	mended bool
}

// NewReader reads a file's header and adds its names to fields.
func NewReader(text *input.Text, fields *record.Fields, o Options) (*Reader, error) {
	r := &Reader{text: text, fields: fields, trustsQuotes: o.Quotes, nulls: append([]string{"", `\N`}, o.Nulls...)}
	if err := r.skipToHeader(&o); err != nil {
		return nil, err
	}
	first, err := r.chooseLayout(o)
	if err != nil {
		return nil, err
	}
	labels := make([]string, len(first))
	r.header = first
	if o.NoHeader {
		copy(labels, o.Columns)
		r.needed = len(labels)
	} else {
		for i, label := range first {
			if labels[i] = label; label != "" {
				r.needed = i + 1
			}
		}
	}
	if r.mended = len(labels) > 1 && labels[0] == record.RejectKey; r.mended {
		labels, r.needed = labels[1:], r.needed-1
		for i, label := range labels {
			labels[i] = rejects.Unguard(label)
		}
	}
	r.numbers, r.splitter.width = fields.Header(labels), len(first)
	return r, nil
}

// Delimiter returns the byte between cells.
func (r *Reader) Delimiter() byte { return r.splitter.delimiter }

// Width returns the number of cells in the first row.
func (r *Reader) Width() int { return r.splitter.width }

// skipToHeader obeys a line that tells Excel the delimiter, and the header's line if it is given.
func (r *Reader) skipToHeader(o *Options) error {
	text := r.text
	if head := text.Window; len(head) > 5 && bytes.EqualFold(head[:4], []byte("sep=")) && (head[5] == '\r' || head[5] == '\n') {
		if o.Delimiter == 0 {
			o.Delimiter = head[4]
		}
		length, _ := endOfLine(head, 5, true, whole)
		text.Take(length)
	}
	for r.splitter = newSplitter(',', Options{NoQuotes: true}); text.Place.Line < o.HeaderLine; {
		if _, _, err := r.next(); err == io.EOF {
			return fmt.Errorf("%s has no line %d", text.Place.File, o.HeaderLine)
		} else if err != nil {
			return err
		}
	}
	// A sample needs a few whole rows, however long they are.
	for !text.Ended && len(text.Window) < record.MaxBytes/16 && bytes.Count(text.Window, []byte("\n")) < 10 {
		if err := text.More(); err != nil {
			return err
		}
	}
	return nil
}

// chooseLayout moves to the first row of data, and returns the table's first row.
func (r *Reader) chooseLayout(o Options) (first []string, err error) {
	if o.Delimiter == 0 {
		o.Delimiter = chooseDelimiter(r.text, o)
	}
	r.splitter = newSplitter(o.Delimiter, o)
	s := takeSample(r.text, r.splitter)
	if s.badQuotes == 0 && o.Delimiter == '\t' && !o.Quotes && hasStrayQuotes(r.text.Window, r.splitter) {
		r.splitter.noQuotes = true
		s = takeSample(r.text, r.splitter)
	}
	at := slices.IndexFunc(s.rows, func(row []string) bool { return filled(row) > 0 })
	if at < 0 {
		return nil, fmt.Errorf("%s is empty", r.text.Place.File)
	}
	if o.NoHeader {
		return s.rows[at], nil
	}
	if o.HeaderLine == 0 && s.rows[at][0] != record.RejectKey {
		at, r.skipped = s.header(), o.Note
		r.labelIsFigure = s.kindBelow(at, 0) != word
	}
	var place record.Place
	for i := 0; i <= at; i++ {
		if place, _, err = r.next(); err != nil {
			return nil, err
		}
		if i < at && filled(s.rows[i]) > 0 {
			r.skip(place, "a title or a remark above the header")
		}
	}
	if o.HeaderLine == 0 && s.looksLikeData(at) {
		return nil, place.Errorf("", "this looks like data, not a header; pass --no-header if it is data, or --header LINE to say where the names are")
	}
	if r.splitter.padded = isPadded(r.splitter.cells); r.splitter.padded {
		for i, label := range s.rows[at] {
			s.rows[at][i] = strings.Trim(label, `"`)
		}
	}
	if r.skipped != nil && s.isUnits(at+1) {
		if place, _, err = r.next(); err == nil {
			r.skip(place, "units")
		}
	}
	return s.rows[at], err
}

// skip tells of the row that was just split.
func (r *Reader) skip(at record.Place, as string) {
	if r.skipped != nil {
		text := strings.Join(strings.Fields(strings.Join(trimmed(r.splitter.cells), " ")), " ")
		r.skipped(fmt.Sprintf("Skipped %s, %s, as %s; with --header LINE, every row below that line is data.", at, record.Show(text), as))
	}
}

// skipsTotals reports whether the row that was just split ends the file with totals.
// Where it fills a row as data would, it may be data.
func (r *Reader) skipsTotals(at record.Place) bool {
	const mostAfter = 1 << 10
	if r.skipped == nil || !r.text.Ended || len(r.text.Window) > mostAfter || len(bytes.Trim(r.text.Window, ",;|\t\r\n ")) > 0 {
		return false
	}
	switch row := trimmed(r.splitter.cells); {
	case !isTotal(row):
	case r.labelIsFigure || filled(row) < r.needed:
		r.skip(at, "totals")
		return true
	default:
		r.skipped(fmt.Sprintf("Loaded %s, %s, as data; delete that row if it holds totals.", at, record.Show(strings.Join(row, " "))))
	}
	return false
}

// repeatsHeader reports whether the row that was just split starts another file, joined to this one.
func (r *Reader) repeatsHeader() bool {
	return r.skipped != nil && r.needed > 1 && slices.EqualFunc(r.splitter.cells, r.header, func(cell record.Value, name string) bool {
		return strings.Trim(cell.Text, "\ufeff\" ") == name
	})
}

// doubtQuotes fails where a cell between tabs may as well be several rows with stray quotes.
func (r *Reader) doubtQuotes(at record.Place) error {
	if r.trustsQuotes || r.splitter.delimiter != '\t' || r.splitter.backslashes {
		return nil
	}
	for _, cell := range r.splitter.cells {
		if cell.Kind == record.Quoted && r.splitter.swallowsRows(types.View(cell.Text)) {
			return at.Errorf("", "%s is ambiguous: it may be one quoted value, or rows that have quotes in their text; pass --quotes or --no-quotes", record.Show(cell.Text))
		}
	}
	return nil
}

// hasStrayQuotes reports whether the file's quotes are part of its text.
func hasStrayQuotes(text []byte, s *splitter) bool {
	for len(text) > 0 {
		length, result := s.splitWith(text, false, true)
		if result != whole {
			return result == badQuote
		}
		text = text[length:]
	}
	return false
}

// next splits the next row.
func (r *Reader) next() (record.Place, outcome, error) {
	for text := r.text; ; {
		at := text.Place
		if len(text.Window) == 0 && text.Ended {
			return at, whole, io.EOF
		}
		if length, result := r.splitter.split(text.Window, text.Ended); result != needsMore {
			return at, result, text.Check(text.Take(length), at)
		}
		if err := text.More(); err != nil {
			return at, whole, err
		}
	}
}

func isBareText(cell record.Value) bool { return cell.Kind == record.Bare && hasText(cell) }

func hasText(cell record.Value) bool { return strings.TrimSpace(cell.Text) != "" }

// Read implements record.Reader.
func (r *Reader) Read(row *record.Row) error {
	for {
		at, result, err := r.next()
		if err != nil {
			return err
		}
		if err := r.doubtQuotes(at); err != nil {
			return err
		}
		if r.repeatsHeader() {
			r.skipped(fmt.Sprintf("Skipped the rows of %s that repeat its header.", at.File))
			continue
		}
		if r.skipsTotals(at) {
			continue
		}
		cells := r.splitter.cells
		if r.mended && result == whole {
			cells = cells[1:]
			for i := range cells {
				cells[i].Text = rejects.Unguard(cells[i].Text)
			}
		}
		// In a file of one column, "" is the only way to write an empty value.
		if slices.ContainsFunc(cells, hasText) || len(r.numbers) == 1 && len(cells) == 1 && cells[0].Kind == record.Quoted {
			row.Reset(at)
			r.fill(row, cells, result)
			return nil
		}
	}
}

func (r *Reader) fill(row *record.Row, cells []record.Value, result outcome) {
	named := min(len(cells), len(r.numbers))
	for i, cell := range cells[:named] {
		// A file that quotes every cell quotes its word for NULL too.
		if slices.Contains(r.nulls, cell.Text) && (cell.Kind == record.Bare || slices.Contains(r.nulls[2:], cell.Text) && !slices.ContainsFunc(cells, isBareText)) {
			cell = record.Value{Kind: record.Null}
		}
		row.Set(r.numbers[i], cell)
	}
	label := func(cell int) string { return r.fields.List[r.numbers[min(cell, len(r.numbers)-1)]].Label }
	switch {
	case result == badQuote:
		row.Fault = row.Errorf(label(len(cells)-1), `a quote opens %s and does not close it; write a quote inside quotes as "", or pass --no-quotes or --backslashes`,
			record.Show(cells[len(cells)-1].Text))
	case len(cells) < r.needed:
		row.Fault = row.Errorf(label(len(cells)), "the value is missing: the row has %s and the header has %d", record.Count(len(cells), "field"), r.needed)
	case slices.ContainsFunc(cells[named:], hasText):
		row.Fault = row.Errorf("", "the row has %d fields and the header has %d; quote values that hold %q, or pass --delimiter or --header",
			len(cells), len(r.numbers), string(rune(r.splitter.delimiter)))
	default:
		return
	}
	row.Unread = append(row.Unread, cells[named:]...)
}
