package syscat

import (
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/types"
)

func init() {
	define("format_type(oid, int4) text nulls", func(c caller, args []types.Value) any {
		t := c.typeOf(oidOf(args[0]))
		switch {
		case args[0].Null:
			return nil
		case t == nil:
			return either(args[0].Int == 0, "-", "???")
		case args[1].Null && (t.Base() == types.Bpchar || t.Base() == types.Bit):
			return t.Display
		}
		return c.typeName(t, either(args[1].Null, types.NoModifier, int32(args[1].Int)))
	})
	define("pg_get_expr(text, oid, bool = false) text", func(c caller, args []types.Value) any {
		return c.printRef(args[0].Str, isTrue(args[2]))
	})
	define("pg_get_constraintdef(oid, bool = false) text", func(c caller, args []types.Value) any {
		if constraint, ok := c.constraint(oidOf(args[0])); ok {
			return c.constraintDefinition(constraint, isTrue(args[1]))
		}
		return nil
	})
	define("pg_get_indexdef(oid, int4 = 0, bool = false) text", onObject(func(c caller, index *catalog.Index, args []types.Value) any {
		switch place, pretty := int(args[1].Int)-1, isTrue(args[2]); {
		case place == -1:
			return c.indexDefinition(index, pretty)
		case place >= 0 && place < len(index.Keys):
			return c.keyText(c.tableOf(index), index.Keys[place], pretty)
		case place >= 0 && place < len(index.Keys)+len(index.Included):
			return quote(c.columnsOf(index)[place].Name)
		}
		return ""
	}))
	viewDefinition := onObject(func(c caller, v *catalog.View, _ []types.Value) any { return c.viewDefinition(v) })
	define("pg_get_viewdef(oid, bool = false) text", viewDefinition)
	define("pg_get_viewdef(oid, int4) text", viewDefinition)
	define("pg_get_viewdef(text, bool = false) text", func(c caller, args []types.Value) any {
		if v, ok := c.named(types.RegClass, args[0].Str).(*catalog.View); ok {
			return c.viewDefinition(v)
		}
		return nil
	})
	define("pg_get_ruledef(oid, bool = false) text", onObject(func(c caller, v *catalog.View, _ []types.Value) any {
		return `CREATE RULE "_RETURN" AS ON SELECT TO ` + c.qualifiedName(v) + " DO INSTEAD" + c.viewDefinition(v)
	}))
	define("pg_get_function_arguments(oid) text", onRoutine(func(f *function.Func) any { return describeArguments(f, true) }))
	define("pg_get_function_identity_arguments(oid) text", onRoutine(func(f *function.Func) any { return describeArguments(f, false) }))
	define("pg_get_function_result(oid) text", onRoutine(func(f *function.Func) any { return describeResult(f) }))
	define("pg_describe_object(oid, oid, int4) text", func(c caller, args []types.Value) any {
		if t := c.typeOf(oidOf(args[1])); oidOf(args[0]) == typeClass && t != nil {
			return "type " + c.typeName(t, types.NoModifier)
		} else if object := c.object(oidOf(args[1])); object != nil && addressOf(object).class == oidOf(args[0]) {
			return catalog.KindOf(object) + " " + quote(object.Head().Name)
		}
		return nil
	})
}
