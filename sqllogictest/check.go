package sqllogictest

import (
	"crypto/md5"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// checkOutcome compares all but a query's rows with what the record expects.
func (r *record) checkOutcome(a *answer) error {
	switch refusal := a.refusal; {
	case refusal == nil && r.fails:
		return errors.New("succeeded, but should fail")
	case refusal == nil:
		if r.kind == statementRecord && r.count >= 0 && r.count != a.count {
			return fmt.Errorf("affected %d rows, want %d", a.count, r.count)
		}
	case !r.fails:
		return refusal
	case r.code != "" && r.code != refusal.Code:
		return fmt.Errorf("%w, want SQLSTATE %s", refusal, r.code)
	case r.message != nil && !slices.ContainsFunc([]string{refusal.Message, refusal.Detail, refusal.Hint, refusal.Where}, r.message.MatchString):
		return fmt.Errorf("%w, want a match for %q", refusal, r.message)
	}
	for _, pattern := range r.notices {
		if !slices.ContainsFunc(a.notices, pattern.MatchString) {
			return fmt.Errorf("no notice matches %q among %q", pattern, a.notices)
		}
	}
	if r.quiet && len(a.notices) > 0 {
		return fmt.Errorf("unexpected notices %q", a.notices)
	}
	return nil
}

// result is a query's values, rendered and sorted, row after row.
type result struct {
	values []string
	width  int
}

func (r *record) render(a *answer) (result, error) {
	columns := r.columns
	if columns == "" {
		columns = strings.Repeat("T", a.width)
	}
	if len(columns) != a.width {
		return result{}, fmt.Errorf("returned %d columns, want %d", a.width, len(columns))
	}
	rows := make([][]string, len(a.rows))
	for i, row := range a.rows {
		rows[i] = make([]string, len(row))
		for j, value := range row {
			rows[i][j] = value.render(columns[j])
		}
	}
	if r.sort == "rowsort" {
		slices.SortFunc(rows, slices.Compare)
	}
	values := slices.Concat(rows...)
	if r.sort == "valuesort" {
		slices.Sort(values)
		return result{values, 1}, nil
	}
	return result{values, max(a.width, 1)}, nil
}

// render writes a value as its column's letter asks. As in SQLite, text that
// is no number counts as 0.
func (c cell) render(letter byte) string {
	switch {
	case c.null:
		return "NULL"
	case letter == 'T' && strings.TrimSpace(c.text) == "":
		return "(empty)" + c.text
	case letter == 'T':
		return strings.Map(func(r rune) rune {
			if r != '\t' && r < ' ' || r == 0x7f {
				return '@'
			}
			return r
		}, c.text)
	case c.isBoolean && c.text == "t":
		c.text = "1"
	}
	number, _ := strconv.ParseFloat(c.text, 64)
	switch letter {
	case 'R':
		return strconv.FormatFloat(number, 'f', 3, 64)
	case 'F':
		return strconv.FormatFloat(number, 'f', 6, 64)
	}
	if _, err := strconv.ParseInt(c.text, 10, 64); err == nil {
		return c.text
	}
	if math.Abs(number) < 1 {
		return "0"
	}
	return strconv.FormatFloat(math.Trunc(number), 'f', 0, 64)
}

func (r result) hash() string {
	sum := md5.New()
	for _, value := range r.values {
		sum.Write([]byte(value + "\n"))
	}
	return fmt.Sprintf("%d values hashing to %x", len(r.values), sum.Sum(nil))
}

// lines writes one row a line.
func (r result) lines() []string {
	var lines []string
	for row := range slices.Chunk(r.values, r.width) {
		lines = append(lines, strings.Join(row, " "))
	}
	return lines
}

var hashLine = regexp.MustCompile(`^\d+ values hashing to [0-9a-f]{32}$`)

// compare accepts a hash, one value a line, or one row a line.
func (r result) compare(want []string) error {
	if slices.Equal(r.values, want) {
		return nil
	}
	got := r.lines()
	if len(want) == 1 && hashLine.MatchString(want[0]) {
		got = []string{r.hash()}
	}
	if slices.Equal(got, want) {
		return nil
	}
	return fmt.Errorf("wrong result\n-- want\n%s\n-- got\n%s", excerpt(want), excerpt(got))
}

func excerpt(lines []string) string {
	const most = 40
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("... %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}
