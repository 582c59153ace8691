package record

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"dowse/importer/spelling"
)

// Field is a column of the files, or a key of their objects.
type Field struct {
	// Label is the name as the file spells it, and Name is a column name made from it.
	Label, Name string
	// Type is the SQL type that the file, a mapping or the user declares, if any.
	Type string
	// Repeats says that a row may hold a list of values of that type.
	Repeats bool
	// Epoch, if set, is what a number counts since 1970. UTC is the zone of a time that has none.
	Epoch time.Duration
	UTC   bool
	// Layouts are declared forms of dates, for time.Parse. They come before Epoch.
	Layouts []string
	// Orders is the order of a date's numbers, if it is declared.
	Orders spelling.Orders
	// Incidental fields are not data unless their values differ from row to row.
	Incidental bool

	// stored is the type that the first file with types gave it.
	stored string
}

// StoredAs declares the type that a file gives the field. If files disagree, the values decide.
func (f *Field) StoredAs(sqlType string) {
	if f.stored == "" && f.Type == "" {
		f.stored, f.Type = sqlType, sqlType
	} else if f.Type == f.stored && sqlType != f.stored {
		f.Type = ""
	}
}

// Fields numbers the fields of all the files of an import.
type Fields struct {
	List    []*Field
	byLabel map[string]int
	byName  map[string]int
}

// NewFields returns an empty list.
func NewFields() *Fields {
	return &Fields{byLabel: map[string]int{}, byName: map[string]int{}}
}

// Key returns the number of the field with exactly this label, adding it if it is new.
func (f *Fields) Key(label string) int {
	if number, ok := f.byLabel[label]; ok {
		return number
	}
	return f.add(strings.Clone(label), freeName(label, len(f.List), f.byName))
}

// Header returns the numbers of a header's fields. Files share a field if their
// labels differ only in case or spacing.
func (f *Fields) Header(labels []string) []int {
	numbers, taken := make([]int, len(labels)), map[string]int{}
	for i, label := range labels {
		name := freeName(label, i, taken)
		number, known := f.byName[name]
		if !known {
			number = f.add(strings.Clone(strings.TrimSpace(label)), name)
		}
		numbers[i], taken[name] = number, i
	}
	return numbers
}

func (f *Fields) add(label, name string) int {
	number, name := len(f.List), strings.Clone(name)
	f.List = append(f.List, &Field{Label: label, Name: name})
	f.byLabel[label], f.byName[name] = number, number
	return number
}

// systemColumns are names that no column may have.
var systemColumns = []string{"xmin", "xmax", "cmin", "cmax", "ctid", "tableoid"}

// Unreserved adds an underscore to a name that a system column has.
func Unreserved(name string) string {
	if slices.Contains(systemColumns, strings.ToLower(name)) {
		return name + "_"
	}
	return name
}

func freeName(label string, position int, taken map[string]int) string {
	base := Unreserved(Name(label))
	if base == "" {
		base = "column_" + strconv.Itoa(position+1)
	}
	name := base
	for n := 2; ; n++ {
		if _, clash := taken[name]; !clash {
			return name
		}
		name = Suffixed(base, "_"+strconv.Itoa(n))
	}
}

// Suffixed adds a suffix to a name, cutting the name so that SQL's 63 bytes hold both.
func Suffixed(name, suffix string) string {
	return strings.ToValidUTF8(name[:min(len(name), 63-len(suffix))], "") + suffix
}

// Name makes a name that seldom needs quotes: "Unit Price ($)" gives unit_price.
func Name(label string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(label)), func(r rune) bool {
		return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	return Suffixed(strings.Join(words, "_"), "")
}

// Loose is what is left of a label without its case, spacing and punctuation.
func Loose(label string) string { return strings.ReplaceAll(Name(label), "_", "") }

// RejectKey names the field in which a file of rejected rows gives the cause.
// Readers drop it, so that a mended file can be imported as it is.
const RejectKey = "dowse_error"
