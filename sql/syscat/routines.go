package syscat

import (
	"slices"
	"strings"
	"sync"

	"dowse/sql/function"
	"dowse/sql/types"
)

// firstRoutineOID starts the OIDs of functions and operators, which are their
// places in the table of this build.
const firstRoutineOID types.OID = 5000

type routineTable struct {
	list   []*function.Func
	byName map[string]types.OID // the first overload
}

// routines lists the functions and operators, then the types' codecs: drivers
// tell an array or an enum by the name of its codec.
var routines = sync.OnceValue(func() routineTable {
	t := routineTable{byName: map[string]types.OID{}}
	add := func(f *function.Func) {
		if t.byName[f.Name] == 0 {
			t.byName[f.Name] = firstRoutineOID + types.OID(len(t.list))
		}
		t.list = append(t.list, f)
	}
	for _, f := range function.All() {
		if f.Syntax != function.CastSyntax {
			add(f)
		}
	}
	for _, typ := range types.All() {
		for _, direction := range []string{"in", "out", "recv", "send"} {
			if name := codecName(typ, direction); t.byName[name] == 0 {
				add(&function.Func{Name: name, Returns: types.Void})
			}
		}
	}
	return t
})

// plainCodecs are the types whose codecs Postgres names without an underscore.
var plainCodecs = strings.Fields("bool bytea char name int2 int4 int8 text oid xid float4 float8 bpchar varchar unknown int2vector oidvector")

func codecName(t *types.Type, direction string) string {
	switch {
	case t.Elem != nil && t.Elem.Array == t:
		return "array_" + direction
	case t.Category == types.EnumCategory || t == types.AnyEnum:
		return "enum_" + direction
	case slices.Contains(plainCodecs, t.Name) || t.IsObject():
		return t.Name + direction
	}
	return t.Name + "_" + direction
}

// RoutineOID returns the OID of a function with a name, or 0.
func RoutineOID(name string) types.OID { return routines().byName[name] }

// Routine returns the function or operator with an OID, or nil.
func Routine(oid types.OID) *function.Func {
	if list := routines().list; oid >= firstRoutineOID && int(oid-firstRoutineOID) < len(list) {
		return list[oid-firstRoutineOID]
	}
	return nil
}

const internalLanguage = 12

func init() {
	table(2612, "pg_language", `oid oid, lanname name = internal, lanowner oid, lanispl bool = f, lanpltrusted bool = f,
		lanplcallfoid oid = 0, laninline oid = 0, lanvalidator oid = 0, lanacl text[] = null`).from(func(r *rows) {
		r.add(internalLanguage, r.systemOwner())
	})

	table(1255, "pg_proc", `oid oid, proname name, pronamespace oid = 11, proowner oid, prolang oid, procost float4 = 1,
		prorows float4 = 0, provariadic oid, prosupport regproc = 0, prokind char, prosecdef bool = f, proleakproof bool = f,
		proisstrict bool, proretset bool, provolatile char, proparallel char = s, pronargs int2, pronargdefaults int2,
		prorettype oid, proargtypes oidvector, proallargtypes oid[] = null, proargmodes char[] = null, proargnames text[],
		proargdefaults text = null, protrftypes oid[] = null, prosrc text, probin text = null, prosqlbody text = null,
		proconfig text[] = null, proacl text[]`).from(func(r *rows) {
		for i, f := range routines().list {
			if f.Syntax == function.CallSyntax {
				addRoutine(r, firstRoutineOID+types.OID(i), f)
			}
		}
	})

	table(2617, "pg_operator", `oid oid, oprname name, oprnamespace oid = 11, oprowner oid, oprkind char, oprcanmerge bool,
		oprcanhash bool, oprleft oid, oprright oid, oprresult oid, oprcom oid = 0, oprnegate oid = 0, oprcode regproc = 0,
		oprrest regproc = 0, oprjoin regproc = 0`).from(func(r *rows) {
		for i, f := range routines().list {
			if binary, equality := len(f.Args) == 2, f.Comparison == function.Equal; f.Syntax == function.OperatorSyntax {
				r.add(firstRoutineOID+types.OID(i), f.Name, r.systemOwner(), either(binary, 'b', 'l'), equality, equality,
					either(binary, f.Args[0].OID, 0), f.Args[len(f.Args)-1].OID, f.Returns.OID)
			}
		}
	})
}

func addRoutine(r *rows, oid types.OID, f *function.Func) {
	args := make([]types.OID, len(f.Args))
	var variadic types.OID
	for i, t := range f.Args {
		args[i], variadic = t.OID, either(f.Variadic, t.OID, 0)
	}
	var names []string
	if len(f.ArgNames) > 0 {
		names = append(make([]string, len(f.Args)-len(f.ArgNames)), f.ArgNames...)
	}
	r.add(oid, f.Name, r.systemOwner(), internalLanguage, variadic, either(f.Window, 'w', either(f.NewAggregate != nil, 'a', 'f')),
		!f.TakesNulls, f.OpenRows != nil, "isv"[f.Volatility], len(args), len(f.Defaults), f.Returns.OID, args, names, f.Name, r.spell(r.routine(f).ACL))
}

// describeArguments lists a function's arguments as CREATE FUNCTION would.
func describeArguments(f *function.Func, withDefaults bool) string {
	parts := make([]string, len(f.Args))
	for i, t := range f.Args {
		parts[i] = t.Display
		fromEnd := len(f.Args) - i
		if fromEnd <= len(f.ArgNames) {
			parts[i] = f.ArgNames[len(f.ArgNames)-fromEnd] + " " + parts[i]
		}
		if f.Variadic && fromEnd == 1 {
			parts[i] = "VARIADIC " + parts[i]
		}
		if withDefaults && fromEnd <= len(f.Defaults) {
			parts[i] += " DEFAULT '" + f.Defaults[len(f.Defaults)-fromEnd] + "'"
		}
	}
	return strings.Join(parts, ", ")
}

func describeResult(f *function.Func) string {
	if len(f.Columns) == 0 {
		return either(f.OpenRows != nil, "SETOF ", "") + f.Returns.Display
	}
	parts := make([]string, len(f.Columns))
	for i, column := range f.Columns {
		parts[i] = quote(column.Name) + " " + column.Type.Display
	}
	return "TABLE(" + strings.Join(parts, ", ") + ")"
}
