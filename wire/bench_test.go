package wire_test

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"
)

// roundTrips times a request whose reply ends with the given bytes.
func roundTrips(b *testing.B, socket net.Conn, request, end []byte) {
	reply := make([]byte, 64<<10)
	b.ReportAllocs()
	for b.Loop() {
		_, err := socket.Write(request)
		for got := 0; err == nil && !bytes.HasSuffix(reply[:got], end); {
			var n int
			n, err = socket.Read(reply[got:])
			got += n
		}
		if err != nil || reply[0] == 'E' {
			b.Fatalf("%v %q", err, reply[:200])
		}
	}
}

// BenchmarkRoundTrip shows what the server adds to a bare exchange on loopback.
func BenchmarkRoundTrip(b *testing.B) {
	b.Run("echo", func(b *testing.B) {
		listener := loopback(b)
		go func() {
			if peer, err := listener.Accept(); err == nil {
				_, _ = io.Copy(struct{ io.Writer }{peer}, struct{ io.Reader }{peer})
				_ = peer.Close()
			}
		}()
		socket, err := net.Dial("tcp", listener.Addr().String())
		require.NoError(b, err)
		roundTrips(b, socket, []byte("ping"), []byte("ping"))
		require.NoError(b, socket.Close())
		require.NoError(b, listener.Close())
	})

	c := start(b)
	c.run(`INSERT INTO d SELECT n, 'word' || n % 50, ARRAY[1, n, n % 7] FROM generate_series(1, 1000) n;
		CREATE INDEX ON d USING bm25 (body); CREATE INDEX ON d USING hnsw (v vector_l2_ops)`)
	c.run("VACUUM d")
	for _, q := range []struct{ name, sql, param string }{
		{"constant", "SELECT $1::int", "7"},
		{"key", "SELECT body FROM d WHERE id = $1", "7"},
		{"match", "SELECT id, score FROM d, MATCH(body, $1) LIMIT 10", "word7"},
		{"knn", "SELECT id, score FROM d, KNN(v, $1, 10)", "[1,500,3]"},
	} {
		b.Run(q.name, func(b *testing.B) {
			if _, err := c.Prepare(c.ctx, "", q.sql, nil); err != nil {
				b.Fatal(err)
			}
			var request []byte
			bind := &pgproto3.Bind{Parameters: [][]byte{[]byte(q.param)}, ResultFormatCodes: []int16{1}}
			for _, m := range (messages{bind, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, sync}) {
				request, _ = m.Encode(request)
			}
			roundTrips(b, c.Conn(), request, []byte("Z\x00\x00\x00\x05I"))
		})
	}
}
