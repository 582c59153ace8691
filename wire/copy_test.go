package wire_test

import (
	"bytes"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"
)

func TestCopyOneByteAtATime(t *testing.T) {
	c := start(t)
	c.run(`INSERT INTO d VALUES (1, E'환불, "요청"\n\\.', '[1,0.5,0]'), (2, '배송', NULL), (3, '', NULL), (4, NULL, NULL)`)
	want := c.run("SELECT * FROM d ORDER BY id")
	for _, options := range []string{"", " (FORMAT csv, HEADER)", " BINARY"} {
		var data bytes.Buffer
		_, err := c.CopyTo(c.ctx, &data, "COPY d TO STDOUT"+options)
		require.NoError(t, err)
		c.run("DELETE FROM d")
		tag, err := c.CopyFrom(c.ctx, iotest.OneByteReader(&data), "COPY d FROM STDIN"+options)
		require.NoError(t, err)
		require.Equal(t, "COPY 4", tag.String())
		require.Equal(t, want, c.run("SELECT * FROM d ORDER BY id"))
	}
}

func TestCopyInExtendedProtocol(t *testing.T) {
	c := start(t)
	c.exchange(unnamed("COPY d (id, body) FROM STDIN CSV", sync), parsed, bound, "CopyInResponse")
	c.exchange(messages{&pgproto3.CopyData{Data: []byte("1,\n2,\"\"\n")}, &pgproto3.CopyData{}, &pgproto3.CopyDone{}, sync}, "COPY 2", idle)
	require.Equal(t, "1,NULL;2,", c.run("SELECT id, body FROM d ORDER BY id"))
}

func TestBadInputStoresNothing(t *testing.T) {
	c := start(t)
	c.run("INSERT INTO d VALUES (0, 'kept', '[1,0,0]')")
	simple := func(sql string) func() error {
		return func() error { return c.Exec(c.ctx, sql).Close() }
	}
	bind := func(format int16, body, vector []byte) func() error {
		return func() error {
			return c.ExecParams(c.ctx, "INSERT INTO d VALUES (1, '', NULL), (2, $1, $2)", [][]byte{body, vector}, nil, []int16{format}, nil).Read().Err
		}
	}
	copyIn := func(options string, data ...io.Reader) func() error {
		return func() error {
			_, err := c.CopyFrom(c.ctx, io.MultiReader(data...), "COPY d FROM STDIN "+options)
			return err
		}
	}
	var good bytes.Buffer
	_, err := c.CopyTo(c.ctx, &good, "COPY (SELECT generate_series(1, 5000), 'text', '[1,2,3]') TO STDOUT")
	require.NoError(t, err)
	halfway := func(bad string) func() error {
		return copyIn("", strings.NewReader(good.String()+bad+"\n"+strings.Repeat("9999\tlate\t\\N\n", 50_000)))
	}
	binaryCopy := func(vector []byte) func() error {
		const start = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x00\x03" + "\x00\x00\x00\x04\x00\x00\x00\x01" + "\xff\xff\xff\xff" + "\x00\x00\x00"
		return copyIn("BINARY", strings.NewReader(start+string(rune(len(vector)))+string(vector)+"\xff\xff"))
	}
	nan := float32(math.NaN())

	for _, bad := range []struct {
		name, code string
		send       func() error
	}{
		{"wrong dimension", "22000", simple("INSERT INTO d VALUES (1, '', '[1,0,0]'), (2, '', '[1,0]')")},
		{"wrong dimension, text parameter", "22000", bind(0, nil, []byte("[1,0]"))},
		{"wrong dimension, binary parameter", "22000", bind(1, nil, binaryVector(1, 0))},
		{"wrong dimension, COPY", "22000", halfway("5001\t\t[1,0]")},
		{"wrong dimension, binary COPY", "22000", binaryCopy(binaryVector(1, 0))},
		{"NaN", "22000", simple("INSERT INTO d VALUES (1, '', '[1,0,0]'), (2, '', '[1,NaN,0]')")},
		{"NaN, binary parameter", "22000", bind(1, nil, binaryVector(1, nan, 0))},
		{"NaN, binary COPY", "22000", binaryCopy(binaryVector(1, nan, 0))},
		{"bad UTF-8", "22021", simple("INSERT INTO d VALUES (1, '\xed\x99')")},
		{"bad UTF-8, text parameter", "22021", bind(0, []byte("\xff"), nil)},
		{"bad UTF-8, binary parameter", "22021", bind(1, []byte("\xff"), nil)},
		{"NUL, text parameter", "22021", bind(0, []byte("a\x00"), nil)},
		{"bad UTF-8, COPY", "22021", halfway("5001\t\xc8\xaf\xba\xd2\t\\N")},
		{"syntax error", "42601", simple("INSERT INTO d VALUES (1); SELEC 1")},
		{"too deep", "54001", simple("INSERT INTO d VALUES (1" + strings.Repeat("+1", 200_000) + ")")},
		{"duplicate key", "23505", simple("INSERT INTO d VALUES (1), (0)")},
		{"duplicate key, COPY", "23505", halfway("1\t\t\\N")},
		{"short row, COPY", "22P04", halfway("5001")},
		{"client gives up, COPY", "57014", copyIn("", strings.NewReader(good.String()), iotest.ErrReader(io.ErrClosedPipe))},
	} {
		t.Log(bad.name)
		_ = requireCode(t, bad.code, bad.send())
		require.Equal(t, "0,kept", c.run("SELECT id, body FROM d"), bad.name)
	}
}
