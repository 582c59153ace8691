package types

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"dowse/sql/types/datetime"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var mood = NewEnum(FirstUserOID, FirstUserOID+1, "mood", []EnumLabel{{"happy", 2}, {"sad", 1}, {"so so", 1.5}})

// ascending lists values of each type as Postgres prints them and in its order.
// Those joined by " == " are equal.
var ascending = map[*Type][]string{
	Bool:   {"f", "t"},
	Char:   {"", "A", "a", `\303`},
	Int2:   {"-32768", "-1", "0", "32767"},
	Int4:   {"-2147483648", "0", "255", "256", "2147483647"},
	Int8:   {"-9223372036854775808", "-1", "9223372036854775807"},
	Oid:    {"0", "2147483648", "4294967295"},
	Float4: {"-Infinity", "-1e+06", "-0 == 0", "1e-45", "9.999e-05", "0.0001", "0.1", "999999", "3.4028235e+38", "Infinity", "NaN"},
	Float8: {"-Infinity", "-1.5", "-0 == 0", "5e-324", "0.1", "100000000000000", "1e+15", "Infinity", "NaN"},
	Numeric: {
		"-Infinity", "-100000000000000000000", "-9223372036854775808", "-10.5", "-10", "-0.001", "0 == 0.00", "0.000000000000000000000001",
		"0.5 == 0.50", "1 == 1.00000000000000000000", "1.01", "9999", "10000", "9223372036854775807", "Infinity", "NaN",
	},
	Text:        {"", "B", "a", "a ", "ab", "환불"},
	Bpchar:      {" == ", "a == a  ", "a\t", "b"},
	Bytea:       {`\x`, `\x00`, `\x0000`, `\x0001`, `\x00ff`, `\x01`, `\xff`},
	UUID:        {"00000000-0000-0000-0000-000000000001", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	Date:        {"-infinity", "4714-11-24 BC", "0001-12-31 BC", "0001-01-01", "1999-12-31", "2024-02-29", "5874897-12-31", "infinity"},
	Time:        {"00:00:00", "00:00:00.000001", "12:30:00.5", "24:00:00"},
	Timetz:      {"00:00:00+15:59:59", "09:00:00+09", "00:00:00+00", "24:00:00-03:30"},
	Timestamp:   {"-infinity", "0044-03-15 12:00:00 BC", "1999-12-31 23:59:59.999999", "294276-12-31 23:59:59", "infinity"},
	Timestamptz: {"-infinity", "1900-01-01 00:00:00+08:27:52", "1988-07-01 00:00:00+10", "2024-01-01 09:00:00+09", "infinity"},
	Interval: {
		"-1 years -2 mons +3 days -04:05:06", "-00:00:00.5", "00:00:00", "1 day == 24:00:00", "1 mon == 30 days", "1 year 00:00:01",
	},
	JSONB: {
		"[]", "null", `""`, `"a\n\"\u0001"`, "-1", "1 == 1.0", "false", "true", "[null]", "[[]]", "[1, 2]", "{}", `{"a": {}}`, `{"b": 1, "aa": [true]}`,
	},
	Varbit:      {"", "0", "00", "000000001", "01", "1", "10"},
	Vector:      {"[-1,5]", "[-0] == [0]", "[0,0]", "[1e-07,0.1]", "[1]"},
	Halfvec:     {"[-65504]", "[5.9604645e-08]", "[0.099975586,1]", "[1]"},
	Sparsevec:   {"{1:-1}/3", "{}/1", "{2:-1}/3", "{}/3", "{3:1}/3", "{2:1}/3", "{1:1}/3", "{1:1,3:2}/3"},
	Int4.Array:  {"{}", "[0:0]={1}", "{1}", "{1,2}", "{{1},{2}}", "{{1,2},{3,4}}", "{1,NULL}", "{2}", "{NULL}"},
	Text.Array:  {`{""}`, `{"NULL"}`, `{a,"b c"}`, `{"a\"\\"}`, `{"{}"}`, "{NULL}"},
	mood:        {"sad", "so so", "happy"},
	mood.Array:  {"{sad}", `{"so so",happy}`},
	Int2Vector:  {"", "1", "1 2"},
	JSONB.Array: {"{1}", `{"{\"a\": 1}"}`},
}

func seoul(t testing.TB) *Env {
	zone, err := datetime.LoadZone("asia/seoul")
	require.NoError(t, err)
	return &Env{Location: zone, Now: time.Unix(1_700_000_000, 0)}
}

func TestFormsRoundTripAndKeysSortAsValuesDo(t *testing.T) {
	type ranked struct {
		text  string
		value Value
		rank  int
	}
	env := seoul(t)
	for typ, classes := range ascending {
		var values []ranked
		for rank, class := range classes {
			for text := range strings.SplitSeq(class, " == ") {
				v, err := typ.Parse(env, text)
				require.NoError(t, err, "%s %q", typ.Name, text)
				assert.Equal(t, "|"+text, string(typ.Format(env, []byte("|"), v)), typ.Name)
				received, err := typ.Receive(typ.Send([]byte("|"), v)[1:])
				require.NoError(t, err, "%s %q", typ.Name, text)
				assert.Equal(t, text, string(typ.Format(env, nil, received)), typ.Name)
				values = append(values, ranked{text, v, rank})
			}
		}
		for _, a := range values {
			for _, b := range values {
				want, aKey, bKey := cmp.Compare(a.rank, b.rank), typ.AppendKey(nil, a.value), typ.AppendKey(nil, b.value)
				assert.Equal(t, want, typ.Compare(a.value, b.value), "%s: %q and %q", typ.Name, a.text, b.text)
				assert.Equal(t, want, bytes.Compare(aKey, bKey), "%s keys: %q and %q", typ.Name, a.text, b.text)
				assert.Equal(t, want == 0, bytes.HasPrefix(aKey, bKey), "%s prefix: %q and %q", typ.Name, a.text, b.text)
			}
		}
	}
}

// FuzzForms checks that no input crashes a codec, and that what one accepts
// survives both of its forms.
func FuzzForms(f *testing.F) {
	env := seoul(f)
	for i, typ := range All() {
		for _, text := range ascending[typ] {
			f.Add(uint8(i), []byte(text))
			if v, err := typ.Parse(env, text); err == nil {
				f.Add(uint8(i), typ.Send(nil, v))
			}
		}
		if typ == JSONPath || typ == JSON {
			f.Add(uint8(i), []byte(`strict $.a[1 to last, 0].** ? (@ like_regex "^a" flag "i" && -$x.size() < 2 * 3)`))
			f.Add(uint8(i), []byte(`{"a": ["\ud83d\ude00", -1.5e3]}`))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		typ := All()[int(which)%len(All())]
		check := func(v Value, err error) {
			if err != nil || typ == Int2Vector || typ == OidVector || cmp.Or(typ.Elem, typ) == RegType {
				return
			}
			text := string(typ.Format(env, nil, v))
			parsed, err := typ.Parse(env, text)
			require.NoError(t, err, typ.Name)
			received, err := typ.Receive(typ.Send(nil, parsed))
			require.NoError(t, err, typ.Name)
			require.Equal(t, text, string(typ.Format(env, nil, received)), typ.Name)
		}
		check(typ.Receive(data))
		if CheckText(string(data)) == nil {
			check(typ.Parse(env, string(data)))
		}
	})
}

func TestRecordsDescribeThemselves(t *testing.T) {
	var record []byte
	for _, field := range []Field{
		{"n", Int4, Value{Int: -1}}, {"none", Text, Null}, {"s", Text, Value{Str: `a "b"`}},
		{"moods", mood.Array, NewArray(mood, []Value{{Float: 2}, {Float: 1}})},
	} {
		record = AppendField(record, field)
	}
	assert.Equal(t, `(-1,,"a ""b""","{happy,sad}")`, string(Record.Format(nil, nil, Value{Str: string(record)})))
}

func TestQuickFloatScanAgreesWithStrconv(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 200_000 {
		f := float32(random.NormFloat64() * math.Pow10(random.IntN(8)-4))
		wide := float64(f)
		if i%2 == 0 { // a tie between two float32s, where rounding twice goes wrong
			wide = (wide + float64(math.Nextafter32(f, 0))) / 2
		}
		text := strconv.FormatFloat(wide, 'f', random.IntN(20), 64)
		if got, _, ok := scanPlainFloat32(text + "]"); ok {
			want, err := strconv.ParseFloat(text, 32)
			if accepted++; err != nil || math.Float32bits(got) != math.Float32bits(float32(want)) {
				t.Fatalf("%s read as %v, not %v", text, got, want)
			}
		}
	}
	assert.Greater(t, accepted, 100_000)
}

func TestHalvesRoundToNearestEven(t *testing.T) {
	for h := range uint16(0x7BFF) {
		low, high := widenHalf(h), widenHalf(h+1)
		tie := (low + high) / 2
		if narrowHalf(low) != h || narrowHalf(-low) != h|0x8000 || narrowHalf(tie) != (h+1)&^1 ||
			narrowHalf(math.Nextafter32(tie, low)) != h || narrowHalf(math.Nextafter32(tie, high)) != h+1 {
			t.Fatalf("wrong rounding between %v and %v", low, high)
		}
	}
}

func TestFormatName(t *testing.T) {
	for want, declaration := range map[string]struct {
		t    *Type
		args []int32
	}{
		"character varying(10)[]":        {Varchar.Array, []int32{10}},
		"numeric(5,-2)":                  {Numeric, []int32{5, -2}},
		"timestamp(3) without time zone": {Timestamp, []int32{3}},
		"interval day to second(2)":      {Interval, []int32{1<<3 | 1<<10 | 1<<11 | 1<<12, 2}},
		"interval year":                  {Interval, []int32{1 << 2}},
		"vector(768)":                    {Vector, []int32{768}},
	} {
		modifier, err := declaration.t.Modifier(declaration.args)
		require.NoError(t, err)
		assert.Equal(t, want, FormatName(declaration.t, modifier))
	}
}

func BenchmarkVectorText(b *testing.B) {
	floats := make([]float32, 768)
	for i := range floats {
		floats[i] = float32(rand.NormFloat64() / 30)
	}
	v := Value{Str: FromFloats32(floats)}
	text := Vector.Format(nil, nil, v)
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			if _, err := Vector.Parse(nil, Freeze(text)); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("format", func(b *testing.B) {
		for buffer := []byte(nil); b.Loop(); {
			buffer = Vector.Format(nil, buffer[:0], v)
		}
	})
}
