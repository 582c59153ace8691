package types

import (
	"strconv"
	"strings"
)

// OIDs from FirstExtensionOID belong to pgvector's types, which drivers expect
// to find above the system's range, and those from FirstUserOID to users.
const (
	FirstExtensionOID OID = 16384
	FirstUserOID      OID = 17000
)

// The types held as integers. Dates count days, and timestamps microseconds,
// from 2000-01-01; a time counts microseconds from midnight.
var (
	Bool         = declare(16, 1000, "bool", "boolean", BooleanCategory, IntLayout, 1)
	Char         = declare(18, 1002, "char", `"char"`, InternalCategory, IntLayout, 1)
	Int2         = declare(21, 1005, "int2", "smallint", NumericCategory, IntLayout, 2)
	Int4         = declare(23, 1007, "int4", "integer", NumericCategory, IntLayout, 4)
	Int8         = declare(20, 1016, "int8", "bigint", NumericCategory, IntLayout, 8)
	Oid          = declare(26, 1028, "oid", "oid", NumericCategory, IntLayout, 4)
	Xid          = declare(28, 1011, "xid", "xid", UserCategory, IntLayout, 4)
	RegProc      = declare(24, 1008, "regproc", "regproc", NumericCategory, IntLayout, 4)
	RegProcedure = declare(2202, 2207, "regprocedure", "regprocedure", NumericCategory, IntLayout, 4)
	RegOper      = declare(2203, 2208, "regoper", "regoper", NumericCategory, IntLayout, 4)
	RegOperator  = declare(2204, 2209, "regoperator", "regoperator", NumericCategory, IntLayout, 4)
	RegClass     = declare(2205, 2210, "regclass", "regclass", NumericCategory, IntLayout, 4)
	RegType      = declare(2206, 2211, "regtype", "regtype", NumericCategory, IntLayout, 4)
	RegConfig    = declare(3734, 3735, "regconfig", "regconfig", NumericCategory, IntLayout, 4)
	RegNamespace = declare(4089, 4090, "regnamespace", "regnamespace", NumericCategory, IntLayout, 4)
	RegRole      = declare(4096, 4097, "regrole", "regrole", NumericCategory, IntLayout, 4)
	Date         = declare(1082, 1182, "date", "date", DateTimeCategory, IntLayout, 4)
	Time         = declare(1083, 1183, "time", "time without time zone", DateTimeCategory, IntLayout, 8)
	Timetz       = declare(1266, 1270, "timetz", "time with time zone", DateTimeCategory, IntLayout, 12)
	Timestamp    = declare(1114, 1115, "timestamp", "timestamp without time zone", DateTimeCategory, IntLayout, 8)
	Timestamptz  = declare(1184, 1185, "timestamptz", "timestamp with time zone", DateTimeCategory, IntLayout, 8)
)

// The types held as floats. A real is always a value that float32 can hold.
var (
	Float4 = declare(700, 1021, "float4", "real", NumericCategory, FloatLayout, 4)
	Float8 = declare(701, 1022, "float8", "double precision", NumericCategory, FloatLayout, 8)
)

// The types held as strings.
var (
	Bytea     = declare(17, 1001, "bytea", "bytea", UserCategory, StringLayout, -1)
	Name      = declare(19, 1003, "name", "name", StringCategory, StringLayout, 64)
	Text      = declare(25, 1009, "text", "text", StringCategory, StringLayout, -1)
	Bpchar    = declare(1042, 1014, "bpchar", "character", StringCategory, StringLayout, -1)
	Varchar   = declare(1043, 1015, "varchar", "character varying", StringCategory, StringLayout, -1)
	Numeric   = declare(1700, 1231, "numeric", "numeric", NumericCategory, StringLayout, -1)
	Interval  = declare(1186, 1187, "interval", "interval", TimespanCategory, StringLayout, 16)
	UUID      = declare(2950, 2951, "uuid", "uuid", UserCategory, StringLayout, 16)
	JSON      = declare(114, 199, "json", "json", UserCategory, StringLayout, -1)
	JSONB     = declare(3802, 3807, "jsonb", "jsonb", UserCategory, StringLayout, -1)
	JSONPath  = declare(4072, 4073, "jsonpath", "jsonpath", UserCategory, StringLayout, -1)
	TSVector  = declare(3614, 3643, "tsvector", "tsvector", UserCategory, StringLayout, -1)
	TSQuery   = declare(3615, 3645, "tsquery", "tsquery", UserCategory, StringLayout, -1)
	Bit       = declare(1560, 1561, "bit", "bit", BitCategory, StringLayout, -1)
	Varbit    = declare(1562, 1563, "varbit", "bit varying", BitCategory, StringLayout, -1)
	Vector    = declare(16385, 16386, "vector", "vector", UserCategory, StringLayout, -1)
	Halfvec   = declare(16387, 16388, "halfvec", "halfvec", UserCategory, StringLayout, -1)
	Sparsevec = declare(16389, 16390, "sparsevec", "sparsevec", UserCategory, StringLayout, -1)

	// Int2Vector and OidVector are the catalog's arrays that start at 0 and are
	// written with spaces.
	Int2Vector = declare(22, 1006, "int2vector", "int2vector", ArrayCategory, StringLayout, -1)
	OidVector  = declare(30, 1013, "oidvector", "oidvector", ArrayCategory, StringLayout, -1)
)

// The pseudo-types. Unknown is that of a literal before its context decides.
var (
	Unknown               = declare(705, 0, "unknown", "unknown", UnknownCategory, StringLayout, -2)
	Void                  = declare(2278, 0, "void", "void", PseudoCategory, StringLayout, 4)
	Record                = declare(2249, 2287, "record", "record", PseudoCategory, StringLayout, -1)
	Any                   = declare(2276, 0, "any", `"any"`, PseudoCategory, StringLayout, 4)
	AnyArray              = declare(2277, 0, "anyarray", "anyarray", PseudoCategory, StringLayout, -1)
	AnyElement            = declare(2283, 0, "anyelement", "anyelement", PseudoCategory, StringLayout, 4)
	AnyNonArray           = declare(2776, 0, "anynonarray", "anynonarray", PseudoCategory, StringLayout, 4)
	AnyEnum               = declare(3500, 0, "anyenum", "anyenum", PseudoCategory, StringLayout, 4)
	AnyCompatible         = declare(5077, 0, "anycompatible", "anycompatible", PseudoCategory, StringLayout, 4)
	AnyCompatibleArray    = declare(5078, 0, "anycompatiblearray", "anycompatiblearray", PseudoCategory, StringLayout, -1)
	AnyCompatibleNonArray = declare(5079, 0, "anycompatiblenonarray", "anycompatiblenonarray", PseudoCategory, StringLayout, 4)
)

// ObjectTypes are the aliases of oid whose text is an object's name.
var ObjectTypes = []*Type{
	RegProc, RegProcedure, RegOper, RegOperator, RegClass, RegType, RegConfig, RegNamespace, RegRole,
}

// Codecs mention their types, so they are attached after the declarations.
func init() {
	for _, t := range []*Type{Bool, Oid, Float8, Text, Timestamptz, Interval, Varbit} {
		t.Preferred = true
	}
	for _, t := range all {
		t.Codec = pseudoCodec(t)
	}
	Bool.Codec, Char.Codec = boolCodec(), charCodec()
	for _, t := range []*Type{Int2, Int4, Int8} {
		t.Codec = integerCodec(t)
	}
	Oid.Codec, Xid.Codec = oidCodec(Oid), oidCodec(Xid)
	for _, t := range ObjectTypes {
		t.Codec = objectCodec(t)
	}
	Float4.Codec, Float8.Codec = floatCodec(Float4), floatCodec(Float8)
	Text.Codec, Unknown.Codec, Void.Codec = textCodec(), textCodec(), textCodec()
	Name.Codec, Varchar.Codec, Bpchar.Codec = nameCodec(), varcharCodec(), bpcharCodec()
	Numeric.Codec, Bytea.Codec, UUID.Codec = numericCodec(), byteaCodec(), uuidCodec()
	Date.Codec, Time.Codec, Timetz.Codec, Interval.Codec = dateCodec(), timeCodec(), timetzCodec(), intervalCodec()
	Timestamp.Codec, Timestamptz.Codec = timestampCodec(false), timestampCodec(true)
	JSON.Codec, JSONB.Codec, JSONPath.Codec = jsonCodec(), jsonbCodec(), jsonpathCodec()
	Bit.Codec, Varbit.Codec = bitsCodec(Bit), bitsCodec(Varbit)
	Vector.Codec, Halfvec.Codec, Sparsevec.Codec = vectorCodec(), halfvecCodec(), sparsevecCodec()
	TSVector.Codec, TSQuery.Codec, RegConfig.Codec = tsvectorCodec(), tsqueryCodec(), regconfigCodec()
	Record.Codec = recordCodec()
	Int2Vector.Elem, OidVector.Elem = Int2, Oid
	for _, t := range all {
		if t.Elem != nil {
			t.Codec = arrayCodec(t.Elem)
		}
	}
	Int2Vector.Codec, OidVector.Codec = spacedArrayCodec(Int2), spacedArrayCodec(Oid)
}

var (
	all    []*Type
	byOID  = map[OID]*Type{}
	byName = map[string]*Type{}
)

func declare(oid, arrayOID OID, name, display string, category Category, layout Layout, size int16) *Type {
	t := &Type{OID: oid, Name: name, Display: display, Category: category, Layout: layout, Size: size}
	register(t)
	if arrayOID != 0 {
		register(newArrayType(t, arrayOID))
	}
	return t
}

func register(t *Type) {
	all = append(all, t)
	byOID[t.OID], byName[t.Name] = t, t
}

func newArrayType(elem *Type, oid OID) *Type {
	elem.Array = &Type{
		OID: oid, Name: "_" + elem.Name, Display: elem.Display + "[]",
		Category: ArrayCategory, Layout: StringLayout, Size: -1, Elem: elem,
	}
	return elem.Array
}

// All returns the built-in types, arrays included. The slice is read-only.
func All() []*Type { return all }

// ByOID returns a built-in type, or nil.
func ByOID(oid OID) *Type { return byOID[oid] }

// ByName returns the built-in type that pg_type calls name, or nil.
func ByName(name string) *Type { return byName[name] }

// FormatName spells a type as format_type does.
func FormatName(t *Type, modifier int32) string {
	if t.Elem != nil && t.Elem.Array == t {
		return FormatName(t.Elem, modifier) + "[]"
	}
	switch {
	case modifier < 0 && t == Bpchar: // a bare "character" or "bit" has length 1
		return t.Name
	case modifier < 0 && t == Bit:
		return `"bit"`
	case modifier < 0 || t.Modifier == nil:
		return t.Display
	}
	arguments := strconv.Itoa(int(modifier))
	switch t {
	case Varchar, Bpchar:
		arguments = strconv.Itoa(int(modifier - modifierBias))
	case Numeric:
		precision, scale := NumericLimits(modifier)
		arguments = strconv.Itoa(precision) + "," + strconv.Itoa(scale)
	case Interval:
		return t.Display + intervalSuffix(modifier)
	case Time, Timetz, Timestamp, Timestamptz:
		name, zone, _ := strings.Cut(t.Display, " ")
		return name + "(" + arguments + ") " + zone
	}
	return t.Display + "(" + arguments + ")"
}
