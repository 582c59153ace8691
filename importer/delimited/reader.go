// Package delimited reads CSV and TSV as people and spreadsheets save them.
//
// The delimiter and the header's line are worked out from the first rows, in delimiter.go, layout.go
// and title.go, and where the table ends from the last ones, in footer.go.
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
	// Footer, if set, is how many of the last rows with text are not data.
	Footer *int
	// Nulls are the unquoted cells that mean NULL, besides the empty one and \N.
	Nulls []string
	// Note hears of each row that is not data, such as a title, and of other guesses that the user should check.
	Note func(note string)
	// IsColumn, if set, reports whether the table exists and has a column for a label.
	IsColumn func(label string) bool
}

// Reader reads one file.
type Reader struct {
	note func(note string)
	// guesses says that the user has not said where the header is.
	guesses bool
	// seeksFooter says that the last rows are yet to be judged, by footer or else against the sample below its header.
	seeksFooter bool
	footer      *int
	sample      sample
	headerAt    int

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
	r := &Reader{text: text, fields: fields, note: o.Note, footer: o.Footer, trustsQuotes: o.Quotes, nulls: append([]string{"", `\N`}, o.Nulls...)}
	if err := r.skipToHeader(&o); err != nil {
		return nil, err
	}
	s, at, err := r.chooseLayout(o)
	if err != nil {
		return nil, err
	}
	first := s.rows[at]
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
	r.seeksFooter, r.sample, r.headerAt = o.Footer != nil || !o.NoHeader && !r.mended, s, at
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

// chooseLayout moves to the first row of data, and returns the sample with the number of the table's first row.
func (r *Reader) chooseLayout(o Options) (s sample, at int, err error) {
	if o.Delimiter == 0 {
		o.Delimiter = chooseDelimiter(r.text, o)
	}
	r.splitter = newSplitter(o.Delimiter, o)
	s = takeSample(r.text, r.splitter)
	if s.badQuotes == 0 && o.Delimiter == '\t' && !o.Quotes && hasStrayQuotes(r.text.Window, r.splitter) {
		r.splitter.noQuotes = true
		s = takeSample(r.text, r.splitter)
	}
	if at = slices.IndexFunc(s.rows, func(row []string) bool { return filled(row) > 0 }); at < 0 {
		return s, 0, fmt.Errorf("%s is empty", r.text.Place.File)
	}
	if o.NoHeader {
		return s, at, nil
	}
	if r.guesses = o.HeaderLine == 0 && s.rows[at][0] != record.RejectKey; r.guesses {
		if at, err = r.findHeader(&s, o); err != nil {
			return s, 0, err
		}
	}
	return s, at, r.readHeader(&s, at)
}

func (r *Reader) findHeader(s *sample, o Options) (int, error) {
	first := s.header()
	at, certain := namer{s, o.IsColumn}.belowTitle(first)
	switch {
	case !certain:
		place := r.placeOf(first)
		return 0, place.Errorf("", "%s is ambiguous: it may be the header, or a title above %s; pass --header %d or --header %d to say where the names are",
			record.Show(joined(s.rows[first])), record.Show(joined(s.rows[at])), place.Line, r.placeOf(at).Line)
	case s.looksLikeData(at):
		return 0, r.placeOf(at).Errorf("", "this looks like data, not a header; pass --no-header if it is data, or --header LINE to say where the names are")
	}
	return at, nil
}

// placeOf returns where one of the sample's rows starts.
func (r *Reader) placeOf(row int) record.Place {
	s, text := r.splitter.fork(), *r.text
	for range row {
		length, _ := s.split(text.Window, text.Ended)
		text.Take(length)
	}
	return text.Place
}

// readHeader moves past the header, what is above it, and a row below that belongs to it.
func (r *Reader) readHeader(s *sample, at int) error {
	for i := 0; i <= at; i++ {
		place, _, err := r.next()
		if err != nil {
			return err
		}
		if i < at && filled(s.rows[i]) > 0 {
			r.skip(place, "a title or a remark above the header")
		}
	}
	if r.splitter.padded = isPadded(r.splitter.cells); r.splitter.padded {
		for i, label := range s.rows[at] {
			s.rows[at][i] = strings.Trim(label, `"`)
		}
	}
	if !r.guesses || !s.isUnits(at+1) && !s.isRule(at+1) {
		return nil
	}
	place, _, err := r.next()
	if err == nil {
		r.skip(place, "units or a rule below the header")
	}
	s.rows = slices.Delete(s.rows, at+1, at+2)
	return err
}

// skip tells of the row that was just split.
func (r *Reader) skip(at record.Place, as string) {
	r.note(fmt.Sprintf("Skipped %s, %s, as %s; --header LINE says where the names are.", at, record.Show(joined(trimmed(r.splitter.cells))), as))
}

// repeatsHeader reports whether the row that was just split starts another file, joined to this one.
func (r *Reader) repeatsHeader() bool {
	return r.guesses && r.needed > 1 && slices.EqualFunc(r.splitter.cells, r.header, func(cell record.Value, name string) bool {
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
		if len(r.text.Window) <= tailBytes && r.seeksFooter {
			if err := r.nearEnd(); err != nil {
				return err
			}
		}
		at, result, err := r.next()
		if err != nil {
			return err
		}
		if err := r.doubtQuotes(at); err != nil {
			return err
		}
		if r.repeatsHeader() {
			r.note(fmt.Sprintf("Skipped the rows of %s that repeat its header.", at.File))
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

// unwrapped reads ="00123", which exports write so that Excel keeps the digits. Other formulas stay text.
func unwrapped(cell record.Value) record.Value {
	text, closed := strings.CutSuffix(cell.Text[len(`="`):], `"`)
	if !closed || strings.Contains(text, `"`) || cell.Kind == record.Quoted && !strings.ContainsAny(text, "0123456789") {
		return cell
	}
	return record.Value{Kind: record.Quoted, Text: text}
}

func (r *Reader) fill(row *record.Row, cells []record.Value, result outcome) {
	named := min(len(cells), len(r.numbers))
	for i, cell := range cells[:named] {
		// A file that quotes every cell quotes its word for NULL too.
		if slices.Contains(r.nulls, cell.Text) && (cell.Kind == record.Bare || slices.Contains(r.nulls[2:], cell.Text) && !slices.ContainsFunc(cells, isBareText)) {
			cell = record.Value{Kind: record.Null}
		} else if strings.HasPrefix(cell.Text, `="`) && !r.splitter.noQuotes {
			cell = unwrapped(cell)
		}
		row.Set(r.numbers[i], cell)
	}
	label := func(cell int) string { return r.fields.List[r.numbers[min(cell, len(r.numbers)-1)]].Label }
	switch {
	case result == badQuote:
		row.Fault = row.Errorf(label(len(cells)-1), `a quote opens %s and does not close it; write a quote inside quotes as "", or pass --no-quotes or --backslashes`,
			record.Show(cells[len(cells)-1].Text))
	case len(cells) < r.needed:
		advice := ""
		if r.text.Ended && len(bytes.TrimSpace(r.text.Window)) == 0 {
			advice = "; if it is a remark below the table, pass --footer 1"
		}
		row.Fault = row.Errorf(label(len(cells)), "the value is missing: the row has %s and the header has %d%s", record.Count(len(cells), "field"), r.needed, advice)
	case slices.ContainsFunc(cells[named:], hasText):
		row.Fault = row.Errorf("", "the row has %d fields and the header has %d; quote values that hold %q, or pass --delimiter or --header",
			len(cells), len(r.numbers), string(rune(r.splitter.delimiter)))
	default:
		return
	}
	row.Unread = append(row.Unread, cells[named:]...)
}
