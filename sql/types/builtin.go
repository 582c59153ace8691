package types

// The built-in types.
var (
	Bool = &Type{OID: 16, Name: "bool", Display: "boolean", Category: BooleanCategory, Preferred: true, Size: 1}
	Int8 = &Type{OID: 20, Name: "int8", Display: "bigint", Category: NumericCategory, Size: 8}
)
