package function

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// evaluate calls a kernel on one row. Bit i of constants makes argument i a constant.
func evaluate(ctx *Context, f *Func, argTypes []*types.Type, result *types.Type, args []types.Value, constants int) (types.Value, error) {
	c := &Call{Context: ctx, Out: types.NewColumn(result)}
	for i, v := range args {
		column := types.NewColumn(argTypes[i])
		if constants>>i&1 != 0 {
			column.SetConstant(v)
		} else {
			column.Resize(2)
			column.Set(1, v)
		}
		c.Args = append(c.Args, column)
	}
	c.Out.Resize(2)
	err := f.Kernel(c, []int32{1})
	return c.Out.Get(1), err
}

func TestIntegerArithmeticOverflowsExactlyWhenItShould(t *testing.T) {
	operations := map[string]func(z, x, y *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	}
	for _, typ := range integerTypes {
		bits := 8 * int(typ.Size)
		top := int64(math.MaxInt64) >> (64 - bits)
		edges := []int64{-top - 1, -top, -top/2 - 1, -1 << (bits / 2), -2, -1, 0, 1, 2, 1 << (bits/2 - 1), top / 2, top}
		for symbol, operation := range operations {
			f := BySignature(symbol + forType(typ, "(T,T)"))
			for i := range len(edges) * len(edges) {
				a, b := edges[i/len(edges)], edges[i%len(edges)]
				got, err := evaluate(nil, f, f.Args, typ, []types.Value{{Int: a}, {Int: b}}, i%4)
				if b == 0 && strings.Contains("/%", symbol) {
					assert.True(t, sqlerr.Is(err, sqlerr.DivisionByZero))
				} else if want := operation(new(big.Int), big.NewInt(a), big.NewInt(b)); !want.IsInt64() || want.Int64() > top || want.Int64() < -top-1 {
					assert.True(t, sqlerr.Is(err, sqlerr.NumericValueOutOfRange), "%d %s %d", a, symbol, b)
				} else if assert.NoError(t, err, "%d %s %d", a, symbol, b) {
					assert.Equal(t, want.Int64(), got.Int)
				}
			}
		}
	}
}

// samples are awkward values of each type.
var samples = map[*types.Type][]string{
	types.Bool: {"t", "f"}, types.Char: {"", "a"}, types.Oid: {"0", "4294967295"}, types.Int2: {"-32768", "0", "3"},
	types.Int4:    {"-2147483648", "-2", "-1", "0", "1", "2", "7", "2147483647"},
	types.Int8:    {"-9223372036854775808", "-1", "0", "2", "9223372036854775807"},
	types.Float4:  {"-Infinity", "-0", "0", "1.5", "3e38", "NaN"},
	types.Float8:  {"-Infinity", "-1e308", "-1", "-0", "0", "1e-300", "0.5", "1e308", "Infinity", "NaN"},
	types.Numeric: {"-Infinity", "-1e30", "-1", "0", "0.000", "1e-30", "0.5", "1", "2", "1e30", "Infinity", "NaN"},
	types.Text: {
		"", " ", "a", "환불 a", "%_", `\`, "(a)|b*", "g", "0", "-1", "day", "epoch", "week", "UTC", "hex", "%1$*2$s%L", "2024-02-30",
		"YYYY-MM-DD HH12 AM TZH", "FMDDth Month RM", "S999.09PR", "FM0G9th",
	},
	types.Bpchar: {"", "a "}, types.Name: {"", "UTF8"}, types.Bytea: {"", `\x00ff`}, types.UUID: {"a0eebc999c0b4ef8bb6d6bb9bd380a11"},
	types.Date: {"-infinity", "4714-11-24 BC", "2024-01-31", "5874897-12-31"}, types.Time: {"00:00", "24:00"},
	types.Timetz:      {"00:00+15", "24:00-15"},
	types.Timestamp:   {"-infinity", "4714-11-24 BC", "2024-01-31 12:00", "294276-12-31 23:59:59", "infinity"},
	types.Timestamptz: {"-infinity", "4714-11-24 BC", "2024-01-31 12:00", "294276-12-31 23:59:59", "infinity"},
	types.Interval:    {"0", "-1 mon 1 day", "1 hour", "178000000 years", "-2147483648 days", "2562047788:00"},
	types.JSON:        {"null", ` "a" `, "[]", `[1, {"a": null}]`, `{"a": "\u0000", "": 1}`},
	types.JSONB:       {"null", "1e30", `"a"`, "[]", "{}", `[1, "a", [2]]`, `{"a": {"0": [null]}}`},
	types.JSONPath:    {"$", "strict $.a[0]", "$.** ? (@ > $a)", "-$[last].size() / 0", "$.keyvalue().key.double()"},
	types.Bit:         {"", "101"}, types.Varbit: {"", "101"},
	types.Vector: {"[0]", "[3e38]", "[1,-2]"}, types.Halfvec: {"[0]", "[65504]", "[1,-2]"}, types.Sparsevec: {"{}/1", "{2:1}/2", "{1:1}/1000000000"},
	types.Int4.Array:   {"{}", "{1,NULL}", "{{1,2},{3,4}}", "[2147483645:2147483646]={1,2}", "[-2147483648:-2147483648]={-1}"},
	types.Text.Array:   {"{}", "{a,0}", "{-1,NULL}", "{{a,b}}", "{2147483647}"},
	types.Float4.Array: {"{}", "{NaN}"}, types.Float8.Array: {"{1e300}", "{1}"}, types.Numeric.Array: {"{1e300}", "{1}"},
}

func parseSample(t testing.TB, typ *types.Type, text string) types.Value {
	v, err := typ.Parse(nil, text)
	require.NoError(t, err)
	return v
}

func TestComparisonKernelsAgreeWithTheTypesOrder(t *testing.T) {
	for typ, texts := range samples {
		for comparison := Equal; comparison <= GreaterOrEqual && typ.Compare != nil; comparison++ {
			for i := range 4 * len(texts) * len(texts) {
				a, b := parseSample(t, typ, texts[i/4/len(texts)]), parseSample(t, typ, texts[i/4%len(texts)])
				order := typ.Compare(a, b)
				want := [...]bool{Equal: order == 0, NotEqual: order != 0, Less: order < 0, LessOrEqual: order <= 0, Greater: order > 0, GreaterOrEqual: order >= 0}
				got, err := evaluate(nil, Compare(comparison, typ), []*types.Type{typ, typ}, types.Bool, []types.Value{a, b}, i%4)
				if err != nil || got != types.BoolValue(want[comparison]) {
					t.Fatalf("%s: %v %s %v gave %v, %v", typ.Name, a, comparisonSymbols[comparison], b, got, err)
				}
			}
		}
	}
}

func concrete(t *types.Type) *types.Type {
	switch {
	case t == types.AnyArray || t == types.AnyCompatibleArray:
		return types.Int4.Array
	case t.IsPolymorphic() && t != types.AnyEnum:
		return types.Int4
	}
	return t
}

// Whatever it is given, a function returns a value that its type can read
// back, or an error with a SQLSTATE of its own.
func TestEveryFunctionSurvivesAwkwardArguments(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	ctx := &Context{Ctx: context.Background(), Env: types.Env{Location: time.FixedZone("", 9*3600), Now: time.Now()}}
functions:
	for _, f := range All() {
		declared, result := f.Args, concrete(f.Returns)
		if f.Kernel == nil || f.Volatility == Volatile || result.Category == types.PseudoCategory || result.IsObject() {
			continue
		}
		if f.Variadic {
			declared = append(declared[:len(declared):len(declared)], declared[len(declared)-1])
		}
		for range 150 {
			var argTypes []*types.Type
			var args []types.Value
			var shown []string
			for _, typ := range declared {
				typ = concrete(typ)
				if samples[typ] == nil {
					continue functions
				}
				text := samples[typ][random.IntN(len(samples[typ]))]
				v := parseSample(t, typ, text)
				if f.TakesNulls && random.IntN(8) == 0 {
					text, v = "NULL", types.Null
				}
				argTypes, args, shown = append(argTypes, typ), append(args, v), append(shown, text)
			}
			require.NotPanics(t, func() {
				v, err := evaluate(ctx, f, argTypes, result, args, random.IntN(8))
				if err != nil {
					assert.NotEqual(t, sqlerr.InternalError, sqlerr.From(err).Code, "%s %q", f.Signature(), shown)
				} else if !v.Null && len(v.Str) < 1<<16 {
					_, err = result.Parse(&ctx.Env, string(result.Format(&ctx.Env, nil, v)))
					assert.NoError(t, cmp.Or(err, types.CheckText(string(result.Format(&ctx.Env, nil, v)))), "%s %q", f.Signature(), shown)
				}
			}, "%s %q", f.Signature(), shown)
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	groups := make([]int32, types.BatchSize)
	for i := range groups {
		groups[i] = rand.Int32N(100)
	}
	for _, signature := range []string{
		"<(int4,int4)", "+(int4,int4)", "%(int4,int4)", "<(float8,float8)", "*(float8,float8)", "=(text,text)", "+(numeric,numeric)",
		"count()", "sum(int4)", "avg(float8)", "max(int4)", "min(float8)", "sum(numeric)",
	} {
		f := BySignature(signature)
		c := &Call{Out: types.NewColumn(f.Returns)}
		for i, typ := range f.Args {
			column := types.NewColumn(typ)
			for range types.BatchSize {
				column.Append(parseSample(b, typ, string(rune('1'+rand.IntN(9)))))
			}
			if i > 0 {
				column.SetConstant(column.Get(0))
			}
			c.Args = append(c.Args, column)
		}
		c.Out.Resize(types.BatchSize)
		run := func(rows []int32) error { return f.Kernel(c, rows) }
		if f.NewAggregate != nil {
			aggregate := f.NewAggregate(f.Args, f.Returns)
			aggregate.Grow(100)
			run = func(rows []int32) error {
				_, err := aggregate.Add(nil, c.Args, rows, groups)
				return err
			}
		}
		b.Run(signature, func(b *testing.B) {
			for b.Loop() {
				if err := run(types.FirstRows(types.BatchSize)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*types.BatchSize), "ns/row")
		})
	}
}
