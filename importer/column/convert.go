package column

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"dowse/importer/jsonrows"
	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/sql/types"
)

// family is the types that convert alike.
type family uint8

const (
	// otherFamily is read by the server as it stands.
	otherFamily family = iota
	textFamily
	booleanFamily
	numberFamily
	dateFamily
	timestampFamily
	timestamptzFamily
	jsonFamily
	byteaFamily
	vectorFamily
	sparseFamily
	bitFamily
	arrayFamily
)

func (f family) isDate() bool { return f >= dateFamily && f <= timestamptzFamily }

func familyOf(sqlType string) family {
	name, _, _ := strings.Cut(strings.ToLower(sqlType), "(")
	switch name, _, _ = strings.Cut(strings.TrimPrefix(name, "public."), " "); {
	case strings.HasSuffix(sqlType, "]"):
		return arrayFamily
	case name == "timestamp" && strings.HasSuffix(strings.ToLower(sqlType), "with time zone"):
		return timestamptzFamily
	}
	return families[name]
}

var families = func() map[string]family {
	byName := map[string]family{}
	for f, names := range map[family]string{
		textFamily:   "text varchar character char name",
		numberFamily: "smallint integer int bigint int2 int4 int8 numeric decimal real double float float4 float8",
		dateFamily:   "date", timestampFamily: "timestamp", timestamptzFamily: "timestamptz", jsonFamily: "json jsonb",
		byteaFamily: "bytea", vectorFamily: "vector halfvec", sparseFamily: "sparsevec", bitFamily: "bit", booleanFamily: "boolean bool",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = f
		}
	}
	return byName
}()

// IsText reports whether a type holds text or an array of it.
func IsText(sqlType string) bool { return familyOf(strings.TrimSuffix(sqlType, "[]")) == textFamily }

// IsVector reports whether a type is a dense vector.
func IsVector(sqlType string) bool { return familyOf(sqlType) == vectorFamily }

// IsSparse reports whether a type is a sparse vector.
func IsSparse(sqlType string) bool { return familyOf(sqlType) == sparseFamily }

// Column converts one field's values for a column.
type Column struct {
	Label, Type string

	family     family
	marks      spelling.Marks
	orders     spelling.Orders
	epoch      time.Duration
	layouts    []string
	utc, whole bool
	// element converts an array's elements.
	element *Column
	out     []byte
	parser  jsonrows.Parser
}

// Column returns the conversion of a field to a type. It fails if the field's
// values are ambiguous. Fixed says that the type will not change.
func (p *Profile) Column(field *record.Field, sqlType string, fixed bool, c Conventions) (*Column, error) {
	column := &Column{
		Label: field.Label, Type: sqlType, family: familyOf(sqlType), whole: strings.Contains(strings.ToLower(sqlType), "int"),
		marks: p.marks(c), orders: p.orders(field, c), epoch: field.Epoch, layouts: field.Layouts, utc: field.UTC,
	}
	// Where integers are wanted, 25.000 is as likely thousands as a whole number with places.
	if column.whole && fixed && c.Marks|c.notMarks|p.notMarks == 0 && !c.eastAsian {
		column.marks = spelling.EitherMark
	}
	if column.family == arrayFamily {
		column.element, _ = new(Profile).Column(field, strings.TrimRight(sqlType, "[]"), true, c) // no value is in doubt
	}
	p.settled = column.family == textFamily && (fixed || p.seen&word != 0 && p.words*3 > p.values)
	return column, p.doubt(column, fixed, c)
}

// Continues reports whether c would have converted an earlier column's values as that did.
func (c *Column) Continues(earlier *Column) bool {
	return c.Type == earlier.Type && (c.family != numberFamily || c.marks&^earlier.marks == 0) && (!c.family.isDate() || c.orders&^earlier.orders == 0)
}

// Convert returns a value as text that the column's type reads, valid until the
// next call. What it cannot improve, it leaves for the server to judge. Tokens,
// if there are any, number the keys of a sparse vector that is written as an object.
func (c *Column) Convert(v record.Value, tokens *Vocabulary) (text string, null bool, err error) {
	switch {
	case v.Kind == record.Absent, v.Kind == record.Null:
		return "", true, nil
	case v.Kind == record.Binary && c.family == byteaFamily:
		return c.keep(hex.AppendEncode(append(c.out[:0], `\x`...), types.View(v.Text))), false, nil
	case v.Kind == record.Binary && !utf8.ValidString(v.Text):
		return "", false, errors.New("the bytes are not UTF-8 text; the column must be bytea")
	case c.family == textFamily:
		return v.Text, false, nil
	case c.family == jsonFamily && v.Kind == record.String:
		out, err := jsontext.AppendQuote(c.out[:0], v.Text)
		return c.keep(out), false, err
	}
	if text = strings.TrimSpace(v.Text); text == "" {
		return v.Text, v.IsCell() || c.family != otherFamily && c.family != byteaFamily, nil
	}
	switch c.family {
	case booleanFamily:
		text = cmp.Or(spelling.Boolean(text), text)
	case numberFamily:
		text, err = c.number(text, v.Kind)
	case dateFamily, timestampFamily, timestamptzFamily:
		text, err = c.date(text)
	case vectorFamily:
		text = c.vector(text)
	case arrayFamily:
		text, err = c.array(record.Value{Kind: v.Kind, Text: text})
	case sparseFamily:
		text, err = c.sparse(text, tokens)
	case bitFamily:
		text, err = c.bits(text)
	case byteaFamily:
		text = v.Text
	}
	return text, false, err
}

func (c *Column) keep(out []byte) string {
	c.out = out
	return types.Freeze(out)
}

func errTwoMarks(text string) error {
	return fmt.Errorf("%s is ambiguous: its separator may mark decimals or thousands; name the decimal mark with --decimal point or --decimal comma", record.Show(text))
}

func errTwoOrders(text string) error {
	return fmt.Errorf("the date %s is ambiguous: the day or the month may come first; pass --date-order dmy, mdy or ymd", record.Show(text))
}

func (c *Column) number(text string, kind record.Kind) (string, error) {
	if spelling.IsInteger(text) || kind == record.Number && !c.whole {
		return text, nil
	}
	marks := c.marks
	if kind == record.Number {
		marks = spelling.Point
	}
	out, first, ok := spelling.AppendNumber(c.out[:0], text, marks&-marks)
	if marks == spelling.EitherMark {
		withComma, second, commaFits := spelling.AppendNumber(nil, text, spelling.Comma)
		if ok && commaFits && first.Fraction != second.Fraction {
			return "", errTwoMarks(text)
		}
		if !ok {
			out, first, ok = withComma, second, commaFits
		}
	}
	switch {
	case !ok && spelling.IsNumber(text):
		return "", fmt.Errorf("%s does not have the decimal mark that --decimal names", record.Show(text))
	case !ok:
		return text, nil
	case c.whole && (first.Fraction || first.Exponent):
		return wholeNumber(c.keep(out)), nil
	}
	return c.keep(out), nil
}

// wholeNumber rewrites 12.0 or 1.2e1 as 12, and leaves a number with a fraction as it is.
func wholeNumber(text string) string {
	if exact, ok := new(big.Rat).SetString(text); ok && exact.IsInt() {
		return exact.Num().String()
	}
	return text
}
