package mysqldump

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"dowse/importer/load"
	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/sql/types"
)

// insertion is an INSERT whose rows are being read.
type insertion struct {
	*Dump
	table   *table
	columns []*load.Column
	// head starts a rejected row's own INSERT.
	head string

	// These belong to the row: the columns that it gives, its first fault, and its text for the file of rejects.
	given             []string
	fault             *record.Error
	rowPlace          record.Place
	original, scratch []byte
}

// insert reads an INSERT or a REPLACE. Both only add rows.
func (d *Dump) insert(progress func()) error {
	ts, err := d.collect(func() bool { return d.isWord("values") || d.isWord("value") || d.isWord("select") })
	if err != nil {
		return err
	}
	if d.atEnd() || d.isWord("select") {
		return d.unsupported(ts)
	}
	for len(ts) > 1 && ts[0].is("insert", "replace", "ignore", "into", "delayed", "low_priority", "high_priority") {
		ts = ts[1:]
	}
	database, name, list := ts.name()
	in := &insertion{Dump: d, head: "INSERT INTO " + ts.String() + " VALUES "}
	if in.table, err = d.table(database, name); in.table != nil {
		err = in.chooseColumns(list)
	}
	for more := in.table != nil; more && err == nil; more = d.next() == symbol && d.isSymbol(',') {
		err = in.row()
		progress()
	}
	if err == nil && in.table != nil && !d.atEnd() && !d.isWord("on") && !d.isWord("as") {
		return d.place.Errorf("", "a comma or a semicolon must follow the row")
	}
	for err == nil && !d.atEnd() {
		d.next()
	}
	if err == nil && d.kind == endOfFile {
		return d.place.Errorf("", "the file ends before the INSERT's semicolon; is it cut short?")
	}
	return err
}

func (in *insertion) chooseColumns(list tokens) error {
	all := in.table.Columns
	if len(list) < 3 {
		for i := range all {
			in.columns = append(in.columns, &all[i])
		}
		return nil
	}
	names, _ := list[1:].cut()
	for _, ts := range names {
		_, name, _ := ts.name()
		at := slices.IndexFunc(all, func(c load.Column) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			return in.start.Errorf(name, "table %s has no such column", in.table.Name)
		}
		in.columns = append(in.columns, &all[at])
	}
	return nil
}

// surplus takes the values of a row that has too many.
var surplus = &load.Column{Generated: true}

func (in *insertion) row() error {
	if in.next(); !in.isSymbol('(') {
		return in.place.Errorf("", "a row must start with a parenthesis; is the file cut short?")
	}
	in.rowPlace, in.fault, in.given = in.place, nil, in.given[:0]
	if in.options.KeepOriginals {
		in.original = append(append(in.original[:0], in.head...), '(')
	}
	count := 0
	for ; count == 0 || in.isSymbol(','); count++ {
		column := surplus
		if count < len(in.columns) {
			column = in.columns[count]
		}
		in.next()
		if err := in.value(column); err != nil {
			return err
		}
	}
	if !in.isSymbol(')') {
		return in.rowPlace.Errorf("", "the row is never closed; is the file cut short?")
	}
	if in.options.KeepOriginals {
		in.original[len(in.original)-1] = ')'
	}
	if count != len(in.columns) {
		in.fault = in.rowPlace.Errorf("", "the row has %s for %s of %s", record.Count(count, "value"), record.Count(len(in.columns), "column"), in.table.Name)
	}
	if in.fault != nil {
		return in.loader.Refuse(in.fault, in.original)
	}
	if in.table.target == nil || !slices.Equal(in.given, in.table.targetColumns) {
		in.table.target, in.table.targetColumns = in.table.Target(in.given), slices.Clone(in.given)
	}
	return in.loader.End(in.table.target, in.rowPlace, in.original)
}

func (in *insertion) refuse(column *load.Column, err error) {
	if err != nil && in.fault == nil {
		in.fault = in.rowPlace.Errorf(column.Name, "%v", err)
	}
}

// value reads a value and the token after it.
func (in *insertion) value(column *load.Column) (err error) {
	binaryString := in.isWord("_binary")
	if in.kind == word && (in.data[0] == '_' || in.isWord("n")) {
		in.next()
	}
	sign := in.isSymbol('-')
	if sign {
		in.next()
	}
	kind := in.kind
	switch {
	case kind != number && sign:
		return in.computed(column, sign)
	case sign:
		in.data = slices.Insert(in.data, 0, '-')
	case kind == quotedString && (binaryString || holdsBytes(column, in.table.traits[column.Name], in.data)):
		kind = byteString
	case kind == quotedString:
		decoded, err := in.decode(in.data)
		if err != nil {
			return err
		}
		in.data = append(in.data[:0], decoded...)
	case kind == number, kind == byteString, in.isWord("null"), in.isWord("default"):
	case in.isWord("true"):
		in.data = append(in.data[:0], '1')
	case in.isWord("false"):
		in.data = append(in.data[:0], '0')
	default:
		return in.computed(column, sign)
	}
	in.keepOriginal(tokens{{kind: kind, text: types.Freeze(in.data)}})
	if !column.Generated && (kind != word || !in.isWord("default")) {
		in.given = append(in.given, column.Name)
		if kind == word && in.isWord("null") {
			in.null(column)
		} else {
			err = in.store(column, kind, in.data)
		}
	}
	if in.next(); !in.isSymbol(',') && !in.isSymbol(')') && !in.atEnd() && err == nil {
		return in.place.Errorf(column.Name, "a comma or a parenthesis must follow the value")
	}
	return err
}

func (in *insertion) keepOriginal(ts tokens) {
	if in.options.KeepOriginals {
		in.original = append(append(in.original, ts.String()...), ',')
	}
}

// null stores NULL, which in MySQL asks an AUTO_INCREMENT column for its next value.
func (in *insertion) null(column *load.Column) {
	if column.NotNull && column.Serial {
		in.given = in.given[:len(in.given)-1]
	} else {
		in.loader.Null()
	}
}

// computed has the server work out a value such as NOW() or UNHEX('ff').
func (in *insertion) computed(column *load.Column, negative bool) error {
	ts, err := in.collect(func() bool { return in.isSymbol(',') || in.isSymbol(')') })
	if err != nil || in.atEnd() {
		return err
	}
	if negative {
		ts = append(tokens{{kind: symbol, text: "-"}}, ts...)
	}
	in.keepOriginal(ts)
	sql, cause := in.expression(ts)
	if cause != nil {
		in.refuse(column, fmt.Errorf("%s cannot be worked out: %w", ts.summary(), cause))
	}
	if cause != nil || column.Generated {
		return nil
	}
	if err := in.loader.Flush(); err != nil {
		return err
	}
	var text *string
	if err := in.conn.QueryRow(in.ctx, "SELECT ("+sql+")::text").Scan(&text); err != nil {
		return in.rowPlace.Errorf(column.Name, "%v", err)
	}
	if in.given = append(in.given, column.Name); text == nil {
		in.loader.Null()
	} else {
		in.refuse(column, in.loader.Value(*text))
	}
	return nil
}

// holdsBytes reports whether a quoted string is not text. MySQL and MariaDB write a vector as its floats' bytes.
func holdsBytes(column *load.Column, t trait, data []byte) bool {
	return column.Type == "bytea" || t == bitField ||
		strings.HasPrefix(column.Type, "vector") && (!utf8.Valid(data) || len(data) < 2 || data[0] != '[' || data[len(data)-1] != ']')
}

var errZeroDate = errors.New("it is a zero date")

func isZeroDate(text string) bool { return strings.HasPrefix(text, "0000-00-00") }

func isDate(sqlType string) bool { return sqlType == "date" || strings.HasPrefix(sqlType, "timestamp") }

// store converts a literal for its column, changing the column first where it could not hold the value.
func (in *insertion) store(column *load.Column, kind tokenKind, data []byte) (err error) {
	t, text := in.table, types.Freeze(data)
	switch {
	case kind == byteString:
		in.scratch = appendBytes(in.scratch[:0], data, column.Type, t.traits[column.Name] == enum)
		text = types.Freeze(in.scratch)
	case isZeroDate(text) && isDate(column.Type):
		in.note("Zero dates in %s.%s are NULL.", t.Name, load.Names(column.Name))
		if column.NotNull && t.created {
			column.NotNull, err = false, in.define(fmt.Sprintf("ALTER TABLE %s ALTER %s DROP NOT NULL", t.Name, load.Names(column.Name)))
		}
		in.loader.Null()
		return err
	case column.Type == "timestamp with time zone":
		in.scratch = append(append(in.scratch[:0], data...), in.zone...)
		text = types.Freeze(in.scratch)
	case text == "" && t.traits[column.Name] == enum: // what MySQL stores for a value that is not listed
		t.traits[column.Name], err = plain, in.define("ALTER TYPE "+column.Type+" ADD VALUE IF NOT EXISTS ''")
	case len(text) >= 19 && t.traits[column.Name] == unsigned64 && !spelling.IsInteger(text):
		t.traits[column.Name] = plain
		alter := fmt.Sprintf("ALTER TABLE %s ALTER %s ", t.Name, load.Names(column.Name))
		if column.Serial {
			in.leaveOut("the AUTO_INCREMENT of %s, whose ids are past a bigint's", t.Name)
			column.Serial, err = false, in.define(alter+"DROP IDENTITY")
		}
		err = cmp.Or(err, in.define(alter+"TYPE numeric(20,0)"))
	}
	in.refuse(column, in.loader.Value(text))
	return err
}

// appendBytes writes a byte string as its column's type reads it.
func appendBytes(dst, data []byte, sqlType string, isEnum bool) []byte {
	switch {
	case isEnum:
	case sqlType == "bytea":
		return hex.AppendEncode(append(dst, `\x`...), data)
	case sqlType == "uuid" && len(data) == 16:
		return hex.AppendEncode(dst, data)
	case strings.HasPrefix(sqlType, "vector") && len(data)%4 == 0 && len(data) > 0:
		separator := byte('[')
		for element := range slices.Chunk(data, 4) {
			dst = strconv.AppendFloat(append(dst, separator), float64(math.Float32frombits(binary.LittleEndian.Uint32(element))), 'g', -1, 32)
			separator = ','
		}
		return append(dst, ']')
	case sqlType == "smallint", sqlType == "integer", sqlType == "bigint", strings.HasPrefix(sqlType, "numeric"):
		return new(big.Int).SetBytes(data).Append(dst, 10)
	}
	return append(dst, data...)
}
