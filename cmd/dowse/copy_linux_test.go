package main

import (
	"bufio"
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var copyGB = flag.Int("copy-gb", 0, "how many GB TestLargeCopy loads under --memory 2GB, in place of 24 MB under 64MB")

// copyStream makes rows of over 1,000 bytes that hardly compress, as they are
// read. It calls midway once four fifths are gone.
func copyStream(rows int, midway func()) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		out, random, noise := bufio.NewWriterSize(writer, 64<<10), rand.NewChaCha8([32]byte{}), make([]byte, 750)
		var line []byte
		for id := 1; id <= rows; id++ {
			_, _ = random.Read(noise)
			line = append(base64.StdEncoding.AppendEncode(fmt.Appendf(line[:0], "%d\tall w%d\t", id, id%1000), noise), '\n')
			if _, err := out.Write(line); err != nil {
				return
			}
			if id == rows*4/5 {
				midway()
			}
		}
		writer.CloseWithError(out.Flush())
	}()
	return reader
}

func TestLargeCopy(t *testing.T) {
	t.Parallel()
	rows, memory := 24<<20/1000, "64MB"
	if *copyGB > 0 {
		rows, memory = *copyGB<<30/1000, "2GB"
	}
	s := startServer(t, "secret", "--memory", memory)
	_, err := s.client("secret").Exec(t.Context(), "CREATE TABLE docs (id int PRIMARY KEY, title text, payload text); CREATE INDEX ON docs USING bm25 (title)")
	require.NoError(t, err)
	load := func(midway func()) error {
		stream := copyStream(rows, midway)
		defer func() { _ = stream.Close() }()
		_, err := s.client("secret").PgConn().CopyFrom(t.Context(), stream, "COPY docs FROM STDIN")
		return err
	}
	requireRows := func(n int) {
		var got [4]int
		require.NoError(t, s.client("secret").QueryRow(t.Context(), `SELECT count(*), coalesce(sum(id), 0), coalesce(sum(octet_length(payload)), 0),
			(SELECT count(*) FROM docs, MATCH(title, 'all')) FROM docs`).Scan(&got[0], &got[1], &got[2], &got[3]))
		require.Equal(t, [4]int{n, n * (n + 1) / 2, n * 1000, n}, got)
	}
	spilled := func() []os.DirEntry {
		files, _ := os.ReadDir(filepath.Join(s.dir, "spill"))
		return files
	}

	require.Error(t, load(func() {
		assert.Eventually(t, func() bool { return len(spilled()) > 0 }, time.Minute, 10*time.Millisecond)
		_ = s.process.Process.Kill()
	}))
	s.kill()
	s.start()
	requireRows(0)
	require.Empty(t, spilled())

	start := time.Now()
	require.NoError(t, load(func() {}))
	s.kill()
	usage := s.process.ProcessState.SysUsage().(*syscall.Rusage)
	t.Logf("%d rows in %v, with %v of processor time and at most %d MB resident", rows, time.Since(start).Round(time.Second),
		time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Round(time.Second), usage.Maxrss>>10)
	if *copyGB > 0 {
		require.Less(t, usage.Maxrss<<10, int64(2<<30))
	}
	s.start()
	requireRows(rows)
}
