package binder

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/expr"
	"dowse/sql/sqlerr"
)

// failure is what the binder panics with to report an error.
type failure struct{ err *sqlerr.Error }

// try calls bind, and returns the failure that it panics with, if any.
func try(bind func()) (err *sqlerr.Error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	bind()
	return nil
}

// outside is try for a caller that has no statement for an error's position to be in.
func outside(bind func()) error {
	if err := try(bind); err != nil {
		err.Position = 0
		return err
	}
	return nil
}

// nowhere is the location of what has no place in the statement's text.
const nowhere int32 = -1

// errorAt returns the failure to panic with, at a location of the parse tree.
func (b *binder) errorAt(at int32, code sqlerr.Code, format string, args ...any) failure {
	return b.wrap(at, sqlerr.New(code, format, args...))
}

func (b *binder) unsupported(at int32, format string, args ...any) failure {
	return b.wrap(at, sqlerr.Unsupported(format, args...))
}

func (b *binder) wrap(at int32, err error) failure {
	positioned := *sqlerr.From(err)
	// A view's or a stored expression's text is not what the client sent.
	if b.views.pinned == nil && !b.reparsed {
		positioned.Position = b.stmt.Position(at)
	}
	return failure{&positioned}
}

// must fails the statement at once with an error, unless that is nil.
func (b *binder) must(err error) {
	if err != nil {
		panic(b.wrap(nowhere, err))
	}
}

// refuse fails the statement if it uses a feature that is not built.
func (b *binder) refuse(used bool, at int32, feature string) {
	if used {
		panic(b.unsupported(at, "%s", feature))
	}
}

func (f failure) hint(format string, args ...any) failure {
	return failure{f.err.WithHint(format, args...)}
}

func (f failure) detail(format string, args ...any) failure {
	return failure{f.err.WithDetail(format, args...)}
}

// location says where an expression was written. Only errors look for one, so
// they are kept in a list.
type location struct {
	expr *expr.Expr
	at   int32
}

func (b *binder) place(e *expr.Expr, at int32) *expr.Expr {
	b.located = append(b.located, location{e, at})
	return e
}

// locate returns where an expression starts.
func (b *binder) locate(e *expr.Expr) int32 {
	leftmost := map[*expr.Expr]bool{e: true}
	for len(e.Args) > 0 {
		e = e.Args[0]
		leftmost[e] = true
	}
	start := nowhere
	for _, l := range b.located {
		if l.at >= 0 && (start == nowhere || l.at < start) && leftmost[l.expr] {
			start = l.at
		}
	}
	return start
}

// spellings holds the kinds of parse node whose names are not the SQL that makes them.
var spellings = map[string]string{
	"create_trig": "CREATE TRIGGER", "create_event_trig": "CREATE EVENT TRIGGER", "alter_event_trig": "ALTER EVENT TRIGGER",
	"create_function": "CREATE FUNCTION or PROCEDURE", "create_plang": "CREATE LANGUAGE", "rule": "CREATE RULE",
	"composite_type": "a composite type", "create_range": "a range type",
	"define":       "creating an aggregate, an operator, a base type, a collation or a text search object",
	"create_stats": "CREATE STATISTICS", "alter_stats": "ALTER STATISTICS", "create_am": "CREATE ACCESS METHOD",
	"create_op_class": "CREATE OPERATOR CLASS", "create_op_family": "CREATE OPERATOR FAMILY", "alter_op_family": "ALTER OPERATOR FAMILY",
	"create_table_space": "CREATE TABLESPACE", "drop_table_space": "DROP TABLESPACE", "alter_table_space_options": "ALTER TABLESPACE",
	"create_fdw": "CREATE FOREIGN DATA WRAPPER", "alter_fdw": "ALTER FOREIGN DATA WRAPPER",
	"alter_tsdictionary": "ALTER TEXT SEARCH DICTIONARY", "alter_tsconfiguration": "ALTER TEXT SEARCH CONFIGURATION",
	"refresh_mat_view": "REFRESH MATERIALIZED VIEW", "check_point": "CHECKPOINT", "sec_label": "SECURITY LABEL",
	"range_table_sample": "TABLESAMPLE", "range_table_func": "XMLTABLE", "xml_expr": "XML", "xml_serialize": "XMLSERIALIZE",
	"json_table": "JSON_TABLE", "json_is_predicate": "IS JSON", "json_func_expr": "JSON_EXISTS, JSON_QUERY or JSON_VALUE",
	"json_object_constructor": "JSON_OBJECT", "json_array_constructor": "JSON_ARRAY", "json_array_query_constructor": "JSON_ARRAY",
	"json_object_agg": "JSON_OBJECTAGG", "json_array_agg": "JSON_ARRAYAGG",
	"json_parse_expr": "JSON(...)", "json_scalar_expr": "JSON_SCALAR", "json_serialize_expr": "JSON_SERIALIZE",
}

// describe names a kind of parse node for a message: MergeStmt is MERGE.
func describe(node *pg.Node) string {
	message := node.ProtoReflect()
	field := message.WhichOneof(message.Descriptor().Oneofs().Get(0))
	kind := strings.TrimSuffix(string(field.Name()), "_stmt")
	return cmp.Or(spellings[kind], strings.ToUpper(strings.ReplaceAll(kind, "_", " ")))
}

func (b *binder) errRepeatedColumn(name string, at int32) failure {
	return b.errorAt(at, sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
}
