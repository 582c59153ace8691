package syscat

import (
	"strconv"
	"strings"

	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/types"
)

func init() {

	defineVisibility()

	define("pg_is_in_recovery() bool", func(caller, []types.Value) any { return false })
	define("pg_my_temp_schema() oid", func(c caller, _ []types.Value) any { return c.scope.TempSchema })
	define("pg_is_other_temp_schema(oid) bool", func(c caller, args []types.Value) any {
		schema := get[*catalog.Schema](c.env, oidOf(args[0]))
		return schema != nil && schema.Temporary && schema.OID != c.scope.TempSchema
	})
	define("pg_encoding_to_char(int4) name", func(_ caller, args []types.Value) any { return either(args[0].Int == utf8Encoding, "UTF8", "") })
	define("pg_char_to_encoding(name) int4", func(_ caller, args []types.Value) any {
		return either(types.EncodingName(args[0].Str) == "UTF8", utf8Encoding, -1)
	})
	define("getdatabaseencoding() name", func(caller, []types.Value) any { return "UTF8" })
	define("pg_get_userbyid(oid) name", func(c caller, args []types.Value) any {
		if role := get[*catalog.Role](c.env, oidOf(args[0])); role != nil {
			return role.Name
		}
		return "unknown (OID=" + strconv.FormatInt(args[0].Int, 10) + ")"
	})
	define("pg_get_serial_sequence(text, text) text", serialSequence)
	define("pg_sequence_last_value(regclass) int8", onObject(func(c caller, s *catalog.Sequence, _ []types.Value) any { return c.lastValue(s) }))

	defineRows("pg_options_to_table(text[]) (option_name text, option_value text)", func(_ *env, args []types.Value) (rows [][]any) {
		for option := range types.Array(args[0].Str).All() {
			name, value, hasValue := strings.Cut(option.Str, "=")
			rows = append(rows, []any{name, when(hasValue, value)})
		}
		return rows
	})
	defineRows("pg_get_keywords() (word text, catcode char, barelabel bool, catdesc text, baredesc text)", func(*env, []types.Value) (rows [][]any) {
		for _, k := range parser.Keywords() {
			rows = append(rows, []any{k.Word, k.Code, k.BareLabel, k.Category, either(k.BareLabel, "can be bare label", "requires AS")})
		}
		return rows
	})
	defineRows("_pg_expandarray(anyarray) (x anyelement, n int4)", func(_ *env, args []types.Value) (rows [][]any) {
		for element := range types.Array(args[0].Str).All() {
			rows = append(rows, []any{element, len(rows) + 1})
		}
		return rows
	})
}

// SequenceRow returns the one row of the sequence that its argument names, and
// SequenceColumns describes it.
var (
	SequenceRow = defineRows("pg_sequence_row(regclass) (last_value int8, log_cnt int8, is_called bool) volatile",
		func(e *env, args []types.Value) [][]any {
			s := get[*catalog.Sequence](e, oidOf(args[0]))
			if s == nil {
				return nil
			}
			if !e.rights().Has(s, catalog.Select) {
				e.check(catalog.Denied(s))
			}
			value, called, err := e.session.SequenceState(s)
			e.check(err)
			return [][]any{{value, 0, called}}
		})
	SequenceColumns = []catalog.Column{
		{Number: 1, Name: "last_value", Type: types.Int8, Modifier: types.NoModifier, NotNull: true},
		{Number: 2, Name: "log_cnt", Type: types.Int8, Modifier: types.NoModifier, NotNull: true},
		{Number: 3, Name: "is_called", Type: types.Bool, Modifier: types.NoModifier, NotNull: true},
	}
)

func serialSequence(c caller, args []types.Value) any {
	t, ok := c.named(types.RegClass, args[0].Str).(*catalog.Table)
	if !ok {
		return nil
	}
	column := t.ColumnNamed(args[1].Str)
	if column == nil {
		c.check(catalog.ErrNoColumn(t, args[1].Str))
		return nil
	}
	if sequences := c.catalog.OwnedSequences(t.OID, column.Number); len(sequences) > 0 {
		return c.qualifiedName(sequences[0])
	}
	return nil
}

func defineVisibility() {
	define("pg_table_is_visible(oid) bool", onObject(func(c caller, object catalog.Object, _ []types.Value) any {
		return when(kindOf(object) != 0, c.isVisible(object))
	}))
	define("pg_type_is_visible(oid) bool", func(c caller, args []types.Value) any {
		t := c.typeOf(oidOf(args[0]))
		if t == nil {
			return nil
		} else if enum := get[*catalog.Enum](c.env, t.OID); enum != nil {
			return c.isVisible(enum)
		}
		return c.isOnPath(c.schemaOfType(t))
	})
	// All of these are in pg_catalog.
	for kind := range strings.FieldsSeq("function operator opclass opfamily collation conversion statistics_obj ts_config ts_dict ts_parser ts_template") {
		define("pg_"+kind+"_is_visible(oid) bool", func(caller, []types.Value) any { return true })
	}
}
