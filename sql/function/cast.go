package function

import (
	"strconv"

	"dowse/sql/types"
)

// CastContext says where a cast applies without being written. Each context
// includes the casts of those before it.
type CastContext uint8

// The contexts.
const (
	Implicit   CastContext = iota // anywhere
	Assignment                    // when storing into a column
	Explicit                      // nowhere
)

// Cast converts one type to another. With no Func the value stays as it is.
// The call's type is the cast's target, whatever Func.Returns says.
type Cast struct {
	Func    *Func
	Context CastContext
}

var casts = map[[2]types.OID]Cast{}

// defineCast registers a cast; a nil kernel keeps the value.
func defineCast(from, to *types.Type, context CastContext, kernel Kernel) *Func {
	cast := Cast{Context: context}
	if kernel != nil {
		cast.Func = Register(&Func{Name: to.Name, Syntax: CastSyntax, Args: []*types.Type{from}, Returns: to, Kernel: kernel})
	}
	casts[[2]types.OID{from.OID, to.OID}] = cast
	return cast.Func
}

// FindCast returns the cast between two types. Between two array types there
// is none: their elements are cast one by one.
func FindCast(from, to *types.Type) (Cast, bool) {
	if from.OID == to.OID {
		return Cast{}, true
	}
	if cast, ok := casts[[2]types.OID{from.OID, to.OID}]; ok {
		return cast, true
	}
	cast := Cast{Func: viaText}
	if hasStableText(from) || hasStableText(to) {
		cast.Func = viaStableText
	}
	switch {
	case to.IsPolymorphic():
		return Cast{}, false
	case from == types.Unknown:
		cast.Context = Implicit
	case to.Category == types.StringCategory:
		cast.Context = Assignment
	case from.Category == types.StringCategory:
		cast.Context = Explicit
	default:
		return Cast{}, false
	}
	return cast, true
}

// hasStableText reports whether a type's text form depends on settings, the
// clock or the catalog.
func hasStableText(t *types.Type) bool {
	t = t.Base()
	switch t.Category {
	case types.DateTimeCategory, types.TimespanCategory, types.EnumCategory, types.PseudoCategory:
		return true
	}
	return t.IsObject()
}

var (
	viaText       = declareViaText("via_text", Immutable)
	viaStableText = declareViaText("via_stable_text", Stable)
)

func declareViaText(name string, volatility Volatility) *Func {
	return Register(&Func{
		Name: name, Syntax: CastSyntax, Args: []*types.Type{types.Any}, Returns: types.Any,
		Volatility: volatility, Kernel: General(convertViaText),
	})
}

func convertViaText(c *Call, args []types.Value) (types.Value, error) {
	return c.Out.Type.Parse(c.env(), c.text(0, args[0]))
}

// text returns the text form of a value of argument i's type.
func (c *Call) text(i int, v types.Value) string {
	t := c.Args[i].Type
	if t.Category == types.StringCategory || t == types.Unknown {
		return v.Str
	}
	return c.keep(t.Format(c.env(), c.scratch(), v))
}

func init() {
	text, varchar, bpchar, name, char := types.Text, types.Varchar, types.Bpchar, types.Name, types.Char
	for _, pair := range [][2]*types.Type{
		{text, varchar}, {varchar, text}, {text, bpchar}, {varchar, bpchar}, {name, text},
		{types.Int2Vector, types.Int2.Array}, {types.OidVector, types.Oid.Array},
	} {
		defineCast(pair[0], pair[1], Implicit, nil)
	}
	defineCast(name, varchar, Assignment, nil)
	defineCast(name, bpchar, Assignment, nil)
	defineCast(bpchar, text, Implicit, pure1(types.TrimPadding))
	defineCast(bpchar, varchar, Implicit, pure1(types.TrimPadding))
	defineCast(bpchar, name, Implicit, General(func(_ *Call, args []types.Value) (types.Value, error) {
		return name.Parse(nil, types.TrimPadding(args[0].Str))
	}))
	defineCast(char, text, Implicit, General(convertViaText))
	for _, t := range []*types.Type{text, varchar} {
		defineCast(t, name, Implicit, General(convertViaText))
		defineCast(t, types.RegClass, Implicit, General(convertViaText)).Volatility = Stable
	}
	for _, t := range []*types.Type{text, varchar, bpchar} {
		defineCast(t, char, Assignment, General(convertViaText))
		defineCast(types.Bool, t, Assignment, pure1(boolText))
	}
}

func boolText(b int64) string { return strconv.FormatBool(b != 0) }
