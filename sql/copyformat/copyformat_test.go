package copyformat

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

var (
	text   = &bound.CopyOptions{Delimiter: '\t', Null: `\N`}
	csv    = &bound.CopyOptions{Format: bound.CSVFormat, Delimiter: ',', Quote: '"', Escape: '"'}
	oddCSV = &bound.CopyOptions{Format: bound.CSVFormat, Delimiter: ';', Quote: '\'', Escape: '\\', Null: "N", Header: true, MatchHeader: true}
	packed = &bound.CopyOptions{Format: bound.BinaryFormat}

	columns = []catalog.Column{
		{Name: "id", Type: types.Int4, Modifier: types.NoModifier},
		{Name: "body", Type: types.Text, Modifier: types.NoModifier},
	}
)

type row = [2]types.Value

func readAll(source io.Reader, options *bound.CopyOptions) (rows []row, err error) {
	reader := NewReader(source, "t", columns, options, &types.Env{})
	for {
		batch, err := reader.Next()
		if batch == nil {
			return rows, err
		}
		for _, i := range batch.Rows {
			rows = append(rows, row{batch.Columns[0].Get(i), batch.Columns[1].Get(i)})
		}
	}
}

func TestBodies(t *testing.T) {
	const null = "<null>"
	for _, c := range []struct {
		options *bound.CopyOptions
		input   string
		want    []string
	}{
		{csv, "1,\n2,\"\"\n", []string{null, ""}},
		{csv, "1,\"a\r\nb\"\r\n2,x\"\"\",\"y", []string{"a\r\nb", `x",y`}},
		{csv, "1,a\r2,b\r", []string{"a", "b"}},
		{csv, "1,\\.\n\\.\nignored", []string{`\.`}},
		{oddCSV, "id;body\n1;N\n2;'N'\n3;'\\'\\\\\\x'\n", []string{null, "N", `'\\x`}},
		{text, "1\t\\N\n2\t\\\\N\n3\t\n", []string{null, `\N`, ""}},
		{text, "1\t\\101\\x41\\x4g\\xg\\q\\t\\\t\\\n.\n", []string{"AA\x04gxgq\t\t\n."}},
		{text, "1\t\\355\\231\\230\r\n\\.\r\nignored", []string{"환"}},
		{text, "1\ta\\", []string{"a"}},
		{text, "", nil},
	} {
		for _, source := range []io.Reader{strings.NewReader(c.input), iotest.OneByteReader(strings.NewReader(c.input))} {
			rows, err := readAll(source, c.options)
			require.NoError(t, err, "%q", c.input)
			var got []string
			for _, r := range rows {
				if r[1].Null {
					r[1].Str = null
				}
				got = append(got, r[1].Str)
			}
			require.Equal(t, c.want, got, "%q", c.input)
		}
	}
}

func TestRefusals(t *testing.T) {
	const header = signature + "\x00\x00\x00\x00\x00\x00\x00\x00"
	for _, c := range []struct {
		options        *bound.CopyOptions
		input          string
		code           sqlerr.Code
		message, where string
	}{
		{text, "1\ta\n2\n", "22P04", `missing data for column "body"`, `COPY t, line 2: "2"`},
		{text, "1\ta\tb\n", "22P04", "extra data after last expected column", "COPY t, line 1: \"1\ta\tb\""},
		{text, "x\ta\n", "22P02", `invalid input syntax for type integer: "x"`, `COPY t, line 1, column id: "x"`},
		{text, "1\ta\n2\tb\r\n", "22P04", "literal carriage return found in data", "COPY t, line 2"},
		{text, "1\ta\r\n2\tb\n", "22P04", "literal newline found in data", "COPY t, line 2"},
		{text, "1\ta\\.b\n", "22P04", "end-of-copy marker corrupt", "COPY t, line 1"},
		{text, "1\t\xff\n", "22021", "invalid byte sequence", "COPY t, line 1"},
		{text, "1\t\\0\n", "22021", "invalid byte sequence", "COPY t, line 1: \"1\t\\0\""},
		{csv, "1,a\n2,\"b\nc\"\nx,d\n", "22P02", "invalid input syntax", `COPY t, line 4, column id: "x"`},
		{csv, "1,\"a", "22P04", "unterminated CSV quoted field", `COPY t, line 1: "1,"a"`},
		{oddCSV, "id;text\n", "22P04", `field 2: got "text", expected "body"`, `COPY t, line 1: "id;text"`},
		{packed, "1\ta\n", "22P04", "COPY file signature not recognized", "COPY t, line 0"},
		{packed, header + "\x00\x01", "22P04", "row field count is 1, expected 2", "COPY t, line 1"},
		{packed, header + "\x00\x02\x00\x00\x00\x04\x00", "22P04", "unexpected EOF in COPY data", "COPY t, line 1, column id"},
		{packed, header + "\x00\x02\x7f\xff\xff\xff", "54000", "longer than 256 MB", "COPY t, line 1, column id"},
		{packed, header + "\xff\xff\x00", "22P04", "received copy data after EOF marker", "COPY t, line 1"},
	} {
		_, err := readAll(iotest.OneByteReader(strings.NewReader(c.input)), c.options)
		require.ErrorContains(t, err, c.message, "%q", c.input)
		require.Equal(t, c.code, sqlerr.From(err).Code, "%q", c.input)
		require.Equal(t, c.where, sqlerr.From(err).Where)
	}
}

func TestSourceFailureIsNotAnEnd(t *testing.T) {
	for _, input := range []string{"1\ta\n", "1\ta", "1\ta\n\\.\n"} {
		_, err := readAll(io.MultiReader(strings.NewReader(input), iotest.ErrReader(io.ErrClosedPipe)), text)
		require.ErrorIs(t, err, io.ErrClosedPipe)
	}
}

func TestWrittenRowsReadBack(t *testing.T) {
	body := rapid.StringOf(rapid.RuneFrom([]rune("\\.N,;'\"\t\r\n\b x7환")))
	rapid.Check(t, func(t *rapid.T) {
		options := rapid.SampledFrom([]*bound.CopyOptions{text, csv, oddCSV, packed}).Draw(t, "options")
		batch := types.NewBatch([]*types.Type{types.Int4, types.Text})
		var rows []row
		for i, s := range rapid.SliceOf(rapid.Ptr(body, true)).Draw(t, "bodies") {
			r := row{{Int: int64(i)}, types.Null}
			if s != nil {
				r[1] = types.Value{Str: strings.Repeat(*s, 1+i*i*50)}
			}
			batch.Columns[0].Append(r[0])
			batch.Columns[1].Append(r[1])
			rows = append(rows, r)
		}
		batch.Rows = types.FirstRows(len(rows))

		var written bytes.Buffer
		writer, err := NewWriter(&written, []string{"id", "body"}, options, &types.Env{})
		require.NoError(t, err)
		require.NoError(t, writer.Write(batch))
		require.NoError(t, writer.Close())
		got, err := readAll(iotest.HalfReader(&written), options)
		require.NoError(t, err)
		require.Equal(t, rows, got)
	})
}

// However the input is cut, the outcome is the same.
func FuzzReader(f *testing.F) {
	f.Add("1\ta\\n\r\n\\.\r\n")
	f.Add("id;body\n1;'a\\''\n")
	f.Add(signature + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\xff\xff\xff\xff\x00\x00\x00\x01a\xff\xff")
	f.Fuzz(func(t *testing.T, input string) {
		for _, options := range []*bound.CopyOptions{text, csv, oddCSV, packed} {
			whole, wholeErr := readAll(strings.NewReader(input), options)
			cut, cutErr := readAll(iotest.OneByteReader(strings.NewReader(input)), options)
			require.Equal(t, whole, cut)
			require.Equal(t, wholeErr, cutErr)
		}
	})
}

func BenchmarkReadCSV(b *testing.B) {
	input := strings.Repeat("1234567,\"환불 요청이 늦게 처리됨, 배송 지연 안내\"\n", 100_000)
	b.SetBytes(int64(len(input)))
	b.ReportAllocs()
	for b.Loop() {
		reader := NewReader(strings.NewReader(input), "t", columns, csv, &types.Env{})
		for more := true; more; {
			batch, err := reader.Next()
			require.NoError(b, err)
			more = batch != nil
		}
	}
}
