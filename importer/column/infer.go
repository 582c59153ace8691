package column

import (
	"fmt"
	"net/netip"

	"dowse/importer/record"
	"dowse/importer/spelling"
)

// Type returns the SQL type that holds all of a field's values, and perhaps a
// note on why it is not what the user would expect.
func (p *Profile) Type(field *record.Field, c Conventions) (sqlType, note string) {
	if field.Type != "" {
		return p.declared(field), ""
	}
	only := func(classes class) bool { return p.seen != 0 && p.seen&^classes == 0 }
	because := func(e example, sqlType, advice string) (string, string) {
		return sqlType, fmt.Sprintf("Column %s is %s because %s has %s; %s.", field.Name, sqlType, e.Place, record.Show(e.text), advice)
	}
	switch {
	case p.emptyString && p.bareFigure:
		// A writer that leaves numbers bare means the empty string by "".
	case only(infinity), only(numbers) && p.listsIDs(field, c):
	case only(boolean):
		return "boolean", ""
	case only(numbers):
		return p.numberType(c), ""
	case only(dates) && p.shortYear && c.Orders == 0:
		return because(p.firstShortYear, "text", "if those are dates, pass --date-order ymd, dmy or mdy")
	case only(dates):
		return p.dateType(c), ""
	case only(list|cellList) && p.isVector(field.Name):
		return fmt.Sprintf("vector(%d)", p.length), ""
	case only(list|cellList) && p.ragged && p.length > 0 && p.elements&^numbers == 0 && vectorName().MatchString(field.Name):
		advice := fmt.Sprintf("to refuse rows that are not like the first, pass --type '%s=vector(%d)'", field.Name, p.length)
		return because(p.firstRagged, p.listType(), advice)
	case only(list):
		return p.listType(), ""
	case p.seen&(list|object) != 0:
		return "jsonb", ""
	case only(binary):
		return "bytea", ""
	case p.words > 0 && p.words*3 <= p.values && p.seen&(numbers|dates) != 0:
		return because(p.firstWord, "text", "--null names a word for no value, and --type sets a column's type")
	}
	return "text", ""
}

func (p *Profile) declared(field *record.Field) string {
	switch f := familyOf(field.Type); {
	case field.Type == "vector" && p.length > 0:
		return fmt.Sprintf("vector(%d)", p.length)
	case field.Repeats && p.seen&list != 0 && f != jsonFamily && f != vectorFamily && f != bitFamily:
		return field.Type + "[]"
	}
	return field.Type
}

func (p *Profile) numberType(c Conventions) string {
	marks := p.marks(c)
	// Without a decimal comma anywhere, 1.234.567 may be a code, and 192.168.100.200 is an address even with one.
	// Beside decimal points, and with no semicolons, "1,2" is a list.
	address, _ := netip.ParseAddr(p.first)
	unlikely := !c.commaFraction || address.IsValid() || !c.Semicolons && c.notMarks == spelling.EitherMark
	if marks&^p.notMarks == 0 || marks == spelling.Comma && unlikely && c.Marks == 0 {
		return "text"
	}
	if p.seen&(decimal|infinity) != 0 || p.seen&pointedThousands != 0 && marks != spelling.Comma || p.seen&commaThousands != 0 && marks != spelling.Point {
		return "numeric"
	}
	return "bigint"
}

func (p *Profile) dateType(c Conventions) string {
	switch {
	case p.notOrders == spelling.AnyOrder && c.Orders == 0, p.shortYear && c.Orders == 0, p.seen&instant != 0 && p.seen != instant:
		return "text"
	case p.seen == instant:
		return "timestamptz"
	case p.seen == day:
		return "date"
	}
	return "timestamp"
}

func (p *Profile) listType() string {
	switch {
	case p.seen&cellList != 0:
		return "text"
	case p.elements == word:
		return "text[]"
	case p.elements == boolean:
		return "boolean[]"
	case p.elements == integer:
		return "bigint[]"
	case p.elements != 0 && p.elements&^numbers == 0:
		return "numeric[]"
	}
	return "jsonb"
}
